// What the canvas holds for itself: gestures under way, and what it is asking the user.

import { create } from "zustand";
import type { Part, Point } from "../protocol";
import { nothing, select, type Selection, useEditor } from "../state";
import { drawingOf, type Item, type Kind } from "./figures/drawing";
import type { Box } from "./figures/geometry";

/** Where a new bond, signal line or transition starts. */
export interface Origin extends Item {
  isSignal: boolean;
  port?: string;
}

export interface Option<T> {
  label: string;
  detail?: string;
  value: T;
}

export interface Question {
  title: string;
  options: Option<unknown>[];
  at: Point;
  answer: (option: Option<unknown> | null) => void;
}

interface CanvasState {
  /** Places that the scene does not have yet. */
  moved: Map<string, Point>;
  hovered: Item | null;
  /** What the keys act from: the item that was chosen last. */
  cursor: Item | null;
  draft: { origin: Origin; to: Point } | null;
  marquee: Box | null;
  /** A part on its way from the palette, and where it is in the window. */
  carried: { part: Part; client: Point } | null;
  /** A name or a condition that is being typed on the canvas. */
  typing: Item | null;
  question: Question | null;
  isExtracting: boolean;
  tab: "parts" | "properties";
}

export const idle: CanvasState = {
  moved: new Map(),
  hovered: null,
  cursor: null,
  draft: null,
  marquee: null,
  carried: null,
  typing: null,
  question: null,
  isExtracting: false,
  tab: "parts",
};

export const useCanvas = create<CanvasState>(() => idle);

/** The canvas is mounted only once there is a scene. */
export const sceneNow = () => useEditor.getState().scene!;
export const drawingNow = () => drawingOf(sceneNow(), useCanvas.getState().moved);
export const nodeNow = (id: string) => sceneNow().nodes.find((node) => node.id === id);

export function useIsEditable() {
  return useEditor((state) => Boolean(state.scene?.scope) && !state.isSceneStale);
}

export function isEditable() {
  const { scene, isSceneStale } = useEditor.getState();
  return Boolean(scene?.scope) && !isSceneStale;
}

export function itemsOf(selection: Selection): Item[] {
  return (Object.keys(selection) as Kind[]).flatMap((kind) => selection[kind].map((id) => ({ kind, id })));
}

export const selected = () => itemsOf(useEditor.getState().selection);

/** The selected item, if there is just one. */
export function sole(): Item | undefined {
  const items = selected();
  return items.length === 1 ? items[0] : undefined;
}

export function selectItems(items: Item[]) {
  const selection = structuredClone(nothing);
  for (const { kind, id } of items) selection[kind].push(id);
  select(selection);
  useCanvas.setState({ cursor: items.at(-1) ?? null });
}

/** Asks at a place on the canvas, unless there is just one option. Null if the user backs out. */
export function choose<T>(title: string, options: Option<T>[], at: Point): Promise<T | null> {
  if (options.length < 2) return Promise.resolve(options[0]?.value ?? null);
  useCanvas.getState().question?.answer(null);
  return new Promise((resolve) => {
    const answer = (option: Option<unknown> | null) => {
      useCanvas.setState({ question: null });
      resolve(option && (option.value as T));
    };
    useCanvas.setState({ question: { title, options, at, answer } });
  });
}
