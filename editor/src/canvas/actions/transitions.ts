import type { Edit, SceneTransition } from "../../protocol";
import { edit } from "../../state";
import { sceneNow, selectItems, useCanvas } from "../state";

type Change = Partial<Pick<SceneTransition, "from" | "to" | "condition">>;

export const transitionNow = (id: string) => sceneNow().transitions.find((transition) => transition.id === id);

/** The transition is looked up when the edit's turn comes, since its place in the text may move till then. */
export function changeEdits(id: string, change: (transition: SceneTransition) => Change): Edit[] {
  const transition = transitionNow(id);
  if (!transition?.range) throw new Error("this transition cannot be edited here");
  return [{ op: "setTransition", range: transition.range, ...change(transition) }];
}

export async function changeTransition(id: string, change: (transition: SceneTransition) => Change) {
  const before = transitionNow(id);
  const edited = await edit(() => changeEdits(id, change));
  if (edited && before && !transitionNow(id)) selectTransition({ ...before, ...change(before) });
  return edited;
}

/** Selects the last transition between these steps. */
function selectTransition({ from, to }: Pick<SceneTransition, "from" | "to">) {
  const found = sceneNow().transitions.findLast((each) => `${each.from} ${each.to}` === `${from} ${to}`);
  const item = found ? ({ kind: "transitions", id: found.id } as const) : null;
  if (item) selectItems([item]);
  return item;
}

/** A new transition would fire at once, so its condition is asked for. */
export function askForCondition(from: string, to: string) {
  useCanvas.setState({ typing: selectTransition({ from: [from], to: [to] }) });
}

export const transitionEdit = (from: string, to: string): Edit => ({
  op: "addTransition",
  from: [from],
  to: [to],
  condition: "",
});

export const withStep = (steps: string[], step: string) => [...new Set([...steps, step])];
