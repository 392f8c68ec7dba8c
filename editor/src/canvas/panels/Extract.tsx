import { type FormEvent, useState } from "react";
import { edit, useEditor } from "../../state";
import { Button, Dialog } from "../../theme";
import { selectedPlaces } from "../actions/items";
import { freshName } from "../actions/parts";
import { enclosing, snapped } from "../figures/geometry";
import { selectItems, useCanvas } from "../state";

const close = () => useCanvas.setState({ isExtracting: false });

function Form() {
  const names = useEditor((state) => state.selection.nodes);
  const [type, setType] = useState(() => freshName("Part"));
  const [name, setName] = useState<string | null>(null);
  const instance = name ?? freshName(type.trim().toLowerCase() || "part");

  async function submit(event: FormEvent) {
    event.preventDefault();
    const { at } = enclosing([...selectedPlaces().values()].map((at) => ({ at, half: [0, 0] })));
    close();
    const edited = await edit([{ op: "extract", names, type: type.trim(), name: instance.trim(), at: snapped(at) }]);
    if (edited) selectItems([{ kind: "nodes", id: edited.created[0] }]);
  }

  return (
    <Dialog title="Make a component" onClose={close}>
      <form className="extract" onSubmit={(event) => void submit(event)}>
        <p className="muted">
          The selection moves into a new model, and a component of that type takes its place. Bonds that leave it become
          ports.
        </p>
        <label>
          Type
          <input
            className="field"
            required
            data-autofocus
            value={type}
            onFocus={({ target }) => target.select()}
            onChange={({ target }) => setType(target.value)}
          />
        </label>
        <label>
          Name
          <input className="field" required value={instance} onChange={({ target }) => setName(target.value)} />
        </label>
        <footer>
          <Button onClick={close}>Cancel</Button>
          <Button look="primary" type="submit">
            Make component
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}

/** Asks for the names of a component that is to be made of the selection. */
export function Extract() {
  return useCanvas((state) => state.isExtracting) && <Form />;
}
