// How the document stands to its file.

import { create } from "zustand";
import { useEditor } from "../state";

export interface Version {
  text: string;
  stamp: string | null;
}

export interface FileState {
  /** What the work began from. Its text is unknown if the file changed while the work lay in a draft. */
  base: { text: string | null; stamp: string | null };
  /** The user has chosen the name, so that saving need not ask for one. */
  isNamed: boolean;
  isDeleted: boolean;
  /** What is on disk, if both that and the text have changed. */
  conflict: Version | null;
  isSaving: boolean;
  wasRecovered: boolean;
  /** Another tab has taken the document over. */
  isElsewhere: boolean;
}

export const untouched: FileState = {
  base: { text: "", stamp: null },
  isNamed: false,
  isDeleted: false,
  conflict: null,
  isSaving: false,
  wasRecovered: false,
  isElsewhere: false,
};

export const useFile = create<FileState>(() => untouched);

export function isUnsaved(text = useEditor.getState().doc?.text, { base, isDeleted } = useFile.getState()) {
  return text !== undefined && (isDeleted || text !== base.text);
}

let queue: Promise<unknown> = Promise.resolve();

/** Requests about files go one at a time, so that no poll meets half a save and no draft outlives one. */
export function inTurn<T>(job: () => Promise<T>): Promise<T> {
  const done = queue.then(job);
  queue = done.catch(() => null);
  return done;
}

/** Such as `motor` for `parts/motor.bond`. */
export function stemOf(path: string) {
  return path.replace(/^.*\/|\.bond$/gi, "");
}

export function offerDownload(name: string, contents: Blob) {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(contents) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function downloadText() {
  const { doc } = useEditor.getState();
  if (doc) offerDownload(`${stemOf(doc.path)}.bond`, new Blob([doc.text], { type: "application/octet-stream" }));
}
