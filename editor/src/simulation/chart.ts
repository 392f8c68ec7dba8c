// One set of axes. uPlot lays out the ticks and the grid and takes the drag that zooms. The curves are drawn here,
// since those of two runs have no times in common.

import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { themeValue } from "../theme";
import { moveCursor } from "./cursor";
import { clamp, formatNumber, tidy } from "./numbers";
import { drawOutline, type Outline, outlineOf } from "./outline";
import type { Run } from "./run";
import { type Span, useRuns } from "./store";
import { panBy, zoomBy, zoomOut, zoomTo } from "./zoom";

export interface Curve {
  path: string;
  run: Run;
  /** The name of a variable of the theme. */
  colour: string;
  isPrevious: boolean;
}

export const charts = new Set<Chart>();

const LEAST_DRAG = 6;
const timeUnits = [
  { below: 1e-7, name: "ns", seconds: 1e-9 },
  { below: 1e-4, name: "µs", seconds: 1e-6 },
  { below: 0.1, name: "ms", seconds: 1e-3 },
  { below: Infinity, name: "s", seconds: 1 },
];

/** uPlot finds ticks only for moderate numbers, so it is given each axis in a power of ten that suits. */
function decadeOf([low, high]: Span) {
  return 10 ** clamp(Math.floor(Math.log10(Math.max(Math.abs(low), Math.abs(high)))), -300, 300);
}

function padded(low: number, high: number): Span {
  if (!(low <= high)) return [0, 1];
  const size = Math.max(Math.abs(low), Math.abs(high));
  const isFlat = high - low <= size * 1e-11 || size < 1e-290;
  const margin = isFlat ? (size < 1e-290 ? 1 : size / 10) : high * 0.06 - low * 0.06;
  return [Math.max(low - margin, -Number.MAX_VALUE), Math.min(high + margin, Number.MAX_VALUE)];
}

export class Chart {
  drawn: { curve: Curve; outline: Outline }[] = [];
  span: Span = [0, 1];
  private range: Span = [0, 1];
  private curves: Curve[] = [];
  private readonly plot: uPlot;
  private readonly resizes: ResizeObserver;
  private readonly lines = { hover: document.createElement("div"), cursor: document.createElement("div") };

  constructor(host: HTMLElement) {
    this.plot = new uPlot(this.options(host), [[], []], host);
    this.resizes = new ResizeObserver(() => {
      const size = { width: host.clientWidth, height: host.clientHeight };
      if (!size.width || !size.height) return;
      this.plot.setSize(size);
      this.show(this.curves, this.span);
    });
    this.resizes.observe(host);
    for (const [name, line] of Object.entries(this.lines)) {
      line.className = `plot-line ${name}`;
      this.plot.over.append(line);
    }
    this.listen(this.plot.over);
    charts.add(this);
  }

  destroy() {
    charts.delete(this);
    this.resizes.disconnect();
    this.plot.destroy();
  }

  show(curves: Curve[], span: Span) {
    [this.curves, this.span] = [curves, span];
    const extremes = this.outlines(1).map(({ outline }) => outline);
    this.range = padded(Math.min(...extremes.map((it) => it.low)), Math.max(...extremes.map((it) => it.high)));
    this.plot.setData([this.scaled(this.span), this.scaled(this.range)]);
  }

  mark(name: keyof Chart["lines"], time: number | null) {
    const share = time === null ? NaN : (time - this.span[0]) / (this.span[1] - this.span[0]);
    const isInSight = share >= 0 && share <= 1;
    this.lines[name].toggleAttribute("hidden", !isInSight);
    if (!isInSight) return;
    this.lines[name].style.left = `${share * 100}%`;
    Object.assign(this.lines[name].dataset, { time: `${formatNumber(time ?? 0, 9)} s`, isLate: share > 0.9 });
  }

  private scaled(span: Span): Span {
    return [tidy(span[0] / decadeOf(span)), tidy(span[1] / decadeOf(span))];
  }

  private outlines(pixels: number) {
    return this.curves.map((curve) => {
      const { time, columns } = curve.run;
      return { curve, outline: outlineOf(time, columns.get(curve.path)!, this.span, pixels) };
    });
  }

