// Saves the document, and follows its file when another program changes that.

import { call } from "../api";
import { showDialog, useDialog } from "../frame/dialogs";
import { complain, tell, useEditor } from "../state";
import { replaceText } from "../state/buffer";
import { editsDone } from "../state/edit";
import { keepDraft, setDraft } from "./drafts";
import { inTurn, untouched, useFile, type Version } from "./file";
import { claim } from "./open";

const period = 1000;

/** Goes on from this version of the file, with whatever the text is. */
export function rebase(base: Version) {
  useFile.setState({ base, conflict: null, isDeleted: false, isNamed: true });
  if (useDialog.getState().shown === "conflict") showDialog(null);
  keepDraft();
}

/** Undo brings back what this replaces. */
export function takeTheirs(disk: Version) {
  useFile.setState({ wasRecovered: false });
  replaceText(disk.text);
  rebase(disk);
}

async function look() {
  const { doc, opening } = useEditor.getState();
  // The gallery has no file, and asks only to hear the server.
  if (!doc) return void (await call("poll", { path: "untitled.bond", stamp: null }));
  const known = useFile.getState().conflict ?? useFile.getState().base;
  const { stamp, text } = await call("poll", { path: doc.path, stamp: known.stamp });
  const { base, conflict, isElsewhere } = useFile.getState();
  const mine = useEditor.getState().doc?.text;
  if (text === null || isElsewhere || opening !== useEditor.getState().opening) return;
  if (stamp === null) {
    rebase({ text: base.text ?? "", stamp });
    useFile.setState({ isDeleted: true });
    keepDraft();
  } else if (text === mine || text === base.text) {
    rebase({ text, stamp });
  } else if (mine === base.text) {
    takeTheirs({ text, stamp });
    tell(`\`${doc.path}\` changed on disk, and was reloaded`);
  } else {
    useFile.setState({ conflict: { text, stamp } });
    if (!conflict) showDialog("conflict");
  }
}

/** The user may be back from changing a file that this one reads. */
function readImportsAgain() {
  const { doc } = useEditor.getState();
  if (doc && /\b(import|table)\b/.test(doc.text)) useEditor.setState({ doc: { ...doc } });
}

/** Also finds out when the server has gone. Gives the function that stops it. */
export function watchDisk() {
  let isLooking = false;
  const check = async () => {
    if (isLooking || document.hidden || useFile.getState().isElsewhere) return;
    isLooking = true;
    await inTurn(look).catch(() => null);
    isLooking = false;
  };
  const timer = setInterval(check, period);
  window.addEventListener("focus", readImportsAgain);
  return () => {
    clearInterval(timer);
    window.removeEventListener("focus", readImportsAgain);
  };
}

/** Waits for what the user has already asked for, and that includes a value that is still in its field. */
async function finishEdits() {
  const field = document.activeElement;
  if (field instanceof HTMLInputElement && field.closest(".workspace")) {
    field.blur();
    field.focus();
  }
  await editsDone();
}

/** A null stamp stands for no file. */
async function write(path: string, stamp: string | null) {
  const { doc } = useEditor.getState();
  if (!doc) return;
  const saved = await call("save", { path, text: doc.text, stamp });
  if (path !== doc.path) {
    setDraft(doc.path, null);
    useEditor.setState((state) => ({ doc: { ...state.doc!, path } }));
  }
  claim(path, "replace");
  useFile.setState({ ...untouched, isSaving: useFile.getState().isSaving });
  rebase({ text: doc.text, stamp: saved.stamp });
}

export async function save() {
  if (!useFile.getState().isNamed) return showDialog("saveAs");
  useFile.setState({ isSaving: true });
  const { opening } = useEditor.getState();
  await finishEdits();
  await inTurn(async () => {
    if (opening !== useEditor.getState().opening) return;
    await look();
    const { base, conflict } = useFile.getState();
    if (conflict) showDialog("conflict");
    else await write(useEditor.getState().doc!.path, base.stamp);
  }).catch(complain);
  useFile.setState({ isSaving: false });
}

/** Resolves with false if there is a file in the way. Throws any other refusal. */
export async function saveAs(path: string, replaces: boolean): Promise<boolean> {
  await finishEdits();
  return inTurn(async () => {
    const there = await call("open", { path });
    const isOwn = path === useEditor.getState().doc?.path && there.stamp === useFile.getState().base.stamp;
    if (!replaces && !isOwn && (there.stamp !== null || there.draft)) return false;
    await write(path, there.stamp);
    return true;
  });
}

/** Goes back to the file as it is, or to what a new document began with. */
export function revert() {
  return inTurn(async () => {
    const { doc } = useEditor.getState();
    if (!doc) return;
    const disk = await call("open", { path: doc.path });
    const start = useFile.getState().base.text ?? "";
    useFile.setState({ wasRecovered: false, isDeleted: false });
    if (disk.stamp === null) replaceText(start);
    else takeTheirs({ text: disk.text, stamp: disk.stamp });
    keepDraft();
    tell("the changes are discarded; undo brings them back");
  }).catch(complain);
}
