import { useMemo } from "react";
import type { Point } from "../../protocol";
import { useEditor } from "../../state";
import { arrowhead, direction, middle, middleStretch, path, plus } from "../figures/geometry";
import type { BondFigure, NodeFigure } from "../figures/graph";
import { powerLabels } from "../figures/labels";
import { withPrefix } from "../figures/text";
import { shape } from "./common";

const WIDEST = 16;
/** Less than this share of the peak is rounding error, and has no direction. */
const NEGLIGIBLE = 1e-9;
/** More bonds than this show their power by width alone. */
const MOST_LABELLED = 80;

const Flow = shape(function Flow(props: { bond: BondFigure; power: number; width: number; label?: Point }) {
  const { bond, power, width, label } = props;
  const points = power < 0 ? bond.points.toReversed() : bond.points;
  const along = direction(...middleStretch(points));
  const size = 8 + width / 2;
  return (
    <g data-flow={bond.id} data-from={bond.from} data-to={bond.to} data-power={power}>
      {power !== 0 && (
        <>
          <path className="band" d={path(points)} strokeWidth={width} />
          <path className="way" d={path(arrowhead(plus(middle(points), along, size / 2), along, size))} />
        </>
      )}
      {label && (
        <text className="note aside" x={label[0]} y={label[1]}>
          {withPrefix(Math.abs(power), "W")}
        </text>
      )}
    </g>
  );
});

/** At the time cursor: a band on each bond, whose width goes as the root of its power, and the way that it flows. */
export function PowerFlow({ nodes, bonds }: { nodes: NodeFigure[]; bonds: BondFigure[] }) {
  const snapshot = useEditor((state) => state.snapshot);
  const isLabelled = snapshot !== null && bonds.length <= MOST_LABELLED;
  const labels = useMemo(() => (isLabelled ? powerLabels(nodes, bonds) : []), [isLabelled, nodes, bonds]);
  if (!snapshot) return null;
  return (
    <g className="power" aria-hidden>
      {bonds.map((bond, k) => {
        const power = snapshot.power[bond.id];
        if (!Number.isFinite(power)) return null;
        const share = Math.min(1, Math.abs(power) / snapshot.peakPower || 0);
        return (
          <Flow
            key={bond.id}
            bond={bond}
            power={share < NEGLIGIBLE ? 0 : power}
            width={Math.round(2 + (WIDEST - 2) * Math.sqrt(share))}
            label={labels.at(k)}
          />
        );
      })}
    </g>
  );
}
