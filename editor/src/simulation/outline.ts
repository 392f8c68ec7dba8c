// A curve, reduced to what the pixels can show.

import type { Column } from "./column";
import { countUpTo } from "./numbers";
import type { Span } from "./store";

/** With more rows than this to a pixel, and in all, a line through them takes longer to draw and shows no more. */
const DENSE = 2;
const FEW = 1200;

export type Outline = { low: number; high: number } & (
  | { is: "line"; times: Float64Array; values: Float64Array }
  /** The extremes in each column of pixels from the left, so that no peak is lost. */
  | { is: "band"; lows: number[]; highs: number[] }
);

export function outlineOf(time: Column, column: Column, [from, to]: Span, pixels: number): Outline {
  const rowsUpTo = (limit: number) => countUpTo(time.values, time.length, limit);
  // A row on either side carries the line to the edges.
  const first = Math.max(rowsUpTo(from) - 1, 0);
  const last = rowsUpTo(to);
  const end = last < time.length && time.values[last - 1] < to ? last + 1 : last;
  const [low, high] = column.extremes(first, end);
  const filled = end > first ? Math.min((time.values[end - 1] - from) / (to - from), 1) : 0;
  if (end - first <= Math.max(DENSE * pixels * filled, FEW)) {
    const [times, values] = [time.values.subarray(first, end), column.values.subarray(first, end)];
    return { is: "line", times, values, low, high };
  }
  const [lows, highs]: number[][] = [[], []];
  // Each column begins with the last row of the one before, so that the band has no gaps.
  for (let pixel = 1, start = first; pixel <= pixels && start < end - 1; pixel++) {
    const stop = pixel === pixels ? end : rowsUpTo(from + ((to - from) * pixel) / pixels);
    const [least, greatest] = column.extremes(start, stop);
    lows.push(least);
    highs.push(greatest);
    start = stop - 1;
  }
  return { is: "band", lows, highs, low, high };
}

export interface Pen {
  colour: string;
  width: number;
  isFaint: boolean;
  x: (time: number) => number;
  y: (value: number) => number;
  /** The first column of pixels. */
  left: number;
}

export function drawOutline(context: CanvasRenderingContext2D, outline: Outline, pen: Pen) {
  const { x, y, width } = pen;
  context.fillStyle = context.strokeStyle = pen.colour;
  context.beginPath();
  if (outline.is === "line") {
    const { times, values } = outline;
    if (times.length === 1) context.arc(x(times[0]), y(values[0]), width, 0, 2 * Math.PI);
    else times.forEach((time, k) => context.lineTo(x(time), y(values[k])));
    context.globalAlpha = pen.isFaint ? 0.55 : 1;
    context.lineWidth = width;
    context.lineJoin = "round";
    context.setLineDash(pen.isFaint ? [3 * width, 2.5 * width] : []);
    context.stroke();
    return;
  }
  // Each column reaches over those before it, which gives steep stretches the width of a line.
  const { lows, highs } = outline;
  const reach = Math.round(width) - 1;
  context.globalAlpha = pen.isFaint ? 0.3 : 1;
  for (let k = 0; k < highs.length; k++) {
    const since = Math.max(k - reach, 0);
    const [top, bottom] = [y(Math.max(...highs.slice(since, k + 1))), y(Math.min(...lows.slice(since, k + 1)))];
    context.fillRect(Math.round(pen.left) + k, top - width / 2, 1, bottom - top + width);
  }
}
