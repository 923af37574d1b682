import { within } from "../../core/clock.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import type { Rpc } from "../rpc.ts";
import type { ClusterRun } from "../run/cluster-run.ts";
import { describeRun } from "../run/describe.ts";
import type { Views } from "./summary.ts";
import { viewsOf } from "./summary.ts";
import { REPORT } from "./topics.ts";

/** The time of a replacement during which no sensor runs must have a bound, however slow a node is. */
export const LONGEST_DRAIN = 60 * SECOND;
const LONGEST_STALL = 10 * SECOND;
const ASK_EVERY = 500 * MILLISECOND;

/** A figure that changes whenever an object moves on any of the peers. */
function movesIn(views: Views): number {
  const nodes = views.flatMap(([, { nodes }]) => [...nodes.values()]);
  return nodes.reduce((sum, { stats }) => sum + (stats?.received ?? 0) + (stats?.emitted ?? 0), 0);
}

/**
 * Ends a deployed run's input, and waits for as long as objects still move on any owner. A peer that owns nothing
 * waits too, since it may have to take over from one that dies meanwhile.
 */
export async function drain(
  share: ClusterRun,
  rpc: Rpc,
  interrupted: Promise<void>,
  callForHelp: () => void,
): Promise<void> {
  const { clock, run } = share;
  const start = clock.now();
  let isOver = false;
  const over = Promise.race([run.stop().catch(() => {}), interrupted]).then(() => {
    isOver = true;
  });
  let [movedAt, lastMoves] = [start, -1];
  while (clock.now() - start < LONGEST_DRAIN) {
    await within(clock, ASK_EVERY, over);
    const nodes = Object.values(describeRun(share).nodes);
    const owners = [...new Set(nodes.flatMap(({ owner }) => owner ?? []))];
    if (isOver || owners.length === 0) return;
    if (nodes.some(({ waiting }) => waiting !== undefined)) callForHelp();
    const reports = await rpc.askAll(owners, REPORT, null);
    const views = viewsOf(reports, share.deployment.id);
    // The end cannot pass a node that never had a peer, or one whose peer has given up.
    const canEnd = views.length === reports.size && nodes.every(({ generation }) => generation > 0);
    if (movesIn(views) !== lastMoves) movedAt = clock.now();
    else if (!canEnd || clock.now() - movedAt > LONGEST_STALL) return;
    lastMoves = movesIn(views);
  }
}
