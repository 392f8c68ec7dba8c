import { redoDepth, undoDepth } from "@codemirror/commands";
import { Code, Columns2, Download, Keyboard, Moon, Redo2, Search, Sun, Undo2, Workflow } from "lucide-react";
import { useEffect } from "react";
import { revert, save } from "../files/disk";
import { downloadText, type FileState, isUnsaved, useFile } from "../files/file";
import { openGallery, openNew } from "../files/open";
import { fresh, redo, undo, useCommands, useEditor } from "../state";
import { view } from "../state/buffer";
import { Button, IconButton, toggleTheme, useTheme } from "../theme";
import { showDialog } from "./dialogs";
import { useLayout } from "./layout";
import { type Item, Menu } from "./Menu";

const fileItems: Item[] = [
  { label: "New", keys: [], run: () => openNew() },
  { label: "Open…", keys: ["Mod+o"], run: openGallery },
  { label: "Save", keys: ["Mod+s"], run: save },
  { label: "Save as…", keys: ["Mod+Shift+s"], run: () => showDialog("saveAs") },
  { label: "Discard the changes", keys: [], run: revert },
  { label: "Export…", keys: ["Mod+e"], run: () => showDialog("export") },
  { label: "Download the text", keys: [], run: downloadText },
];

const arrangements = [
  { panes: "canvas", label: "Canvas only", icon: Workflow },
  { panes: "both", label: "Canvas and text", icon: Columns2 },
  { panes: "text", label: "Text only", icon: Code },
] as const;

function statusOf(file: FileState, hasChanges: boolean) {
  if (file.isSaving) return "Saving…";
  if (file.conflict) return "Changed on disk";
  if (file.isDeleted) return "Deleted from disk";
  if (hasChanges) return "Unsaved changes";
  return file.base.stamp === null ? "Not saved yet" : "Saved";
}

function FileName() {
  const file = useFile();
  const path = useEditor((state) => state.doc?.path);
  const hasChanges = useEditor((state) => isUnsaved(state.doc?.text, file));
  useEffect(() => {
    document.title = `${hasChanges ? "• " : ""}${path} – halfarrow`;
    return () => void (document.title = "halfarrow");
  }, [path, hasChanges]);
  return (
    <>
      <h1 title={path}>{path}</h1>
      <span className="file-status" role="status" aria-label="File" data-unsaved={hasChanges}>
        {statusOf(file, hasChanges)}
      </span>
    </>
  );
}

function MainModel() {
  const model = useEditor((state) => state.doc?.model);
  const names = useEditor(
    ({ inspection, runnable }) => (inspection?.scene ? inspection : (runnable?.inspection ?? inspection))?.models,
  );
  const models = [...new Set([...(names ?? []), ...(model ? [model] : [])])];
  if (models.length === 0) return null;
  const choose = (name: string) =>
    useEditor.setState(({ doc, opening }) => ({
      ...fresh,
      doc: { ...doc!, model: name || undefined },
      opening: opening + 1,
    }));
  return (
    <label>
      <span className="muted">Main model</span>
      <select
        className="field"
        aria-label="Main model"
        value={model ?? ""}
        onChange={({ target }) => choose(target.value)}
      >
        <option value="">as the file has it</option>
        {models.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </label>
  );
}

function DocumentControls() {
  const panes = useLayout((layout) => layout.panes);
  const canUndo = useEditor(() => undoDepth(view.state) > 0);
  const canRedo = useEditor(() => redoDepth(view.state) > 0);
  useCommands([
    ...fileItems.map((item) => ({ ...item, group: "File", whileTyping: true })),
    ...arrangements.map(({ label, panes }) => ({
      label,
      group: "View",
      keys: [],
      run: () => useLayout.setState({ panes }),
    })),
  ]);
  return (
    <>
      <Menu label="File" items={fileItems} />
      <IconButton icon={Undo2} label="Undo" keys="Mod+z" disabled={!canUndo} onClick={undo} />
      <IconButton icon={Redo2} label="Redo" keys="Mod+Shift+z" disabled={!canRedo} onClick={redo} />
      <hr />
      <FileName />
      <span className="spacer" />
      <MainModel />
      <Button onClick={save}>Save</Button>
      <Button icon={Download} onClick={() => showDialog("export")}>
        Export
      </Button>
      <hr />
      {arrangements.map(({ label, icon, panes: these }) => (
        <IconButton
          key={label}
          icon={icon}
          label={label}
          aria-pressed={these === panes}
          onClick={() => useLayout.setState({ panes: these })}
        />
      ))}
      <hr />
      <IconButton icon={Search} label="Commands" keys="Mod+k" onClick={() => showDialog("commands")} />
      <IconButton icon={Keyboard} label="Shortcuts" keys="?" onClick={() => showDialog("shortcuts")} />
    </>
  );
}

export function TopBar() {
  const hasDoc = useEditor((state) => state.doc !== null);
  const isDark = useTheme().theme === "dark";
  const themeLabel = isDark ? "Use the light theme" : "Use the dark theme";
  useCommands([
    { label: themeLabel, group: "View", keys: [], run: toggleTheme },
    {
      label: "Search the commands",
      group: "View",
      keys: ["Mod+k"],
      whileTyping: true,
      run: () => showDialog("commands"),
    },
    { label: "List the shortcuts", group: "View", keys: ["?"], run: () => showDialog("shortcuts") },
  ]);
  return (
    <header className="top-bar">
      <Button look="quiet" className="brand" title="Models and examples" onClick={openGallery}>
        <img src="icon.svg" alt="" width={22} height={22} />
        halfarrow
      </Button>
      {hasDoc ? <DocumentControls /> : <span className="spacer" />}
      <IconButton icon={isDark ? Sun : Moon} label={themeLabel} onClick={toggleTheme} />
    </header>
  );
}
