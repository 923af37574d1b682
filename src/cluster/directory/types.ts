import type { Cancel } from "../../core/clock.ts";
import type { Micros } from "../../core/time.ts";
import type { PeerId } from "../substrate.ts";

/** The most members that a view holds. */
export const VIEW_SIZE = 8;

export interface Member {
  readonly id: PeerId;
  readonly tags: readonly string[];
  /** When it joined the pool, by its own clock. All peers see the same figure. */
  readonly joinedAt: Micros;
  /** By this peer's clock, give or take a one-way delay: when every view should have heard of it. */
  readonly activeFrom: Micros;
}

/** A member as it travels between peers, whose clocks need not agree. */
export interface MemberRecord {
  readonly id: PeerId;
  readonly tags: readonly string[];
  readonly joinedAt: Micros;
  /** By the member's clock. */
  readonly activeFrom: Micros;
  /** When the member last vouched for this record, by its own clock. */
  readonly renewedAt: Micros;
  /** How long ago that was. */
  readonly age: Micros;
}

/** The members of a pool that follow one hash. Reading it costs no lookup. */
export interface PoolView {
  /** At most `VIEW_SIZE`, whose leases hold, active or not. It is the same array until the view changes. */
  members(): readonly Member[];
  /** Of the whole pool. Peers that see the same members get the same figure, which is exact below `VIEW_SIZE`. */
  estimateSize(): number;
  onChange(listener: () => void): Cancel;
  close(): void;
}

/** Upkeep's pace, which slows where round trips are long. */
export interface DirectoryTiming {
  readonly refresh: Micros;
  readonly lease: Micros;
}

/** Which peers can run what. `screening.ts` names the pools, and says who may join them. */
export interface Directory {
  /** Makes this peer a member until every such call has been cancelled. */
  join(pool: string): Cancel;
  /** Peers that give the same `anchor`, a 52-bit hash such as that of a workflow and node, see the same members. */
  view(pool: string, anchor: number): PoolView;
  timing(): DirectoryTiming;
  /** Leaves every pool, and stops all upkeep. */
  close(): void;
}
