import type { Clock } from "../../core/clock.ts";
import type { Micros } from "../../core/time.ts";
import type { Mode } from "../../engine/task/environment.ts";
import type { FailureDetector } from "../membership/failure-detector.ts";
import type { ClaimTable } from "../routing/claims.ts";
import type { Shape } from "../routing/shape.ts";
import type { PeerId } from "../substrate.ts";
import type { Post } from "./messages.ts";

/**
 * - `expired`: the node could not be reached within `hold`.
 * - `overflow`: the sender had no room to keep more for it.
 * - `gap`: they were sent, and no longer kept when they had to be sent again.
 * - `state`: no checkpoint was left, and the node started afresh.
 * - `unsendable`: their values are not plain data.
 * - `unrouted`: DANS found no instance for them, or no result came from the one that claimed them.
 * - `unpaired`: no DANS instance of a fusion claimed them, be it that they had no partner or missed it.
 */
export type LossReason = "expired" | "overflow" | "gap" | "state" | "unsendable" | "unrouted" | "unpaired";

/** What the parts that route one workflow on one peer have in common. */
export interface RunContext {
  readonly self: PeerId;
  /** The peer's own clock, for deadlines. */
  readonly clock: Clock;
  readonly mode: Mode;
  readonly shape: Shape;
  readonly claims: ClaimTable;
  readonly contacts: FailureDetector;
  readonly post: Post;
  /** The bytes that wait to leave for a peer, ahead of any object or checkpoint posted now. */
  backlog(peer: PeerId): number;
  /** Counts what was lost on its way to a node. */
  lose(node: number, reason: LossReason, count: number): void;
}

/** The node's `hold`, stretched where round trips are so long that a failover alone would outlast it. */
export function holdOf({ shape, contacts }: RunContext, node: number): Micros {
  return Math.max(shape.hold(node), 20 * contacts.longestRoundTrip());
}
