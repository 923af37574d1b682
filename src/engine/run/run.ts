import type { Micros } from "../../core/time.ts";
import type { Workflow } from "../../workflow/public.ts";
import type { Result } from "../observe/results.ts";
import type { RunStats } from "../observe/stats.ts";

/** The way into a node that has `use: input`. */
export interface RunInput {
  /** False asks the caller to wait for `ready` before it pushes more. */
  push(value: unknown, time?: Micros): boolean;
  ready(): Promise<void>;
  end(): void;
}

/** A running workflow, on one machine or in a mesh. An output is named as in `from`: `node` or `node.port`. */
export interface Run {
  /** Settles when all input has ended and drained. Rejects if the run failed. */
  readonly finished: Promise<RunStats>;
  input(node: string): RunInput;
  /** Calls `listener` with each object from now on, until the function that it returns is called. */
  subscribe<Value = unknown>(
    output: string,
    listener: (value: Value, time: Micros, key: string | undefined) => void,
  ): () => void;
  /** Each object from now on, with its header. */
  results<Value = unknown>(output: string): AsyncIterableIterator<Result<Value>>;
  /** Lets an edited workflow take over in place, as `--watch` does. If it rejects, the old one goes on. */
  revise(workflow: Workflow): Promise<void>;
  /** In a mesh, other peers' counts are up to a second old. */
  stats(): RunStats;
  /** Takes no more input, and drains what is under way. */
  stop(): Promise<RunStats>;
  /** Ends at once, and counts what was under way as dropped. */
  abort(): Promise<RunStats>;
}
