/** What a fusion did with one input's objects. */
export interface FusionInputStats {
  readonly received: number;
  readonly used: number;
  readonly unused: number;
  /** Came after progress had passed them. They are also counted as used or unused. */
  readonly late: number;
  /** Given up to keep memory bounded. */
  readonly overflowed: number;
  readonly held: number;
}

export interface FusionStats {
  readonly fused: number;
  readonly unmatched: number;
  /** Results that left because `wait` ran out. */
  readonly cutShort: number;
  readonly inputs: Readonly<Record<string, FusionInputStats>>;
}

export interface NodeStats {
  readonly role: "sensor" | "filter" | "fusion" | "actuator";
  readonly behavior?: string;
  /** Such as `stale` or `offline`. */
  readonly status?: string;
  /** Objects that came in, or for a sensor, that it read. */
  readonly received: number;
  /** Objects that left by any port, or for an actuator, that it acted on. */
  readonly emitted: number;
  readonly ports: Readonly<Record<string, number>>;
  /** Objects for which the operator chose to emit nothing. */
  readonly filtered: number;
  /** Objects lost, by reason. */
  readonly dropped: Readonly<Record<string, number>>;
  /** Objects that wait, or are being worked on. */
  readonly queued: number;
  readonly fusion?: FusionStats;
  /** The operator's own time for one object, as a moving mean of samples. */
  readonly busyMs?: number;
  /** From entering the workflow to leaving this node, likewise. */
  readonly delayMs?: number;
}

export function totalOf(counts: Readonly<Record<string, number>>): number {
  return Object.values(counts).reduce((sum, count) => sum + count, 0);
}
