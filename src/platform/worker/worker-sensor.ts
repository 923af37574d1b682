import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import type { Batch, LiveSensorContext, SensorContext } from "../../core/context.ts";
import { FaultError } from "../../core/errors.ts";
import { shareFramesBetweenThreads } from "../../core/frames.ts";
import { type SensorSpec, timingOf } from "../../core/operator.ts";
import { describeThrow } from "../../engine/task/node-error.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import {
  fromRecord,
  type Remark,
  relay,
  type SensorMessage,
  type SensorRequest,
  type WorkerData,
} from "./protocol.ts";
import { countFrames } from "./shared-frames.ts";

const RESTART_DELAY_MS = 250;
/** A sensor that is stuck in a loop would never answer a request to close. */
const CLOSING_PATIENCE_MS = 2_000;

type Done = Extract<SensorMessage, { type: "done" }>;

/** One life of a sensor's thread. */
class SensorThread {
  onCrash: ((error: FaultError) => void) | undefined;
  private readonly worker: Worker;
  private readonly context: SensorContext;
  private readonly awaitingAnswer: ((done: Done) => void)[] = [];
  private crash: FaultError | undefined;
  private paramsSent: SensorContext["params"] | undefined;

  constructor({ name, use, modulePath }: WorkflowNode, context: SensorContext) {
    const workerData: WorkerData = {
      name,
      use,
      modulePath,
      workflow: context.workflow,
      mode: context.live ? "live" : "recorded",
      ports: [],
    };
    shareFramesBetweenThreads();
    this.context = context;
    this.worker = new Worker(new URL("./sensor-worker.js", import.meta.url), { workerData, execArgv: [] });
    let cause: string | undefined;
    this.worker.on("message", (message) => this.receive(message));
    this.worker.on("error", (error) => {
      cause = describeThrow(error, modulePath);
    });
    this.worker.on("exit", (code) => {
      this.crash = new FaultError(
        "worker-crashed",
        `Its worker crashed: ${cause ?? `it exited with status ${code}`}`,
      );
      for (const answer of this.awaitingAnswer.splice(0)) answer({ type: "done" });
      this.onCrash?.(this.crash);
    });
  }

  async ask(type: "listen" | "read" | "close"): Promise<Batch | undefined> {
    this.send({ type, params: this.context.params });
    const done = this.crash
      ? undefined
      : await new Promise<Done>((resolve) => this.awaitingAnswer.push(resolve));
    if (done?.error) throw fromRecord(done.error);
    if (this.crash) throw this.crash;
    return done?.batch;
  }

  async close(): Promise<void> {
    this.onCrash = undefined;
    const patience = sleep(CLOSING_PATIENCE_MS, undefined, { ref: false });
    await Promise.race([this.ask("close").catch(() => {}), patience]);
    await this.worker.terminate();
  }

  private send(request: SensorRequest): void {
    this.paramsSent = request.params ?? this.paramsSent;
    this.worker.postMessage(request);
  }

  private receive(message: SensorMessage | Remark): void {
    const context = this.context as LiveSensorContext;
    if (message.type === "done") this.awaitingAnswer.shift()?.(message);
    else if (message.type === "end") context.end();
    else if (message.type !== "emit") relay(message, context);
    else {
      const taken = (): void =>
        this.send({ type: "taken", params: context.params === this.paramsSent ? undefined : context.params });
      countFrames(message.value);
      if (context.emit(message.value, message.time, message.port)) taken();
      else void context.ready().then(taken);
    }
  }
}

async function listenOnThread(node: WorkflowNode, context: LiveSensorContext): Promise<void> {
  let thread: SensorThread | undefined;
  let closed = false;
  const start = async (): Promise<void> => {
    if (closed) return;
    thread = new SensorThread(node, context);
    await thread.ask("listen");
    thread.onCrash = ({ message }) => {
      context.warn(message);
      sleep(RESTART_DELAY_MS)
        .then(start)
        .catch((error) => closed || context.fail(error));
    };
  };
  context.onClose(() => {
    closed = true;
    return thread?.close();
  });
  await start();
}

async function* readOnThread(node: WorkflowNode, context: SensorContext): AsyncGenerator<Batch> {
  const thread = new SensorThread(node, context);
  context.onClose(() => thread.close());
  for (let next = thread.ask("read"), batch = await next; batch; batch = await next) {
    // The thread reads ahead while this batch is played. A failure is seen when its turn comes.
    next = thread.ask("read");
    next.catch(() => {});
    for (const value of batch.values) countFrames(value);
    yield batch;
  }
}

/** A sensor that runs the node's own on a thread. */
export function sensorOnWorker(node: WorkflowNode): SensorSpec {
  const sensor = node.operator as SensorSpec;
  return {
    ...sensor,
    timing: (params) => timingOf(sensor, params),
    listen: (context) => listenOnThread(node, context),
    read: (context) => readOnThread(node, context),
  };
}
