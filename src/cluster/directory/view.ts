import type { Cancel } from "../../core/clock.ts";
import type { Pool } from "./pool.ts";
import type { Watch } from "./roster.ts";
import type { Member, PoolView } from "./types.ts";

export class View implements PoolView {
  readonly close: Cancel;
  private readonly watch: Watch;
  private readonly listeners = new Set<() => void>();
  private current: readonly Member[] = [];

  constructor(pool: Pool, watch: Watch) {
    this.watch = watch;
    this.close = pool.follow(watch, () => this.update());
    this.update();
  }

  members(): readonly Member[] {
    return this.current;
  }

  estimateSize(): number {
    return this.watch.estimateSize();
  }

  onChange(listener: () => void): Cancel {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  private update(): void {
    const members = this.watch.after.map((entry) => entry.member);
    const { current } = this;
    if (members.length === current.length && members.every((member, index) => member === current[index]))
      return;
    this.current = members;
    for (const listener of [...this.listeners]) listener();
  }
}
