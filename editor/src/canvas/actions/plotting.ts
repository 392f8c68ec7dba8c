import { plottedOf, setPlotted, useEditor } from "../../state";
import type { Item } from "../figures/drawing";
import { nodeNow, sceneNow } from "../state";

const { getState: get } = useEditor;

/** What the last click put on the plot. The next takes it off again, so that browsing does not crowd the plot. */
let passing: string[] = [];

export function variablesOf({ kind, id }: Item): string[] {
  if (kind === "nodes") return nodeNow(id)?.variables ?? [];
  const variables = kind === "bonds" && sceneNow().bonds.find((bond) => bond.id === id)?.variables;
  return variables ? [variables.effort, variables.flow] : [];
}

export function plotItem(item: Item, isAdded: boolean) {
  const [paths, now] = [variablesOf(item), plottedOf(get())];
  if (paths.length === 0 || !get().inspection?.canRun) return;
  const stale = isAdded || get().plotted === null ? [] : passing.filter((path) => !paths.includes(path));
  const fresh = paths.filter((path) => !now.includes(path));
  passing = [...passing.filter((path) => !stale.includes(path)), ...fresh];
  if (stale.length + fresh.length > 0) setPlotted([...now.filter((path) => !stale.includes(path)), ...fresh]);
}

/** Takes off what clicks have put on, as the first half of a double click does without meaning to. */
export function unplotPassing() {
  const left = plottedOf(get()).filter((path) => !passing.includes(path));
  if (passing.length) setPlotted(`${left}` === `${get().runnable?.inspection.plotted}` ? null : left);
  passing = [];
}

/** What the user has chosen by name stays on the plot. */
export function keepPlotted() {
  passing = [];
}

function renamePlotted(plotted: string[] | null, from: string, to: string) {
  const renamed = (path: string) => (`${path}.`.startsWith(`${from}.`) ? to + path.slice(from.length) : path);
  passing = passing.map(renamed);
  if (plotted) setPlotted(plotted.map(renamed));
}

/** A path, and the whole text in which something has it. */
interface Naming {
  path: string;
  text: string;
}

let renames: [Naming, Naming][] = [];

/** Follows a rename in the variables that were plotted before it, and from then on its undoing and redoing. */
export function followRename(plotted: string[] | null, before: Naming, after: Naming) {
  renames.push([before, after], [after, before]);
  renamePlotted(plotted, before.path, after.path);
}

useEditor.subscribe(({ doc, opening, plotted }, before) => {
  if (opening !== before.opening) [renames, passing] = [[], []];
  if (doc === before.doc) return;
  const rename = renames.find(([from, to]) => from.text === before.doc?.text && to.text === doc?.text);
  if (rename) renamePlotted(plotted, rename[0].path, rename[1].path);
});
