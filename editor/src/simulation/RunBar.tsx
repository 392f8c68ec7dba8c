import { FileInput, Play, Square } from "lucide-react";
import { useLagging } from "../state";
import { keyCaps } from "../state/commands";
import { Button } from "../theme";
import { AddVariable } from "./AddVariable";
import { choose, keepInText, unkeptEdits } from "./experiment";
import { Field } from "./Field";
import { formatNumber, parseTime } from "./numbers";
import { DEFAULT_INTERVALS, stopOf } from "./order";
import { cancel, runNow } from "./runner";
import { type Runs, useRuns } from "./store";

export const RUN_KEYS = "Mod+Enter";

export function RunBar() {
  const canRun = useLagging(({ inspection }) => Boolean(inspection?.canRun));
  const hasUnkept = useLagging((state) => unkeptEdits(state).length > 0);
  const isLingering = useRuns((runs) => runs.isLingering);
  return (
    <div className="bar run-bar">
      <Button
        look={isLingering ? "plain" : "primary"}
        icon={isLingering ? Square : Play}
        className="run-button"
        title={isLingering ? undefined : `Run (${keyCaps(RUN_KEYS).join("+")})`}
        disabled={!canRun && !isLingering}
        onClick={isLingering ? cancel : runNow}
      >
        {isLingering ? "Cancel" : "Run"}
      </Button>
      <Choices />
      <AddVariable />
      {hasUnkept && (
        <Button icon={FileInput} title="Write these choices into the model's experiment" onClick={keepInText}>
          Keep in text
        </Button>
      )}
      <Status canRun={canRun} />
    </div>
  );
}

function Choices() {
  const stop = useLagging(stopOf);
  const interval = useLagging((state) => state.runSettings.interval ?? state.runnable?.inspection.experiment.interval);
  const method = useLagging((state) => state.runSettings.method ?? state.runnable?.inspection.experiment.method);
  const methods = useLagging(({ session }) => session?.methods);
  const enter = (key: "stop" | "interval") => (text: string) => {
    const seconds = text ? parseTime(text) : undefined;
    return seconds === null || seconds === 0
      ? "type a time above zero, such as `2.5` or `20 ms`"
      : choose(key, seconds);
  };
  return (
    <>
      <label>
        Stop
        <Field aria-label="Stop time" value={formatNumber(stop)} onEnter={enter("stop")} />
        <span className="muted">s</span>
      </label>
      <label>
        Interval
        <Field
          aria-label="Interval"
          value={interval ? formatNumber(interval) : ""}
          placeholder={formatNumber(stop / DEFAULT_INTERVALS, 4)}
          onEnter={enter("interval")}
        />
        <span className="muted">s</span>
      </label>
      <label>
        Method
        <select className="field" value={method ?? "auto"} onChange={(event) => choose("method", event.target.value)}>
          {[...new Set([...(methods ?? []), method ?? "auto"])].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
    </>
  );
}

const counts = new Intl.NumberFormat("en");

function summary({ shown, active, isLingering, isStale, isLong }: Runs, canRun: boolean): string {
  if (isLingering) return isStale && isLong ? "Running an earlier version" : "Running";
  if (!shown?.ending) return "";
  if (!canRun) return "Out of date: the model cannot run";
  if (isStale && !active) return isLong ? "Out of date: press Run" : "Out of date";
  const [reached, rows] = [`${formatNumber(shown.reached, 6)} s`, counts.format(shown.rows)];
  if (shown.ending === "failed") return shown.rows ? `Failed at ${reached}` : "Failed";
  if (shown.ending !== "finished") return `Cancelled at ${reached}`;
  const took = shown.seconds < 1 ? `${Math.ceil(shown.seconds * 1000)} ms` : `${shown.seconds.toFixed(1)} s`;
  return `Finished${shown.reached < shown.stop ? ` at ${reached}` : ""}: ${rows} rows in ${took}`;
}

function Status({ canRun }: { canRun: boolean }) {
  const text = useRuns((runs) => summary(runs, canRun));
  const isBusy = useRuns(({ active }) => active !== null);
  const share = useRuns(({ active, isLingering }) =>
    active && isLingering ? active.reached / active.stop || 0 : null,
  );
  return (
    <span className="run-status muted">
      <span role="status" aria-label="Run" aria-busy={isBusy}>
        {text}
      </span>
      {share !== null && <progress aria-label="Progress of the run" value={share || undefined} />}
    </span>
  );
}
