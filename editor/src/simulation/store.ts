import { create } from "zustand";
import type { Run } from "./run";

/** From and to, in seconds. */
export type Span = [number, number];

export interface Runs {
  /** The run that is plotted, and the one before the last change. */
  shown: Run | null;
  previous: Run | null;
  /** The run under way. It is shown when it ends, or once it lingers. */
  active: Run | null;
  isLingering: boolean;
  /** Runs fill in place. This counts the times that they did. */
  revision: number;
  /** The model takes too long for runs to start by themselves. */
  isLong: boolean;
  /** The latest run is not the one that the model, the settings and the plots call for. */
  isStale: boolean;

  showsPrevious: boolean;
  zoom: Span | null;
  /** The time under the pointer, and that of the time cursor. */
  hover: number | null;
  cursor: number | null;
  isPlaying: boolean;
}

export const useRuns = create<Runs>(() => ({
  shown: null,
  previous: null,
  active: null,
  isLingering: false,
  revision: 0,
  isLong: false,
  isStale: false,
  showsPrevious: true,
  zoom: null,
  hover: null,
  cursor: null,
  isPlaying: false,
}));
