// For tests and benchmarks, which cannot read a canvas: what the plots last drew.

import { charts } from "./chart";

function drawn(path: string, isPrevious = false) {
  for (const chart of charts) {
    const found = chart.drawn.find(({ curve }) => curve.path === path && curve.isPrevious === isPrevious);
    if (!found) continue;
    const [{ run }, { outline }] = [found.curve, found];
    const isLine = outline.is === "line";
    return {
      span: chart.span,
      /** The points of a line. A dense curve has the extremes of its columns of pixels instead. */
      time: isLine ? [...outline.times] : [],
      values: isLine ? [...outline.values] : [],
      lows: isLine ? [] : outline.lows,
      highs: isLine ? [] : outline.highs,
      rows: run.rows,
      set: run.order.settings.set,
      began: run.began,
      wasCompiled: run.wasCompiled,
    };
  }
  return null;
}

export type Drawn = NonNullable<ReturnType<typeof drawn>>;

Object.assign(window, { halfarrowPlots: { drawn } });
