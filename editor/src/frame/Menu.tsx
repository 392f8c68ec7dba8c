import { ChevronDown } from "lucide-react";
import { type KeyboardEvent, useRef, useState } from "react";
import { Button, Keys } from "../theme";

export interface Item {
  label: string;
  keys: string[];
  run: () => unknown;
}

const focusFirst = (menu: HTMLElement | null) => menu?.querySelector("button")?.focus();

export function Menu({ label, items }: { label: string; items: Item[] }) {
  const [isOpen, setOpen] = useState(false);
  const opener = useRef<HTMLButtonElement>(null);
  const close = () => {
    opener.current?.focus();
    setOpen(false);
  };
  const press = (event: KeyboardEvent) => {
    const buttons = [...event.currentTarget.querySelectorAll("button")];
    const at = buttons.indexOf(event.target as HTMLButtonElement);
    const to = { ArrowUp: at - 1, ArrowDown: (at + 1) % buttons.length, Home: 0, End: -1 }[event.key];
    if (to !== undefined) buttons.at(to)?.focus();
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  };
  return (
    <div className="menu" onBlur={(event) => event.currentTarget.contains(event.relatedTarget) || setOpen(false)}>
      <Button ref={opener} look="quiet" aria-haspopup="menu" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {label}
        <ChevronDown size={14} aria-hidden />
      </Button>
      {isOpen && (
        <div role="menu" aria-label={label} ref={focusFirst} onKeyDown={press}>
          {items.map(({ label, keys, run }) => (
            <button
              key={label}
              role="menuitem"
              className="choice"
              tabIndex={-1}
              onPointerMove={(event) => event.currentTarget.focus()}
              onClick={() => {
                close();
                run();
              }}
            >
              {label}
              <Keys keys={keys} />
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
