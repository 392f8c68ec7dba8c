// The text lives in one CodeMirror view, whether or not that is shown, so that one history serves text and canvas.

import * as commands from "@codemirror/commands";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import type { Edited, Range } from "../protocol";
import { inspectAhead } from "./inspect";
import { fresh, useEditor } from "./store";

const { getState: get, setState: set } = useEditor;

export const view = new EditorView({
  dispatchTransactions(transactions, view) {
    if (transactions.some(({ docChanged }) => docChanged)) inspectAhead(transactions.at(-1)!.newDoc.toString());
    view.update(transactions);
  },
});

const followText = EditorView.updateListener.of((update) => {
  const { doc } = get();
  if (update.docChanged && doc) set({ doc: { ...doc, text: update.state.doc.toString() } });
});

/** Begins a document, with an empty history. */
export function begin(path: string, text: string, extensions: Extension) {
  view.setState(EditorState.create({ doc: text, extensions: [commands.history(), followText, extensions] }));
  set({ ...fresh, doc: { path, text: view.state.doc.toString() }, opening: get().opening + 1 });
}

/** Changes the present text, as one step of the history. */
export function change(changes: Edited["changes"]) {
  view.dispatch({ changes, annotations: commands.isolateHistory.of("full") });
}

/** Changes only the stretch that differs, so that the cursor stays. */
export function replaceText(text: string) {
  const old = view.state.doc.toString();
  if (old === text) return;
  const shorter = Math.min(old.length, text.length);
  let from = 0;
  while (from < shorter && old[from] === text[from]) from++;
  let tail = 0;
  while (tail < shorter - from && old[old.length - 1 - tail] === text[text.length - 1 - tail]) tail++;
  change([{ from, to: old.length - tail, insert: text.slice(from, text.length - tail) }]);
}

const revealers = new Set<() => void>();

/** Lets the frame bring out the text before it takes the focus. */
export function onReveal(listener: () => void) {
  revealers.add(listener);
  return () => void revealers.delete(listener);
}

/** Goes to a place in the text, and gives it the focus. */
export function reveal([from, to]: Range) {
  revealers.forEach((listener) => listener());
  const { length } = view.state.doc;
  const [anchor, head] = [Math.min(from, length), Math.min(to, length)];
  view.dispatch({ selection: { anchor, head }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
  view.focus();
}
