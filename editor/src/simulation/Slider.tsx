import { RotateCcw, SlidersHorizontal } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import type { Parameter } from "../protocol";
import { tell, useLagging } from "../state";
import { IconButton } from "../theme";
import { Field } from "./Field";
import { formatNumber, parseNumber } from "./numbers";
import { holds, numberAt, positionOf, positionsOf, type Track, trackAround } from "./track";
import { numberFor, preview, textFor, write, type Written } from "./tuning";

/** What a slider remembers while the document is open. */
export interface Memory {
  /** The value as the user wrote it, which Reset brings back, and those that the slider has put in its place. */
  home: Written;
  own: string[];
  track: Track | null;
}

interface SliderProps {
  parameter: Parameter;
  written: Written;
  isSource: boolean;
  isDisabled: boolean;
  memory: Memory | undefined;
  onRemember: (memory: Memory) => void;
}

const NOT_A_NUMBER = "type a number, such as `2.5` or `1e-3`";

export function Slider({ parameter, written, isSource, isDisabled, memory, onRemember }: SliderProps) {
  const { path, description, isStructural } = parameter;
  const [showsRange, setShowsRange] = useState(false);
  const override = useLagging(({ sliders }) => (Object.hasOwn(sliders, path) ? sliders[path] : null));
  const number = override === null ? written.number : numberFor(written, override);

  const isKnown = memory && (memory.home.text === written.text || memory.own.includes(written.text));
  const { home, own } = isKnown ? memory : { home: written, own: [] };
  const isCount = isStructural && Number.isInteger(home.number);
  const nature = isCount ? "count" : isSource || written.offset !== 0 ? "level" : "size";
  const chosen = memory?.home.unit === written.unit ? memory.track : null;
  const track =
    [chosen, trackAround(home.number, nature)].find((it) => it && holds(it, written.number)) ??
    trackAround(written.number, nature);

  const commit = (value: number) => {
    const text = value === home.number ? home.text : textFor(written, value);
    if (written.kind === "formula" && text !== written.text) {
      tell(`\`${path}\` is now a number. Reset brings back \`${written.text}\`.`);
    }
    onRemember({ home, own: [...own, text], track });
    write(path, text);
  };

  const hold = useRef<{ isHeld: boolean; finish: (() => void) | null }>({ isHeld: false, finish: null });
  const grab = () => (hold.current.isHeld = true);
  const release = () => {
    const { finish } = hold.current;
    hold.current = { isHeld: false, finish: null };
    finish?.();
  };
  useEffect(() => release, [isDisabled]);
  const move = (position: number) => {
    const isHome = holds(track, home.number) && position === positionOf(track, home.number);
    const value = isHome ? home.number : numberAt(track, position);
    preview(path, written, value);
    hold.current.finish = () => commit(value);
    if (!hold.current.isHeld) release();
  };

  const type = (text: string) => {
    const value = parseNumber(text);
    return value === null ? NOT_A_NUMBER : commit(value);
  };

  return (
    <li className="slider">
      <span className="slider-name mono" title={description ? `${path}: ${description}` : path}>
        {path.replace(/\.value$/, "")}
      </span>
      {written.kind === "truth" ? (
        <input
          type="checkbox"
          aria-label={path}
          checked={number !== 0}
          disabled={isDisabled}
          onChange={(event) => commit(Number(event.target.checked))}
        />
      ) : (
        <>
          <Field aria-label={`Value of ${path}`} value={formatNumber(number)} disabled={isDisabled} onEnter={type} />
          <span className="slider-unit muted" title={written.unit ?? undefined}>
            {written.unit}
          </span>
          <input
            type="range"
            aria-label={path}
            aria-valuetext={`${formatNumber(number)} ${written.unit ?? ""}`.trim()}
            title={written.kind === "formula" ? `Moving it replaces ${written.text}` : undefined}
            max={positionsOf(track)}
            value={positionOf(track, number)}
            disabled={isDisabled}
            onChange={(event) => move(event.target.valueAsNumber)}
            onPointerDown={grab}
            onKeyDown={grab}
            onPointerUp={release}
            onPointerCancel={release}
            onKeyUp={release}
            onBlur={release}
          />
          <span className="slider-buttons">
            <IconButton
              icon={RotateCcw}
              label={`Reset ${path}`}
              title={`Back to ${home.text}`}
              disabled={isDisabled || home.text === written.text}
              onClick={() => commit(home.number)}
            />
            <IconButton
              icon={SlidersHorizontal}
              label={`Range of ${path}`}
              aria-expanded={showsRange}
              onClick={() => setShowsRange(!showsRange)}
            />
          </span>
        </>
      )}
      {showsRange && (
        <RangeEditor path={path} track={track} number={number} onChange={(track) => onRemember({ home, own, track })} />
      )}
    </li>
  );
}

interface RangeProps {
  path: string;
  track: Track;
  number: number;
  onChange: (track: Track) => void;
}

function RangeEditor({ path, track, number, onChange }: RangeProps) {
  const enter = (end: "low" | "high") => (text: string) => {
    const value = parseNumber(text);
    if (value === null) return NOT_A_NUMBER;
    const { low, high, kind } = end === "low" ? { ...track, low: value } : { ...track, high: value };
    if (!(low < high && holds({ low, high, kind }, number))) {
      return `the range must rise, and hold the present value, ${formatNumber(number)}`;
    }
    onChange({ low, high, kind: kind === "logarithmic" && low <= 0 ? "linear" : kind });
  };
  return (
    <div className="slider-range">
      <Field aria-label={`Least ${path}`} value={formatNumber(track.low)} onEnter={enter("low")} />
      to
      <Field aria-label={`Greatest ${path}`} value={formatNumber(track.high)} onEnter={enter("high")} />
      <label>
        <input
          type="checkbox"
          checked={track.kind === "logarithmic"}
          disabled={track.low <= 0 || track.kind === "whole"}
          onChange={(event) => onChange({ ...track, kind: event.target.checked ? "logarithmic" : "linear" })}
        />
        Logarithmic
      </label>
    </div>
  );
}
