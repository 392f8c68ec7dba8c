// The two lists of what the editor can do: one to search and run, one to read.

import { type KeyboardEvent as KeyEvent, useState } from "react";
import { flushSync } from "react-dom";
import { allCommands, type Command } from "../state/commands";
import { Dialog, Keys } from "../theme";
import { closeDialog } from "./dialogs";

const keepInSight = (row: HTMLElement | null) => row?.scrollIntoView({ block: "nearest" });

const order = ["File", "Edit"];
const rank = ({ group }: Command) => (order.includes(group) ? order.indexOf(group) : order.length);
const listed = () => allCommands().sort((a, b) => rank(a) - rank(b) || a.group.localeCompare(b.group));

export function CommandPalette() {
  const [commands] = useState(() => listed().filter(({ run, when }) => run?.length === 0 && (when?.() ?? true)));
  const [query, setQuery] = useState("");
  const [at, setAt] = useState(0);
  const words = query.toLowerCase().split(" ");
  const found = commands.filter(({ group, label }) =>
    words.every((word) => `${group} ${label}`.toLowerCase().includes(word)),
  );
  const choose = ({ run }: Command) => {
    // The focus must be back where it was before the command acts.
    flushSync(closeDialog);
    run?.(new KeyboardEvent("keydown"));
  };
  const press = (event: KeyEvent) => {
    const stride = { ArrowDown: 1, ArrowUp: found.length - 1 }[event.key];
    if (found.length === 0 || (stride === undefined && event.key !== "Enter")) return;
    event.preventDefault();
    if (stride === undefined) choose(found[at]);
    else setAt((at + stride) % found.length);
  };
  return (
    <Dialog title="Commands" onClose={closeDialog}>
      <input
        className="field command-query"
        data-autofocus
        role="combobox"
        aria-label="Search the commands"
        aria-expanded
        aria-controls="commands"
        aria-activedescendant={`command-${at}`}
        placeholder="Type to search"
        value={query}
        onKeyDown={press}
        onChange={({ target }) => {
          setQuery(target.value);
          setAt(0);
        }}
      />
      <div id="commands" className="command-list" role="listbox" aria-label="Commands" tabIndex={-1}>
        {found.map((command, k) => (
          <div
            key={k}
            id={`command-${k}`}
            ref={k === at ? keepInSight : null}
            className="choice"
            role="option"
            aria-selected={k === at}
            onPointerMove={() => setAt(k)}
            onClick={() => choose(command)}
          >
            <span>
              <span className="muted">{command.group}:</span> {command.label}
            </span>
            <Keys keys={command.keys.slice(0, 1)} />
          </div>
        ))}
        {found.length === 0 && <p className="muted">No command matches.</p>}
      </div>
    </Dialog>
  );
}

export function Shortcuts() {
  const commands = listed().filter(({ keys }) => keys.length > 0);
  return (
    <Dialog title="Shortcuts" isWide onClose={closeDialog}>
      <div className="shortcuts">
        {[...new Set(commands.map(({ group }) => group))].map((group) => (
          <section key={group}>
            <h3>{group}</h3>
            {commands
              .filter((command) => command.group === group)
              .map(({ label, keys }, k) => (
                <div key={k}>
                  {label}
                  <Keys keys={keys} />
                </div>
              ))}
          </section>
        ))}
      </div>
    </Dialog>
  );
}
