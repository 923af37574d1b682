import { writeSync } from "node:fs";
import { format } from "node:util";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { BUILT_INS } from "../../connectors/built-ins.ts";
import { shareFramesBetweenThreads } from "../../core/frames.ts";
import type { Operator } from "../../core/operator.ts";
import { describeThrow } from "../../engine/task/node-error.ts";
import type { NodeLog } from "../../engine/task/node-log.ts";
import { loadOperatorModule } from "../load-module.ts";
import { stopEsbuild } from "../modules/bundler.ts";
import { type Remark, toRecord, type WorkerData } from "./protocol.ts";

export interface Thread<Message> {
  readonly data: WorkerData;
  readonly operator: Operator;
  readonly parent: MessagePort;
  readonly log: NodeLog;
  tell(message: Message | Remark): void;
}

/** A worker's own streams pass through the main thread, and lose their last lines when it ends. */
function print(...parts: unknown[]): void {
  try {
    writeSync(2, `${format(...parts)}\n`);
  } catch {
    // Standard error may be closed or full, which must not cost the operator its object.
  }
}

/** The first thing that a worker thread does: it loads its node's operator. */
export async function enterThread<Message>(): Promise<Thread<Message>> {
  const data = workerData as WorkerData;
  const parent = parentPort as MessagePort;
  const tell = (message: Message | Remark): void => parent.postMessage(message);
  Object.assign(console, { log: print, info: print, debug: print, warn: print, error: print });
  shareFramesBetweenThreads();
  const log: NodeLog = {
    note: (message) => tell({ type: "note", message }),
    warn: (message) => tell({ type: "warn", message }),
    drop: (reason, message) => tell({ type: "drop", reason, message }),
    setStatus: (status) => tell({ type: "status", status }),
    fail: (error) => tell({ type: "fail", error: toRecord(error, data.modulePath) }),
  };
  // It belongs to no object, and ending the thread would cost the one that came next.
  process.on("unhandledRejection", (cause) =>
    log.warn(`A promise that nothing awaits was rejected: ${describeThrow(cause, data.modulePath)}`),
  );
  const operator = data.modulePath
    ? await loadOperatorModule(data.modulePath)
    : BUILT_INS.get(data.use ?? "");
  await stopEsbuild();
  return { data, operator: operator as Operator, parent, log, tell };
}
