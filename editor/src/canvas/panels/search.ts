import { type KeyboardEvent, useState } from "react";

/** What has every word of the query, the best match of its name first. `texts` gives its name, then the rest. */
export function matching<T>(all: T[], query: string, texts: (each: T) => [string, string]): T[] {
  const wanted = query.trim().toLowerCase();
  if (!wanted) return all;
  const words = wanted.split(/\s+/);
  const ranked = all.flatMap((each) => {
    const [name, rest] = texts(each).map((text) => text.toLowerCase());
    if (!words.every((word) => `${name} ${rest}`.includes(word))) return [];
    return { each, rank: [name === wanted, name.startsWith(wanted), name.includes(wanted), true].indexOf(true) };
  });
  return ranked.sort((a, b) => a.rank - b.rank).map(({ each }) => each);
}

/** A field that filters a list, in which the arrows move and Enter picks. */
export function useSearch<T>(listId: string, find: (query: string) => T[], pick: (each: T) => void) {
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(0);
  const found = find(query);
  const search = (text: string) => {
    setQuery(text);
    setActive(0);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (found.length === 0 || (!step && event.key !== "Enter")) return;
    event.preventDefault();
    if (!step) return pick(found[active] ?? found[0]);
    const next = (active + step + found.length) % found.length;
    setActive(next);
    document.getElementById(`${listId}-${next}`)?.scrollIntoView({ block: "nearest" });
  };
  const field = {
    className: "field",
    role: "combobox",
    "aria-expanded": true,
    "aria-controls": listId,
    "aria-activedescendant": found.length ? `${listId}-${active}` : undefined,
    autoComplete: "off",
    spellCheck: false,
    value: query,
    onChange: ({ target }: { target: HTMLInputElement }) => search(target.value),
    onKeyDown,
  };
  const option = (k: number) => ({
    id: `${listId}-${k}`,
    role: "option",
    "aria-selected": k === active,
    onClick: () => pick(found[k]),
  });
  return { query, search, found, field, option };
}
