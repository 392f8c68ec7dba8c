// The input, the output and the operating point. Panels and exports share them.

import { useMemo } from "react";
import { create } from "zustand";
import type { Downloads, Inspection, Scene } from "../protocol";
import { plottedOf, type State, useEditor } from "../state";
import { views } from "./views";

interface Chosen {
  /** Null leaves it to the model. */
  from: string | null;
  to: string | null;
  at: "start" | "steady";
  numeric: boolean;
  /** What the panel of equations shows. */
  form: string;
}

const usual: Chosen = { from: null, to: null, at: "start", numeric: false, form: "ode" };

export const useChoices = create<Chosen>(() => usual);

useEditor.subscribe(({ opening, doc }, before) => {
  if (opening !== before.opening || doc?.model !== before.doc?.model) useChoices.setState(usual);
});

/** Stands for the model's own inputs or outputs, if it has several. No path has a space. */
const all = "all declared";

/** The Bode panel draws one pair. */
const several = (view: string, paths: string[] = []) => (view !== "bode" && paths.length > 1 ? [all] : []);

const listOf = (path?: string) => (path && path !== all ? [path] : []);

function ports(view: string, inspection: Inspection | undefined, { from, to }: Chosen) {
  const { inputs = [], sources = [], outputs = [], plotted = [] } = inspection ?? {};
  const starts = [...several(view, inputs), ...inputs, ...sources];
  const ends = [...several(view, outputs), ...outputs, ...plotted];
  return {
    starts,
    ends,
    from: starts.find((path) => path === from) ?? starts.at(0),
    to: to && to !== all ? to : ends.at(0),
  };
}

/** A request of `show`, but for its document and format. */
export function requestFor(view: string, state: State, chosen: Chosen): Omit<Downloads["show"], "doc" | "format"> {
  const { takes } = views[view];
  const { from, to } = ports(view, state.runnable?.inspection, chosen);
  return {
    view,
    settings: { ...state.runSettings, set: state.sliders },
    ...(takes.includes("ports") && { from: listOf(from), to: listOf(to) }),
    ...(takes.includes("point") && { at: chosen.at }),
    ...(takes.includes("numbers") && { numeric: chosen.numeric }),
    ...(view === "results" && { to: plottedOf(state) }),
    ...(view === "graph" && { open: state.scene?.open }),
  };
}

function variablesIn(scene: Scene | null) {
  const nodes = scene?.nodes.filter(({ role }) => role !== "chart") ?? [];
  return nodes.flatMap(({ path, outputs }) => outputs.map((name) => (name ? `${path}.${name}` : path)));
}

function PathChoice({
  label,
  path,
  paths,
  name,
}: {
  label: string;
  path?: string;
  paths: string[];
  name: "from" | "to";
}) {
  return (
    <label>
      {label}
      <select
        className="field mono"
        aria-label={label}
        value={path ?? ""}
        disabled={!path}
        onChange={({ target }) => useChoices.setState({ [name]: target.value })}
      >
        {[...new Set([...paths, path ?? "none"])].map((each) => (
          <option key={each}>{each}</option>
        ))}
      </select>
    </label>
  );
}

export function Choices({ view }: { view: string }) {
  const chosen = useChoices();
  const inspection = useEditor((state) => state.runnable?.inspection);
  const scene = useEditor((state) => state.scene);
  const variables = useMemo(() => variablesIn(scene), [scene]);
  const { takes } = views[view];
  const { starts, ends, from, to } = ports(view, inspection, chosen);
  return (
    <>
      {takes.includes("ports") && (
        <>
          <PathChoice label="Input" name="from" path={from} paths={starts} />
          <PathChoice label="Output" name="to" path={to} paths={[...ends, ...variables]} />
        </>
      )}
      {takes.includes("point") && (
        <label>
          At
          <select
            className="field"
            aria-label="Operating point"
            value={chosen.at}
            onChange={({ target }) => useChoices.setState({ at: target.value as Chosen["at"] })}
          >
            <option value="start">the start</option>
            <option value="steady">the steady state</option>
          </select>
        </label>
      )}
      {takes.includes("numbers") && (
        <label>
          <input
            type="checkbox"
            checked={chosen.numeric}
            onChange={({ target }) => useChoices.setState({ numeric: target.checked })}
          />
          Numbers for parameters
        </label>
      )}
    </>
  );
}
