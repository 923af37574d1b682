import type { Clock } from "../../core/clock.ts";
import { andThen, type Eventually } from "../../core/eventually.ts";
import type { ProcessorSpec } from "../../core/operator.ts";
import type { Params } from "../../core/params.ts";
import type { Header, Inlet } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import type { Routing, WorkflowNode } from "../../workflow/graph.ts";
import type { Ports } from "../channel/ports.ts";
import type { Mode } from "./environment.ts";
import type { KeyRecord, KeyTable } from "./key-table.ts";
import type { NodeLog } from "./node-log.ts";

/** The operator of a node that has no `use`. */
export const PASS_ON: ProcessorSpec = { stateless: true, process: (value) => value };

export interface ExecutorSetup extends Pick<WorkflowNode, "staysOnMain" | "deadline" | "needs"> {
  readonly name: string;
  readonly workflow: string;
  readonly operator: ProcessorSpec;
  /** How the workflow names the operator, so that another thread can find it. */
  readonly use: string | undefined;
  readonly modulePath: string | undefined;
  /** Whether the operator is one that Tutti put there, and no workflow names. */
  readonly isInternal?: boolean;
  /** For an operator that may crash the process that it runs in. It wins over `thread`. */
  readonly inOwnProcess?: boolean;
  readonly thread: "main" | "worker";
  readonly concurrency: number;
  /** Which of a parallel node's copies this is. It then takes the jobs of `copy-operator.ts`, and not objects. */
  readonly copy?: number;
  readonly routing?: Routing["scheme"];
  readonly mode: Mode;
  readonly clock: Clock;
  readonly log: NodeLog;
  readonly ports: Ports;
  /** A call has been left under way. */
  onWaiting?(): void;
  /** A call has kept a thread that other nodes use too, and that is not the main one. */
  onSharedThreadTime?(span: Micros): void;
  /** A call that was under way has ended. */
  onSettled(): void;
  /** The operator spent `busy` on this object. */
  onMeasured(value: unknown, header: Header, busy: Micros): void;
  onTimerSet(): void;
  mayAct?(): boolean;
  /** Whether `onEnd` is to run at the end. It is, if this is absent. */
  flushes?(): boolean;
}

export interface ExecutorSnapshot {
  readonly keys: readonly KeyRecord[];
  readonly reached: Micros;
}

/** Runs one node's operator, and sends its results and progress to the ports in the order of their causes. */
export interface Executor extends Inlet {
  /** While true, it must not be given an object. */
  readonly full: boolean;
  /** The `LocalExecutor` that an object would go straight to, if there is one. */
  readonly local?: Executor;
  /** Calls under way. */
  readonly pending: number;
  readonly filtered: number;
  readonly keys: KeyTable;
  /** The latest time that the operator has reached, by object or by progress. */
  readonly reached: Micros;
  /** Makes it time every object, and not just a sample. */
  measuresAll: boolean;
  open(params: Params): Eventually;
  /** For a change to adjustable parameters alone. */
  adjust(params: Params): void;
  /** Keeps the state, so that it may be opened again. With `goesOn`, another peer carries the node on. */
  close(goesOn?: boolean): Eventually;
  /** Lets go of what outlives `close`, such as a thread. */
  dispose?(): Eventually;
  /** Gives up the calls under way, whose results are then ignored, and says how many objects they held. */
  abandon(): number;
  neededProgress(): Micros;

  restore(snapshot: ExecutorSnapshot): void;
}

/** Closes an executor for good. */
export function retire(executor: Executor, goesOn = false): Eventually {
  return andThen(executor.close(goesOn), () => executor.dispose?.());
}

/** The state is not copied. */
export function snapshotOf({ keys, reached }: Executor): ExecutorSnapshot {
  return { keys: keys.records(), reached };
}
