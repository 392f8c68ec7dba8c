import { closeDialog, showDialog } from "../frame/dialogs";
import { useEditor } from "../state";
import { Button, Dialog } from "../theme";
import { rebase, takeTheirs } from "./disk";
import { useFile } from "./file";

const mostLines = 200;

/** The lines that the other text lacks, with their numbers. */
function Differences({ title, text, other }: { title: string; text: string; other: string }) {
  const others = new Set(other.split("\n"));
  const lines = text
    .split("\n")
    .flatMap((line, k) => (others.has(line) ? [] : [`${String(k + 1).padStart(3)}  ${line}`]));
  const shown = lines.length > mostLines ? [...lines.slice(0, mostLines), "…"] : lines;
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      <pre tabIndex={0}>{shown.join("\n") || <span className="muted">No line of its own</span>}</pre>
    </section>
  );
}

export function Conflict() {
  const disk = useFile((file) => file.conflict);
  const doc = useEditor((state) => state.doc);
  if (!disk || !doc) return null;
  return (
    <Dialog title="The file has changed on disk" isWide onClose={closeDialog}>
      <p data-autofocus tabIndex={-1} className="conflict-question">
        <b>{doc.path}</b> was changed by another program, and you have unsaved changes here. If you keep yours, the next
        save replaces the file. If you take the file’s, undo brings yours back.
      </p>
      <div className="differences">
        <Differences title="Only in yours" text={doc.text} other={disk.text} />
        <Differences title="Only on disk" text={disk.text} other={doc.text} />
      </div>
      <footer>
        <Button onClick={() => showDialog("saveAs")}>Save mine as…</Button>
        <Button onClick={() => takeTheirs(disk)}>Take the file’s</Button>
        <Button look="primary" onClick={() => rebase(disk)}>
          Keep mine
        </Button>
      </footer>
    </Dialog>
  );
}
