// What is drawn over the graph while the user works on it.

import type { Point } from "../../protocol";
import { hasBonds } from "../actions/bonds";
import { type Drawing, isSame, type Spot, spotOf } from "../figures/drawing";
import { grown, rect, rim } from "../figures/geometry";
import { nodeNow, useCanvas, useIsEditable } from "../state";
import { translate } from "./common";
import { fullArrow, halfArrow } from "./graph";

function Handle({ at, use, title }: { at: Point; use: "link" | "signal"; title: string }) {
  return (
    <g className="handle" data-handle={use} transform={translate(at)}>
      <title>{title}</title>
      <circle className="reach" r={10} />
      {use === "link" ? <circle r={4.5} /> : <path d="M-4 -5.5L6 0L-4 5.5Z" />}
    </g>
  );
}

/** Lines are drawn out of these. They touch their node, so that the pointer reaches them without leaving it. */
function Handles({ spot: { kind, id, at, half } }: { spot: Spot }) {
  const node = kind === "nodes" ? nodeNow(id) : undefined;
  const [x, y] = [half[0] + 7, half[1] + 7];
  const sides: Point[] = [
    [0, y],
    [0, -y],
    [x, 0],
    [-x, 0],
  ];
  const isInChart = kind === "steps" || kind === "transitions";
  const links = isInChart ? sides.slice(0, 1) : node && hasBonds(node) ? sides : [];
  const title = { steps: "Drag to another step", transitions: "Drag to a step for a parallel branch" }[kind as string];
  return (
    <g data-kind={kind} data-id={id} transform={translate(at)} aria-hidden>
      {links.map((side, k) => (
        <Handle key={k} at={side} use="link" title={title ?? "Drag to bond"} />
      ))}
      {node && node.outputs.length > 0 && (
        <Handle at={links.length ? [x - 1, y - 1] : [x, 0]} use="signal" title="Drag for a signal line" />
      )}
    </g>
  );
}

export function Gestures({ drawing }: { drawing: Drawing }) {
  const { hovered, draft, marquee, moved } = useCanvas();
  const isEditable = useIsEditable();
  const spot = spotOf(drawing, hovered);
  if (marquee) return <rect className="marquee" {...rect(marquee)} />;
  if (!draft) return spot && isEditable && moved.size === 0 && <Handles spot={spot} />;
  const origin = spotOf(drawing, draft.origin);
  if (!origin) return null;
  const target = spot && !["bonds", "signals"].includes(spot.kind) && !isSame(spot, origin) ? spot : null;
  const points = [rim(origin, target?.at ?? draft.to), target ? rim(grown(target, 3), origin.at) : draft.to];
  const isBond = origin.kind === "nodes" && !draft.origin.isSignal;
  return (
    <g className="draft">
      {target && <rect className="halo" {...rect(grown(target, 3))} rx={6} />}
      <path className="line" d={isBond ? halfArrow(points) : fullArrow(points)} />
    </g>
  );
}
