import { clamp } from "./numbers";
import { type Runs, type Span, useRuns } from "./store";

const { getState: get, setState: set } = useRuns;

/** The time axis without zoom. A run that ended early fills it, and one that is under way grows into it. */
export function lengthOf({ shown, previous }: Runs): number {
  const run = shown?.rows ? shown : previous;
  if (!run?.rows) return 1;
  const hasEndedEarly = run.ending !== null && run.ending !== "overtaken";
  return (hasEndedEarly && run.time.values[run.rows - 1]) || run.stop || 1;
}

/** The times that are in sight. */
export function spanOf(runs: Runs): Span {
  const length = lengthOf(runs);
  return runs.zoom && runs.zoom[0] < length ? [runs.zoom[0], Math.min(runs.zoom[1], length)] : [0, length];
}

export function zoomTo([from, to]: Span) {
  const length = lengthOf(get());
  const width = Math.max(to - from, narrowest());
  const start = clamp(from, 0, length - width);
  set({ zoom: width < length * (1 - 1e-9) ? [start, start + width] : null });
}

function narrowest() {
  return 2 * (get().shown?.interval || lengthOf(get()) * 1e-9);
}

/** Below 1 it zooms in. The time at `share` of the width stays where it is. */
export function zoomBy(factor: number, share = 0.5) {
  const [from, to] = spanOf(get());
  const width = Math.max((to - from) * factor, narrowest());
  const start = from + (to - from - width) * share;
  zoomTo([start, start + width]);
}

export function panBy(widths: number) {
  const [from, to] = spanOf(get());
  zoomTo([from + (to - from) * widths, to + (to - from) * widths]);
}

export function zoomOut() {
  set({ zoom: null });
}
