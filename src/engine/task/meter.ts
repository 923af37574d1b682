import type { Clock } from "../../core/clock.ts";
import type { Header } from "../../core/stream.ts";
import { MILLISECOND, type Micros } from "../../core/time.ts";

/** How much of a moving mean the newest sample makes up. */
const SMOOTHING = 0.2;

export interface Measurement {
  readonly value: unknown;
  readonly header: Header;
  /** The operator's own time. */
  readonly busy: Micros;
  /** Since the object entered the workflow. */
  readonly delay: Micros;
}

/** Moving means of a node's timed calls. */
export class Meter {
  busyMs: number | undefined;
  delayMs: number | undefined;
  listener: ((measurement: Measurement) => void) | undefined;
  private readonly clock: Clock;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  add(value: unknown, header: Header, busy: Micros): void {
    const delay = Math.max(0, this.clock.now() - header.enteredAt);
    this.busyMs = blend(this.busyMs, busy / MILLISECOND);
    this.delayMs = blend(this.delayMs, delay / MILLISECOND);
    this.listener?.({ value, header, busy, delay });
  }
}

function blend(mean: number | undefined, sample: number): number {
  return mean === undefined ? sample : mean + SMOOTHING * (sample - mean);
}
