// What can be added, and adding it.

import type { Edit, Part, Point } from "../../protocol";
import { edit, type State, tell, useEditor } from "../../state";
import { grown, roomFor, snapped } from "../figures/geometry";
import { spotOf } from "../figures/drawing";
import { choose, drawingNow, type Option, sceneNow, selectItems, useCanvas } from "../state";
import { bringIntoSight, focusSurface, inSight } from "../viewport";

const step = (type: string, stem: string, summary: string): Part => ({
  group: "Steps",
  type,
  stem,
  summary,
  arguments: "",
});

export const stepParts = [
  step("Step", "s", "Active or not, with actions on entry and exit"),
  step("Initial step", "s", "Active at the start"),
  step("Macro-step", "m", "Stands for a sequence of its own"),
];

/** The elements that are always at hand, and the keys that add them. */
export const elementKeys: Record<string, string> = {
  "0": "0",
  "1": "1",
  R: "r",
  C: "c",
  I: "i",
  Se: "e",
  Sf: "f",
  TF: "t",
  GY: "g",
};

let known = { key: "", parts: [] as Part[] };

/** The document's own parts, and those of the library that they do not hide. It is the same array until they change. */
export function partsOf({ scene, session, inspection, isSceneStale, opening }: State): Part[] {
  if (scene?.isChart) return stepParts;
  if (isSceneStale && known.key) return known.parts;
  const own = inspection?.parts ?? [];
  const key = JSON.stringify([opening, scene?.scope?.model, own]);
  if (key !== known.key) {
    const library = (session?.palette ?? []).filter(({ type }) => own.every((part) => part.type !== type));
    known = { key, parts: [...own, ...library].filter(({ type }) => type !== scene?.scope?.model) };
  }
  return known.parts;
}

export const partsNow = () => partsOf(useEditor.getState());

/** A name that is no word of the text, so that later edits of the same request can rely on it. */
export function freshName(stem: string) {
  const words = new Set(useEditor.getState().doc?.text.match(/[\p{L}\p{N}_]+/gu));
  if (stem.length > 2 && !words.has(stem)) return stem;
  let number = 1;
  while (words.has(`${stem}${number}`)) number++;
  return `${stem}${number}`;
}

/** A free place, as near as can be to a point, or else to the selection or the middle of the view. */
export function freePlace(near?: Point): Point {
  const drawing = drawingNow();
  const at = near ?? spotOf(drawing, useCanvas.getState().cursor)?.at ?? inSight().at;
  const isChart = sceneNow().isChart;
  const others = drawing.solids.map((box) => grown(box, 20));
  return roomFor({ at: isChart && others.length ? [at[0], at[1] + 110] : at, half: [isChart ? 30 : 80, 50] }, others);
}

/** Adds a part and selects it. `more` gives further edits, which are made in the same step. */
export async function addPart(part: Part, where?: Point, more: (name: string) => Edit[] = () => []) {
  let name = "";
  const edited = await edit((scene) => {
    name = freshName(part.stem);
    const at = where ? snapped(where) : freePlace();
    const added: Edit = scene.isChart
      ? {
          op: "addStep",
          name,
          at,
          isInitial: part === stepParts[1] || scene.steps.length === 0,
          isMacro: part === stepParts[2],
        }
      : {
          op: "add",
          type: part.type,
          name,
          at: part.type === "param" ? undefined : at,
          arguments: part.arguments || undefined,
        };
    return [added, ...more(name)];
  });
  if (!edited) return null;
  const item = { kind: sceneNow().isChart ? "steps" : "nodes", id: name } as const;
  const spot = spotOf(drawingNow(), item);
  if (!spot) {
    tell(`\`${name}\` is in the text, and has no node`);
    return null;
  }
  selectItems([item]);
  bringIntoSight(spot);
  return name;
}

export const partOptions = (parts: Part[]): Option<Part>[] =>
  parts.map((value) => ({ label: value.type, detail: value.summary, value }));

export async function askToAdd(at: Point) {
  const part = await choose("Add", partOptions(partsNow()), at);
  focusSurface();
  if (part) await addPart(part, at);
}
