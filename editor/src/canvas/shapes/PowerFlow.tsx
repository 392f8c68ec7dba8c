import { useEditor } from "../../state";
import { arrowhead, direction, middle, path, plus, side } from "../figures/geometry";
import type { BondFigure } from "../figures/graph";
import { withPrefix } from "../figures/text";
import { shape } from "./common";

const WIDEST = 16;
/** Less than this share of the peak is rounding error, and has no direction. */
const NEGLIGIBLE = 1e-9;
/** More bonds than this show their power by width alone. */
const MOST_LABELLED = 80;

const Flow = shape(function Flow(props: { bond: BondFigure; power: number; width: number; isLabelled: boolean }) {
  const { bond, power, width, isLabelled } = props;
  const points = power < 0 ? bond.points.toReversed() : bond.points;
  const k = Math.floor((points.length - 1) / 2);
  const along = direction(points[k], points[k + 1]);
  const size = 8 + width / 2;
  // Junctions like to have their names above and to the right.
  const away = plus([0, 0], side(along), Math.abs(along[0]) > 0.9 ? 1 : -1);
  const [beside, lean] = [plus(middle(points), away, 10 + width / 2), away[0]];
  return (
    <g data-flow={bond.id} data-from={bond.from} data-to={bond.to} data-power={power}>
      {power !== 0 && (
        <>
          <path className="band" d={path(points)} strokeWidth={width} />
          <path className="way" d={path(arrowhead(plus(middle(points), along, size / 2), along, size))} />
        </>
      )}
      {isLabelled && (
        <text className={`note aside ${lean > 0.45 ? "start" : lean < -0.45 ? "end" : ""}`} x={beside[0]} y={beside[1]}>
          {withPrefix(Math.abs(power), "W")}
        </text>
      )}
    </g>
  );
});

/** At the time cursor: a band on each bond, whose width goes as the root of its power, and the way that it flows. */
export function PowerFlow({ bonds }: { bonds: BondFigure[] }) {
  const snapshot = useEditor((state) => state.snapshot);
  if (!snapshot) return null;
  return (
    <g className="power" aria-hidden>
      {bonds.map((bond) => {
        const power = snapshot.power[bond.id];
        if (!Number.isFinite(power)) return null;
        const share = Math.min(1, Math.abs(power) / snapshot.peakPower || 0);
        return (
          <Flow
            key={bond.id}
            bond={bond}
            power={share < NEGLIGIBLE ? 0 : power}
            width={Math.round(2 + (WIDEST - 2) * Math.sqrt(share))}
            isLabelled={bonds.length <= MOST_LABELLED}
          />
        );
      })}
    </g>
  );
}
