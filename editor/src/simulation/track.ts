// The numbers along a slider.

import { clamp, tidy } from "./numbers";

export interface Track {
  low: number;
  high: number;
  kind: "linear" | "logarithmic" | "whole";
}

const POSITIONS = 200;

/** A track with `number` in its middle. Sizes such as masses matter by their ratios, and levels by their differences. */
export function trackAround(number: number, nature: "size" | "level" | "count"): Track {
  if (nature === "count") return { low: Math.min(number, 1), high: Math.max(2 * number - 1, 10), kind: "whole" };
  if (nature === "size" && number > 0) return { low: tidy(number / 10), high: tidy(number * 10), kind: "logarithmic" };
  const reach = Math.abs(number) || 1;
  return { low: number - reach, high: number + reach, kind: "linear" };
}

export function holds({ low, high }: Track, number: number): boolean {
  return low <= number && number <= high;
}

export function positionsOf({ low, high, kind }: Track): number {
  return kind === "whole" ? clamp(Math.round(high - low), 1, POSITIONS) : POSITIONS;
}

export function positionOf(track: Track, number: number): number {
  const { low, high, kind } = track;
  const inside = clamp(number, low, high);
  const share = kind === "logarithmic" ? Math.log(inside / low) / Math.log(high / low) : (inside - low) / (high - low);
  return Math.round(share * positionsOf(track));
}

/** With no more digits than tell it from its neighbours. */
export function numberAt(track: Track, position: number): number {
  const { low, high, kind } = track;
  const positions = positionsOf(track);
  const exact = (at: number) =>
    kind === "logarithmic" ? low * (high / low) ** (at / positions) : low + (high - low) * (at / positions);
  if (kind === "whole") return Math.round(exact(position));
  if (position === 0 || position === positions) return position ? high : low;
  const grain = 10 ** Math.floor(Math.log10((exact(position) - exact(position - 1)) * 0.9));
  return tidy(Math.round(exact(position) / grain) * grain);
}
