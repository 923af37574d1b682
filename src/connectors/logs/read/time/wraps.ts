import { type Micros, SECOND } from "../../../../core/time.ts";

const DAY: Micros = 86_400 * SECOND;
const COUNTER_BITS = [8, 16, 24, 32];

/** A span after which a clock starts from nothing again. */
export interface Wrap {
  readonly period: Micros;
  readonly name: string;
  /** The longest step that may cross the wrap, given the step before it. A longer one is a restart. */
  longestStep(before: Micros): Micros;
}

/** A log of times of day may be uneven, or pause for a while. */
export const MIDNIGHT: Wrap = {
  period: DAY,
  name: "midnight",
  longestStep: (before) => Math.min(Math.max(6 * 3_600 * SECOND, 2 * before), DAY / 2),
};

/** A number could fall this far by chance, so the wrap must come in step, and after many steps. */
function inStep(period: Micros, name: string): Wrap {
  return { period, name, longestStep: (before) => (before * 256 <= period ? 2 * before : 0) };
}

/** Where a number that counts in `tick` microseconds may wrap: when its bits are full, or with the day or the week. */
export function wrapsOfNumbers(tick: Micros): Wrap[] {
  const counters =
    tick < 1 ? [] : COUNTER_BITS.map((bits) => inStep(2 ** bits * tick, `the top of ${bits} bits`));
  return [...counters, inStep(DAY, "midnight"), inStep(7 * DAY, "the end of a week")];
}

/** Carries a clock on past each wrap. */
export class Unwrapper {
  private readonly wraps: readonly Wrap[];
  private readonly isNewestFirst: boolean;
  private readonly onWrap: (wrap: Wrap) => void;
  private previous = Number.NaN;
  private step: Micros = 0;
  private carried: Micros = 0;

  constructor(wraps: readonly Wrap[], isNewestFirst: boolean, onWrap: (wrap: Wrap) => void) {
    this.wraps = wraps;
    this.isNewestFirst = isNewestFirst;
    this.onWrap = onWrap;
  }

  next(written: Micros): Micros {
    const change = written - this.previous;
    const size = Math.abs(change);
    // A rise is a wrap only in a log that runs backwards, or for a late row from before the last wrap.
    const mayWrap = size > 2 * this.step && (change < 0 || this.isNewestFirst || this.carried > 0);
    const wrap = mayWrap ? this.wrapAcross(size, Math.max(written, this.previous), change > 0) : undefined;
    if (wrap) {
      this.carried -= Math.sign(change) * wrap.period;
      this.onWrap(wrap);
    } else if (size > 0) this.step = size;
    this.previous = written;
    return written + this.carried;
  }

  private wrapAcross(size: Micros, highest: Micros, isRise: boolean): Wrap | undefined {
    return this.wraps.find(({ period, longestStep }) => {
      const longest =
        isRise && !this.isNewestFirst
          ? Math.min(longestStep(this.step), 60 * SECOND)
          : longestStep(this.step);
      return highest <= period && period - size <= longest && longest > 0;
    });
  }
}
