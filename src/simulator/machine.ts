import type { Cancel, Clock } from "../core/clock.ts";
import { Deque } from "../core/deque.ts";
import type { Micros } from "../core/time.ts";
import type { VirtualClock } from "../core/virtual-clock.ts";

/** One simulated processor with a clock of its own. It runs one callback at a time, and may stall or die. */
export class Machine implements Clock {
  /** Its place in the topology. */
  readonly index: number;
  readonly load = { sent: 0, received: 0, bytesSent: 0, busy: 0 };
  crashedAt: Micros = Infinity;
  private readonly world: VirtualClock;
  private offset: Micros = 0;
  private lastReading: Micros = -Infinity;
  private workEndsAt: Micros = -Infinity;
  private thawsAt: Micros = -Infinity;
  private waiting: Deque<() => void> | undefined;

  constructor(world: VirtualClock, index: number) {
    this.world = world;
    this.index = index;
  }

  get alive(): boolean {
    return this.crashedAt === Infinity;
  }

  /** The true time as the running callback has reached it, which is ahead of the world by its work. */
  trueTime(): Micros {
    return Math.max(this.world.now(), this.workEndsAt);
  }

  now(): Micros {
    this.lastReading = Math.max(this.lastReading, this.trueTime() + this.offset);
    return this.lastReading;
  }

  at(time: Micros, callback: () => void): Cancel {
    let cancelled = false;
    const ring = (): void => {
      if (cancelled) return;
      // The clock may have been set back meanwhile.
      if (this.now() < time) cancel = this.world.at(time - this.offset, wake);
      else callback();
    };
    const wake = (): void => this.run(ring);
    let cancel = this.world.at(time - this.offset, wake);
    return () => {
      cancelled = true;
      cancel();
    };
  }

  defer(callback: () => void): void {
    this.after(0, callback);
  }

  /** A timer that no skew affects. */
  after(span: Micros, callback: () => void): void {
    this.world.at(this.world.now() + span, () => this.run(callback));
  }

  /** Runs a callback now, or in its turn once the processor is free. */
  run(callback: () => void): void {
    if (!this.alive) return;
    if (this.waiting) this.waiting.push(callback);
    else if (this.freeAt() <= this.world.now()) callback();
    else {
      const waiting = new Deque<() => void>();
      waiting.push(callback);
      this.waiting = waiting;
      this.resume(waiting);
    }
  }

  work(span: Micros): void {
    this.workEndsAt = this.trueTime() + Math.ceil(span);
    this.load.busy += span;
  }

  freeze(span: Micros): void {
    this.thawsAt = Math.max(this.thawsAt, this.world.now() + span);
  }

  crash(): void {
    this.crashedAt = this.world.now();
  }

  skew(offset: Micros): void {
    this.offset = Math.round(offset);
  }

  private freeAt(): Micros {
    return Math.max(this.workEndsAt, this.thawsAt);
  }

  private resume(waiting: Deque<() => void>): void {
    while (this.alive && waiting.length > 0) {
      if (this.freeAt() > this.world.now()) {
        this.world.at(this.freeAt(), () => this.resume(waiting));
        return;
      }
      waiting.shift()?.();
    }
    this.waiting = undefined;
  }
}
