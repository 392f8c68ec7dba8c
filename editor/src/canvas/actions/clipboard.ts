// The clipboard holds model text, so that a copy can go into the text pane or another window too.

import { call } from "../../api";
import type { Point } from "../../protocol";
import { caughtUp, complain, edit, useEditor } from "../../state";
import { editsDone } from "../../state/edit";
import { type Box, enclosing, grown, minus, overlap, roomFor, snapped } from "../figures/geometry";
import { drawingNow, sceneNow, selectItems } from "../state";
import { bringIntoSight, inSight } from "../viewport";
import { removeSelected, selectedPlaces } from "./items";

interface Copy {
  snippet: string;
  bounds: Box;
}

let latest: Promise<Copy | null> = Promise.resolve(null);
/** Whether the system's clipboard has taken the latest copy. The browser may refuse. */
let isShared = true;

const boxesOf = (ids: string[]) => [...drawingNow().nodes, ...drawingNow().steps].filter(({ id }) => ids.includes(id));

async function copyOfSelection(): Promise<Copy | null> {
  const places = selectedPlaces();
  const [bounds, { scope }] = [enclosing(boxesOf([...places.keys()])), sceneNow()];
  try {
    await editsDone();
    await caughtUp();
    const { doc } = useEditor.getState();
    if (!doc || !scope) return null;
    return { bounds, ...(await call("copy", { doc, scope, places: Object.fromEntries(places) })) };
  } catch (error) {
    complain(error);
    return null;
  }
}

export async function copy() {
  isShared = false;
  latest = copyOfSelection();
  const made = await latest;
  if (!made) return;
  isShared = await navigator.clipboard.writeText(made.snippet).then(
    () => true,
    () => false,
  );
}

export async function cut() {
  void copy();
  if (await latest) await removeSelected();
}

/** To a free place in sight. */
function offsetFor(bounds: Box): Point {
  const near = overlap(bounds, inSight()) ? bounds.at : inSight().at;
  return snapped(minus(roomFor(grown({ ...bounds, at: near }, 24), drawingNow().solids), bounds.at));
}

async function insert(snippet: string, bounds?: Box) {
  const edited = await edit(() => [{ op: "paste", snippet, offset: bounds ? offsetFor(bounds) : [40, 40] }]);
  const boxes = edited ? boxesOf(edited.created) : [];
  if (boxes.length === 0) return;
  selectItems(boxes.map(({ id }) => ({ kind: sceneNow().isChart ? "steps" : "nodes", id })));
  bringIntoSight(enclosing(boxes));
}

/** `text` is what the system's clipboard holds, if that is known. */
export async function paste(text?: string) {
  const foreign = isShared ? text?.replaceAll("\r\n", "\n") : undefined;
  const own = await latest;
  if (foreign && foreign !== own?.snippet) await insert(foreign);
  else if (own) await insert(own.snippet, own.bounds);
}

export async function duplicate() {
  const made = await copyOfSelection();
  if (made) await insert(made.snippet, made.bounds);
}
