import { useMemo } from "react";
import { useShallow } from "zustand/shallow";
import { plottedOf, useEditor } from "../state";
import { Notice } from "../theme";
import { Plot, Remove, type Series } from "./Plot";
import { useRuns } from "./store";

const COLOURS = 8;

/** A plot for each unit. They share their time axis. */
export function Plots() {
  const plotted = useEditor(plottedOf);
  const hasRun = useRuns(({ shown }) => shown !== null);
  const hasFailed = useRuns(({ shown }) => shown?.ending === "failed");
  const isStale = useRuns(({ isStale, active, isLong }) => isStale && (!active || isLong));
  const isLacking = useRuns(useShallow(({ shown }) => plotted.map((path) => Boolean(shown?.unknown.has(path)))));
  // Undefined for a variable that no run has reported yet.
  const units = useRuns(
    useShallow(({ shown, previous }) =>
      plotted.map((path) => (shown?.rows ? shown : previous)?.columns.get(path)?.unit),
    ),
  );
  const groups = useMemo(() => {
    const groups = new Map<string | null, Series[]>();
    plotted.forEach((path, k) => {
      const series = { path, colour: `--series-${(k % COLOURS) + 1}` };
      if (units[k] !== undefined) groups.set(units[k], [...(groups.get(units[k]) ?? []), series]);
    });
    return [...groups];
  }, [plotted, units]);

  if (!hasRun) return <Waiting />;
  if (plotted.length === 0) return <Notice text="Nothing is plotted" help="Click a node or a bond, or add a name." />;
  const absent = plotted.flatMap((_, k) => (isLacking[k] || (isStale && units[k] === undefined) ? [k] : []));
  return (
    <>
      {absent.length > 0 && (
        <ul className="legend absent" aria-label="Not plotted">
          {absent.map((k) => (
            <li key={plotted[k]}>
              <span className="mono">{plotted[k]}</span>
              <span className="muted">{isLacking[k] ? "is not in the model" : "comes with the next run"}</span>
              <Remove path={plotted[k]} />
            </li>
          ))}
        </ul>
      )}
      <div className="plots" data-stale={isStale} hidden={hasFailed && groups.length === 0}>
        {groups.map(([unit, series]) => (
          <Plot key={unit ?? ""} unit={unit} series={series} />
        ))}
      </div>
    </>
  );
}

function Waiting() {
  const inspection = useEditor((state) => state.inspection);
  if (!inspection || inspection.canRun) return <div className="spacer" />;
  const error = inspection.diagnostics.find(({ severity }) => severity === "error");
  return <Notice text="The curves appear as soon as the model can run" help={error?.message} />;
}
