import type { RunEvent } from "../../engine/observe/events.ts";
import type { Mode } from "../../engine/task/environment.ts";
import type { KeyRecord } from "../../engine/task/key-table.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import type { LossReason } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";

/** One version of a workflow. Every peer must be told the same, but for `fits`. */
export interface Deployment {
  /** Nodes that this peer does not fit may lack their operators. */
  readonly workflow: Workflow;
  /** Never used twice for one name, even after a stop. */
  readonly version: string;
  readonly mode: Mode;
  readonly pace?: number;
  /** The plan: a behavior's name for each node that has several. */
  readonly behaviors?: Readonly<Record<string, string>>;
  /** Whether the plan follows the measured costs, where there is a goal and the input is timed. */
  readonly adapts?: boolean;
  /** The peer that runs the workflow and waits for its end, and the nodes that stay there. Absent if deployed. */
  readonly origin?: { readonly peer: PeerId; readonly nodes: readonly string[] };
  /** The name of the pool of the peers that fit a node. */
  poolOf(node: WorkflowNode): string;
  /** Whether this peer has the node's operator, may run it, and meets its `where` and `needs`. */
  fits(node: WorkflowNode): boolean;
  /** State from an earlier run, for a node that starts here with no checkpoint. It may differ from peer to peer. */
  savedKeys?(node: WorkflowNode): readonly KeyRecord[];
}

/** The sensors and actuators that ask for no particular peer. */
export function nodesKeptByOrigin({ nodes }: Workflow): string[] {
  return nodes
    .filter(({ operator }) => operator?.role === "sensor" || operator?.role === "actuator")
    .filter(({ where, needs }) => where === undefined && needs === undefined)
    .map(({ name }) => name);
}

export type WorkflowEvent =
  | RunEvent
  /** A node has an owner. `generation` is 1 for its first. */
  | { readonly type: "placed"; readonly node: string; readonly peer: PeerId; readonly generation: number }
  /** No peer that can be reached fits the node. It starts when one does. */
  | { readonly type: "waiting"; readonly node: string; readonly message: string }
  | { readonly type: "lost"; readonly node: string; readonly reason: LossReason; readonly count: number }
  /** A node could not open or go on. With an origin, that ends the workflow; else another peer tries. */
  | { readonly type: "failed"; readonly node: string; readonly error: Error }
  /** Every sensor has ended, and every actuator has dealt with all that came of it and was not counted as lost. */
  | { readonly type: "finished" };

export type PeerEvent =
  | (WorkflowEvent & { readonly workflow: string })
  /** The message was ignored. The host may close the link to its sender, where that is known. */
  | { readonly type: "malformed"; readonly peer: PeerId | undefined; readonly message: string };
