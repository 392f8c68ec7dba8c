import { type FormEvent, useState } from "react";
import { asRefusal } from "../api";
import { closeDialog } from "../frame/dialogs";
import { useEditor } from "../state";
import { Button, Dialog, Prose } from "../theme";
import { saveAs } from "./disk";

export function SaveAs() {
  const folder = useEditor((state) => state.session?.folder);
  const [name, setName] = useState(() => useEditor.getState().doc?.path ?? "");
  const [obstacle, setObstacle] = useState<{ text: string; canReplace: boolean } | null>(null);
  const path = name
    .trim()
    .replace(/^(\.\/)+/, "")
    .replace(/(\.bond)?$/i, (ending) => ending || ".bond");
  const submit = async (event: FormEvent) => {
    event.preventDefault();
    await attempt(false);
  };
  const attempt = async (replaces: boolean) => {
    try {
      if (await saveAs(path, replaces)) closeDialog();
      else setObstacle({ text: `\`${path}\` exists already`, canReplace: true });
    } catch (error) {
      setObstacle({ text: asRefusal(error).message, canReplace: false });
    }
  };
  return (
    <Dialog title="Save as" onClose={closeDialog}>
      <form className="save-as" onSubmit={submit}>
        <label>
          <span>
            File name, in the folder <b>{folder}</b>
          </span>
          <input
            className="field mono"
            data-autofocus
            spellCheck={false}
            value={name}
            aria-invalid={obstacle !== null}
            onFocus={({ target }) => target.setSelectionRange(0, name.replace(/\.bond$/i, "").length)}
            onChange={({ target }) => {
              setName(target.value);
              setObstacle(null);
            }}
          />
        </label>
        {obstacle && (
          <p className="refusal" role="alert">
            <Prose text={obstacle.text} />
          </p>
        )}
        <footer>
          {obstacle?.canReplace && <Button onClick={() => attempt(true)}>Replace it</Button>}
          <Button onClick={closeDialog}>Cancel</Button>
          <Button look="primary" type="submit" disabled={/(^|\/)\.bond$/i.test(path)}>
            Save
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}
