// Where the power on each bond is written. It does not depend on the values, so that nothing jumps as they play.

import type { Point } from "../../protocol";
import { type Box, direction, middle, middleStretch, overlap, plus, side } from "./geometry";
import { type BondFigure, NAME_OFFSET, type NodeFigure } from "./graph";
import { widthOf } from "./text";

/** From the bond, which clears its widest band. */
const GAP = 10;
const HALF_HEIGHT = 6;

function nameBox({ at, corner, name }: NodeFigure): Box[] {
  if (!corner) return [];
  const half: Point = [widthOf(name, "note") / 2, HALF_HEIGHT];
  return [{ at: plus(at, [corner[0] * (NAME_OFFSET[0] + half[0]), corner[1] * NAME_OFFSET[1]]), half }];
}

/** The middle of each bond's label, on the side where it covers the fewest nodes, names and earlier labels. */
export function powerLabels(nodes: NodeFigure[], bonds: BondFigure[]): Point[] {
  const half: Point = [widthOf("88.8 mW", "note") / 2, HALF_HEIGHT];
  const taken: Box[] = [...nodes, ...nodes.flatMap(nameBox)];
  const covered = (at: Point) => taken.filter((box) => overlap(box, { at, half })).length;
  return bonds.map(({ points }) => {
    const across = side(direction(...middleStretch(points)));
    const reach = GAP + Math.abs(across[0]) * half[0] + Math.abs(across[1]) * half[1];
    const [first, second] = [reach, -reach].map((by) => plus(middle(points), across, by));
    const at = covered(second) < covered(first) ? second : first;
    taken.push({ at, half });
    return at;
  });
}
