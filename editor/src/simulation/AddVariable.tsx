import { useId, useState } from "react";
import { complain, plottedOf, setPlotted, useEditor } from "../state";
import { frames } from "./frames";

const MOST_AT_ONCE = 200;
const MOST_SUGGESTIONS = 300;

/** The variables that a name stands for, as the server reads it. Throws if there are none. */
async function resolve(name: string): Promise<string[]> {
  const { doc } = useEditor.getState().runnable!;
  for await (const frame of frames({ doc, settings: { stop: 0 }, variables: [name], wantsEvents: false })) {
    if ("is" in frame && frame.is === "start") return frame.variables.map(({ path }) => path);
  }
  return [];
}

function suggestions(): string[] {
  const state = useEditor.getState();
  const { scene, runnable } = state;
  const paths = [
    ...(runnable?.inspection.outputs ?? []),
    ...(scene?.nodes.flatMap(({ variables }) => variables) ?? []),
    ...(scene?.bonds.flatMap(({ variables: it }) => (it ? [it.effort, it.flow, it.power ?? it.flow] : [])) ?? []),
    ...(scene?.steps.map(({ path }) => path) ?? []),
  ];
  return [...new Set(paths)].filter((path) => !plottedOf(state).includes(path)).sort();
}

export function AddVariable() {
  const canAdd = useEditor(({ runnable }) => runnable !== null);
  const [name, setName] = useState("");
  const [isWrong, setIsWrong] = useState(false);
  const [known, setKnown] = useState<string[]>([]);
  const list = useId();
  const add = async (name: string) => {
    const { opening } = useEditor.getState();
    try {
      const paths = await resolve(name);
      if (paths.length > MOST_AT_ONCE) {
        throw new Error(`\`${name}\` stands for ${paths.length} variables; at most ${MOST_AT_ONCE} are added at once`);
      }
      if (opening !== useEditor.getState().opening) return;
      setPlotted([...new Set([...plottedOf(useEditor.getState()), ...paths])]);
      setName((typed) => (typed.trim() === name ? "" : typed));
      setKnown(suggestions());
    } catch (error) {
      setIsWrong(true);
      complain(error);
    }
  };
  return (
    <>
      <input
        className="field add-variable"
        aria-label="Plot a variable"
        placeholder="Plot a variable…"
        title="A name such as mass.f, in which * stands for anything"
        list={list}
        value={name}
        aria-invalid={isWrong}
        disabled={!canAdd}
        autoComplete="off"
        spellCheck={false}
        onFocus={() => setKnown(suggestions())}
        onKeyDown={({ key }) => key === "Enter" && name.trim() && void add(name.trim())}
        onChange={({ target: { value }, nativeEvent }) => {
          setName(value);
          setIsWrong(false);
          const wasPicked = !(nativeEvent instanceof InputEvent) || nativeEvent.inputType === "insertReplacementText";
          if (wasPicked && known.includes(value)) void add(value);
        }}
      />
      <datalist id={list}>
        {known
          .filter((path) => path.includes(name.trim()))
          .slice(0, MOST_SUGGESTIONS)
          .map((path) => (
            <option key={path} value={path} />
          ))}
      </datalist>
    </>
  );
}
