// The time cursor, and the snapshot of the model that it gives the canvas.

import type { Scene } from "../protocol";
import { setSnapshot, type Snapshot, useEditor } from "../state";
import type { Run } from "./run";
import { useRuns } from "./store";
import { spanOf } from "./zoom";

const { getState: get, setState: set } = useRuns;

/** How long it takes to play the times that are in sight. */
const PLAY_MILLISECONDS = 8000;

/** Null puts the cursor away. */
export function moveCursor(cursor: number | null) {
  set({ cursor, isPlaying: false });
}

let frame = 0;

export function togglePlay() {
  cancelAnimationFrame(frame);
  if (get().isPlaying) return set({ isPlaying: false });
  const [[from, to], { cursor }] = [spanOf(get()), get()];
  set({ isPlaying: true, cursor: cursor !== null && from <= cursor && cursor < to ? cursor : from });
  let before = performance.now();
  const advance = () => {
    const [[from, to], { cursor, isPlaying }, now] = [spanOf(get()), get(), performance.now()];
    if (!isPlaying || cursor === null) return;
    const next = Math.min(cursor + ((to - from) * (now - before)) / PLAY_MILLISECONDS, to);
    before = now;
    set({ cursor: next, isPlaying: next < to });
    frame = requestAnimationFrame(advance);
  };
  frame = requestAnimationFrame(advance);
}

/** Switches and steps are those at the row's own time, so that they agree with its power. */
function snapshotOf(run: Run, row: number, scene: Scene | null): Snapshot {
  const time = run.time.values[row];
  const columns = (scene?.bonds ?? []).flatMap(({ id, variables }) => {
    const column = variables?.power && run.columns.get(variables.power);
    return column ? [{ id, column }] : [];
  });
  return {
    time,
    power: Object.fromEntries(columns.map(({ id, column }) => [id, column.values[row]])),
    peakPower: columns.reduce((peak, { column }) => Math.max(peak, ...column.extremes().map(Math.abs)), 0),
    switches: Object.fromEntries(run.statesAt("switch", time)),
    activeSteps: run.statesAt("step", time).flatMap(([path, isActive]) => (isActive ? [path] : [])),
  };
}

/** Keeps the store's snapshot at the cursor, until the function that it returns is called. */
export function startSnapshots() {
  let published: unknown[] = [];
  const publish = () => {
    const [{ shown, cursor, revision }, { scene }] = [get(), useEditor.getState()];
    const row = shown?.rows && cursor !== null ? shown.rowAt(cursor) : null;
    const sources = row === null ? [] : [shown, row, scene, revision];
    if (sources.length === published.length && sources.every((source, k) => source === published[k])) return;
    published = sources;
    setSnapshot(shown && row !== null ? snapshotOf(shown, row, scene) : null);
  };
  const endings = [useRuns.subscribe(publish), useEditor.subscribe(publish)];
  return () => endings.forEach((end) => end());
}
