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
  /** Why it is stuck or quarantined, or what its latest fault was. */
  readonly fault?: string;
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

export interface RunStats {
  readonly elapsedMs: number;
  /** The share of recorded input that has been read, where that is known. */
  readonly share?: number;
  readonly nodes: Readonly<Record<string, NodeStats>>;
}

/** The counts that go with a node when it moves. A fusion's own are part of its state. */
export type Counts = Pick<NodeStats, "received" | "emitted" | "ports" | "filtered" | "dropped">;

/** Adds `more`, `times` over, to some counts. */
export function addCounts<Sum extends Counts>(counts: Sum, more: Counts | undefined, times = 1): Sum {
  if (!more) return counts;
  const add = (some: Counts["ports"], others: Counts["ports"]): Counts["ports"] => {
    const sums = new Map(Object.entries(some));
    for (const [name, count] of Object.entries(others)) sums.set(name, (sums.get(name) ?? 0) + times * count);
    return Object.fromEntries(sums);
  };
  return {
    ...counts,
    received: counts.received + times * more.received,
    emitted: counts.emitted + times * more.emitted,
    filtered: counts.filtered + times * more.filtered,
    ports: add(counts.ports, more.ports),
    dropped: add(counts.dropped, more.dropped),
  };
}
