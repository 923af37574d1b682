import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";

const SHORT_SPAN = 300 * MILLISECOND;
const LONG_SPAN = 2 * SECOND;
/** Fewer objects than this in the short span say little. */
const LEAST_COUNT = 6;
const STEP = 1.3;

/** How many objects a second a counter gains. It follows a rise quickly, and a fall with care. */
export class Rate {
  hertz: number | undefined;
  private readings: { readonly count: number; readonly at: Micros }[] = [];

  /** Starts afresh, from what the rate is expected to be. */
  restart(expected: number | undefined): void {
    this.hertz = expected;
    this.readings = [];
  }

  read(count: number, now: Micros): void {
    if (count < (this.readings.at(-1)?.count ?? 0)) this.readings = [];
    const { readings } = this;
    readings.push({ count, at: now });
    while (readings[1] && now - readings[1].at >= LONG_SPAN) readings.shift();
    const oldest = readings[0];
    const index = readings.findLastIndex(({ at }) => now - at >= SHORT_SPAN);
    const recent = readings[index];
    if (!oldest || !recent) return;
    const since = (then: typeof oldest): number => ((count - then.count) * SECOND) / (now - then.at);
    if (count - recent.count >= LEAST_COUNT && since(recent) > STEP * since(oldest))
      readings.splice(0, index);
    this.hertz = since(readings[0] ?? oldest);
  }
}
