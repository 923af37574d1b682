import type { Cancel, Clock } from "../../core/clock.ts";
import type { Micros } from "../../core/time.ts";

/** A peer's clock, moved to agree with the peer that keeps a workflow's time. */
export class WorkflowClock implements Clock {
  /** The workflow's time less the peer's own, once any slowing down is over. */
  skew: Micros = 0;
  readonly wallOffset: () => Micros;
  private readonly own: Clock;
  /** The skew in force when it was last set, and when that was. */
  private start = { skew: 0, at: 0 };

  constructor(own: Clock, wallOffset: () => Micros) {
    this.wallOffset = wallOffset;
    this.own = own;
  }

  now(): Micros {
    const now = this.own.now();
    return now + this.skewAt(now);
  }

  /** Once it is `inUse` it may not go back, so it runs at half speed until it is right. */
  setSkew(skew: Micros, inUse: boolean): void {
    const at = this.own.now();
    this.start = { skew: inUse ? this.skewAt(at) : skew, at };
    this.skew = skew;
  }

  at(time: Micros, callback: () => void): Cancel {
    const arm = (): Cancel =>
      this.own.at(time - this.skewAt(this.own.now()), () => {
        if (this.now() >= time) callback();
        else cancel = arm();
      });
    let cancel = arm();
    return () => cancel();
  }

  defer(callback: () => void): void {
    this.own.defer(callback);
  }

  private skewAt(now: Micros): Micros {
    if (this.start.skew <= this.skew) return this.skew;
    return Math.max(this.skew, this.start.skew - Math.floor((now - this.start.at) / 2));
  }
}
