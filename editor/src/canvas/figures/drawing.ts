import type { Point, Scene } from "../../protocol";
import type { Selection } from "../../state";
import { chartFigures } from "./chart";
import { type Box, enclosing, middle } from "./geometry";
import { graphFigures, type LinkFigure } from "./graph";

export type Kind = keyof Selection;

/** Something that can be selected. */
export interface Item {
  kind: Kind;
  id: string;
}

export type Spot = Item & Box;

export type Drawing = ReturnType<typeof graphFigures> &
  ReturnType<typeof chartFigures> & {
    spots: Spot[];
    /** What takes up room, and the box round all that is drawn. */
    solids: Box[];
    bounds: Box;
  };

const dot = (at: Point): Box => ({ at, half: [4, 4] });

function draw(scene: Scene, moved: Map<string, Point>): Drawing {
  const figures = { ...graphFigures(scene, moved), ...chartFigures(scene, moved) };
  const { nodes, bonds, signals, steps, transitions } = figures;
  const boxes = (kind: Kind, all: (Box & { id: string })[]) => all.map(({ id, at, half }) => ({ kind, id, at, half }));
  const lines = (kind: Kind, all: LinkFigure[]) => all.map(({ id, points }) => ({ kind, id, ...dot(middle(points)) }));
  const spots = [
    ...boxes("nodes", nodes),
    ...lines("bonds", bonds),
    ...lines("signals", signals),
    ...boxes("steps", steps),
    ...boxes("transitions", transitions),
  ];
  const solids = [...nodes, ...[...steps, ...transitions].map(({ extent }) => extent)];
  const bends = transitions.flatMap(({ links }) => links.flat().map(dot));
  return { ...figures, spots, solids, bounds: enclosing([...solids, ...spots, ...bends]) };
}

let last: { scene: Scene; moved: Map<string, Point>; drawing: Drawing } | null = null;

/** `moved` has the places of what is being moved. The same scene and places give the same object. */
export function drawingOf(scene: Scene, moved: Map<string, Point>): Drawing {
  if (last?.scene !== scene || last.moved !== moved) last = { scene, moved, drawing: draw(scene, moved) };
  return last.drawing;
}

export function spotOf({ spots }: Drawing, item: Item | null | undefined) {
  return item ? spots.find((spot) => isSame(spot, item)) : undefined;
}

export const isSame = (a: Item | null | undefined, b: Item | null | undefined) =>
  a?.kind === b?.kind && a?.id === b?.id;
