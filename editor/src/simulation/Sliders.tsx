import { useState } from "react";
import { useLagging } from "../state";
import { type Memory, Slider } from "./Slider";
import { writtenOf } from "./tuning";

const MOST_SHOWN = 40;
const FEW = 8;

export function Sliders() {
  const [filter, setFilter] = useState("");
  const [memories, setMemories] = useState(new Map<string, Memory>());
  // A value that spoils the model can be taken back with its slider. While the text cannot be read, they stay, greyed.
  const isLive = useLagging(({ inspection }) => Boolean(inspection?.canRun || inspection?.parameters.length));
  const inspection = useLagging((state) => (isLive ? state.inspection : state.runnable?.inspection));
  const text = useLagging((state) => (isLive ? state.inspected : state.runnable?.doc)?.text ?? "");

  const all = inspection?.parameters.filter((it) => it.range ?? it.default) ?? [];
  if (!inspection || all.length === 0) return null;
  const wanted = all.length > FEW ? filter.trim().toLowerCase() : "";
  const found = all.filter(({ path, description }) => `${path} ${description ?? ""}`.toLowerCase().includes(wanted));
  return (
    <section className="sliders" aria-label="Parameters">
      {all.length > FEW && (
        <input
          className="field"
          type="search"
          aria-label="Find a parameter"
          placeholder="Find a parameter"
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
        />
      )}
      <ul>
        {found.slice(0, MOST_SHOWN).map((parameter) => (
          <Slider
            key={parameter.path}
            parameter={parameter}
            written={writtenOf(parameter, parameter.default?.text ?? text.slice(...parameter.range!))}
            isSource={inspection.sources.includes(parameter.path.replace(/\.value$/, ""))}
            isDisabled={!isLive}
            memory={memories.get(parameter.path)}
            onRemember={(memory) => setMemories((before) => new Map(before).set(parameter.path, memory))}
          />
        ))}
      </ul>
      {found.length > MOST_SHOWN && <p className="muted">Search for the other {found.length - MOST_SHOWN}.</p>}
      {found.length === 0 && <p className="muted">No parameter has that name.</p>}
    </section>
  );
}
