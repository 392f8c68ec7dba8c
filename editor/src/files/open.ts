// Goes between the gallery and documents. The address names the place, so that reloading and Back work.

import { call } from "../api";
import { showDialog } from "../frame/dialogs";
import { complain, fresh, useEditor } from "../state";
import { begin, replaceText } from "../state/buffer";
import { editsDone } from "../state/edit";
import { extensions } from "../text/extensions";
import { draftInBrowser, keepDraft, pathsInBrowser, sendDrafts, yieldDraft } from "./drafts";
import { inTurn, isUnsaved, untouched, useFile } from "./file";

const { getState: get, setState: set } = useEditor;

type Step = "push" | "replace";

function setAddress(place: Record<string, string>, step: Step) {
  const address = `#${new URLSearchParams(place)}`;
  history[step === "push" && address !== location.hash ? "pushState" : "replaceState"](null, "", address);
}

// Two tabs on one document would overwrite each other's draft, so the later one takes it over.
const tabs = new BroadcastChannel("halfarrow");
const nameAmongTabs = (path: string) => `${get().session?.key}:${path}`;

tabs.addEventListener("message", ({ data }) => {
  const { doc } = get();
  if (!doc || data !== nameAmongTabs(doc.path)) return;
  useFile.setState({ isElsewhere: true });
  yieldDraft(doc.path);
});

export function claim(path: string, step: Step, example?: string) {
  tabs.postMessage(nameAmongTabs(path));
  setAddress(example ? { file: path, example } : { file: path }, step);
}

async function refreshSession() {
  await sendDrafts();
  const session = await call("session", {});
  set({ session });
  return session;
}

/** What a new document begins with: an example, or the translation of a file in another format. */
async function textOf(example?: string) {
  const { foreign, examples } = get().session!;
  if (example && foreign.includes(example)) return (await call("import", { path: example })).text;
  return examples.find(({ name }) => name === example)?.text ?? "";
}

/** A file in another format stays as it is, and its translation becomes a new document. */
const loadAny = (path: string, step: Step, example?: string) =>
  get().session!.foreign.includes(path) ? loadNew(step, path) : load(path, step, example);

async function loadNew(step: Step, example?: string) {
  const { files, drafts } = await refreshSession();
  const taken = new Set([...files, ...drafts, ...pathsInBrowser()]);
  const stem = example?.replace(/\.\w+$/, "") ?? "untitled";
  let path = `${stem}.bond`;
  for (let k = 2; taken.has(path); k++) path = `${stem}_${k}.bond`;
  await load(path, step, example);
}

async function load(path: string, step: Step, example?: string) {
  await editsDone();
  await sendDrafts();
  const inBrowser = draftInBrowser(path);
  const { text, stamp, draft: onServer } = await call("open", { path });
  const { file, model } = get().session!;
  const start = stamp === null ? await textOf(example) : text;
  const drafts = [onServer, inBrowser].filter((draft) => draft !== null);
  const latest = drafts.at(-1);
  const isOvertaken = latest && latest.stamp !== stamp && latest.text !== start;
  showDialog(null);
  useFile.setState({
    ...untouched,
    base: isOvertaken ? { text: null, stamp: latest.stamp } : { text: start, stamp },
    isNamed: stamp !== null || path === file,
  });
  begin(path, start, extensions);
  if (model && path === file) set({ doc: { ...get().doc!, model } });
  claim(path, step, example);
  if (!latest) return;
  // Each is a step of the history, so that undo finds the other draft and then the file.
  for (const draft of drafts) replaceText(draft.text);
  useFile.setState({ wasRecovered: isUnsaved() });
  keepDraft();
}

async function leave(step: Step) {
  await editsDone();
  await refreshSession();
  showDialog(null);
  set({ ...fresh, doc: null, opening: get().opening + 1 });
  useFile.setState(untouched);
  setAddress({ file: "" }, step);
}

export const openFile = (path: string) => inTurn(() => loadAny(path, "push")).catch(complain);

export const openGallery = () => inTurn(() => leave("push")).catch(complain);

/** Begins a document under a name that is free, empty or as a copy of an example. Nothing is written yet. */
export const openNew = (example?: string) => inTurn(() => loadNew("push", example)).catch(complain);

/** Goes where the address says, or else to what the command named. Throws if there is no server. */
export function followAddress() {
  return inTurn(async () => {
    const place = new URLSearchParams(location.hash.slice(1));
    const session = await refreshSession();
    const path = place.get("file") ?? session.file;
    if (!path) return leave("replace");
    await loadAny(path, "replace", place.get("example") ?? undefined).catch((error: unknown) => {
      complain(error);
      return leave("replace");
    });
  });
}
