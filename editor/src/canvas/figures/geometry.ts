import type { Point } from "../../protocol";

/** A rectangle, by its centre and half its size. */
export interface Box {
  at: Point;
  half: Point;
}

/** What is moved or added lands on a grid of this pitch. */
export const PITCH = 10;

export const plus = (a: Point, b: Point, times = 1): Point => [a[0] + b[0] * times, a[1] + b[1] * times];
export const minus = (a: Point, b: Point) => plus(a, b, -1);
export const between = (a: Point, b: Point, share = 0.5) => plus(a, minus(b, a), share);
export const distance = (a: Point, b: Point) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const snapped = (at: Point): Point => [Math.round(at[0] / PITCH) * PITCH, Math.round(at[1] / PITCH) * PITCH];

export function direction(from: Point, to: Point): Point {
  const length = distance(from, to);
  return length ? [(to[0] - from[0]) / length, (to[1] - from[1]) / length] : [1, 0];
}

/** At right angles: downward, or to the right of an upright line. That is where a half arrow has its barb. */
export function side([x, y]: Point): Point {
  return x - 0.01 * y > 0 ? [-y, x] : [y, -x];
}

export const grown = ({ at, half }: Box, by: number): Box => ({ at, half: plus(half, [by, by]) });

export function spanning(a: Point, b: Point): Box {
  return { at: between(a, b), half: [Math.abs(a[0] - b[0]) / 2, Math.abs(a[1] - b[1]) / 2] };
}

export function enclosing(boxes: Box[]): Box {
  if (boxes.length === 0) return { at: [0, 0], half: [0, 0] };
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { at, half } of boxes) {
    [left, top] = [Math.min(left, at[0] - half[0]), Math.min(top, at[1] - half[1])];
    [right, bottom] = [Math.max(right, at[0] + half[0]), Math.max(bottom, at[1] + half[1])];
  }
  return spanning([left, top], [right, bottom]);
}

export function overlap(a: Box, b: Box) {
  return Math.abs(a.at[0] - b.at[0]) < a.half[0] + b.half[0] && Math.abs(a.at[1] - b.at[1]) < a.half[1] + b.half[1];
}

export function holds(outer: Box, inner: Box) {
  return [0, 1].every((k) => Math.abs(outer.at[k] - inner.at[k]) + inner.half[k] <= outer.half[k]);
}

/** Where the line from a box's centre towards a point leaves the box. */
export function rim({ at, half }: Box, towards: Point): Point {
  const along = direction(at, towards);
  return plus(at, along, Math.min(half[0] / Math.abs(along[0]), half[1] / Math.abs(along[1])));
}

/** Whether a straight line passes through any of the boxes. */
export function isBlocked(from: Point, to: Point, boxes: Box[]) {
  const span = spanning(from, to);
  const [x, y] = direction(from, to);
  for (const box of boxes) {
    if (!overlap(span, box)) continue;
    const aside = Math.abs((box.at[0] - from[0]) * y - (box.at[1] - from[1]) * x);
    if (aside < box.half[0] * Math.abs(y) + box.half[1] * Math.abs(x)) return true;
  }
  return false;
}

/** The place nearest to a box's own where it overlaps none of the others. */
export function roomFor(box: Box, others: Box[]): Point {
  for (let radius = 0; ; radius += 20 + radius / 8) {
    for (const turn of [0, 2, 4, 6, 1, 3, 7, 5]) {
      const angle = (turn * Math.PI) / 4;
      const at = snapped(plus(box.at, [1.7 * Math.cos(angle), Math.sin(angle)], radius));
      if (!others.some((other) => overlap({ ...box, at }, other))) return at;
    }
  }
}

/** Rounds the corners of a line. */
export function rounded(points: Point[]): Point[] {
  return points.flatMap((corner, k) => {
    if (k === 0 || k === points.length - 1) return [corner];
    const [start, end] = [points[k - 1], points[k + 1]].map((next) =>
      plus(corner, direction(corner, next), Math.min(24, 0.45 * distance(corner, next))),
    );
    return [0, 0.25, 0.5, 0.75, 1].map((t) => between(between(start, corner, t), between(corner, end, t), t));
  });
}

export function middleStretch(points: Point[]): [Point, Point] {
  const k = Math.floor((points.length - 1) / 2);
  return [points[k], points[k + 1]];
}

export const middle = (points: Point[]) => between(...middleStretch(points));

/** Lines as the data of an SVG path. */
export function path(...lines: Point[][]) {
  return lines.map((line) => `M${line.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`).join("");
}

export function arrowhead(tip: Point, along: Point, length = 9): Point[] {
  const back = plus(tip, along, -length);
  return [plus(back, side(along), 0.42 * length), tip, plus(back, side(along), -0.42 * length)];
}

/** A box as the attributes of an SVG rectangle. */
export function rect({ at, half }: Box) {
  return { x: at[0] - half[0], y: at[1] - half[1], width: 2 * half[0], height: 2 * half[1] };
}
