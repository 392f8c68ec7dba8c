import { create } from "zustand";
import type { Doc, Inspection, Point, Scene, Session, Settings } from "../protocol";

/** Ids in the open scene. */
export interface Selection {
  nodes: string[];
  bonds: string[];
  signals: string[];
  steps: string[];
  transitions: string[];
}

export const nothing: Selection = { nodes: [], bonds: [], signals: [], steps: [], transitions: [] };

/** The model at the time cursor, or at a line of a trace of `verify`. */
export interface Snapshot {
  time: number;
  /** By the id of a bond in the open scene; positive along the half arrow. */
  power: Record<string, number>;
  /** The greatest magnitude of any of them in the whole run, to draw to scale. */
  peakPower: number;
  /** By the paths that events use. */
  switches: Record<string, boolean>;
  activeSteps: string[];
}

export type Panel = "simulation" | "equations" | "tf" | "bode" | "problems" | "verify";

export interface State {
  session: Session | null;
  /** Null in the gallery. A new object at each change. */
  doc: Doc | null;
  /** Counts the documents that have been opened. The workspace is mounted anew for each. */
  opening: number;

  /** The latest answer, and the document that it is about: `doc` itself, once it has caught up. */
  inspection: Inspection | null;
  inspected: Doc | null;
  /** The latest document that can run. It changes with `layout` and comments too. */
  runnable: { doc: Doc; inspection: Inspection } | null;
  /** The last good scene, and the text that its ranges are in. */
  scene: Scene | null;
  sceneText: string;
  /** The text is too wrong to draw, so that `scene` is an earlier one. */
  isSceneStale: boolean;
  /** The level that is asked for. `scene.open` is the one that is shown. */
  open: string;
  /** For each level, where its unplaced nodes stay. */
  keep: Record<string, Record<string, Point>>;
  /** Edits and inspections that are under way. */
  pending: number;

  selection: Selection;
  selectedIn: "canvas" | "text";

  /** Null stands for the model's own choice. Read it through `plottedOf`. */
  plotted: string[] | null;
  /** Parameters that sliders have moved from the text's values, in SI units. */
  sliders: Record<string, number>;
  /** What the user has chosen for runs, over the text's `experiment`. Exports follow it. */
  runSettings: Omit<Settings, "set">;
  snapshot: Snapshot | null;

  /** Null while the dock is collapsed. */
  panel: Panel | null;
}

/** What begins anew with each document. */
export const fresh = {
  inspection: null,
  inspected: null,
  runnable: null,
  scene: null,
  sceneText: "",
  isSceneStale: false,
  open: "",
  keep: {},
  selection: nothing,
  selectedIn: "text",
  plotted: null,
  sliders: {},
  runSettings: {},
  snapshot: null,
} satisfies Partial<State>;

export const useEditor = create<State>(() => ({
  ...fresh,
  session: null,
  doc: null,
  opening: 0,
  pending: 0,
  panel: "simulation",
}));

const { getState: get, setState: set } = useEditor;

/** Replaces the selection. Selecting the same again does nothing. */
export function select(some: Partial<Selection>, selectedIn: State["selectedIn"] = "canvas") {
  const selection = { ...nothing, ...some };
  if (JSON.stringify(selection) !== JSON.stringify(get().selection)) set({ selection, selectedIn });
}

const none: string[] = [];

export function plottedOf(state: State): string[] {
  return state.plotted ?? state.runnable?.inspection.plotted ?? none;
}

export function setPlotted(plotted: string[] | null) {
  set({ plotted });
}

/** Adds the variables, or takes them away if all are plotted. */
export function togglePlotted(paths: string[]) {
  const now = plottedOf(get());
  const hasAll = paths.every((path) => now.includes(path));
  setPlotted(hasAll ? now.filter((path) => !paths.includes(path)) : [...new Set([...now, ...paths])]);
}

/** Null goes back to the text's value. */
export function setSlider(path: string, value: number | null) {
  const sliders = { ...get().sliders };
  if (value === null) delete sliders[path];
  else sliders[path] = value;
  set({ sliders });
}

export function setSnapshot(snapshot: Snapshot | null) {
  set({ snapshot });
}

export function showPanel(panel: Panel | null) {
  set({ panel });
}
