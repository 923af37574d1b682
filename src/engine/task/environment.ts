import type { Clock } from "../../core/clock.ts";
import type { Eventually } from "../../core/eventually.ts";
import type { SensorSpec } from "../../core/operator.ts";
import type { QueueSettings, WorkflowNode } from "../../workflow/graph.ts";
import type { Pressure } from "../channel/pressure.ts";
import type { RunEvent } from "../observe/events.ts";
import type { Executor, ExecutorSetup } from "./executor.ts";
import type { NodeLog } from "./node-log.ts";

/**
 * - `recorded`: objects come in time order, as fast as they are taken, and every queue blocks.
 * - `paced`: they come in time order, by the clock. Queues follow their policies.
 * - `live`: they come as they happen, and fusion has deadlines.
 */
export type Mode = "recorded" | "paced" | "live";

/** All that a node needs from outside. A laptop, a mesh peer and the simulator each supply their own. */
export interface Environment {
  /** The workflow's name. */
  readonly workflow: string;
  readonly clock: Clock;
  readonly mode: Mode;
  readonly pressure: Pressure;
  report(event: RunEvent): void;
  /** An operator has asked to end the run. */
  fail(error: unknown): void;
  /** A node may now wait for progress that it did not before. Called often, so it must be cheap. */
  wake(): void;
  /** False where a run is only being interrupted, and what operators hold is to be saved and not flushed. */
  flushes?(): boolean;
  /** False while another peer may have taken the node over. */
  mayAct?(): boolean;
  /** The queue that a node gets here, where that is not the one that it asks for. */
  readonly queueOf?: ((node: WorkflowNode) => QueueSettings) | undefined;
  /** What stands in for a sensor, to run it on a worker or start it again. Where it gives nothing, none does. */
  guardSensor?(node: WorkflowNode, log: NodeLog): SensorSpec | undefined;
  /** Runs an operator somewhere else, such as on a worker. Where it gives nothing, the operator runs here. */
  createExecutor?(setup: ExecutorSetup): Executor | undefined;
}

/** What gives operators their threads, and watches them for faults. */
export interface Threads extends Pick<Environment, "createExecutor" | "guardSensor"> {
  readonly cores?: number;
  /** Whether a worker would find the node's operator. */
  canLoad?(node: WorkflowNode): boolean;
  /** For a workflow that another process brought, whose modules are kept off the main thread. */
  forGuest?(): Threads;
  /** Gets ready for nodes that may come to this peer. */
  prepare?(nodes: readonly WorkflowNode[]): void;
  /** Ends a guest's threads, once its run has ended. */
  close?(): Eventually;
}
