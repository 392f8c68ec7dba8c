// Reaching items by keyboard.

import type { Point } from "../../protocol";
import { isSame, type Spot, spotOf } from "../figures/drawing";
import { distance, minus } from "../figures/geometry";
import { choose, drawingNow, sceneNow, selected, selectItems, useCanvas } from "../state";
import { bringIntoSight, inSight } from "../viewport";

const cursorSpot = () => spotOf(drawingNow(), useCanvas.getState().cursor);

function goTo(spot: Spot | null | undefined, isAdded = false) {
  if (!spot) return;
  selectItems([...(isAdded ? selected().filter((item) => !isSame(item, spot)) : []), { kind: spot.kind, id: spot.id }]);
  bringIntoSight(spot);
}

function cheapest(spots: Spot[], cost: (spot: Spot) => number) {
  return spots.filter((spot) => cost(spot) < Infinity).sort((a, b) => cost(a) - cost(b))[0];
}

/** Selects the nearest item that way, or with no selection the one in the middle of the view. */
export function goTowards([x, y]: Point, isAdded: boolean) {
  const [from, { spots }, middle] = [cursorSpot(), drawingNow(), inSight().at];
  const solid = spots.filter(({ kind }) => kind === "nodes" || kind === "steps");
  if (!from) return goTo(cheapest(solid, ({ at }) => distance(at, middle)));
  const cost = ({ at }: Spot) => {
    const [right, down] = minus(at, from.at);
    const [ahead, aside] = [right * x + down * y, Math.abs(right * y - down * x)];
    return ahead > 1 ? ahead + 3 * aside : Infinity;
  };
  goTo(cheapest(isAdded ? solid : spots, cost), isAdded);
}

/** Goes through all items in turn. */
export function goBy(steps: 1 | -1) {
  const [{ spots }, from] = [drawingNow(), cursorSpot()];
  goTo(spots.at(from ? (spots.indexOf(from) + steps) % spots.length : Math.min(0, steps)));
}

export async function askToGo() {
  const types = new Map(sceneNow().nodes.map(({ id, type }) => [id, type]));
  const named = drawingNow().spots.filter(({ kind }) => kind === "nodes" || kind === "steps");
  const options = named.map((value) => ({ label: value.id, detail: types.get(value.id), value }));
  goTo(await choose("Go to", options, inSight().at));
}
