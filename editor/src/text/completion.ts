import {
  autocompletion,
  closeCompletion,
  selectedCompletion,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import { Prec } from "@codemirror/state";
import { type EditorView, keymap } from "@codemirror/view";
import { call } from "../api";
import { useEditor } from "../state";
import { name } from "./language";

const wordOrDot = new RegExp(`(?<![\\p{XID_Continue}])${name.source}\\.?$|\\]\\.$`, "u");

async function complete({ state, pos, explicit }: CompletionContext): Promise<CompletionResult | null> {
  const { doc } = useEditor.getState();
  const before = state.sliceDoc(Math.max(state.doc.lineAt(pos).from, pos - 200), pos);
  const isProse = /comment|string/.test(syntaxTree(state).resolveInner(pos, -1).name);
  if (!doc || (!explicit && (isProse || !wordOrDot.test(before)))) return null;
  const answer = await call("complete", { doc: { ...doc, text: state.doc.toString() }, offset: pos }).catch(() => null);
  if (!answer) return null;
  return {
    from: answer.from,
    options: answer.options.map(({ label, kind, detail }) => ({ label, type: kind, detail: detail ?? undefined })),
    validFor: /^\p{XID_Continue}*$/u,
  };
}

/** After a name that is typed in full, Enter ends the line. */
function yieldIfComplete(view: EditorView) {
  const { head } = view.state.selection.main;
  const label = selectedCompletion(view.state)?.label;
  if (label && view.state.sliceDoc(Math.max(0, head - label.length), head) === label) closeCompletion(view);
  return false;
}

const list = autocompletion({
  override: [complete],
  // Enter must end a line after a new name, and not turn it into one that merely has the same letters.
  filterStrict: true,
  icons: false,
  optionClass: ({ type }) => `completion-${type}`,
});

export const completion = [Prec.highest(keymap.of([{ key: "Enter", run: yieldIfComplete }])), list];
