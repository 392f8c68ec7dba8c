// Pan and zoom. They only move a layer of the page, and render nothing anew.

import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, type ZoomTransform } from "d3-zoom";
import { create } from "zustand";
import type { Point } from "../protocol";
import { useEditor } from "../state";
import { type Box, grown, holds, spanning } from "./figures/geometry";

/** `isChosen`: the user has panned or zoomed since the last fit. */
export const useViewport = create(() => ({ view: zoomIdentity, isChosen: false }));

const SCALES: [number, number] = [0.05, 4];
const LARGEST_FIT = 1.3;
const MARGIN = 44;
const GRID = 20;

let surface: HTMLElement | null = null;

function isPanning(event: MouseEvent) {
  if (event.type === "wheel" || event.button === 1) return true;
  return !event.button && !event.shiftKey && !(event.target as Element).closest("[data-kind]");
}

// A pinch comes as a wheel with Ctrl, in much smaller steps than those of a mouse.
function wheelDelta({ deltaY, deltaMode, ctrlKey }: WheelEvent) {
  return Math.max(-0.3, Math.min(0.3, -deltaY * (deltaMode ? 0.05 : ctrlKey ? 0.02 : 0.002)));
}

const zooming = zoom<HTMLElement, unknown>().scaleExtent(SCALES).filter(isPanning).wheelDelta(wheelDelta);

/**
 * Chromium sorts a whole drawing into layers again whenever it is moved, unless its transform is being animated. This
 * animation stands still and adds nothing. It must end with the gesture, or a zoom would stay blurred.
 */
function holdLayer(element: HTMLElement) {
  const animation = element.animate({ transform: ["translate(0)", "translate(0)"] }, { duration: 1, composite: "add" });
  animation.pause();
  return animation;
}

export function attach(element: HTMLElement, sheet: HTMLElement, grid: HTMLElement) {
  let held: Animation[] | null = null;
  surface = element;
  zooming
    .on("zoom", ({ transform: view, sourceEvent }: D3ZoomEvent<HTMLElement, unknown>) => {
      const { x, y, k } = view;
      const pitch = GRID * k * 2 ** Math.ceil(-Math.log2(k) - 0.4);
      if (sourceEvent) held ??= [sheet, grid].map(holdLayer);
      sheet.style.transform = `translate(${x}px, ${y}px) scale(${k})`;
      grid.style.backgroundSize = `${pitch}px ${pitch}px`;
      grid.style.transform = `translate(${(x % pitch) - 1.5 * pitch}px, ${(y % pitch) - 1.5 * pitch}px)`;
      useViewport.setState(sourceEvent ? { view, isChosen: true } : { view });
    })
    .on("end", () => {
      held?.forEach((animation) => animation.cancel());
      held = null;
    });
  select(element).call(zooming).on("dblclick.zoom", null);
  return () => {
    select(element).on(".zoom", null);
    surface = null;
  };
}

export function focusSurface() {
  surface?.focus({ preventScroll: true });
}

const viewNow = () => useViewport.getState().view;
const size = (): Point => [surface?.clientWidth ?? 0, surface?.clientHeight ?? 0];

export function setView(view: ZoomTransform, isChosen: boolean) {
  if (surface) zooming.transform(select(surface), view);
  useViewport.setState({ isChosen });
}

export function zoomBy(factor: number) {
  if (surface) zooming.scaleBy(select(surface), factor);
  useViewport.setState({ isChosen: true });
}

/** By pixels. */
function panBy([x, y]: Point) {
  const view = viewNow();
  setView(view.translate(x / view.k, y / view.k), true);
}

/** The height at the foot that the findings cover. */
function covered() {
  const card = surface?.parentElement?.querySelector(".findings");
  return card ? card.clientHeight : useEditor.getState().scene?.findings.length ? 40 : 0;
}

export function fit({ at, half }: Box) {
  const room = [size()[0], size()[1] - covered()];
  const scales = room.map((length, k) => (length / 2 - MARGIN) / half[k]);
  const scale = half[0] ? Math.max(SCALES[0], Math.min(LARGEST_FIT, ...scales)) : 1;
  const [x, y] = room.map((length, k) => Math.round(length / 2 - at[k] * scale));
  setView(zoomIdentity.translate(x, y).scale(scale), false);
}

export const inSight = (): Box =>
  spanning(viewNow().invert([0, 0]), viewNow().invert([size()[0], size()[1] - covered()]));

/** Pans as little as it takes to show a box that is not wholly in sight. */
export function bringIntoSight(box: Box) {
  const [sight, { k }] = [inSight(), viewNow()];
  if (holds(sight, box) || !size()[0]) return;
  const { at, half } = grown(box, MARGIN / k);
  const shift = (axis: number) => {
    const [offset, slack] = [sight.at[axis] - at[axis], Math.max(0, sight.half[axis] - half[axis])];
    return Math.round(Math.sign(offset) * Math.max(0, Math.abs(offset) - slack) * k);
  };
  panBy([shift(0), shift(1)]);
}

/** From the window's coordinates to those of `layout`. */
export function fromClient([x, y]: Point): Point {
  const frame = surface!.getBoundingClientRect();
  return viewNow().invert([x - frame.left, y - frame.top]);
}

export function toClient(at: Point): Point {
  const [frame, [x, y]] = [surface!.getBoundingClientRect(), viewNow().apply(at)];
  return [x + frame.left, y + frame.top];
}

/** Pans a little if a drag has reached the edge, and says whether it did. */
export function panAtEdge([x, y]: Point) {
  if (!surface) return false;
  const { left, right, top, bottom } = surface.getBoundingClientRect();
  const push = (at: number, low: number, high: number) => (at < low + 8 ? 8 : at > high - 8 ? -8 : 0);
  const by: Point = [push(x, left, right), push(y, top, bottom)];
  if (by.some(Boolean)) panBy(by);
  return by.some(Boolean);
}
