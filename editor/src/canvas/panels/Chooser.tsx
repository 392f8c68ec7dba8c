import { useId, useLayoutEffect, useRef } from "react";
import { type Option, type Question, useCanvas } from "../state";
import { focusSurface, toClient } from "../viewport";
import { matching, useSearch } from "./search";

const MOST_SHOWN = 200;

function List({ question: { title, options, at, answer } }: { question: Question }) {
  const id = useId();
  const frame = useRef<HTMLDivElement>(null);
  const close = (option: Option<unknown> | null) => {
    answer(option);
    focusSurface();
  };
  const find = (query: string) => matching(options, query, ({ label, detail }) => [label, detail ?? ""]);
  const { found, field, option } = useSearch(id, (query) => find(query).slice(0, MOST_SHOWN), close);
  useLayoutEffect(() => {
    const [box, [x, y]] = [frame.current!, toClient(at)];
    box.showPopover();
    box.style.left = `${Math.max(8, Math.min(x + 8, innerWidth - box.offsetWidth - 8))}px`;
    box.style.top = `${Math.max(8, Math.min(y + 8, innerHeight - box.offsetHeight - 8))}px`;
    box.querySelector("input")!.focus();
  }, [at]);
  return (
    <div ref={frame} className="chooser" popover="manual" onKeyDown={({ key }) => key === "Escape" && close(null)}>
      <input {...field} aria-label={title} placeholder={title} onBlur={() => answer(null)} />
      <div id={id} role="listbox" aria-label={title} tabIndex={-1} onMouseDown={(event) => event.preventDefault()}>
        {found.map(({ label, detail }, k) => (
          <div key={k} {...option(k)} aria-label={label}>
            <span>{label}</span>
            <small>{detail}</small>
          </div>
        ))}
        {found.length === 0 && <p className="muted">Nothing matches.</p>}
      </div>
    </div>
  );
}

/** Puts the canvas's present question to the user. */
export function Chooser() {
  const question = useCanvas((state) => state.question);
  return question && <List key={question.title} question={question} />;
}
