import { ChevronDown, ChevronUp } from "lucide-react";
import { type KeyboardEvent, useEffect, useId, useRef, useState } from "react";
import { openLevel, setSnapshot, useEditor } from "../state";
import { IconButton } from "../theme";
import { moveCursor } from "./cursor";
import { clamp, formatNumber } from "./numbers";
import type { Check } from "./verification";

/** Opens the chart of the first of these steps, unless one of them is on the canvas. */
function bringIntoSight(steps: string[]) {
  const { scene } = useEditor.getState();
  if (steps.length === 0 || scene?.steps.some(({ path }) => steps.includes(path))) return;
  void openLevel(steps[0].slice(0, steps[0].lastIndexOf(".")));
}

/** How a check comes to fail. The canvas shows the steps that are active after the chosen line. */
export function Trace({ trace }: { trace: Check["trace"] }) {
  const [line, setLine] = useState<number | null>(null);
  const list = useRef<HTMLOListElement>(null);
  const id = useId();
  useEffect(() => {
    if (line === null) return;
    const { time, active } = trace[line];
    moveCursor(null);
    setSnapshot({ time, power: {}, peakPower: 0, switches: {}, activeSteps: active });
    list.current?.children[line].scrollIntoView({ block: "nearest" });
    return () => setSnapshot(null);
  }, [trace, line]);

  const go = (wanted: number) => {
    const next = clamp(wanted, 0, trace.length - 1);
    setLine(next);
    const { active } = trace[next];
    const entered = active.filter((path) => !trace[next - 1]?.active.includes(path));
    bringIntoSight(entered.length ? entered : active);
  };
  const at = line ?? -1;
  const onKeyDown = (event: KeyboardEvent) => {
    const target = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: trace.length }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    go(target);
  };
  return (
    <section className="trace">
      <header>
        <strong>How it fails</strong>
        <span className="muted spacer">
          {line === null ? "Step through it to see it on the chart" : `${line + 1} of ${trace.length}`}
        </span>
        <IconButton icon={ChevronUp} label="Step back" disabled={at <= 0} onClick={() => go(at - 1)} />
        <IconButton icon={ChevronDown} label="Step on" disabled={at === trace.length - 1} onClick={() => go(at + 1)} />
      </header>
      <ol
        ref={list}
        role="listbox"
        aria-label="Trace"
        aria-activedescendant={line === null ? undefined : `${id}-${line}`}
        tabIndex={0}
        onKeyDown={onKeyDown}
      >
        {trace.map(({ time, plant, fired, active }, k) => (
          <li key={k} id={`${id}-${k}`} role="option" aria-selected={k === line} onClick={() => go(k)}>
            <span className="trace-time">{formatNumber(time, 6)} s</span>
            <dl>
              <Fact name="Plant" parts={plant} />
              <Fact name="Fires" parts={fired} separator="; " />
              <Fact name="Active" parts={active} />
            </dl>
          </li>
        ))}
      </ol>
    </section>
  );
}

function Fact({ name, parts, separator = ", " }: { name: string; parts: string[]; separator?: string }) {
  if (parts.length === 0) return null;
  return (
    <>
      <dt className="muted">{name}</dt>
      <dd className="mono">{parts.join(separator)}</dd>
    </>
  );
}
