import type { Cancel } from "../../core/clock.ts";
import type { Pool } from "./pool.ts";
import type { Watch } from "./roster.ts";
import type { Member, MemberRecord, PoolView } from "./types.ts";

export class View implements PoolView {
  readonly close: Cancel;
  private readonly pool: Pool;
  private readonly watch: Watch;
  private readonly listeners = new Set<() => void>();
  private current: readonly Member[] = [];

  constructor(pool: Pool, watch: Watch) {
    this.pool = pool;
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

  records(): readonly MemberRecord[] {
    return this.pool.records(this.watch.after);
  }

  merge(records: readonly MemberRecord[]): void {
    this.pool.merge(records);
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