  private options(host: HTMLElement): uPlot.Options {
    const axis: uPlot.Axis = {
      font: `12px ${themeValue("--font")}`,
      stroke: () => themeValue("--text-muted"),
      grid: { stroke: () => themeValue("--border"), width: 1 },
      ticks: { show: false },
    };
    const timeLabel = (tick: number) => {
      const { name, seconds } = timeUnits.find(({ below }) => this.span[1] < below)!;
      return `${formatNumber((tick * decadeOf(this.span)) / seconds)} ${name}`;
    };
    const widthOf = (labels: string[] | null) => 7 * Math.max(0, ...(labels ?? []).map(({ length }) => length));
    return {
      width: host.clientWidth || 400,
      height: host.clientHeight || 200,
      padding: [8, 30, 0, 0],
      legend: { show: false },
      cursor: {
        x: false,
        y: false,
        points: { show: false },
        drag: { x: true, y: false, setScale: false, dist: LEAST_DRAG },
        bind: { dblclick: () => null },
      },
      scales: { x: { time: false, range: () => this.scaled(this.span) }, y: { range: () => this.scaled(this.range) } },
      series: [{}, { paths: () => null, points: { show: false } }],
      axes: [
        {
          ...axis,
          size: 24,
          space: () => 64 + 7 * Math.log10(this.span[1] / (this.span[1] - this.span[0])),
          values: (_, ticks) => ticks.map(timeLabel),
        },
        {
          ...axis,
          size: (_, labels) => Math.max(widthOf(labels) + 14, 48),
          values: (_, ticks) => ticks.map((tick) => formatNumber(tick * decadeOf(this.range), 14)),
        },
      ],
      hooks: { draw: [(plot) => this.draw(plot)], setSelect: [(plot) => this.select(plot)] },
    };
  }

  private draw({ ctx, bbox: { left, top, width, height } }: uPlot) {
    if (width < 1 || height < 1) return;
    const [[from, to], [low, high], decade] = [this.span, this.scaled(this.range), decadeOf(this.range)];
    const x = (time: number) => left + (width * (time - from)) / (to - from);
    const y = (value: number) => top + (height * (high - value / decade)) / (high - low);
    this.drawn = this.outlines(Math.floor(width));
    ctx.save();
    ctx.beginPath();
    ctx.rect(left, top, width, height);
    ctx.clip();
    for (const { curve, outline } of this.drawn) {
      const [colour, isFaint] = [themeValue(curve.colour), curve.isPrevious];
      drawOutline(ctx, outline, { colour, isFaint, width: (isFaint ? 1.5 : 2) * uPlot.pxRatio, x, y, left });
    }
    ctx.restore();
  }

  private timeAt(share: number) {
    return this.span[0] + (this.span[1] - this.span[0]) * clamp(share, 0, 1);
  }

  private select(plot: uPlot) {
    const [{ left, width }, { clientWidth }] = [plot.select, plot.over];
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    if (width >= LEAST_DRAG) zoomTo([this.timeAt(left / clientWidth), this.timeAt((left + width) / clientWidth)]);
  }

  private listen(area: HTMLElement) {
    const shareAt = ({ clientX }: MouseEvent) => (clientX - area.getBoundingClientRect().left) / area.clientWidth;
    let pressedAt = 0;
    area.addEventListener("pointerdown", (event) => (pressedAt = event.clientX));
    area.addEventListener("click", (event) => {
      if (Math.abs(event.clientX - pressedAt) < LEAST_DRAG) moveCursor(this.timeAt(shareAt(event)));
    });
    area.addEventListener("dblclick", zoomOut);
    area.addEventListener("pointermove", (event) => useRuns.setState({ hover: this.timeAt(shareAt(event)) }));
    area.addEventListener("pointerleave", () => useRuns.setState({ hover: null }));
    const turn = (event: WheelEvent) => {
      event.preventDefault();
      const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
      const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (sideways) panBy(((event.deltaX || event.deltaY) * pixels) / area.clientWidth);
      else zoomBy(Math.exp((event.deltaY * pixels) / 400), shareAt(event));
    };
    area.addEventListener("wheel", turn, { passive: false });
  }
}
