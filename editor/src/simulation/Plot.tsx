import { X } from "lucide-react";
import { type KeyboardEvent, useLayoutEffect, useRef } from "react";
import { togglePlotted } from "../state";
import { IconButton, useTheme } from "../theme";
import { Chart } from "./chart";
import { formatNumber } from "./numbers";
import { type Runs, useRuns } from "./store";
import { lengthOf, panBy, spanOf, zoomBy, zoomOut } from "./zoom";

export interface Series {
  path: string;
  colour: string;
}

const keys = new Map<string, () => void>([
  ["+", () => zoomBy(0.5)],
  ["=", () => zoomBy(0.5)],
  ["-", () => zoomBy(2)],
  ["0", zoomOut],
  ["ArrowLeft", () => panBy(-0.2)],
  ["ArrowRight", () => panBy(0.2)],
]);

function onKeyDown(event: KeyboardEvent) {
  const action = keys.get(event.key);
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

/** The time of the row that stands for `time`. */
function snapped({ shown }: Runs, time: number | null) {
  return time !== null && shown?.rows ? shown.time.values[shown.rowAt(time)] : time;
}

function compared({ previous, showsPrevious }: Runs) {
  return showsPrevious ? previous : null;
}

/** The variables of one unit. Drawing follows the store directly, so that it waits for no render. */
export function Plot({ unit, series }: { unit: string | null; series: Series[] }) {
  const host = useRef<HTMLDivElement>(null);
  const chart = useRef<Chart>(null);
  const { theme } = useTheme();
  useLayoutEffect(() => {
    const made = (chart.current = new Chart(host.current!));
    return () => made.destroy();
  }, []);
  useLayoutEffect(() => {
    const update = (runs: Runs, before?: Runs) => {
      const inputs = ["shown", "previous", "revision", "showsPrevious", "zoom"] as const;
      if (inputs.some((key) => runs[key] !== before?.[key])) {
        const curves = [compared(runs), runs.shown].flatMap((run) =>
          series.flatMap((it) => (run?.columns.has(it.path) ? [{ ...it, run, isPrevious: run !== runs.shown }] : [])),
        );
        chart.current!.show(curves, spanOf(runs));
      }
      chart.current!.mark("hover", snapped(runs, runs.hover));
      chart.current!.mark("cursor", snapped(runs, runs.cursor));
    };
    update(useRuns.getState());
    return useRuns.subscribe(update);
  }, [series, theme]);

  const name = `Plot of ${series.map(({ path }) => path).join(", ")}${unit ? ` in ${unit}` : ""}`;
  return (
    <figure className="plot" aria-label={name}>
      <Legend unit={unit} series={series} />
      <div className="plot-area" ref={host} role="img" aria-label={name} tabIndex={0} onKeyDown={onKeyDown} />
    </figure>
  );
}

/** Its values are those under the pointer, or else at the time cursor, or else the last. */
function Legend({ unit, series }: { unit: string | null; series: Series[] }) {
  const runs = useRuns();
  const time = snapped(runs, runs.hover ?? runs.cursor ?? lengthOf(runs))!;
  return (
    <figcaption>
      <ul className="legend">
        {series.map(({ path, colour }) => {
          const [now, before] = [runs.shown, compared(runs)].map((run) => run?.valueAt(path, time));
          return (
            <li key={path} aria-label={path}>
              <span className="swatch" style={{ background: `var(${colour})` }} />
              <span className="mono">{path}</span>
              <span className="legend-value">
                {now === undefined ? "–" : formatNumber(now, 5)} {unit}
              </span>
              {before !== undefined && <span className="muted">was {formatNumber(before, 5)}</span>}
              <Remove path={path} />
            </li>
          );
        })}
      </ul>
    </figcaption>
  );
}

export function Remove({ path }: { path: string }) {
  return <IconButton icon={X} label={`Stop plotting ${path}`} onClick={() => togglePlotted([path])} />;
}
