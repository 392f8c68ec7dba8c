import { Maximize, Pause, Play, X, ZoomIn, ZoomOut } from "lucide-react";
import { useShallow } from "zustand/shallow";
import { IconButton } from "../theme";
import { moveCursor, togglePlay } from "./cursor";
import { Field } from "./Field";
import { clamp, formatNumber, parseTime } from "./numbers";
import { useRuns } from "./store";
import { lengthOf, spanOf, zoomBy, zoomOut } from "./zoom";

const MOST_POSITIONS = 1000;

export function TimeBar() {
  const hasRows = useRuns(({ shown }) => Boolean(shown?.rows));
  const isZoomed = useRuns(({ zoom }) => zoom !== null);
  const showsPrevious = useRuns((runs) => runs.showsPrevious);
  if (!hasRows) return null;
  return (
    <div className="bar time-bar">
      <Cursor />
      <span className="buttons">
        <IconButton icon={ZoomIn} label="Zoom in on time" onClick={() => zoomBy(0.5)} />
        <IconButton icon={ZoomOut} label="Zoom out of time" disabled={!isZoomed} onClick={() => zoomBy(2)} />
        <IconButton icon={Maximize} label="Show the whole run" disabled={!isZoomed} onClick={zoomOut} />
      </span>
      <label>
        <input
          type="checkbox"
          checked={showsPrevious}
          onChange={(event) => useRuns.setState({ showsPrevious: event.target.checked })}
        />
        Previous run
      </label>
    </div>
  );
}

/** The slider goes through the rows that are in sight. */
function Cursor() {
  const { run, cursor, isPlaying, first, last } = useRuns(
    useShallow((runs) => {
      const [first, last] = spanOf(runs).map((time) => runs.shown?.rowAt(time) ?? 0);
      return { run: runs.shown, cursor: runs.cursor, isPlaying: runs.isPlaying, first, last };
    }),
  );
  if (!run?.rows) return null;
  const row = run.rowAt(cursor ?? 0);
  const time = formatNumber(run.time.values[row], 9);
  const positions = clamp(last - first, 1, MOST_POSITIONS);
  const rowsEach = (last - first) / positions;
  const enter = (text: string) => {
    const seconds = parseTime(text);
    if (text && seconds === null) return "type a time, such as `2.5` or `20 ms`";
    moveCursor(seconds && Math.min(seconds, lengthOf(useRuns.getState())));
  };
  return (
    <>
      <IconButton icon={isPlaying ? Pause : Play} label={isPlaying ? "Pause" : "Play"} onClick={togglePlay} />
      <input
        type="range"
        aria-label="Time"
        aria-valuetext={cursor === null ? "no cursor" : `${time} s`}
        data-idle={cursor === null}
        max={positions}
        value={Math.round((row - first) / rowsEach) || 0}
        onChange={(event) => moveCursor(run.time.values[first + Math.round(event.target.valueAsNumber * rowsEach)])}
      />
      <label>
        <Field aria-label="Time of the cursor" placeholder="Time" value={cursor === null ? "" : time} onEnter={enter} />
        <span className="muted">s</span>
      </label>
      <IconButton icon={X} label="Put the cursor away" disabled={cursor === null} onClick={() => moveCursor(null)} />
    </>
  );
}
