// The choices for a run lie over the text's `experiment`, as flags do on the command line, until they are kept in it.

import type { Edit, Scope } from "../protocol";
import { edit, type State, useEditor } from "../state";
import { meaningOf } from "./meaning";
import { formatNumber } from "./numbers";
import { useRuns } from "./store";

const { getState: get, setState: set } = useEditor;

const keys = ["stop", "interval", "method"] as const;

/** Undefined goes back to the text's choice. */
export function choose<Key extends (typeof keys)[number]>(key: Key, value: State["runSettings"][Key]) {
  const runSettings = { ...get().runSettings, [key]: value };
  const written = get().runnable?.inspection.experiment[key] ?? (key === "method" ? "auto" : null);
  if (value === undefined || value === written) delete runSettings[key];
  set({ runSettings });
}

/** What would make the text say what the panel shows. */
export function unkeptEdits({ runSettings, plotted, runnable }: State): Edit[] {
  const edits = keys.flatMap((key): Edit[] => {
    const value = runSettings[key];
    if (value === undefined) return [];
    return [{ op: "experiment", key, text: typeof value === "number" ? formatNumber(value, 15) : `"${value}"` }];
  });
  const known = plotted?.filter((path) => !useRuns.getState().shown?.unknown.has(path));
  if (known?.length && known.join() !== runnable?.inspection.plotted.join()) {
    edits.push({ op: "experiment", key: "plot", text: known.join(", ") });
  }
  return edits;
}

/** Where the main model's statements are, also while another level is open. */
let mainScope: Scope | null = null;

export function keepInText() {
  return edit(unkeptEdits(get()), mainScope ?? undefined);
}

function writtenPlot(text: string) {
  return /(?:^|[\n{}])experiment\{(?:[^}]*\n)?plot ([^\n}]*)/.exec(meaningOf(text))?.[1];
}

/** A choice gives way when the text changes its own. Returns the function that ends this. */
export function startYielding() {
  const noteScope = ({ scene }: State) => scene?.open === "" && (mainScope = scene.scope);
  noteScope(get());
  return useEditor.subscribe((state, { runnable: before }) => {
    noteScope(state);
    const now = state.runnable;
    if (!now || !before || now === before) return;
    for (const key of keys) {
      const hasChanged = now.inspection.experiment[key] !== before.inspection.experiment[key];
      if (hasChanged && get().runSettings[key] !== undefined) choose(key, undefined);
    }
    if (state.plotted && writtenPlot(before.doc.text) !== writtenPlot(now.doc.text)) set({ plotted: null });
  });
}
