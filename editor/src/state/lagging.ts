// What the user waits for after an edit is the drawing. All else that follows an inspection can come a frame later.

import { create } from "zustand";
import { useEditor } from "./store";

/** The editor's state, in which a new inspection, and whatever comes after it, waits until the canvas is painted. */
export const useLagging = create(() => useEditor.getState());

/** In milliseconds. A tab that is out of sight paints no frames. */
const LONGEST_WAIT = 100;

let waiting: { frame: number; timer: number } | null = null;

/** For what must have the page up to date at once. */
export function endLag() {
  if (waiting) {
    cancelAnimationFrame(waiting.frame);
    clearTimeout(waiting.timer);
    waiting = null;
  }
  useLagging.setState(useEditor.getState(), true);
}

function onFrame() {
  clearTimeout(waiting!.timer);
  waiting!.timer = setTimeout(endLag);
}

useEditor.subscribe(() => {
  const [now, shown] = [useEditor.getState(), useLagging.getState()];
  if (now.inspection === shown.inspection || !now.inspection || !shown.inspection) endLag();
  else waiting ??= { frame: requestAnimationFrame(onFrame), timer: setTimeout(endLag, LONGEST_WAIT) };
});
