/** Lowering a line keeps it a lower bound, and this keeps sums of lines finite. */
const STEEPEST = 1e300;
const TYPICAL_LINES = 24;
const MOST_LINES = 2_000_000;
/** Each line is its slope, its value at 0, and the x from which it is the lowest. */
const STRIDE = 3;

/** A run of lines in a store: the least of them is a concave, rising function of x ≥ 0. */
export interface Envelope {
  readonly start: number;
  readonly end: number;
}

function withRoom(array: Float64Array, length: number): Float64Array {
  if (length <= array.length) return array;
  const larger = new Float64Array(Math.max(length, 3 * array.length));
  larger.set(array);
  return larger;
}

/** Builds lower envelopes, and holds their lines in one array. */
export class Envelopes {
  /** Lines looked at so far. */
  work = 0;
  /** The draft is kept exact up to this value. Past it, it only stays past it. */
  ceiling = Infinity;
  readonly zero: Envelope = { start: 0, end: STRIDE };
  private lines: Float64Array;
  private end = STRIDE;
  private readonly mostLinesEach: number;
  private draft: Float64Array = new Float64Array(64 * STRIDE);
  private spare: Float64Array = new Float64Array(64 * STRIDE);
  private draftEnd = 0;

  /** `count` envelopes will share the store. */
  constructor(count: number) {
    this.lines = new Float64Array(count * TYPICAL_LINES * STRIDE);
    this.mostLinesEach = Math.max(64, MOST_LINES / count);
  }

  at({ start, end }: Envelope, x: number): number {
    const { lines } = this;
    let low = 0;
    let high = (end - start) / STRIDE - 1;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((lines[start + middle * STRIDE + 2] as number) <= x) low = middle;
      else high = middle - 1;
    }
    const slope = lines[start + low * STRIDE] as number;
    return (slope > 0 && x > 0 ? slope * x : 0) + (lines[start + low * STRIDE + 1] as number);
  }

  /** The largest x at which the envelope is at most `y`, or a negative number if there is none. */
  reach({ start, end }: Envelope, y: number): number {
    let reach = -1;
    for (let line = start; line < end; line += STRIDE) {
      const room = y - (this.lines[line + 1] as number);
      if (room >= 0)
        reach = Math.max(
          reach,
          room === 0 && this.lines[line] === 0 ? Infinity : room / (this.lines[line] as number),
        );
    }
    return reach;
  }

  /** Lowers the draft, for x up to `widest`, to `slope × x + value + after(gain × x + shift)`. */
  add(after: Envelope, gain: number, shift: number, slope: number, value: number, widest: number): void {
    const { lines, draft, draftEnd, ceiling } = this;
    const merged = withRoom(this.spare, draftEnd + after.end - after.start);
    const farthest = gain > 0 ? gain * widest + shift : shift;
    let next = after.start;
    while (next + STRIDE < after.end && (lines[next + STRIDE + 2] as number) < shift) next += STRIDE;
    let old = 0;
    let top = 0;
    // Both lists fall in slope, so merging them keeps the order that the hull needs.
    for (;;) {
      let a = -1;
      let b = 0;
      if (next < after.end && (lines[next + 2] as number) <= farthest) {
        const steepness = lines[next] as number;
        a = steepness * gain + slope;
        if (a > STEEPEST) a = STEEPEST;
        b = (steepness > 0 ? steepness * shift : 0) + (lines[next + 1] as number) + value;
        if (b > STEEPEST) b = STEEPEST;
      }
      if (old < draftEnd && (draft[old] as number) >= a) {
        a = draft[old] as number;
        b = draft[old + 1] as number;
        old += STRIDE;
      } else if (a >= 0) next += STRIDE;
      else break;
      let from = 0;
      for (; top > 0; top -= STRIDE) {
        const rise = b - (merged[top - 2] as number);
        from = rise > 0 ? rise / ((merged[top - 3] as number) - a) : 0;
        if (from > (merged[top - 1] as number)) break;
        from = 0;
      }
      if (from > widest || from === Infinity || (top > 0 && a * from + b > ceiling)) continue;
      merged[top] = a;
      merged[top + 1] = b;
      merged[top + 2] = from;
      top += STRIDE;
    }
    this.work += (draftEnd + after.end - after.start) / STRIDE;
    this.spare = draft;
    this.draft = merged;
    this.draftEnd = top;
  }

  /** Stores the draft, and starts another. */
  finish(): Envelope {
    const { draft, end: start } = this;
    let { draftEnd } = this;
    // One line that lies under them all is a weaker bound, but keeps memory in check.
    if (draftEnd > this.mostLinesEach * STRIDE) {
      draft[0] = draft[draftEnd - STRIDE] as number;
      draftEnd = STRIDE;
    }
    const lines = withRoom(this.lines, start + draftEnd);
    for (let index = 0; index < draftEnd; index++) lines[start + index] = draft[index] as number;
    this.lines = lines;
    this.end = start + draftEnd;
    this.draftEnd = 0;
    return { start, end: this.end };
  }
}
