const BLOCK = 64;

/** A variable's values. It keeps the extremes of each block of rows, so that those of any stretch are soon found. */
export class Column {
  values = new Float64Array(0);
  length = 0;
  private readonly lows: number[] = [];
  private readonly highs: number[] = [];

  constructor(
    readonly path: string,
    readonly unit: string | null,
  ) {}

  /** Takes every `stride`th value from `first` on. */
  append(rows: Float64Array, first: number, stride: number) {
    const needed = this.length + rows.length / stride;
    if (needed > this.values.length) {
      const larger = new Float64Array(Math.max(needed, this.values.length * 2));
      larger.set(this.values);
      this.values = larger;
    }
    const { values } = this;
    for (let from = first, to = this.length; to < needed; from += stride) values[to++] = rows[from];
    this.length = needed;
  }

  /** The least and the greatest value from row `from` up to, but not with, row `to`. */
  extremes(from = 0, to = this.length): [number, number] {
    const { values, lows, highs } = this;
    let [low, high] = [Infinity, -Infinity];
    for (let row = from; row < to;) {
      if (row % BLOCK === 0 && row + BLOCK <= to) {
        const block = row / BLOCK;
        while (lows.length <= block) this.summariseBlock();
        if (lows[block] < low) low = lows[block];
        if (highs[block] > high) high = highs[block];
        row += BLOCK;
      } else {
        const value = values[row++];
        if (value < low) low = value;
        if (value > high) high = value;
      }
    }
    return [low, high];
  }

  private summariseBlock() {
    const { values } = this;
    const start = this.lows.length * BLOCK;
    let [low, high] = [Infinity, -Infinity];
    for (let row = start; row < start + BLOCK; row++) {
      if (values[row] < low) low = values[row];
      if (values[row] > high) high = values[row];
    }
    this.lows.push(low);
    this.highs.push(high);
  }
}
