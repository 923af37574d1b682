import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import { isFixedZone, offsetSeconds } from "../../core/time-zone.ts";

const HOUR: Micros = 3_600 * SECOND;
const DAY: Micros = 24 * HOUR;

/** Cuts time into steps by the clocks of a time zone. A reading is what they show, as if that were UTC. */
export class WallClock {
  private readonly offsetAt: (time: Micros) => Micros;

  constructor(zone: string) {
    const format = isFixedZone(zone)
      ? () => zone
      : new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" }).format;
    this.offsetAt = (time) => offsetSeconds(format(Math.floor(time / MILLISECOND))) * SECOND;
  }

  /** The first time after `time` at which the clocks show a whole multiple of `step`. */
  stepAfter(time: Micros, step: Micros): Micros {
    const offset = this.offsetAt(time);
    const reading = (Math.floor((time + offset) / step) + 1) * step;
    // An hour that is repeated has short steps of its own, and only makes a long one longer.
    const first = step > HOUR ? this.timeOf(reading) : time;
    return first > time ? first : reading - offset;
  }

  /** How long the window that ends at `end` really is. */
  lengthBefore(end: Micros, window: Micros, step: Micros): Micros {
    if (step <= HOUR) return window;
    return end - this.timeOf(Math.floor((end + this.offsetAt(end)) / step) * step - window);
  }

  /** The first time with this reading. One that the clocks skip is read as if they had not yet changed. */
  private timeOf(reading: Micros): Micros {
    const [before, after] = [this.offsetAt(reading - DAY), this.offsetAt(reading + DAY)];
    const offset = [before, after].find((one) => this.offsetAt(reading - one) === one) ?? before;
    return reading - offset;
  }
}
