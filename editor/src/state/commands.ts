import { useEffect, useRef } from "react";

export interface Command {
  label: string;
  /** Its heading in the list of shortcuts. */
  group: string;
  /** Such as `Mod+Shift+z`, `Delete` or `?`: modifiers, then the event's `key`. `Mod` is Ctrl, or ⌘ on a Mac. */
  keys: string[];
  /**
   * Without it the command is only listed, as for a key or a gesture that a widget handles itself. One that takes no
   * event is also in the command palette.
   */
  run?: (event: KeyboardEvent) => unknown;
  /** While this is false, the key is left to others. */
  when?: () => boolean;
  /** A selector. It acts only while the focus is inside that, or nowhere. */
  within?: string;
  /** It acts in the text and in fields too. */
  whileTyping?: boolean;
}

const registry = new Set<{ current: Command[] }>();

/** Offers commands for as long as the component is mounted. The list may be a new one at each render. */
export function useCommands(commands: Command[]) {
  const latest = useRef(commands);
  useEffect(() => {
    latest.current = commands;
  });
  useEffect(() => {
    registry.add(latest);
    return () => void registry.delete(latest);
  }, []);
}

export function allCommands(): Command[] {
  return [...registry].flatMap(({ current }) => current);
}

export const isMac = /Mac|iPhone|iPad/.test(navigator.userAgent);

function parts(keys: string) {
  return keys.split(/\+(?=.)/);
}

/** The caps of a shortcut's keys on this system. */
export function keyCaps(keys: string): string[] {
  const caps: Record<string, string> = {
    Mod: isMac ? "⌘" : "Ctrl",
    Escape: "Esc",
    " ": "Space",
    ArrowLeft: "←",
    ArrowRight: "→",
    ArrowUp: "↑",
    ArrowDown: "↓",
  };
  return parts(keys).map((part) => caps[part] ?? (part.length === 1 ? part.toUpperCase() : part));
}

function matches(keys: string, event: KeyboardEvent) {
  const modifiers = parts(keys);
  const key = modifiers.pop()!;
  // Which signs and digits need Shift depends on the keyboard.
  const isSign = /^[^a-z ]$/i.test(key);
  return (
    event.key.toLowerCase() === key.toLowerCase() &&
    modifiers.includes("Mod") === (isMac ? event.metaKey : event.ctrlKey) &&
    (!isMac || modifiers.includes("Ctrl") === event.ctrlKey) &&
    modifiers.includes("Alt") === event.altKey &&
    (isSign || modifiers.includes("Shift") === event.shiftKey)
  );
}

const fields = "input:not([type=range], [type=checkbox], [type=radio]), textarea, select, [contenteditable=true]";

window.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.defaultPrevented || !event.key || !(target instanceof Element)) return;
  if (document.querySelector("dialog[open]")) return;
  const command = allCommands().find(
    ({ run, keys, whileTyping, within, when }) =>
      run &&
      keys.some((each) => matches(each, event)) &&
      (whileTyping || !target.closest(fields)) &&
      (!within || target === document.body || target.closest(within)) &&
      (when?.() ?? true),
  );
  if (!command) return;
  event.preventDefault();
  command.run?.(event);
});
