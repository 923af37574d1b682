import type { Clock } from "../../core/clock.ts";
import type { Micros } from "../../core/time.ts";
import type { Graph } from "../../engine/run/graph.ts";
import type { RunController } from "../../engine/run/run-controller.ts";
import type { RunState } from "../../engine/run/run-state.ts";
import type { Environment, Mode } from "../../engine/task/environment.ts";
import type { Effort } from "../membership/effort.ts";
import type { FailureDetector } from "../membership/failure-detector.ts";
import type { PeerId } from "../substrate.ts";
import type { Ledger } from "./ledger.ts";
import type { Post } from "./messages.ts";

/**
 * - `expired`: the node could not be reached within `hold`.
 * - `overflow`: the sender had no room to keep more for it.
 * - `gap`: they were sent, and no longer kept when they had to be sent again.
 * - `state`: no checkpoint was left, and the node started afresh.
 * - `crash`: an actuator with `delivery: at-most-once` had taken them when its peer was lost, and may not have acted.
 * - `unsendable`: their values are not plain data.
 * - `unrouted`: DANS found no instance for them, or no result came from the one that claimed them.
 * - `unpaired`: no DANS instance of a fusion claimed them, be it that they had no partner or missed it.
 */
export type LossReason =
  "expired" | "overflow" | "gap" | "state" | "crash" | "unsendable" | "unrouted" | "unpaired";

/** What a peer says of itself beside its copy of the run state. */
export interface Standing {
  /** The nodes that it would take on. */
  readonly offers: ReadonlySet<string>;
  /** The sensors that it listens to as a standby. */
  readonly standsBy: ReadonlySet<string>;
  /** The peers whose pings it has just answered, and whose leases it may so have renewed. */
  readonly hears: readonly PeerId[];
  readonly load: number;
  /** The workflow's time less its own. */
  readonly skew: Micros;
}

/** What the parts that route one run on one peer have in common. */
export interface RunContext {
  readonly id: number;
  readonly self: PeerId;
  /** The peer that runs the workflow and waits for its end. Absent if it was deployed. */
  readonly origin: PeerId | undefined;
  /** The peer's own clock, for deadlines. */
  readonly clock: Clock;
  readonly mode: Mode;
  readonly run: RunController;
  /** The run's, which an edit replaces. */
  readonly graph: Graph;
  readonly state: RunState;
  readonly contacts: FailureDetector;
  /** The whole peer's. */
  readonly effort: Effort;
  readonly ledger: Ledger;
  readonly post: Post;
  /** The bytes that wait to leave for a peer, ahead of any object or checkpoint posted now. */
  backlog(peer: PeerId): number;

  /** Whether another peer can carry a node on. */
  hasRival(node: string): boolean;

  /** Whether this peer would take the node on. */
  offers(node: string): boolean;
  /** Those of a node's pool that this peer knows. */
  members(node: string): PeerId[];
  /** The name of that pool. */
  poolOf(node: string): string;
  /** Names the next owner of a node. */
  appoint(node: string, epoch: number, peer: PeerId): void;
  /** For an operator that runs here for another owner. */
  environmentFor(node: string): Environment;
}

/** The node's `hold`, stretched where round trips are so long that a failover alone would outlast it. */
export function holdOf({ graph, contacts }: RunContext, node: string): Micros {
  return Math.max(graph.hold(node), 20 * contacts.longestRoundTrip());
}
