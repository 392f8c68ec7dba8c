import { useEffect, useLayoutEffect, useRef } from "react";
import type { Scene } from "../protocol";
import { useCommands } from "../state";
import { paste } from "./actions/clipboard";
import { commands } from "./commands";
import { follow } from "./following";
import { surfaceHandlers } from "./gestures";
import { elementId } from "./shapes/common";
import { Sheet } from "./shapes/Sheet";
import { isEditable, useCanvas } from "./state";
import { attach } from "./viewport";

/** The browser sends a paste to where the caret last was, which may be the text, and not to what has the focus. */
function onPaste(event: ClipboardEvent) {
  if (!document.activeElement?.matches(".surface, .canvas button, body") || !isEditable()) return;
  event.preventDefault();
  event.stopPropagation();
  void paste(event.clipboardData?.getData("text/plain"));
}

export function Surface({ scene }: { scene: Scene }) {
  const surface = useRef<HTMLDivElement>(null);
  const sheet = useRef<HTMLDivElement>(null);
  const grid = useRef<HTMLDivElement>(null);
  const cursor = useCanvas((state) => state.cursor);
  useCommands(commands);
  useLayoutEffect(() => attach(surface.current!, sheet.current!, grid.current!), []);
  useLayoutEffect(() => follow(surface.current!), []);
  useEffect(() => {
    document.addEventListener("paste", onPaste, true);
    return () => document.removeEventListener("paste", onPaste, true);
  }, []);
  return (
    <div
      ref={surface}
      className="surface"
      role="application"
      aria-label={scene.isChart ? "Grafcet chart" : "Bond graph"}
      aria-description="Arrows select, Enter edits or opens, and M lists the actions."
      aria-activedescendant={cursor ? elementId(cursor) : undefined}
      tabIndex={0}
      onFocus={() => getSelection()?.removeAllRanges()}
      {...surfaceHandlers}
    >
      <div ref={grid} className="dots" />
      <div ref={sheet} className="paper">
        <Sheet scene={scene} />
      </div>
    </div>
  );
}
