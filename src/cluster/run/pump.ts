import type { Clock } from "../../core/clock.ts";
import type { Inlet } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import type { Pressure } from "../../engine/channel/pressure.ts";
import type { Inbox } from "../channel/inbox.ts";

/** After this long, pings and other nodes get their turn. */
const LONGEST_TURN: Micros = 5 * MILLISECOND;
const MOST_PER_READING = 64;
const SLOW_CALL: Micros = MILLISECOND;
const MOST_YIELDS = 4;

export interface Pumped {
  readonly inboxes: readonly Inbox[];
  readonly pressure: Pressure;
  /** Where an inbox's entries go, or nothing if none are to be taken now. */
  inletFor(inbox: Inbox): Inlet | undefined;
  /** Runs a turn. */
  inTurn(work: () => void): void;
}

/** Hands what has arrived to a task, in short turns, for as long as the task has room. */
export class Pump {
  private readonly clock: Clock;
  private readonly target: Pumped;
  private isDue = false;
  /** How many entries go between two readings of the clock. */
  private perReading = 1;
  private slowUntil: Micros = -Infinity;

  constructor(clock: Clock, target: Pumped) {
    this.clock = clock;
    this.target = target;
  }

  wake(): void {
    if (this.isDue) return;
    this.isDue = true;
    this.queue(MOST_YIELDS);
  }

  /** Results of calls that ran meanwhile leave first, or other peers would sit idle through a slow call here. */
  private queue(yieldsLeft: number): void {
    const { clock } = this;
    const queuedAt = clock.now();
    clock.defer(() => {
      const start = clock.now();
      if (yieldsLeft > 0 && start < this.slowUntil && start - queuedAt >= SLOW_CALL)
        return this.queue(yieldsLeft - 1);
      this.target.inTurn(() => this.turn());
      if (clock.now() - start >= SLOW_CALL) this.slowUntil = start + 2 * SECOND;
    });
  }

  private turn(): void {
    const { clock } = this;
    const start = clock.now();
    this.isDue = false;
    for (let now = start; now - start < LONGEST_TURN; ) {
      for (let left = this.perReading; left > 0; left--) if (!this.deliverOne()) return;
      const before = now;
      now = clock.now();
      this.perReading = now - before < LONGEST_TURN / 8 ? Math.min(2 * this.perReading, MOST_PER_READING) : 1;
    }
    this.wake();
  }

  /** Takes from the input that is furthest behind, which keeps a fusion's buffers short. */
  private deliverOne(): boolean {
    const { inboxes, pressure } = this.target;
    let next: Inbox | undefined;
    for (const inbox of inboxes)
      if (inbox.hasArrivals && !(next && next.progress <= inbox.progress)) next = inbox;
    const inlet = next && this.target.inletFor(next);
    if (!next || !inlet) return false;
    if (pressure.full) {
      this.isDue = true;
      pressure.whenRelieved(() => {
        this.isDue = false;
        this.wake();
      });
      return false;
    }
    next.deliverOne(inlet);
    return true;
  }
}
