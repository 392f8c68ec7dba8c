// What the pointer does on the canvas. Shapes have no handlers of their own: they are known by their attributes.

import type { MouseEvent, PointerEvent } from "react";
import type { Part, Point } from "../protocol";
import { openLevel } from "../state";
import { commitMoved, forgetMoved, insideOf, isTypable, selectedPlaces, showMoved } from "./actions/items";
import { askToLink, link, linkToNew } from "./actions/links";
import { addPart, askToAdd } from "./actions/parts";
import { plotItem, unplotPassing } from "./actions/plotting";
import { showMenu } from "./commands";
import { isSame, type Item, type Kind, spotOf } from "./figures/drawing";
import { distance, grown, minus, overlap, plus, snapped, spanning } from "./figures/geometry";
import { drawingNow, isEditable, type Origin, selected, selectItems, useCanvas } from "./state";
import { focusSurface, fromClient, panAtEdge } from "./viewport";

const { getState: get, setState: set } = useCanvas;

/** In pixels: a press that moves less is a click. */
const SLACK = 4;
/** A node that comes this near to the row or the column of another falls in with it. */
const PULL = 7;

const clientOf = ({ clientX, clientY }: { clientX: number; clientY: number }): Point => [clientX, clientY];
const dataOf = (target: unknown, name: string) =>
  (target instanceof Element && target.closest(`[data-${name}]`)?.getAttribute(`data-${name}`)) || undefined;

function itemOf(target: unknown): Item | null {
  const [kind, id] = [dataOf(target, "kind"), dataOf(target, "id")];
  return kind && id ? { kind: kind as Kind, id } : null;
}

interface Drag {
  click?: () => void;
  move?: (client: Point) => void;
  drop?: (client: Point) => void;
  /** Comes last, also after Escape, which leaves out the drop. */
  end?: (isDropped: boolean) => void;
  pansAtEdge?: boolean;
}

function track(press: PointerEvent, { click, move, drop, end, pansAtEdge }: Drag) {
  const [start, listening] = [clientOf(press), new AbortController()];
  let [client, isDragging] = [start, false];
  const options = { signal: listening.signal, capture: true };
  const finish = (isDropped: boolean) => {
    listening.abort();
    if (isDropped) drop?.(client);
    end?.(isDropped);
  };
  const onFrame = () => {
    if (listening.signal.aborted) return;
    if (isDragging && panAtEdge(client)) move?.(client);
    requestAnimationFrame(onFrame);
  };
  const onMove = (event: globalThis.PointerEvent) => {
    client = clientOf(event);
    isDragging ||= distance(start, client) > SLACK;
    if (isDragging) move?.(client);
  };
  const onUp = () => {
    finish(isDragging);
    if (!isDragging) click?.();
  };
  const onKey = (event: KeyboardEvent) => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    finish(false);
  };
  window.addEventListener("pointermove", onMove, options);
  window.addEventListener("pointerup", onUp, options);
  window.addEventListener("pointercancel", () => finish(false), options);
  window.addEventListener("keydown", onKey, options);
  if (pansAtEdge) onFrame();
}

const isOnSurface = (client: Point) => Boolean(document.elementFromPoint(...client)?.closest(".surface"));

function drawing(origin: Origin): Drag {
  return {
    pansAtEdge: true,
    click: () => void askToLink(origin),
    move: (client) => set({ draft: { origin, to: fromClient(client) }, hovered: targetAt(client) }),
    drop: (client) => {
      const [target, under] = [targetAt(client), document.elementFromPoint(...client)];
      if (!target && isOnSurface(client)) void linkToNew(origin, fromClient(client));
      else if (target && !isSame(target, origin)) void link(origin, target, dataOf(under, "port"));
    },
    end: () => set({ draft: null }),
  };
}

/** What a line would end on. It need only come near. */
function targetAt(client: Point): Item | null {
  const near = grown({ at: fromClient(client), half: [0, 0] }, 10);
  const { nodes, steps, transitions } = drawingNow();
  const [node, step] = [nodes.find((box) => overlap(box, near)), steps.find(({ extent }) => overlap(extent, near))];
  const transition = transitions.find(({ extent }) => overlap(extent, near));
  if (node) return { kind: "nodes", id: node.id };
  return step ? { kind: "steps", id: step.id } : transition ? { kind: "transitions", id: transition.id } : null;
}

