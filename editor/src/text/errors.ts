// Shows the inspection's diagnostics in the text.

import { type Diagnostic as Mark, setDiagnostics } from "@codemirror/lint";
import type { Diagnostic } from "../protocol";
import { useEditor, useLagging } from "../state";
import { view } from "../state/buffer";
import { piecesOf } from "../theme";

/** Half-typed text is wrong at nearly every key, so new marks wait for a pause. */
const pause = 350;

function element(tag: string, className: string, children: (Node | string)[]) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function linesOf(...texts: string[]) {
  const piece = (text: string, k: number) => (k % 2 ? element("code", "", [text]) : text);
  return texts.filter(Boolean).map((text, k) => element("div", k ? "muted" : "", piecesOf(text).map(piece)));
}

function marksOf({ severity, message, help, labels }: Diagnostic): Mark[] {
  const { length } = view.state.doc;
  return labels.map(({ range, text }, k) => ({
    from: Math.min(range[0], length),
    to: Math.min(range[1], length),
    severity: k > 0 ? "hint" : severity === "note" ? "info" : severity,
    message,
    renderMessage: () => element("div", "prose", k === 0 ? linesOf(message, help ?? text) : linesOf(text, message)),
  }));
}

/** Not the view's own count: a mark whose text is deleted leaves that, but stays in the gutter. */
let hasMarks = true;

function mark() {
  const { doc, inspected, inspection } = useEditor.getState();
  if (!inspection || doc !== inspected) return;
  const marks = inspection.diagnostics.flatMap(marksOf);
  if (marks.length > 0 || hasMarks) view.dispatch(setDiagnostics(view.state, marks));
  hasMarks = marks.length > 0;
}

/** Gives the function that stops it. */
export function followErrors() {
  let timer = setTimeout(mark);
  const stop = useLagging.subscribe(({ inspection }, before) => {
    if (inspection === before.inspection) return;
    clearTimeout(timer);
    timer = setTimeout(mark, view.hasFocus && inspection?.diagnostics.length ? pause : 0);
  });
  return () => {
    clearTimeout(timer);
    stop();
  };
}
