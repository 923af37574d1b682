import { type Micros, SECOND } from "../../../../core/time.ts";

/** A row may be this much out of order without being taken for the other hour's. */
const SLACK: Micros = 30 * SECOND;

/** Tells the two hours apart that read the same when clocks go back, by the order of the rows. */
export class RepeatedHour {
  private readonly untilRepeat: (time: Micros) => Micros;
  private readonly direction: number;
  private previous = Number.NaN;
  private step: Micros = 0;
  /** How many rows have had the last time, and how many had the one before. */
  private rows = 0;
  private rowsBefore = 0;

  constructor(untilRepeat: (time: Micros) => Micros, isNewestFirst: boolean) {
    this.untilRepeat = untilRepeat;
    this.direction = isNewestFirst ? -1 : 1;
  }

  /** Takes the earlier of the instants that a row's time may mean. */
  next(earlier: Micros): Micros {
    const gap = this.untilRepeat(earlier);
    const time = gap === 0 ? earlier : this.choose(earlier, gap);
    if (time !== this.previous) {
      this.step = Math.abs(time - this.previous);
      this.rowsBefore = this.rows;
      this.rows = 0;
    }
    this.rows++;
    this.previous = time;
    return time;
  }

  private choose(earlier: Micros, gap: Micros): Micros {
    const { previous, direction } = this;
    const [first, second] = direction > 0 ? [earlier, earlier + gap] : [earlier + gap, earlier];
    const isBehind = (time: Micros): boolean => (previous - time) * direction > SLACK;
    // An hourly log does not go back. It has the hour twice, and so more rows for it than for the one before.
    const isFull = first === previous && this.step >= gap && this.rows >= this.rowsBefore;
    return (isBehind(first) || isFull) && !isBehind(second) ? second : first;
  }
}
