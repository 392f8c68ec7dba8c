// What comes of a line that is drawn from one item to another, or to a new one.

import type { Part, Point } from "../../protocol";
import { edit } from "../../state";
import { isSame, type Item, spotOf } from "../figures/drawing";
import { choose, drawingNow, nodeNow, type Option, type Origin, sceneNow } from "../state";
import { bondEdit, chooseBond, hasBonds, isElementType, possibleBonds } from "./bonds";
import { addPart, freePlace, partOptions, partsNow, stepParts } from "./parts";
import { drawSignal, readers } from "./signals";
import { askForCondition, changeEdits, changeTransition, transitionEdit, withStep } from "./transitions";

export async function link(origin: Origin, target: Item, port?: string) {
  const [from, to] = [nodeNow(origin.id), nodeNow(target.id)];
  const pair = `${origin.kind} ${target.kind}`;
  if (pair === "steps steps") {
    if (await edit([transitionEdit(origin.id, target.id)])) askForCondition(origin.id, target.id);
  } else if (pair === "transitions steps") {
    await changeTransition(origin.id, ({ to }) => ({ to: withStep(to, target.id) }));
  } else if (pair === "steps transitions") {
    await changeTransition(target.id, ({ from }) => ({ from: withStep(from, origin.id) }));
  } else if (pair === "nodes nodes" && from && to && from !== to) {
    if (origin.isSignal || (!hasBonds(to) && readers(to).length)) return drawSignal(from, to, to.at);
    const ends = await chooseBond(from, to, to.at, [origin.port, port]);
    if (ends) await edit([bondEdit(ends)]);
  }
}

/** An element's ports are known before it is there. */
function asNode({ type }: Part) {
  return { id: `new ${type}`, type, role: /^[01]$/.test(type) ? "junction" : "element", ports: [] } as const;
}

function newParts(origin: Origin) {
  const from = nodeNow(origin.id);
  if (!from || origin.isSignal) return partsNow();
  const fits = (part: Part) => possibleBonds(from, { ...asNode(part), ports: [] }, [origin.port]).length > 0;
  return partsNow().filter((part) => (isElementType(part.type) ? fits(part) : !/^[a-z]/.test(part.type)));
}

async function linkToPart(origin: Origin, part: Part, at: Point) {
  const from = nodeNow(origin.id);
  if (origin.kind === "transitions") {
    await addPart(part, at, (name) => changeEdits(origin.id, ({ to }) => ({ to: [...to, name] })));
  } else if (origin.kind === "steps") {
    const name = await addPart(part, at, (name) => [transitionEdit(origin.id, name)]);
    if (name) askForCondition(origin.id, name);
  } else if (from && !origin.isSignal && isElementType(part.type)) {
    const node = { ...asNode(part), ports: [] };
    const ends = await chooseBond(from, node, at, [origin.port]);
    if (!ends) return;
    const named = (name: string, k: number) => (ends[k].node === node.id ? { node: name } : ends[k]);
    await addPart(part, at, (name) => [bondEdit([named(name, 0), named(name, 1)])]);
  } else {
    const id = await addPart(part, at);
    if (id) await link(origin, { kind: "nodes", id });
  }
}

/** For a line that ends where there is nothing. */
export async function linkToNew(origin: Origin, at: Point) {
  const part = sceneNow().isChart ? stepParts[0] : await choose("Join to a new", partOptions(newParts(origin)), at);
  if (part) await linkToPart(origin, part, at);
}

function targets(origin: Origin): Option<Item>[] {
  const { nodes, steps, transitions } = sceneNow();
  const from = nodeNow(origin.id);
  const fitting = nodes.filter(
    (to) => (origin.isSignal ? readers(to) : possibleBonds(from!, to, [origin.port])).length,
  );
  const options: Option<Item>[] = [
    ...fitting.map(({ id, type }) => ({ label: id, detail: type, value: { kind: "nodes", id } as const })),
    ...steps.map(({ id }) => ({ label: id, detail: "step", value: { kind: "steps", id } as const })),
    ...(origin.kind === "steps" ? transitions : []).map(({ id, from, to }) => ({
      label: `${from.join(", ")} → ${to.join(", ")}`,
      detail: "make this transition wait for it too",
      value: { kind: "transitions", id } as const,
    })),
  ];
  return options.filter(({ value }) => value.kind === "steps" || !isSame(value, origin));
}

/** Draws a line without the mouse, by asking where it goes. */
export async function askToLink(origin: Origin) {
  const at = spotOf(drawingNow(), origin)!.at;
  const fresh = partOptions(newParts(origin)).map((option) => ({ ...option, label: `new ${option.label}` }));
  const verb = origin.isSignal ? "Signal line" : origin.kind === "nodes" ? "Bond" : "Link";
  const target = await choose<Item | Part>(`${verb} to`, [...targets(origin), ...fresh], at);
  if (target) await ("kind" in target ? link(origin, target) : linkToPart(origin, target, freePlace(at)));
}
