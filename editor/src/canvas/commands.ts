// Everything that the canvas can do, for the keyboard, the context menu and the buttons alike.

import {
  ArrowLeftRight,
  ChartSpline,
  Copy,
  CornerLeftUp,
  FileCode,
  FolderOpen,
  Group,
  Link,
  type LucideIcon,
  Maximize,
  Network,
  Spline,
  Trash,
  ZoomIn,
  ZoomOut,
} from "lucide-react";
import type { Point } from "../protocol";
import { type Command, endLag, openLevel, useEditor } from "../state";
import { keyCaps } from "../state/commands";
import { hasBonds, reverseSelected } from "./actions/bonds";
import { copy, cut, duplicate, paste } from "./actions/clipboard";
import { goUp, insideOf, isTypable, layOut, nudge, removeSelected, showInText } from "./actions/items";
import { askToLink } from "./actions/links";
import { askToGo, goBy, goTowards } from "./actions/navigation";
import { addPart, elementKeys, partsNow, stepParts } from "./actions/parts";
import { plotItem, variablesOf } from "./actions/plotting";
import { spotOf } from "./figures/drawing";
import { PITCH, plus } from "./figures/geometry";
import { fitDrawing } from "./following";
import { choose, drawingNow, isEditable, nodeNow, sceneNow, selected, selectItems, sole, useCanvas } from "./state";
import { inSight, zoomBy } from "./viewport";

export interface Action {
  label: string;
  keys: string[];
  icon?: LucideIcon;
  when: () => boolean;
  run: () => unknown;
}

const always = () => true;
const selection = () => useEditor.getState().selection;
const isChart = () => sceneNow().isChart;
const soleNode = () => (sole()?.kind === "nodes" ? nodeNow(sole()!.id) : undefined);
const hasPlaced = () => isEditable() && selection().nodes.length + selection().steps.length > 0;

function action(label: string, keys: string[], when: Action["when"], run: Action["run"], icon?: LucideIcon): Action {
  return { label, keys, when, run, icon };
}

const editing: typeof action = (label, keys, when, ...rest) =>
  action(label, keys, () => isEditable() && when(), ...rest);

const linkSole = (isSignal: boolean) => () => askToLink({ ...sole()!, isSignal });
const canBond = () => [soleNode()].some((node) => node && hasBonds(node));
const canSignal = () => Boolean(soleNode()?.outputs.length);
const canPlot = () => selected().some((item) => variablesOf(item).length > 0);
const plot = () => selected().forEach((item, k) => plotItem(item, k > 0));
const open = () => openLevel(insideOf(sole())!);
const type = () => useCanvas.setState({ typing: sole() });
const extract = () => useCanvas.setState({ isExtracting: true });
const isOne = (kind: string) => () => sole()?.kind === kind;

/** Those with an icon have buttons among the properties. */
export const onSelection = [
  action("Open", ["Enter"], () => insideOf(sole()) !== null, open, FolderOpen),
  editing("Bond to…", ["b"], canBond, linkSole(false), Link),
  editing("Signal line to…", ["s"], canSignal, linkSole(true), Spline),
  editing("Transition to…", ["t"], isOne("steps"), linkSole(false), Link),
  editing("Parallel branch to…", ["t"], isOne("transitions"), linkSole(false), Link),
  editing("Reverse bond", ["x"], () => selection().bonds.length > 0, reverseSelected, ArrowLeftRight),
  editing("Rename", ["F2"], () => isTypable(sole()) && !isOne("transitions")(), type),
  editing("Change condition", ["F2"], () => isTypable(sole()) && isOne("transitions")(), type),
  action("Plot", ["p"], canPlot, plot, ChartSpline),
  editing("Make a component…", ["Mod+g"], () => selection().nodes.length > 0, extract, Group),
  editing("Copy", ["Mod+c"], () => hasPlaced() && !getSelection()?.toString(), copy),
  editing("Cut", ["Mod+x"], hasPlaced, cut),
  editing("Duplicate", ["Mod+d"], hasPlaced, duplicate, Copy),
  action(
    "Show in the text",
    ["v"],
    () => sole() !== undefined,
    () => showInText(sole()!),
    FileCode,
  ),
  editing("Delete", ["Delete", "Backspace"], () => selected().length > 0, removeSelected, Trash),
];

