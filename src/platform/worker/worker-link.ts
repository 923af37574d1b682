import type { Worker } from "node:worker_threads";
import { startWorker } from "../../connectors/native-calls.ts";
import { Deque } from "../../core/deque.ts";
import { describeThrow } from "../../engine/task/node-error.ts";
import type { Remark, Reply, Request, WorkerData } from "./protocol.ts";

export interface Pending {
  readonly request: Request;
  onReply(reply: Reply): void;
}

export interface LinkListener {
  onMessage(message: Remark): void;
  /** The first of `unanswered`, if there is one, is what the thread was working on. */
  onCrash(cause: string, unanswered: Pending[]): void;
}

/** One life of a worker thread, and the requests that it has yet to answer. */
export class WorkerLink<Sent extends Pending = Pending> {
  readonly unanswered = new Deque<Sent>();
  private readonly worker: Worker;
  private readonly end: () => Promise<void>;

  constructor(workerData: WorkerData, listener: LinkListener) {
    // The build puts the thread's program beside every file of the bundle.
    const started = startWorker(new URL("./worker.js", import.meta.url), { workerData, execArgv: [] });
    [this.worker, this.end] = [started.worker, started.terminate];
    let cause: string | undefined;
    this.worker.on("message", (message: Reply | Remark) => {
      if (message.type === "reply") this.unanswered.shift()?.onReply(message);
      else listener.onMessage(message);
      // An idle thread must not keep alive a process that has nothing else to wait for.
      if (this.unanswered.length === 0) this.worker.unref();
    });
    this.worker.on("error", (error) => {
      cause = describeThrow(error, workerData.modulePath);
    });
    // Node delivers all that the thread had posted before it tells of the exit.
    this.worker.on("exit", (code) =>
      listener.onCrash(cause ?? `it exited with status ${code}`, [...this.unanswered]),
    );
  }

  /** Throws if the request holds what cannot be copied. */
  send(pending: Sent): void {
    this.worker.postMessage(pending.request);
    if (this.unanswered.length === 0) this.worker.ref();
    this.unanswered.push(pending);
  }

  async terminate(): Promise<void> {
    this.worker.removeAllListeners("exit").removeAllListeners("message");
    await this.end();
  }
}
