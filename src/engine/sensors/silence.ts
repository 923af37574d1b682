import type { Clock } from "../../core/clock.ts";
import { MILLISECOND, type Micros } from "../../core/time.ts";

/** Silence is taken on trust for this long, so that checking it cannot keep the thread awake. */
const TRUSTED = 5 * MILLISECOND;

/**
 * Tells a silent sensor from one that has not been listened to. While the thread is busy or the sensor is paused,
 * its objects wait unseen in a socket or a pipe, and progress that followed the clock would make them late.
 */
export class Silence {
  /** While true, the sensor has been asked to keep its objects back. */
  paused = false;
  private readonly clock: Clock;
  private readonly onChecked: () => void;
  private certainUntil: Micros = -Infinity;
  private checking = false;
  private broken = false;

  constructor(clock: Clock, onChecked: () => void) {
    this.clock = clock;
    this.onChecked = onChecked;
  }

  break(): void {
    this.broken = true;
  }

  /** The latest instant by which all that the sensor had to say is known to have come. */
  heardUntil(now: Micros): Micros {
    if (now <= this.certainUntil + TRUSTED) return now;
    if (!this.checking && !this.paused) this.check(now);
    return this.certainUntil;
  }

  private check(now: Micros): void {
    this.checking = true;
    this.broken = false;
    // Sockets and pipes are read between two turns, but maybe not before the first.
    this.clock.defer(() =>
      this.clock.defer(() => {
        this.checking = false;
        if (!this.broken) this.certainUntil = now;
        this.onChecked();
      }),
    );
  }
}
