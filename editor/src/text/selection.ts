// Keeps the cursor in the text and the selection on the canvas in step.

import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import type { Range, Scene } from "../protocol";
import { nothing, select, type Selection, useEditor, useLagging } from "../state";
import { view } from "../state/buffer";

interface Place {
  kind: keyof Selection;
  id: string;
  range: Range;
  isMention: boolean;
}

const kinds = Object.keys(nothing) as (keyof Selection)[];

function placesIn(scene: Scene): Place[] {
  return kinds.flatMap((kind) =>
    scene[kind].flatMap((item) => [
      ...(item.range ? [{ kind, id: item.id, range: item.range, isMention: false }] : []),
      ...("mentions" in item ? item.mentions : []).map((range) => ({ kind, id: item.id, range, isMention: true })),
    ]),
  );
}

/** What a stretch of text covers, or else the innermost that it is in: several, if a `for` makes them. */
function placesAt(scene: Scene, from: number, to: number): Place[] {
  const places = placesIn(scene);
  const covered = places.filter(({ range }) => range[0] < to && from < range[1]);
  const around = places.filter(({ range }) => range[0] <= from && to <= range[1]);
  if (around.length === 0) return covered;
  const length = ({ range }: Place) => range[1] - range[0];
  const least = around.reduce((least, place) => Math.min(least, length(place)), Infinity);
  return around.filter((place) => length(place) === least);
}

/** The scene, unless its ranges are those of an earlier text. */
function presentScene() {
  const { scene, sceneText, doc } = useEditor.getState();
  return sceneText === doc?.text ? scene : null;
}

function selectAtCursor() {
  const scene = presentScene();
  if (!scene) return;
  const places = placesAt(scene, view.state.selection.main.from, view.state.selection.main.to);
  const ids = (kind: string) => [...new Set(places.filter((place) => place.kind === kind).map(({ id }) => id))];
  select(Object.fromEntries(kinds.map((kind) => [kind, ids(kind)])), "text");
}

const setMarks = StateEffect.define<DecorationSet>();
const [declaration, mention] = ["cm-chosen", "cm-mention"].map((name) => Decoration.mark({ class: name }));

const marks = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (old, { effects, changes }) => effects.find((effect) => effect.is(setMarks))?.value ?? old.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

function markSelection(goesThere: boolean) {
  const scene = presentScene();
  if (!scene) return;
  const { selection } = useEditor.getState();
  const chosen = new Set(kinds.flatMap((kind) => selection[kind].map((id) => `${kind} ${id}`)));
  if (chosen.size === 0 && view.state.field(marks).size === 0) return;
  const all = placesIn(scene).filter(({ kind, id, range }) => chosen.has(`${kind} ${id}`) && range[0] < range[1]);
  // The members of an array share their places.
  const places = [...new Map(all.map((place) => [String(place.range), place])).values()];
  const ranges = places.map(({ range, isMention }) => (isMention ? mention : declaration).range(...range));
  const effects: StateEffect<unknown>[] = [setMarks.of(Decoration.set(ranges, true))];
  const anchor = goesThere ? places[0]?.range[0] : undefined;
  if (anchor === undefined) return view.dispatch({ effects });
  view.dispatch({ selection: { anchor }, effects: [...effects, EditorView.scrollIntoView(anchor, { yMargin: 60 })] });
}

export const selectionInStep = [
  marks,
  EditorView.updateListener.of(({ transactions }) => {
    if (transactions.some((transaction) => transaction.isUserEvent("select"))) selectAtCursor();
  }),
];

/** Gives the function that stops it. */
export function followSelection() {
  return useLagging.subscribe(({ scene, selection, selectedIn, opening }, before) => {
    const isNew = selection !== before.selection;
    if (opening !== before.opening || (!isNew && scene === before.scene)) return;
    // The change may have come from inside an update of the view, which cannot take another.
    queueMicrotask(() => {
      if (scene !== before.scene && view.hasFocus && selectedIn === "text") selectAtCursor();
      markSelection(isNew && selectedIn === "canvas" && !view.hasFocus);
    });
  });
}
