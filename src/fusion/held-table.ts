import { sizeOf } from "../core/size.ts";
import type { Header } from "../core/stream.ts";
import type { Micros } from "../core/time.ts";
import type { InputCounts } from "./side.ts";

/** An input's newest value. Plain data. */
export interface Held {
  readonly value: unknown;
  readonly header: Header;
  /** The object's time, or null where its clock can no longer be compared with the input's. */
  time: Micros | null;
  /** Whether it has left the `held` count, as used or as unused. */
  isCounted: boolean;
}

/** One value for each input, or null. */
export type Row = (Held | null)[];

/** The values that `combine` holds: a row for each key, and one for the objects that had no key. */
export class HeldTable {
  readonly shared: Row;
  /** In the order in which the keys were first seen. A null here falls back on `shared`. */
  readonly rows = new Map<string, Row>();
  /** Measured only where the table is bounded. */
  bytes = 0;
  private readonly counts: readonly InputCounts[];
  private readonly isMeasured: boolean;

  constructor(counts: readonly InputCounts[], isMeasured: boolean) {
    this.counts = counts;
    this.isMeasured = isMeasured;
    this.shared = counts.map(() => null);
  }

  get(input: number, key: string | undefined): Held | null {
    return (key === undefined ? null : this.rows.get(key)?.[input]) ?? this.shared[input] ?? null;
  }

  /** False where the input already holds something newer, as it may when a live object is late. */
  set(input: number, key: string | undefined, held: Held): boolean {
    const isNewer = (other: Held | null | undefined): boolean =>
      (other?.time ?? -Infinity) > (held.time ?? -Infinity);
    if (isNewer(this.get(input, key))) {
      this.count(input, held, "unused");
      return false;
    }
    if (key === undefined)
      for (const row of this.rows.values()) if (!isNewer(row[input])) this.replace(row, input, null);
    this.replace(key === undefined ? this.shared : this.rowOf(key), input, held);
    return true;
  }

  rowOf(key: string): Row {
    const row = this.rows.get(key) ?? this.counts.map(() => null);
    this.rows.set(key, row);
    return row;
  }

  /** Moves an object from `held` to another count, once. */
  count(input: number, held: Held | null, outcome: "used" | "unused" | "overflowed"): void {
    if (held === null || held.isCounted) return;
    const counts = this.counts[input] as InputCounts;
    held.isCounted = true;
    counts.held--;
    counts[outcome]++;
  }

  forgetOldestKey(): void {
    for (const [key, row] of this.rows) {
      for (const input of row.keys()) this.replace(row, input, null, "overflowed");
      this.rows.delete(key);
      return;
    }
  }

  /** Each value of one input, with the one that has no key first. */
  *valuesOf(input: number): Generator<Held> {
    for (const row of [this.shared, ...this.rows.values()]) if (row[input]) yield row[input];
  }

  private replace(
    row: Row,
    input: number,
    held: Held | null,
    outcome: "unused" | "overflowed" = "unused",
  ): void {
    const old = row[input] ?? null;
    this.count(input, old, outcome);
    if (this.isMeasured) this.bytes += (held ? sizeOf(held.value) : 0) - (old ? sizeOf(old.value) : 0);
    row[input] = held;
  }
}
