// A signal line is a property of one node whose formula names another.

import type { Edit, Point, Property, SceneNode, SceneSignal } from "../../protocol";
import { complain, edit } from "../../state";
import { choose, nodeNow, type Option } from "../state";
import { plainType } from "./bonds";

const meanings: Record<string, string> = {
  e: "effort",
  f: "flow",
  q: "displacement",
  p: "momentum",
  on: "whether it is on",
};

const isCondition = ({ name }: Property) => ["on", "on_when", "off_when"].includes(name);
const isNumber = (text: string) => /^[-+]?[\d._]+(e[-+]?\d+)?\s*(\[[^\]]*\])?$/i.test(text.trim());
const reference = (node: SceneNode, output: string) => (output ? `${node.id}.${output}` : node.id);
const canModulate = ({ role, type }: SceneNode) => role === "element" && plainType(`M${type}`) === type;

export const readers = (node: SceneNode) => node.properties.filter(({ takesSignal }) => takesSignal);

/** The ways in which a property can take a signal. A formula that is there need not be lost. */
function uses(property: Property, signal: string, isTruth: boolean): Option<[Property, string]>[] {
  const { name, text, description } = property;
  const own = isCondition(property) && !isTruth ? `${signal} > 0` : signal;
  const formulas = [own];
  if (text !== null && (!isNumber(text) || name === "u") && !/^(true|false)$/.test(text)) {
    const old = /^[\p{L}\p{N}_.[\]]+$/u.test(text) || isNumber(text) ? text : `(${text})`;
    formulas.push(...(isCondition(property) ? ["and", "or"] : ["+", "-", "*"]).map((sign) => `${old} ${sign} ${own}`));
  }
  const label = (formula: string) => (name === "definition" ? formula : `${name} = ${formula}`);
  return formulas.map((formula) => ({ label: label(formula), detail: description ?? "", value: [property, formula] }));
}

export async function drawSignal(from: SceneNode, to: SceneNode, at: Point) {
  if (from.outputs.length === 0) return complain(`\`${from.id}\` has nothing to read`);
  if (readers(to).length === 0) return complain(`\`${to.id}\` has no property that takes a signal`);
  const outputs = from.outputs.map((value) => ({ label: reference(from, value), detail: meanings[value], value }));
  const output = await choose("Which variable?", outputs, at);
  if (output === null) return;
  const isTruth = output === "on" || (from.role === "chart" && !output.endsWith("time"));
  const options = readers(to).flatMap((property) => uses(property, reference(from, output), isTruth));
  const use = await choose(`What does it set in ${to.id}?`, options, at);
  if (!use) return;
  const edits: Edit[] = [{ op: "set", name: to.id, property: use[0].name, text: use[1] }];
  if (canModulate(to)) edits.push({ op: "retype", name: to.id, type: `M${to.type}` });
  await edit(edits);
}

/** Null if the signal is only a part of a formula or of an equation, which the user must then rewrite. */
export function cutSignal({ from, to, property: name }: SceneSignal): Edit[] | null {
  const [source, target] = [nodeNow(from), nodeNow(to)];
  const property = target?.properties.find((each) => each.name === name);
  const read = property?.text?.replace(/\s*> 0$/, "");
  if (!target || !property || !source?.outputs.some((output) => reference(source, output) === read)) return null;
  const text = { value: "1", definition: "0" }[property.name] ?? null;
  const type = plainType(target.type);
  const retyped: Edit[] = target.role === "element" && type !== target.type ? [{ op: "retype", name: to, type }] : [];
  return [{ op: "set", name: to, property: property.name, text }, ...retyped];
}
