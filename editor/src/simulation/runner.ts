// Keeps the curves up with the model: one run at a time, and then one for whatever is the latest. Nothing queues.

import { caughtUp, useEditor, useLagging } from "../state";
import { editsDone } from "../state/edit";
import { covers, givesSameCurves, type Order, orderOf } from "./order";
import { Run } from "./run";
import { useRuns } from "./store";

const { getState: get, setState: set } = useRuns;

/** In milliseconds. A run that lingers shows its progress, and gives way to a newer one unless it has become long. */
const LINGERING = 250;
const LONG = 3000;

function wanted(): Order | null {
  return orderOf(useEditor.getState(), get().cursor !== null);
}

function follow() {
  const { active, shown, isLong, isLingering, cursor } = get();
  const [order, latest] = [wanted(), active ?? shown];
  const isStale = latest !== null && !(order && latest.ending !== "overtaken" && covers(latest.order, order));
  if (isStale !== get().isStale) set({ isStale });
  if (!order || (latest && !isStale)) return;
  if (useEditor.getState().panel !== "simulation" && cursor === null) return;

  // With another stop time, interval or method, a long run may well be short.
  if (latest && latest.order.timing !== order.timing) start(order, false);
  // Before its first row a run is compiling, which the next one would only have to do again.
  else if (!isLong && (!active || (isLingering && active.rows > 0))) start(order, false);
}

function start(order: Order, isLong: boolean) {
  const { active, shown } = get();
  active?.abort("overtaken");
  const run = new Run(order, new Set(shown?.order.meaning === order.meaning ? shown.unknown : []));
  set({ active: run, isLong, isStale: false, isLingering: active !== null && get().isLingering });

  const isActive = () => get().active === run;
  let frame = 0;
  const report = () => {
    frame ||= requestAnimationFrame(() => {
      frame = 0;
      if (!isActive() || run.age < LINGERING) return;
      set({ ...(run.rows > 0 && showing(run)), isLingering: true, revision: get().revision + 1 });
      if (get().isStale) follow();
    });
  };
  const timers = [setTimeout(report, LINGERING + 1), setTimeout(() => isActive() && set({ isLong: true }), LONG)];
  void run.perform(report).then(() => {
    timers.forEach(clearTimeout);
    if (!isActive()) return;
    if (mayHaveFailedForSpares(run)) return start({ ...order, variables: order.needed }, get().isLong);
    const isLong = run.seconds * 1000 > LONG || run.ending === "cancelled";
    set({ ...showing(run), active: null, isLingering: false, isLong, revision: get().revision + 1 });
    follow();
  });
}

/** A power that nobody has asked for must not end a run by overflowing. */
function mayHaveFailedForSpares({ ending, order, diagnostics }: Run) {
  const hasSpares = order.variables.length > order.needed.length;
  return ending === "failed" && hasSpares && diagnostics.some(({ message }) => message.includes("has no value"));
}

/** All the runs of one move of a slider are compared with the run from before it. */
function showing(run: Run) {
  const { shown, previous } = get();
  const isSameGesture = run.order.gesture !== null && run.order.gesture === shown?.order.gesture;
  const isWorthKeeping = shown && shown.rows > 0 && shown.ending !== "overtaken";
  const movesOn = isWorthKeeping && !isSameGesture && !givesSameCurves(shown.order, run.order);
  return { shown: run, previous: movesOn ? shown : previous };
}

export async function runNow() {
  await editsDone();
  await caughtUp();
  const order = wanted();
  if (order) start(order, get().isLong);
}

export function cancel() {
  get().active?.abort("cancelled");
}

/** Follows the document until the function that it returns is called, which forgets all runs. */
export function startFollowing() {
  const inputs = ["inspection", "scene", "plotted", "sliders", "runSettings", "panel"] as const;
  const endings = [
    useLagging.subscribe((state, before) => inputs.some((key) => state[key] !== before[key]) && follow()),
    useRuns.subscribe(({ cursor }, before) => (cursor === null) !== (before.cursor === null) && follow()),
  ];
  follow();
  return () => {
    endings.forEach((end) => end());
    cancel();
    set(useRuns.getInitialState());
  };
}
