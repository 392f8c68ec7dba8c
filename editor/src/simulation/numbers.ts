/** As the model language reads it, with an exponent only for the very small and the very large. */
export function formatNumber(value: number, digits = 12): string {
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  return size === 0 || (size >= 1e-3 && size < 1e6) ? String(rounded) : rounded.toExponential().replace("e+", "e");
}

export const numberPattern = String.raw`[-+]?\s*(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][-+]?\d+)?`;

export function parseNumber(text: string): number | null {
  const value = new RegExp(`^${numberPattern}$`).test(text.trim()) ? Number(text.replace(/[\s_]/g, "")) : NaN;
  return Number.isFinite(value) ? value : null;
}

const secondsIn = new Map(
  Object.entries({ "": 1, ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, min: 60, h: 3600, d: 86_400 }),
);

/** Seconds, from such as `0.02`, `20 ms` or `20 [ms]`. */
export function parseTime(text: string): number | null {
  const [, number = "", unit = ""] = /^(.*?)\s*\[?([a-zµ]*)\]?$/.exec(text.trim()) ?? [];
  const seconds = (parseNumber(number) ?? NaN) * (secondsIn.get(unit) ?? NaN);
  return Number.isFinite(seconds) && seconds >= 0 ? tidy(seconds) : null;
}

/** Without the noise that arithmetic leaves in the last digits. */
export function tidy(value: number): number {
  return Number(value.toPrecision(14));
}

export function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}

/** How many of the first `length` rising values are at most `limit`. */
export function countUpTo(values: ArrayLike<number>, length: number, limit: number): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
