import { availableParallelism } from "node:os";
import { BUILT_INS } from "../../connectors/built-ins.ts";
import type { Threads } from "../../engine/task/environment.ts";
import { GuardedExecutor, type StartRunner } from "../guard/guarded-executor.ts";
import { sensorOnMainThread } from "../guard/guarded-sensor.ts";
import { type GuardedNode, isBuiltIn } from "../guard/health.ts";
import { runOnMainThread } from "../guard/main-executor.ts";
import { threadMemoryLimit } from "../guard/memory.ts";
import { sourcesBehind } from "../load-module.ts";
import { type FindThread, OperatorThread, ownProcess } from "./operator-thread.ts";
import { WorkerExecutor } from "./worker-executor.ts";
import { sensorOnWorker } from "./worker-sensor.ts";

const alone: StartRunner = (setup, guard) => new WorkerExecutor(setup, guard);

function mayLeaveMain({ modulePath, thread, staysOnMain }: GuardedNode): boolean {
  return modulePath !== undefined && thread === "main" && !staysOnMain;
}

/** `shared` gives the thread of the modules that name none. Without it, they run on the main thread. */
function threadsWith(shared?: FindThread): Threads {
  return {
    cores: availableParallelism(),
    canLoad: ({ modulePath, use, operator }) =>
      modulePath !== undefined || BUILT_INS.get(use ?? "") === operator,
    createExecutor: (setup) => {
      if (setup.inOwnProcess)
        return new GuardedExecutor(setup, (own, guard) => new WorkerExecutor(own, guard, ownProcess));
      if (setup.thread === "worker") return new GuardedExecutor(setup, alone);
      if (shared && mayLeaveMain(setup))
        return new GuardedExecutor(setup, (own, guard) => new WorkerExecutor(own, guard, shared));
      if ((isBuiltIn(setup) || setup.isInternal) && setup.deadline === undefined) return undefined;
      return new GuardedExecutor(setup, runOnMainThread, mayLeaveMain(setup) ? alone : undefined);
    },
    guardSensor: (node, log) => {
      if (node.thread === "worker") return sensorOnWorker(node, log);
      if (shared && mayLeaveMain(node)) return sensorOnWorker(node, log, shared);
      return node.modulePath === undefined ? undefined : sensorOnMainThread(node, log);
    },
  };
}

/** One thread for all of a workflow's modules, so that they can share variables as they do on one machine. */
function forGuest(): Threads {
  let thread: OperatorThread | undefined;
  const find = (memoryLimit: number): OperatorThread => {
    if (!thread || thread.hasEnded) thread = new OperatorThread("shared", memoryLimit);
    return thread;
  };
  return {
    ...threadsWith((node) => find(node.memoryLimit)),
    prepare: (nodes) => {
      const modules = nodes.filter(mayLeaveMain);
      const limit = Math.max(threadMemoryLimit(), ...modules.map(({ needs }) => needs?.memory ?? 0));
      for (const { modulePath = "", operator } of modules)
        find(limit).preload(modulePath, sourcesBehind(operator));
    },
    close: () => thread?.close(),
  };
}

/** Gives operators their threads, and guards those that users wrote. */
export const THREADS: Threads = { ...threadsWith(), forGuest };
