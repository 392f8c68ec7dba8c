import { memo, type ReactNode } from "react";
import type { Point } from "../../protocol";
import type { Item } from "../figures/drawing";
import { type Mark, marks } from "../figures/marks";
import { LINE } from "../figures/text";

function isEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (!a || !b || typeof a !== "object" || typeof b !== "object") return false;
  const [one, other] = [a as Record<string, unknown>, b as Record<string, unknown>];
  const keys = Object.keys(one);
  return keys.length === Object.keys(other).length && keys.every((key) => isEqual(one[key], other[key]));
}

/** Each scene brings new figures, and only those that differ are rendered again. */
export function shape<Props extends object>(render: (props: Props) => ReactNode) {
  return memo(render, isEqual);
}

export interface ShapeProps<Figure> {
  figure: Figure;
  isSelected: boolean;
}

export const elementId = ({ kind, id }: Item) => `canvas-${kind}-${encodeURIComponent(id)}`;

/** What gestures, styles and screen readers know an item by. */
export function itemAttributes(item: Item, label: string, isSelected: boolean, mark?: Mark) {
  return {
    id: elementId(item),
    role: "img",
    "aria-label": mark ? `${label}, ${marks[mark].title.toLowerCase()}` : label,
    "data-kind": item.kind,
    "data-id": item.id,
    "data-selected": isSelected,
    "data-mark": mark,
  };
}

export const translate = ([x, y]: Point) => `translate(${x} ${y})`;

/** Small lines of text, with their middle at the height of `at`. */
export function Notes({ lines, at, className }: { lines: string[]; at: Point; className: string }) {
  return lines.map((line, k) => (
    <text key={k} className={`note ${className}`} x={at[0]} y={at[1] + LINE * (k - (lines.length - 1) / 2)}>
      {line}
    </text>
  ));
}
