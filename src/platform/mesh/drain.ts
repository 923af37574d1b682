import { setTimeout as sleep } from "node:timers/promises";
import type { NodeStatus } from "../../cluster/run/status.ts";
import type { PeerId } from "../../cluster/substrate.ts";
import type { PeerReport } from "./topics.ts";

/** The time of a replacement during which no sensor runs must have a bound, however slow a node is. */
export const LONGEST_DRAIN_MS = 60_000;
const LONGEST_STALL_MS = 10_000;
const LOOK_MS = 20;
const ASK_MS = 500;

/** A deployed version whose input has been ended, as one peer sees it. */
export interface Draining {
  readonly version: string;
  /** Whether all has been delivered, or this peer has to go. */
  isOver(): boolean;
  nodes(): readonly NodeStatus[];
  /** Those of the peers that answer. */
  reportsOf(peers: readonly PeerId[]): Promise<Map<PeerId, PeerReport>>;
}

/** A figure that changes whenever an object moves on any of the peers, and whether one has left the version. */
function activityIn(reports: Iterable<PeerReport>, version: string): { moves: number; isDeserted: boolean } {
  const shares = [...reports].map(({ workflows }) => workflows.find((each) => each.version === version));
  const nodes = shares.flatMap((share) => [...(share?.nodes.values() ?? [])]);
  const moves = nodes.reduce((sum, { stats }) => sum + (stats?.received ?? 0) + (stats?.emitted ?? 0), 0);
  return { moves, isDeserted: shares.includes(undefined) };
}

/**
 * Waits for as long as objects still move on any owner. A peer that owns nothing waits too, since it may have to
 * take over from one that dies meanwhile.
 */
export async function drain({ version, isOver, nodes, reportsOf }: Draining): Promise<void> {
  const startMs = performance.now();
  let [movedAtMs, askAtMs] = [startMs, startMs + ASK_MS];
  let lastMoves: number | undefined;
  for (; !isOver() && performance.now() - startMs < LONGEST_DRAIN_MS; await sleep(LOOK_MS)) {
    const now = performance.now();
    if (now < askAtMs) continue;
    const seen = nodes();
    const owners = new Set(seen.flatMap(({ owner }) => owner ?? []));
    if (owners.size === 0) return;
    const { moves, isDeserted } = activityIn((await reportsOf([...owners])).values(), version);
    // The end cannot pass a node that never had a peer, or one whose peer has given up.
    const canEnd = !isDeserted && seen.every(({ generation }) => generation > 0);
    if (moves !== lastMoves) movedAtMs = now;
    else if (!canEnd || now - movedAtMs > LONGEST_STALL_MS) return;
    lastMoves = moves;
    askAtMs = performance.now() + ASK_MS;
  }
}
