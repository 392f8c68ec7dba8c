import { create } from "zustand";
import { recall, remember } from "../state/stored";

export interface Layout {
  panes: "both" | "canvas" | "text";
  /** The text's share of the width, and the dock's of the height. */
  text: number;
  dock: number;
}

export const usualLayout: Layout = { panes: "both", text: 0.35, dock: 0.38 };

export const largestShare = 0.8;

export const useLayout = create<Layout>(() => ({ ...usualLayout, ...recall<Layout>("layout") }));

useLayout.subscribe((layout) => remember("layout", layout));

export function bringOut(pane: "canvas" | "text") {
  if (useLayout.getState().panes !== pane) useLayout.setState({ panes: "both" });
}
