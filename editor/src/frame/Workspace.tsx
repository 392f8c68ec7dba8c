import { memo, useEffect, useLayoutEffect, useRef } from "react";
import { flushSync } from "react-dom";
import { Canvas } from "../canvas/Canvas";
import { redo, undo, useCommands, useEditor, useLagging } from "../state";
import { onReveal, view } from "../state/buffer";
import { TextPane } from "../text/TextPane";
import { Boundary } from "./Boundary";
import { Dock } from "./Dock";
import { bringOut, useLayout } from "./layout";
import { Splitter } from "./Splitter";

const Drawing = memo(Canvas);

/** Moves the focus on to the next of canvas, text and panels. */
function nextPane() {
  const panes = [...document.querySelectorAll<HTMLElement>(".workspace section[data-pane]:not([hidden])")];
  const next = panes[(panes.findIndex((pane) => pane.contains(document.activeElement)) + 1) % panes.length];
  if (next.contains(view.dom)) view.focus();
  else (next.querySelector<HTMLElement>("[tabindex='0']") ?? next.querySelector("button"))?.focus();
}

export function Workspace() {
  const { panes, text, dock } = useLayout();
  const hasPanel = useEditor((state) => state.panel !== null);
  const root = useRef<HTMLElement>(null);
  // It changes twice with every key that is typed, which is no reason to render.
  useLayoutEffect(() => {
    const mark = () => {
      const { pending, doc, inspected, inspection } = useEditor.getState();
      const isSettled = String(pending === 0 && doc === inspected && inspection === useLagging.getState().inspection);
      if (root.current && root.current.dataset.settled !== isSettled) root.current.dataset.settled = isSettled;
    };
    mark();
    const endings = [useEditor.subscribe(mark), useLagging.subscribe(mark)];
    return () => endings.forEach((end) => end());
  }, []);
  useEffect(() => onReveal(() => flushSync(() => bringOut("text"))), []);
  useCommands([
    { label: "Undo", group: "Edit", keys: ["Mod+z"], run: undo },
    { label: "Redo", group: "Edit", keys: ["Mod+Shift+z", "Mod+y"], run: redo },
    { label: "Go to the next pane", group: "View", keys: ["F6"], whileTyping: true, run: nextPane },
  ]);
  return (
    <main className="workspace" ref={root}>
      <div className="views">
        <section className="pane" data-pane aria-label="Canvas pane" hidden={panes === "text"}>
          <Boundary>
            <Drawing />
          </Boundary>
        </section>
        {panes === "both" && <Splitter pane="text" />}
        <section
          className="pane"
          data-pane
          aria-label="Text pane"
          hidden={panes === "canvas"}
          style={panes === "both" ? { flex: `0 0 ${100 * text}%` } : undefined}
        >
          <TextPane />
        </section>
      </div>
      {hasPanel && <Splitter pane="dock" />}
      <section className="dock" data-pane aria-label="Dock" style={hasPanel ? { height: `${100 * dock}%` } : undefined}>
        <Dock />
      </section>
    </main>
  );
}
