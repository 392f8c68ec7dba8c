import { autocompletion, type CompletionContext, type CompletionResult } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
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

export const completion = autocompletion({
  override: [complete],
  // Enter must end a line after a new name, and not turn it into one that merely has the same letters.
  filterStrict: true,
  icons: false,
  optionClass: ({ type }) => `completion-${type}`,
});
