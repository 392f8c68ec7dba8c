// Text is measured apart from the page, so that figures are known before anything is drawn.

import { themeValue } from "../../theme";

/** As in `shapes.css`. */
const fonts = { name: "14px", type: "600 14px", symbol: "700 17px", note: "11.5px" };
export const LINE = 14;

const pen = document.createElement("canvas").getContext("2d")!;
const widths = new Map<string, number>();

export function widthOf(text: string, font: keyof typeof fonts) {
  const key = `${font} ${text}`;
  if (!widths.has(key)) {
    pen.font = `${fonts[font]} ${themeValue(font === "symbol" ? "--font-symbol" : "--font")}`;
    widths.set(key, Math.ceil(pen.measureText(text).width));
  }
  return widths.get(key)!;
}

export const widest = (notes: string[]) => Math.max(0, ...notes.map((note) => widthOf(note, "note")));

export function shortened(text: string, most: number) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

/** Breaks text at spaces into lines of at most `width` letters. */
export function wrapped(text: string, width: number, mostLines: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(/\s+/).filter(Boolean)) {
    const last = lines.at(-1);
    if (last && (last.length + word.length < width || lines.length === mostLines))
      lines[lines.length - 1] += ` ${word}`;
    else lines.push(word);
  }
  return lines.map((line) => shortened(line, width));
}

/** Three digits and an SI prefix, such as `4.7 mW`. */
export function withPrefix(value: number, unit: string) {
  const rounded = Number(value.toPrecision(3));
  const power = rounded ? Math.floor(Math.log10(Math.abs(rounded)) / 3) : 0;
  const prefix = ["p", "n", "µ", "m", "", "k", "M", "G", "T"][power + 4];
  if (prefix === undefined) return `${rounded.toExponential(1)} ${unit}`;
  return `${Number((rounded / 1000 ** power).toPrecision(3))} ${prefix}${unit}`;
}
