import type { Clock } from "../../core/clock.ts";
import { sleep } from "../../core/clock.ts";
import type { Eventually } from "../../core/eventually.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import type { Publication } from "../registry/entry.ts";
import { runIdOf } from "../registry/entry.ts";
import type { PeerId } from "../substrate.ts";
import { summariseNodes, viewsOf } from "./summary.ts";
import type { PeerReport } from "./topics.ts";
import type { NodeSummary } from "./types.ts";

/** How long a new version is watched for nodes that do not come up. */
const LONGEST_START = 8 * SECOND;
/** It must have run for this long, since a node may fail a moment after it has been placed. */
const PROBATION = 500 * MILLISECOND;
export const POLL_EVERY = 100 * MILLISECOND;
/** A node with no peer never comes to rest, so an edit to a run that has one does not wait for long. */
export const SHORT_PATIENCE = 500 * MILLISECOND;

export interface Start {
  readonly clock: Clock;
  readonly publication: Publication;
  /** Whether some node is known to have no peer, so that it would be no use to wait for all. */
  readonly isWaiting: boolean;
  reports(): Promise<ReadonlyMap<PeerId, PeerReport>>;
  isOver(): Eventually<boolean>;
}

/** Waits until a new version's nodes run. `failures` has those that no peer could open. */
export async function watchStart({
  clock,
  publication,
  isWaiting,
  reports,
  isOver,
}: Start): Promise<{ nodes: Record<string, NodeSummary>; failures: string[] }> {
  const { version } = publication;
  const deadline = clock.now() + LONGEST_START;
  for (let upSince = Infinity; ; await sleep(clock, POLL_EVERY)) {
    const views = viewsOf(await reports(), runIdOf(publication));
    const current = views.filter(([, report]) => report.version === version);
    const nodes = summariseNodes(current, version);
    const hasFailedEverywhere = (node: string): boolean =>
      current.length === views.length &&
      current.some(([, { failures }]) => failures.has(node)) &&
      current.every(([, { failures, refusals }]) => failures.has(node) || refusals.has(node));
    const failures = Object.entries(nodes)
      .filter(([node, { problems }]) => problems.length > 0 && hasFailedEverywhere(node))
      .map(([node, { problems }]) => [`${node}: It failed to start.`, ...problems].join("\n  "));
    const now = clock.now();
    const isOpening = current.some(([, report]) => [...report.nodes.values()].some((node) => node.isOpening));
    const isUp = !isOpening && current.length > 0 && Object.values(nodes).every(({ stats }) => stats);
    upSince = isUp ? Math.min(upSince, now) : Infinity;
    const isDecided = failures.length > 0 || now - upSince >= PROBATION;
    if ((await isOver()) || isDecided || isWaiting || now > deadline) return { nodes, failures };
  }
}