export const onView = [
  action("Zoom out", ["-"], always, () => zoomBy(0.8), ZoomOut),
  action("Zoom in", ["+", "="], always, () => zoomBy(1.25), ZoomIn),
  action("Fit to view", ["."], always, fitDrawing, Maximize),
  editing("Lay out automatically", ["l"], always, layOut, Network),
];

export const up = action("Up a level", ["u"], () => sceneNow().crumbs.length > 1, goUp, CornerLeftUp);

/** The side panel is rendered before its field can take the focus. */
function focusPanel(tab: "parts" | "properties", ...selectors: string[]) {
  endLag();
  useCanvas.setState({ tab });
  queueMicrotask(() => {
    const field = selectors.map((selector) => document.querySelector<HTMLElement>(`.canvas ${selector}`)).find(Boolean);
    field?.focus();
    if (field instanceof HTMLInputElement) field.select();
  });
}

const onCanvas = [
  editing("Search the palette", ["/", "a"], always, () => focusPanel("parts", "[type=search]")),
  action("Go to a node or step…", ["n"], always, askToGo),
  action("Select all", ["Mod+a"], always, () => selectItems(drawingNow().spots)),
  up,
];

export async function showMenu(at: Point) {
  const pasting = editing("Paste", ["Mod+v"], always, paste);
  const actions = selected().length ? onSelection : [...onCanvas, pasting, ...onView];
  const options = actions
    .filter(({ when }) => when())
    .map((value) => ({ label: value.label, detail: keyCaps(value.keys[0]).join("+"), value }));
  (await choose("Actions", options, at))?.run();
}

const arrows: Record<string, Point> = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Commands whose keys do different things are kept out of the list of all commands, which takes the focus. */
const hasFocus = () => Boolean(document.activeElement?.matches(".surface"));

function byArrows(label: string, modifier: string, run: (way: Point) => unknown, when = always) {
  const keys = Object.keys(arrows).map((key) => modifier + key);
  return { label, keys, when: () => hasFocus() && when(), run: ({ key }: KeyboardEvent) => run(arrows[key]) };
}

const addElements = Object.entries(elementKeys).map(([type, key]) =>
  editing(
    `Add ${type}`,
    [key],
    () => !isChart(),
    () => addPart(partsNow().find((part) => part.type === type)!),
  ),
);

const editProperties = () =>
  focusPanel("properties", "[data-property]:enabled", ".properties input:enabled", ".properties button");
const menuAtCursor = () => showMenu((spotOf(drawingNow(), useCanvas.getState().cursor) ?? inSight()).at);

const inGroup = (group: string, commands: Omit<Command, "group">[]): Command[] =>
  commands.map((command) => ({
    ...command,
    group,
    // Enter and the arrows have their usual work on buttons and in lists.
    within: command.keys.some((key) => /Enter|Arrow/.test(key)) ? ".surface" : ".canvas",
  }));

export const commands = [
  ...inGroup("Drawing", [
    ...addElements,
    editing("Add a step", ["s"], isChart, () => addPart(stepParts[0])),
    ...onSelection,
    // The browser gives the clipboard only to its own event for this key.
    { label: "Paste", keys: ["Mod+v"] },
    action("Edit the properties", ["Enter", "Shift+Enter"], () => sole() !== undefined, editProperties),
    byArrows("Move the selection", "Shift+", (way) => nudge(plus([0, 0], way, 2 * PITCH)), hasPlaced),
  ]),
  ...inGroup("Canvas", [
    byArrows("Select the next item that way", "", (way) => goTowards(way, false)),
    byArrows("Add the next node to the selection", "Mod+", (way) => goTowards(way, true)),
    { label: "Previous or next item", keys: ["[", "]"], when: hasFocus, run: ({ key }) => goBy(key === "]" ? 1 : -1) },
    action(
      "Select nothing",
      ["Escape"],
      () => selected().length > 0,
      () => selectItems([]),
    ),
    action("All actions", ["m", "Shift+F10"], always, menuAtCursor),
    ...onCanvas,
    ...onView,
  ]),
];
