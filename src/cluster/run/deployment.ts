import type { RunEvent } from "../../engine/observe/events.ts";
import type { Peers } from "../../engine/run/peers.ts";
import type { Version } from "../../engine/run/version.ts";
import type { Mode } from "../../engine/task/environment.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import type { PeerId } from "../substrate.ts";
import type { LossReason } from "./run-context.ts";

/** A version, as one peer of a mesh has it. Every peer must be told the same, but for `fits`. */
export interface SharedVersion extends Version {
  readonly fixed: ReadonlySet<string>;
  fits(node: WorkflowNode): boolean;
  /** The name of the pool of the peers that fit a node. */
  poolOf(node: WorkflowNode): string;
  /** The content hash of a node's module. */
  moduleOf?(node: WorkflowNode): string | undefined;
}

/** A run that a peer is to take part in. */
export interface Deployment {
  /** The same on all peers and through all edits, and never used twice. */
  readonly id: string;
  readonly version: SharedVersion;
  readonly mode: Mode;
  readonly pace?: number;
  /** Whether the plan follows the measured costs, where there is a goal and the input is timed. */
  readonly adapts?: boolean;
  /** The peer that runs the workflow and waits for its end. Absent if it was deployed. */
  readonly origin?: PeerId;
  /** What only the origin has. */
  readonly atOrigin?: Pick<Peers, "publish" | "statsOf">;
  report(event: ClusterEvent): void;
  /** That peer runs a version which this one has skipped. */
  onSkippedVersion?(peer: PeerId): void;
}

export type ClusterEvent =
  | RunEvent
  /** A node has an owner. `generation` is 1 for its first. */
  | { readonly type: "placed"; readonly node: string; readonly peer: PeerId; readonly generation: number }
  /** No peer that can be reached fits the node. It starts when one does. */
  | { readonly type: "waiting"; readonly node: string; readonly message: string }
  | { readonly type: "lost"; readonly node: string; readonly reason: LossReason; readonly count: number }
  /** A node could not open or go on. Unless another peer is to try it, that ends the run. */
  | { readonly type: "failed"; readonly node: string; readonly error: Error; readonly isRetried: boolean }
  /** Every sensor has ended, and every actuator has dealt with all that came of it and was not counted as lost. */
  | { readonly type: "finished" };
