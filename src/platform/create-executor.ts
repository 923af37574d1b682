import type { Executor, ExecutorSetup } from "../engine/task/executor.ts";
import { WorkerExecutor } from "./worker/worker-executor.ts";

/** What gives `thread: worker` its threads. */
export function createExecutor(setup: ExecutorSetup): Executor | undefined {
  return setup.thread === "worker" ? new WorkerExecutor(setup) : undefined;
}
