import { availableParallelism } from "node:os";
import { BUILT_INS } from "../../connectors/built-ins.ts";
import type { ControllerOptions } from "../../engine/run/run-controller.ts";
import { WorkerExecutor } from "./worker-executor.ts";
import { sensorOnWorker } from "./worker-sensor.ts";

/** What gives `thread: worker` its threads. */
export const THREADS: NonNullable<ControllerOptions["threads"]> = {
  createExecutor: (setup) => (setup.thread === "worker" ? new WorkerExecutor(setup) : undefined),
  sensorOnWorker,
  cores: availableParallelism(),
  canLoad: ({ modulePath, use, operator }) =>
    modulePath !== undefined || BUILT_INS.get(use ?? "") === operator,
};
