import { acceptCompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { lintGutter, nextDiagnostic } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import * as cm from "@codemirror/view";
import { redo, undo } from "../state";
import { completion } from "./completion";
import { language } from "./language";
import { selectionInStep } from "./selection";

export const extensions = [
  language,
  completion,
  selectionInStep,
  lintGutter(),
  cm.lineNumbers(),
  cm.highlightActiveLineGutter(),
  cm.highlightSpecialChars(),
  cm.drawSelection(),
  cm.placeholder("Draw on the canvas, or write here:\nSe:force(1) -> 1:v -> I:mass(1), C:spring(0.5)"),
  cm.tooltips({ parent: document.body }),
  cm.EditorView.lineWrapping,
  cm.EditorView.contentAttributes.of({ "aria-label": "Model text" }),
  EditorState.allowMultipleSelections.of(true),
  indentOnInput(),
  bracketMatching(),
  closeBrackets(),
  search({ top: true }),
  cm.keymap.of([
    // These wait their turn behind the canvas's edits.
    { key: "Mod-z", run: () => Boolean(undo()) },
    { key: "Mod-Shift-z", run: () => Boolean(redo()) },
    { key: "Mod-y", run: () => Boolean(redo()) },
    { key: "Tab", run: acceptCompletion },
    { key: "F8", run: nextDiagnostic },
    ...closeBracketsKeymap,
    ...searchKeymap,
    // That key starts a run.
    ...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"),
  ]),
];
