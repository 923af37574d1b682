import { setTimeout as sleep } from "node:timers/promises";
import type { Batch, LiveSensorContext, SensorContext } from "../../core/context.ts";
import { FaultError } from "../../core/errors.ts";
import { type SensorSpec, timingOf } from "../../core/operator.ts";
import type { NodeLog } from "../../engine/task/node-log.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import type { Guard } from "../guard/guarded-executor.ts";
import { listenAndRetry } from "../guard/guarded-sensor.ts";
import { type Fault, Health } from "../guard/health.ts";
import { sourcesBehind } from "../load-module.ts";
import { type FindThread, memoryLimitOf, ownThread, type Tenancy } from "./operator-thread.ts";
import type { NodeData, Remark, SensorMessage, SensorRequest } from "./protocol.ts";
import { fromRecord, relay } from "./protocol.ts";
import { countFrames } from "./shared-frames.ts";

/** A sensor that is stuck in a loop would never answer a request to close. */
const CLOSING_PATIENCE_MS = 2_000;

type Done = Extract<SensorMessage, { type: "done" }>;

/** One life of a sensor on a thread. */
class SensorOnThread {
  private readonly thread: Tenancy;
  private readonly context: SensorContext;
  private readonly guard: Guard;
  private readonly awaitingAnswer = new Map<Done["of"], (done?: Done) => void>();
  private crash: FaultError | undefined;
  private paramsSent: SensorContext["params"] | undefined;

  constructor(node: WorkflowNode, context: SensorContext, guard: Guard, findThread: FindThread) {
    const { name, use, modulePath } = node;
    const { workflow, clock } = context;
    const mode = context.live ? "live" : "recorded";
    const memoryLimit = memoryLimitOf(node, mode, findThread !== ownThread);
    const sources = sourcesBehind(node.operator);
    const data: NodeData = {
      name,
      use,
      modulePath,
      sources,
      workflow,
      mode,
      ports: [],
      concurrency: 1,
      memoryLimit,
    };
    this.context = context;
    this.guard = guard;
    this.thread = findThread(data).join<SensorMessage>({
      data,
      clock,
      health: guard.health,
      isOpening: () => this.awaitingAnswer.has("listen"),
      onMessage: (message) => this.receive(message),
      onEnded: (fault) => this.onEnded(fault),
    });
    this.thread.setBusy(true);
    context.onClose(() => this.close());
  }

  async ask(type: Done["of"]): Promise<Batch | undefined> {
    if (this.crash) throw this.crash;
    const { params, state, position } = this.context as LiveSensorContext;
    this.send({ type, params, memory: { state, position } });
    const done = await new Promise<Done | undefined>((resolve) => this.awaitingAnswer.set(type, resolve));
    if (done?.error) throw fromRecord(done.error);
    if (this.crash) throw this.crash;
    return done?.batch;
  }

  private async close(): Promise<void> {
    const patience = sleep(CLOSING_PATIENCE_MS, undefined, { ref: false });
    await Promise.race([this.ask("close").catch(() => {}), patience]);
    await this.thread.leave();
    this.answerAll();
  }

  private answerAll(): void {
    for (const answer of this.awaitingAnswer.values()) answer();
    this.awaitingAnswer.clear();
  }

  private onEnded(fault: Fault | undefined): void {
    const isOpening = this.awaitingAnswer.has("listen");
    this.crash = new FaultError("worker-crashed", fault?.message ?? "Another node has ended their thread.");
    this.answerAll();
    if (isOpening) return;
    if (fault) this.guard.onFault(fault);
    else this.guard.onThreadLost();
  }

  private send(request: SensorRequest): void {
    this.paramsSent = request.params ?? this.paramsSent;
    this.thread.send(request);
  }

  private receive(message: SensorMessage | Remark): void {
    const context = this.context as LiveSensorContext;
    if (message.type === "done") {
      this.awaitingAnswer.get(message.of)?.(message);
      this.awaitingAnswer.delete(message.of);
    } else if (message.type === "end") context.end();
    else if (message.type === "exit") this.guard.onFault({ kind: "exit", message: message.message });
    else if (message.type === "memory") Object.assign(context, message.memory);
    else if (message.type !== "emit") relay(message, context);
    else {
      const taken = (): void =>
        this.send({ type: "taken", params: context.params === this.paramsSent ? undefined : context.params });
      countFrames(message.value);
      Object.assign(context, message.memory);
      if (context.emit(message.value, message.time, message.port)) taken();
      else void context.ready().then(taken);
    }
  }
}

async function* readAll(thread: SensorOnThread): AsyncGenerator<Batch> {
  for (let next = thread.ask("read"), batch = await next; batch; batch = await next) {
    // The thread reads ahead while this batch is played. A failure is seen when its turn comes.
    next = thread.ask("read");
    next.catch(() => {});
    for (const value of batch.values) countFrames(value);
    yield batch;
  }
}

/** A sensor that runs the node's own on a thread. One that loops or leaks gets a thread of its own. */
export function sensorOnWorker(node: WorkflowNode, log: NodeLog, firstThread = ownThread): SensorSpec {
  const sensor = node.operator as SensorSpec;
  let findThread = firstThread;
  return {
    ...sensor,
    timing: (params) => timingOf(sensor, params),
    listen: (outer) =>
      listenAndRetry(node, log, outer, async (context, guard) => {
        const onFault = (fault: Fault): void => {
          if (fault.kind === "loop" || fault.kind === "leak") findThread = ownThread;
          guard.onFault(fault);
        };
        await new SensorOnThread(node, context, { ...guard, onFault }, findThread).ask("listen");
      }),
    read: (context) => {
      // A recording cannot go on from the middle, so a fault is the sensor's failure.
      const health = new Health(node, "recorded", log);
      const onFault = ({ kind, message }: Fault): void =>
        void (kind === "exit" && log.fail(new Error(message)));
      return readAll(
        new SensorOnThread(node, context, { health, onFault, onThreadLost: () => {} }, findThread),
      );
    },
  };
}
