import * as commands from "@codemirror/commands";
import { call } from "../api";
import type { Edit, Edited, Scene, Scope } from "../protocol";
import { change, view } from "./buffer";
import { caughtUp } from "./inspect";
import { complain } from "./messages";
import { useEditor } from "./store";

const { getState: get, setState: set } = useEditor;

let queue: Promise<unknown> = Promise.resolve();

function enqueue<T>(job: () => T | Promise<T>): Promise<T> {
  set({ pending: get().pending + 1 });
  const done = queue.then(job).finally(() => set({ pending: get().pending - 1 }));
  queue = done.catch(() => null);
  return done;
}

/** Resolves when all that has been asked for so far is in the text. */
export function editsDone(): Promise<unknown> {
  return queue;
}

function hasRanges(edit: Edit) {
  return edit.op === "setTransition" || (edit.op === "remove" && Boolean(edit.transitions?.length));
}

/**
 * Makes edits as one step of the history, after those that were asked for before. A function is given the scene as it is
 * by then. Resolves once the scene shows the result; with null if it was refused, which the user has then been told.
 */
export function edit(edits: Edit[] | ((scene: Scene) => Edit[]), scope?: Scope): Promise<Edited | null> {
  const asked = get();
  const target = scope ?? asked.scene?.scope;
  return enqueue(async () => {
    try {
      await caughtUp();
      const { doc, scene, sceneText, opening } = get();
      if (!doc || opening !== asked.opening) return null;
      if (!scene || sceneText !== doc.text) throw new Error(whyBehind());
      if (!target) throw new Error("this part is defined elsewhere, and cannot be edited here");
      const list = Array.isArray(edits) ? edits : edits(scene);
      if (list.length === 0) return { changes: [], created: [] };
      const overtaken = new Error("the text changed meanwhile, so the edit was not made");
      if (Array.isArray(edits) && list.some(hasRanges) && asked.sceneText !== doc.text) throw overtaken;
      const edited = await call("edit", { doc, scope: target, edits: list });
      if (get().doc?.text !== doc.text || get().opening !== opening) throw overtaken;
      change(edited.changes);
      await caughtUp();
      return edited;
    } catch (error) {
      complain(error);
      return null;
    }
  });
}

function whyBehind() {
  const { doc, inspected } = get();
  return doc === inspected ? "mend the errors in the text first, or undo" : "drawing needs the server, which is away";
}

export function undo() {
  return enqueue(() => commands.undo(view));
}

export function redo() {
  return enqueue(() => commands.redo(view));
}
