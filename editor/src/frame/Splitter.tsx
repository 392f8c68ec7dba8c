import type { KeyboardEvent, PointerEvent } from "react";
import { largestShare, useLayout, usualLayout } from "./layout";

const [least, stride] = [0.15, 0.03];

/** Stands just before the pane that it sizes. */
export function Splitter({ pane }: { pane: "text" | "dock" }) {
  const share = useLayout((layout) => layout[pane]);
  const isUpright = pane === "text";
  const resize = (to: number) => useLayout.setState({ [pane]: Math.min(largestShare, Math.max(least, to)) });
  const drag = ({ currentTarget, pointerId, clientX, clientY }: PointerEvent) => {
    if (!currentTarget.hasPointerCapture(pointerId)) return;
    const box = currentTarget.parentElement!.getBoundingClientRect();
    resize(isUpright ? (box.right - clientX) / box.width : (box.bottom - clientY) / box.height);
  };
  const press = (event: KeyboardEvent) => {
    const way = (isUpright ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"]).indexOf(event.key);
    if (way < 0) return;
    event.preventDefault();
    resize(share + (way ? -stride : stride));
  };
  return (
    <div
      className="splitter"
      role="separator"
      tabIndex={0}
      aria-label={isUpright ? "Width of the text" : "Height of the panels"}
      aria-orientation={isUpright ? "vertical" : "horizontal"}
      aria-valuenow={Math.round(100 * share)}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={drag}
      onDoubleClick={() => resize(usualLayout[pane])}
      onKeyDown={press}
    />
  );
}
