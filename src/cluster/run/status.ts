import type { NodeStats } from "../../engine/observe/stats.ts";
import type { Decisions } from "../../engine/run/run-state.ts";
import type { PeerId } from "../substrate.ts";
import type { LossReason } from "./run-context.ts";

/** One node as one peer sees it. Its losses are that peer's own: add up all peers' for the whole. */
export interface NodeStatus {
  readonly owner: PeerId | undefined;
  /** 1 for the node's first owner, and one more for each after it. */
  readonly generation: number;
  readonly behavior: string | undefined;
  /** What it lacks, if it has no owner and this peer has looked for one. */
  readonly waiting: string | undefined;
  /** Where this peer is its owner. */
  readonly stats: NodeStats | undefined;
  /** Whether its operator has yet to open here. */
  readonly isOpening?: boolean;
  /** Objects a second that it lately emitted or acted on here. */
  readonly rate: number | undefined;
  /** Calls of its operator that this peer has run for the pool. */
  readonly served: number;
  /** Objects that this peer keeps in case the node needs them again. */
  readonly kept: number;
  /** Whether it may move. */
  readonly isMovable: boolean;
  /** For a live sensor that this peer could run: true if it is listening as a standby, and else why not. */
  readonly standby: true | string | undefined;
  /** Objects that the node may have been given twice, or not at all, at a failover to this peer. */
  readonly doubtful: number;
  readonly gaps: Decisions["gaps"];
  /** On the way to the node. */
  readonly lost: Readonly<Partial<Record<LossReason, number>>>;
}

export interface WorkflowStatus {
  readonly name: string;
  /** The run's id. */
  readonly id: string;
  readonly finished: boolean;
  /** The workflow's time less this peer's, in microseconds. */
  readonly clockSkew: number;
  readonly nodes: Readonly<Record<string, NodeStatus>>;
}
