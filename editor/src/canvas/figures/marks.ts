import type { Finding } from "../../protocol";
import type { Item } from "./drawing";

export type Mark = Finding["kind"];

/** The gravest first. Each has a word on the graph, so that it does not rest on its colour. */
export const marks: Record<Mark, { word: string; title: string }> = {
  error: { word: "error", title: "Error" },
  conflict: { word: "conflict", title: "Causal conflict" },
  dependent: { word: "dependent", title: "Dependent storage" },
  loop: { word: "loop", title: "Algebraic loop" },
  incomplete: { word: "unfinished", title: "Unfinished" },
};

export function gravestFirst(findings: Finding[]) {
  const order = Object.keys(marks);
  return findings.toSorted((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind));
}

/** A finding lists steps with its nodes, and transitions with its bonds. */
export function concerns({ nodes, bonds }: Finding, { kind, id }: Item) {
  return (kind === "nodes" || kind === "steps" ? nodes : bonds).includes(id);
}

/** The gravest mark of each node or bond that has any. */
export function marksOf(findings: Finding[], kind: "nodes" | "bonds") {
  const pairs = gravestFirst(findings).flatMap((finding) => finding[kind].map((id) => [id, finding.kind] as const));
  return new Map(pairs.reverse());
}