function moving(item: Item, press: Point): Drag {
  const [places, start] = [selectedPlaces(), fromClient(press)];
  const own = places.get(item.id);
  if (!own || !isEditable() || !["nodes", "steps"].includes(item.kind)) return {};
  const others = [...drawingNow().nodes, ...drawingNow().steps].filter(({ id }) => !places.has(id));
  let by: Point = [0, 0];
  return {
    pansAtEdge: true,
    move: (client) => {
      const free = plus(own, minus(fromClient(client), start));
      const aligned = (k: number) =>
        others.find(({ at }) => Math.abs(at[k] - free[k]) < PULL)?.at[k] ?? snapped(free)[k];
      const next = minus([aligned(0), aligned(1)], own);
      if (distance(next, by) > 0) showMoved(places, (by = next));
    },
    end: (isDropped) => {
      if (isDropped && by.some(Boolean)) void commitMoved();
      else if (get().moved.size) forgetMoved(new Map([...get().moved].filter(([id]) => places.has(id))));
    },
  };
}

function boxing(press: Point): Drag {
  const [start, before] = [fromClient(press), selected()];
  return {
    pansAtEdge: true,
    move: (client) => set({ marquee: spanning(start, fromClient(client)) }),
    drop: (client) => {
      const caught = drawingNow().spots.filter((spot) => overlap(spot, spanning(start, fromClient(client))));
      selectItems([...before.filter((item) => !caught.some((spot) => isSame(spot, item))), ...caught]);
    },
    end: () => set({ marquee: null }),
  };
}

function selecting(item: Item, event: PointerEvent): Drag {
  const isAdded = event.shiftKey || event.ctrlKey || event.metaKey;
  const others = selected().filter((each) => !isSame(each, item));
  const wasSelected = others.length < selected().length;
  if (!wasSelected) selectItems(isAdded ? [...others, item] : [item]);
  const click = () => {
    if (isAdded && wasSelected) return selectItems(others);
    if (!isAdded) selectItems([item]);
    plotItem(item, isAdded);
  };
  return { ...moving(item, clientOf(event)), click };
}

function onPointerDown(event: PointerEvent) {
  // A field that is being left must hand in its text before the selection changes.
  focusSurface();
  if (event.button !== 0) return;
  const [item, handle] = [itemOf(event.target), dataOf(event.target, "handle")];
  if (!item) return track(event, event.shiftKey ? boxing(clientOf(event)) : { click: () => selectItems([]) });
  const origin = { ...item, isSignal: handle === "signal", port: dataOf(event.target, "port") };
  const isDrawing = handle || (event.altKey && !["bonds", "signals"].includes(item.kind));
  track(event, isDrawing && isEditable() ? drawing(origin) : selecting(item, event));
}

function onDoubleClick(event: MouseEvent) {
  const item = itemOf(event.target) ?? undefined;
  const inside = insideOf(item);
  if (inside !== null) {
    unplotPassing();
    void openLevel(inside);
  } else if (isEditable() && !item) void askToAdd(fromClient(clientOf(event)));
  else if (isEditable() && isTypable(item)) set({ typing: item });
}

function onContextMenu(event: MouseEvent) {
  event.preventDefault();
  const item = itemOf(event.target);
  const isByPointer = event.button === 2;
  if (isByPointer && !selected().some((each) => isSame(each, item))) selectItems(item ? [item] : []);
  const spot = isByPointer ? undefined : spotOf(drawingNow(), get().cursor);
  void showMenu(spot?.at ?? fromClient(clientOf(event)));
}

function hover(item: Item | null) {
  if (!get().draft && !isSame(item, get().hovered)) set({ hovered: item });
}

export const surfaceHandlers = {
  onPointerDown,
  onDoubleClick,
  onContextMenu,
  onPointerOver: ({ target }: PointerEvent) => hover(itemOf(target)),
  onPointerLeave: ({ pointerType }: PointerEvent) => pointerType !== "touch" && hover(null),
};

/** Carries a part from the palette to the canvas. A press that does not move is left to be a click. */
export function carry(part: Part, press: PointerEvent) {
  if (press.button !== 0) return;
  track(press, {
    move: (client) => set({ carried: { part, client } }),
    drop: (client) => {
      if (!isOnSurface(client)) return;
      focusSurface();
      void addPart(part, fromClient(client));
    },
    end: () => set({ carried: null }),
  });
}
