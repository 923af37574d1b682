import type { Micros } from "../../core/time.ts";
import { clockwise, RING_SIZE } from "../ring.ts";
import type { PeerId } from "../substrate.ts";
import { positionOf } from "./grid.ts";
import type { Member, MemberRecord } from "./types.ts";

const MOST_LAPSED = 32;

export interface Entry {
  readonly member: Member;
  readonly position: number;
  record: MemberRecord;
  /** When the record was renewed, by this peer's clock. The lease runs from here. */
  renewedAt: Micros;
}

/** A stretch of the pool's ring that this peer keeps track of: so many members each side of a point. */
export class Watch {
  readonly point: number;
  /** Nearest first. In a small pool the two sides overlap. */
  after: readonly Entry[] = [];
  before: readonly Entry[] = [];
  private readonly mostAfter: number;
  private readonly mostBefore: number;

  constructor(point: number, mostAfter: number, mostBefore: number) {
    this.point = point;
    this.mostAfter = mostAfter;
    this.mostBefore = mostBefore;
  }

  /** The pool's size, judged by how closely the members that follow the point stand. */
  estimateSize(): number {
    const last = this.after[this.mostAfter - 1];
    if (!last) return this.after.length;
    return Math.max(
      this.mostAfter,
      ((this.mostAfter - 1) * RING_SIZE) / clockwise(this.point, last.position),
    );
  }

  wants(position: number): boolean {
    const last = this.after[this.mostAfter - 1];
    const first = this.before[this.mostBefore - 1];
    if (!last || !first) return true;
    return (
      clockwise(this.point, position) < clockwise(this.point, last.position) ||
      clockwise(position, this.point) < clockwise(first.position, this.point)
    );
  }

  choose(entries: readonly Entry[]): void {
    const ring = entries
      .filter((entry) => entry.position !== this.point)
      .sort((a, b) => clockwise(this.point, a.position) - clockwise(this.point, b.position));
    this.after = ring.slice(0, this.mostAfter);
    this.before = ring.slice(-this.mostBefore).reverse();
  }
}

/** What one peer knows of one pool: the members that its watches cover, and no others. */
export class Roster {
  readonly watches = new Set<Watch>();
  readonly entries = new Map<PeerId, Entry>();
  /** Remembered so that an old rumour cannot bring them back, and to find them again after a partition. */
  readonly lapsed = new Map<PeerId, Entry>();
  private readonly pool: string;
  private readonly self: PeerId;

  constructor(pool: string, self: PeerId) {
    this.pool = pool;
    this.self = self;
  }

  /** Takes in a record, and says whether the set of members changed. If so, `rearrange` must follow. */
  learn(record: MemberRecord, now: Micros): boolean {
    const { id, tags, joinedAt } = record;
    const known = this.entries.get(id);
    if (record.renewedAt <= ((known ?? this.lapsed.get(id))?.record.renewedAt ?? -Infinity)) return false;
    const renewedAt = now - record.age;
    if (known?.member.joinedAt === joinedAt) {
      known.record = record;
      known.renewedAt = Math.max(known.renewedAt, renewedAt);
      return false;
    }
    const position = positionOf(this.pool, id);
    if (!known && id !== this.self && !this.wants(position)) return false;
    const activeFrom = renewedAt + record.activeFrom - record.renewedAt;
    this.entries.set(id, { member: { id, tags, joinedAt, activeFrom }, position, record, renewedAt });
    this.lapsed.delete(id);
    return true;
  }

  lapse(entry: Entry): void {
    this.entries.delete(entry.member.id);
    this.lapsed.set(entry.member.id, entry);
    for (const id of this.lapsed.keys()) {
      if (this.lapsed.size > MOST_LAPSED) this.lapsed.delete(id);
    }
  }

  rearrange(): void {
    const entries = [...this.entries.values()];
    const covered = new Set<Entry>();
    for (const watch of this.watches) {
      watch.choose(entries);
      for (const entry of [...watch.after, ...watch.before]) covered.add(entry);
    }
    for (const entry of entries) {
      if (!covered.has(entry) && entry.member.id !== this.self) this.entries.delete(entry.member.id);
    }
  }

  private wants(position: number): boolean {
    for (const watch of this.watches) if (watch.wants(position)) return true;
    return false;
  }
}
