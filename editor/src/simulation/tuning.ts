// A slider overrides its parameter only while it is held. Letting go writes the value into the text, as one step of the
// history, so that the curves are always those of what Save saves.

import type { Parameter } from "../protocol";
import { caughtUp, change, complain, edit, setSlider, type State, useEditor } from "../state";
import { editsDone } from "../state/edit";
import { formatNumber, numberPattern, parseNumber, tidy } from "./numbers";

const { getState: get } = useEditor;

/** A parameter's value as its text has it. */
export interface Written {
  text: string;
  kind: "number" | "formula" | "truth";
  /** In `unit`. */
  number: number;
  unit: string | null;
  scale: number;
  offset: number;
  /** What follows a new number. */
  suffix: string;
}

const plainValue = new RegExp(String.raw`^(${numberPattern})(\s*\[([^\]]*)\])?$`);

export function writtenOf({ value, unit, conversion }: Parameter, text: string): Written {
  const [, digits, suffix = "", writtenUnit] = plainValue.exec(text) ?? [];
  const number = digits ? parseNumber(digits) : null;
  if (number !== null && (conversion || !suffix)) {
    return { text, kind: "number", number, unit: writtenUnit ?? unit, scale: 1, offset: 0, ...conversion, suffix };
  }
  const kind = text === "true" || text === "false" ? "truth" : "formula";
  return { text, kind, number: value, unit, scale: 1, offset: 0, suffix: unit ? ` [${unit}]` : "" };
}

export function textFor({ kind, suffix }: Written, number: number): string {
  return kind === "truth" ? String(number !== 0) : formatNumber(number, 15) + suffix;
}

export function numberFor({ scale, offset }: Written, value: number): number {
  return Number(((value - offset) / scale).toPrecision(12));
}

const gesture = { count: 0, isOpen: false, writtenText: "" };

/** Tells one move of a slider from the next. The text that a move has written still belongs to it. */
export function gestureOf({ sliders, runnable }: State): number | null {
  return Object.keys(sliders).length > 0 || runnable?.doc.text === gesture.writtenText ? gesture.count : null;
}

function openGesture() {
  if (!gesture.isOpen) Object.assign(gesture, { count: gesture.count + 1, isOpen: true, writtenText: "" });
}

/** Lets the curves follow a number, and leaves the text alone. */
export function preview(path: string, { scale, offset }: Written, number: number) {
  openGesture();
  setSlider(path, tidy(number * scale + offset));
}

let writing: Promise<void> = Promise.resolve();

/** Makes `insert` the parameter's value in the text, and ends its preview. */
export function write(path: string, insert: string) {
  openGesture();
  gesture.isOpen = false;
  const { sliders, opening } = get();
  writing = writing.then(async () => {
    await editsDone();
    await caughtUp();
    const { doc, inspected, inspection } = get();
    if (!doc || opening !== get().opening) return;
    const parameter = doc === inspected ? inspection?.parameters.find((it) => it.path === path) : undefined;
    const range = parameter?.range;
    if (parameter?.default) {
      const { text, owner, property } = parameter.default;
      const edited = text !== insert && (await edit([{ op: "set", name: owner, property, text: insert }]));
      if (edited) gesture.writtenText = get().doc!.text;
    } else if (!range) {
      complain(`\`${path}\` keeps its value, since the text has errors or the server is away`);
    } else if (doc.text.slice(...range) !== insert) {
      change([{ from: range[0], to: range[1], insert }]);
      gesture.writtenText = get().doc!.text;
      await caughtUp();
    }
    if (get().sliders[path] === sliders[path]) setSlider(path, null);
  });
}
