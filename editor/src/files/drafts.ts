// Unsaved work goes to the browser's storage at once, and stays there until the server has it too.

import { create } from "zustand";
import { asRefusal, call, useServer } from "../api";
import { useEditor } from "../state";
import { recall, remember, remembered } from "../state/stored";
import { inTurn, isUnsaved, useFile, type Version } from "./file";

const pause = 400;

/** Why unsaved work is in neither place, if it is not. */
export const useRisk = create<{ reason: string | null }>(() => ({ reason: null }));

/** What the server has yet to hear, by path. Null drops a draft. */
const unsent = new Map<string, { draft: Version | null; isInBrowser: boolean }>();
let timer: number | undefined;

const keyOf = (path: string) => `draft:${useEditor.getState().session?.key}:${path}`;

export const draftInBrowser = (path: string) => recall<Version>(keyOf(path));

export const pathsInBrowser = () => remembered(keyOf(""));

export function setDraft(path: string, draft: Version | null) {
  unsent.set(path, { draft, isInBrowser: remember(keyOf(path), draft) });
  // Typing does not put it off, so the server is never more than a pause behind.
  timer ??= setTimeout(() => void inTurn(sendDrafts), pause);
}

export function keepDraft() {
  const { doc } = useEditor.getState();
  const { base, isElsewhere } = useFile.getState();
  if (doc && !isElsewhere) setDraft(doc.path, isUnsaved() ? { text: doc.text, stamp: base.stamp } : null);
}

const request = (path: string, draft: Version | null) => ({ path, text: null, stamp: null, ...draft });

export async function sendDrafts() {
  clearTimeout(timer);
  timer = undefined;
  let reason = null;
  for (const [path, entry] of [...unsent]) {
    try {
      await call("draft", request(path, entry.draft));
      if (unsent.get(path) !== entry) continue;
      unsent.delete(path);
      if (draftInBrowser(path)?.text === entry.draft?.text) remember(keyOf(path), null);
    } catch (error) {
      if (entry.draft && !entry.isInBrowser) reason = asRefusal(error).message;
    }
  }
  useRisk.setState({ reason });
}

/** Leaves a document's draft to the tab that has taken it over. */
export function yieldDraft(path: string) {
  if (unsent.get(path)?.isInBrowser) unsent.delete(path);
}

useEditor.subscribe(({ doc, opening }, before) => {
  if (opening === before.opening && doc?.text !== before.doc?.text) keepDraft();
});

useServer.subscribe(({ isAway }) => {
  if (!isAway) void inTurn(sendDrafts);
});

window.addEventListener("pagehide", () => {
  for (const [path, { draft }] of unsent) call("draft", request(path, draft), { keepalive: true }).catch(() => null);
});

window.addEventListener("beforeunload", (event) => {
  if ([...unsent.values()].some(({ draft, isInBrowser }) => draft && !isInBrowser)) event.preventDefault();
});
