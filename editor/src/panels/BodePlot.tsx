import { useEffect, useMemo, useRef } from "react";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { Notice, themeValue, useTheme } from "../theme";

type Values = (number | null)[];

/** What is read here of `show bode --json`. */
interface Bode {
  omega: number[];
  responses: {
    gain_db: Values;
    phase_deg: Values;
    peak: { db: number | null } | null;
    gain_margin: { omega: number | null } | null;
    phase_margin: { omega: number | null } | null;
  }[];
}

interface Curve {
  omega: number[];
  values: Values;
  range: [number, number];
  /** Frequencies at which a margin is taken. */
  crossings: number[];
}

const brief = (value: number) => String(Number(value.toPrecision(4))).replace("-", "−");

function decade(value: number | null) {
  const power = value === null ? NaN : Math.log10(value);
  if (!(Math.abs(power - Math.round(power)) < 1e-9)) return "";
  const raised = String(Math.round(power)).replace(/./g, (sign) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[Number(sign)] ?? "⁻");
  return Math.abs(power) < 3.5 ? brief(value!) : `10${raised}`;
}

/** Samples crowd about an undamped root, where the gain has no bound, so the scale heeds only those that stand apart. */
function rangeOf(omega: number[], values: Values, peak: number | null, least: number): [number, number] {
  const isApart = (k: number) => !(omega[k + 1] / omega[k - 1] < 1.002);
  const heeded = [...values.filter((_, k) => isApart(k)), peak].filter((value) => value !== null);
  if (heeded.length === 0) return [-least, least];
  const [low, high] = [Math.min(...heeded), Math.max(...heeded)];
  const margin = Math.max(0.06 * (high - low), (least - (high - low)) / 2);
  return [low - margin, high + margin];
}

function optionsOf(label: string, unit: string, strides: number[], curve: () => Curve): uPlot.Options {
  const [font, muted] = [`12px ${themeValue("--font")}`, themeValue("--text-muted")];
  const axis = { font, stroke: muted, grid: { stroke: themeValue("--border"), width: 1 }, ticks: { show: false } };
  const markCrossings = (plot: uPlot) => {
    const { ctx, bbox } = plot;
    ctx.save();
    ctx.strokeStyle = muted;
    ctx.lineWidth = devicePixelRatio;
    ctx.setLineDash([4 * devicePixelRatio, 4 * devicePixelRatio]);
    ctx.beginPath();
    for (const x of curve().crossings.map((omega) => plot.valToPos(omega, "x", true))) {
      if (!(x >= bbox.left && x <= bbox.left + bbox.width)) continue;
      ctx.moveTo(x, bbox.top);
      ctx.lineTo(x, bbox.top + bbox.height);
    }
    ctx.stroke();
    ctx.restore();
  };
  const value = (_: uPlot, reading: number | null) => (reading === null ? "" : brief(reading));
  return {
    width: 0,
    height: 0,
    padding: [8, 20, 0, 0],
    scales: { x: { time: false, distr: 3, range: (_, low, high) => [low, high] }, y: { range: () => curve().range } },
    cursor: { y: false, sync: { key: "bode" }, drag: { x: false } },
    series: [
      { label: "ω [rad/s]", value },
      {
        label: `${label} [${unit}]`,
        value,
        stroke: themeValue("--series-1"),
        width: 2,
        pxAlign: 0,
        points: { show: false },
      },
    ],
    axes: [
      { ...axis, size: 24, filter: (_, splits) => splits, values: (_, splits) => splits.map(decade) },
      { ...axis, size: 52, incrs: strides, values: (_, splits) => splits.map(brief) },
    ],
    hooks: { drawAxes: [markCrossings] },
  };
}

const legendHeight = 28;
const measures = {
  Gain: { unit: "dB", strides: [1, 2, 5, 10, 20, 40, 100, 200, 500, 1000, 5000] },
  Phase: { unit: "°", strides: [1, 5, 15, 30, 45, 90, 180, 360, 720, 1800, 3600, 18_000, 90_000] },
};

function Half({ label, curve }: { label: keyof typeof measures; curve: Curve }) {
  const { theme } = useTheme();
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const latest = useRef(curve);
  useEffect(() => {
    const { unit, strides } = measures[label];
    const made = new uPlot(
      optionsOf(label, unit, strides, () => latest.current),
      [[], []],
      holder.current!,
    );
    const sizer = new ResizeObserver(([{ contentRect }]) =>
      made.setSize({ width: contentRect.width, height: Math.max(60, contentRect.height - legendHeight) }),
    );
    sizer.observe(holder.current!);
    plot.current = made;
    return () => {
      sizer.disconnect();
      made.destroy();
    };
  }, [label, theme]);
  useEffect(() => {
    latest.current = curve;
    plot.current?.setData([curve.omega, curve.values]);
  }, [curve, theme]);
  return <div className="bode-half" role="figure" aria-label={`${label} against frequency`} ref={holder} />;
}

export function BodePlot({ json }: { json: string }) {
  const [gain, phase] = useMemo(() => {
    const { omega, responses } = JSON.parse(json) as Bode;
    const { gain_db, phase_deg, peak, gain_margin, phase_margin } = responses[0];
    const crossings = [gain_margin, phase_margin].flatMap((margin) => margin?.omega ?? []);
    return [
      { omega, crossings, values: gain_db, range: rangeOf(omega, gain_db, peak?.db ?? null, 10) },
      { omega, crossings, values: phase_deg, range: rangeOf(omega, phase_deg, null, 30) },
    ];
  }, [json]);
  if (gain.values.every((value) => value === null)) {
    return (
      <div className="bode">
        <Notice text="The output does not respond to this input" help="choose another output, or another input" />
      </div>
    );
  }
  return (
    <div className="bode">
      <Half label="Gain" curve={gain} />
      <Half label="Phase" curve={phase} />
    </div>
  );
}
