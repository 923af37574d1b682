import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";

/** A tag up to this far ahead schedules its messages. One further ahead comes from a wrong clock. */
const FURTHEST_SCHEDULED: Micros = 60 * SECOND;
/** Packets that were held up come in a rush. Those that stay late for this long show a slow clock. */
const LONGEST_RUSH: Micros = 250 * MILLISECOND;
/** The most that a clock is expected to lose, as a share of the time that passes. */
const MOST_DRIFT = 0.05;
/** A small error is worked off at this share of the time that passes, so that the tags keep their spacing. */
const SLEW = 0.001;
const NEGLIGIBLE: Micros = 2 * MILLISECOND;

function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}

/**
 * Brings one sender's tags onto this machine's clock. A packet's lag, its arrival less its tag, is the clock's
 * error plus the network's delay, so the least recent lag is the best measure of the error.
 */
export class SenderClock {
  /** What to add to the sender's tags. It is 0 while they can be taken as they are. */
  shift: Micros = 0;
  private leastLag: Micros = 0;
  private newestTag: Micros | undefined;
  private heardAt: Micros = 0;
  private lateSince: Micros | undefined;

  /** Takes in a packet. Says whether the clock has just been found wrong, or has jumped. */
  observe(tag: Micros, arrival: Micros, lateness: Micros): boolean {
    const lag = arrival - tag;
    const step = tag - (this.newestTag ?? Infinity);
    const isLate = lag - this.shift > lateness;
    this.lateSince = isLate ? (this.lateSince ?? arrival) : undefined;
    const allowance = Math.min(MOST_DRIFT * (arrival - this.heardAt), lateness / 4);
    this.leastLag = Math.min(lag, this.leastLag + allowance);
    this.heardAt = arrival;
    this.newestTag = step < -lateness ? tag : Math.max(tag, this.newestTag ?? tag);

    const isTrusted = this.shift === 0;
    const staysLate = arrival - (this.lateSince ?? arrival) > LONGEST_RUSH;
    const isBehind = isLate && (step < -lateness || staysLate || this.leastLag - this.shift > lateness);
    const isAhead = lag - this.shift < -(isTrusted ? FURTHEST_SCHEDULED : lateness);
    if (isBehind || isAhead) {
      const looksRight = lag <= lateness / 2 && lag >= -FURTHEST_SCHEDULED;
      const leap = Math.abs(lag - this.shift);
      this.shift = looksRight ? 0 : lag;
      this.leastLag = lag;
      this.lateSince = undefined;
      return !looksRight && (isTrusted || leap > SECOND);
    }
    if (!isTrusted && !isLate && step > 0) this.followDrift(step, lateness);
    return false;
  }

  private followDrift(step: Micros, lateness: Micros): void {
    const { leastLag } = this;
    if (Math.abs(leastLag) <= lateness / 4) {
      this.shift = 0;
      return;
    }
    const error = leastLag - this.shift;
    const slew = Math.abs(error) > NEGLIGIBLE ? clamp(error, -SLEW * step, SLEW * step) : 0;
    this.shift = Math.round(clamp(this.shift + slew, leastLag - lateness / 2, leastLag + lateness / 2));
  }
}
