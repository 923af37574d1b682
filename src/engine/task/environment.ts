import type { Clock } from "../../core/clock.ts";
import type { SensorSpec } from "../../core/operator.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import type { Pressure } from "../channel/pressure.ts";
import type { RunEvent } from "../observe/events.ts";
import type { Executor, ExecutorSetup } from "./executor.ts";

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
  /** What stands in for a sensor that is to run on a worker. Without this, it runs here. */
  sensorOnWorker?(node: WorkflowNode): SensorSpec;
  /** Runs an operator somewhere else, such as on a worker. Where it gives nothing, the operator runs here. */
  createExecutor?(setup: ExecutorSetup): Executor | undefined;
}
