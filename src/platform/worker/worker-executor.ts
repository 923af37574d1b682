import { messageOf } from "../../core/errors.ts";
import { shareFramesBetweenThreads } from "../../core/frames.ts";
import type { Params } from "../../core/params.ts";
import type { Header } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import type { Executor, ExecutorSetup, ExecutorSnapshot } from "../../engine/task/executor.ts";
import { snapshotOf } from "../../engine/task/executor.ts";
import { KeyTable } from "../../engine/task/key-table.ts";
import { fromRecord, type Reply, type Request, relay } from "./protocol.ts";
import { countFrames, shareFrame } from "./shared-frames.ts";
import { type Pending, WorkerLink } from "./worker-link.ts";

/** Sending ahead hides the round trip, but what has been sent is out of the queue's reach and only ages. */
const MOST_SENT_AHEAD = 32;
const QUICK_CALL: Micros = 200;
/** Stands for the reply of a thread that has ended. */
const SILENCE: Reply = {
  type: "reply",
  outputs: [],
  keys: [],
  filtered: 0,
  busy: 0,
  neededProgress: Infinity,
};

interface Sent extends Pending {
  /** Progress that came after this request, and leaves after its results. */
  progressAfter: Micros;
}

/** Runs an operator on a thread of its own. A copy of the state stays here, so a crash costs one object. */
export class WorkerExecutor implements Executor {
  filtered = 0;
  measuresAll = true;
  private readonly setup: ExecutorSetup;
  readonly keys = new KeyTable(() => {});
  private link: WorkerLink<Sent> | undefined;
  private params: Params = {};
  private progress: Micros = -Infinity;
  private needed: Micros = Infinity;
  private quick = false;

  constructor(setup: ExecutorSetup) {
    this.setup = setup;
    shareFramesBetweenThreads();
  }

  get pending(): number {
    return this.link?.unanswered.length ?? 0;
  }

  get full(): boolean {
    return this.pending >= (this.quick || this.setup.mode === "recorded" ? MOST_SENT_AHEAD : 1);
  }

  open(params: Params): Promise<void> {
    this.params = params;
    const { name, workflow, use, modulePath, mode, ports } = this.setup;
    this.link ??= new WorkerLink(
      { name, workflow, use, modulePath, mode, ports: Object.keys(ports.counts()) },
      {
        onMessage: (message) => relay(message, this.setup.log),
        onCrash: (cause, unanswered) => this.recover(cause, unanswered as Sent[]),
      },
    );
    return this.ask({ type: "open", params, snapshot: snapshotOf(this) });
  }

  adjust(params: Params): void {
    this.params = params;
    if (this.link) this.send({ type: "adjust", params });
  }

  /** The thread stays, so that a change of behavior does not pay for starting one. It holds nothing open. */
  async close(goesOn = false): Promise<void> {
    if (this.link) await this.ask({ type: "close", goesOn });
  }

  async dispose(): Promise<void> {
    const { link } = this;
    this.link = undefined;
    await link?.terminate();
    // Whoever waits for it to open or close would wait for ever.
    for (const { request, onReply } of link?.unanswered ?? []) {
      if (request.type === "open" || request.type === "close") onReply(SILENCE);
    }
  }

  push(value: unknown, header: Header): void {
    try {
      this.send({ type: "push", progress: this.progress, value: shareFrame(value), header }, (reply) => {
        this.quick = reply.busy < QUICK_CALL;
        this.setup.onMeasured(value, header, reply.busy);
      });
    } catch (error) {
      this.setup.log.drop(
        "error",
        `A value is not plain data, and cannot go to the worker: ${messageOf(error)}`,
      );
    }
  }

  advance(time: Micros): void {
    this.progress = Math.max(this.progress, time);
    const last = this.link?.unanswered.at(this.pending - 1);
    if (last) last.progressAfter = this.progress;
    else if (this.progress >= this.needed) this.send({ type: "advance", progress: this.progress });
    else this.setup.ports.advance(this.progress);
  }

  rewind(time: Micros): void {
    for (const sent of this.link?.unanswered ?? []) sent.progressAfter = -Infinity;
    this.progress = time;
    this.send({ type: "rewind", progress: time }, () => this.setup.ports.rewind(time));
  }

  end(): void {
    const type = this.setup.flushes?.() === false ? "advance" : "end";
    this.send({ type, progress: this.progress }, () => this.setup.ports.end());
  }

  abandon(): number {
    const unanswered = [...(this.link?.unanswered ?? [])];
    // A thread that is stuck in a call would never answer a request to close.
    if (unanswered.length > 0) void this.dispose();
    return unanswered.filter(({ request }) => request.type === "push").length;
  }

  neededProgress(): Micros {
    return this.needed;
  }

  get reached(): Micros {
    return this.progress;
  }

  restore({ keys, reached }: ExecutorSnapshot): void {
    this.keys.replaceAll(keys);
    this.progress = reached;
  }

  private ask(request: Request): Promise<void> {
    return new Promise((resolve, reject) =>
      this.send(request, ({ error }) => (error ? reject(fromRecord(error)) : resolve())),
    );
  }

  private send(request: Request, then?: (reply: Reply) => void): void {
    const onReply = (reply: Reply): void => {
      this.absorb(reply);
      // Later requests may yet fire the next timer, so progress stops short of it.
      this.setup.ports.advance(Math.min(sent.progressAfter, this.needed));
      then?.(reply);
      this.setup.onSettled();
    };
    request.wallOffset = this.setup.clock.wallOffset?.();
    const sent: Sent = {
      request,
      onReply,
      progressAfter: "progress" in request ? request.progress : -Infinity,
    };
    this.link?.send(sent);
  }

  private absorb({ keys, outputs, filtered, neededProgress }: Reply): void {
    for (const record of keys) this.keys.put(record);
    this.filtered += filtered;
    this.needed = neededProgress;
    for (const { port, value, header } of outputs) {
      countFrames(value);
      this.setup.ports.named(port).push(value, header);
    }
  }

  private recover(cause: string, [culprit, ...innocent]: Sent[]): void {
    const { log } = this.setup;
    const message = `Its worker crashed: ${cause}`;
    const request = culprit?.request;
    this.link = undefined;
    if (request?.type === "open" || request?.type === "close") {
      culprit?.onReply({ ...SILENCE, error: { code: "worker-crashed", message } });
      return;
    }
    if (request?.type === "push") log.drop("crashed", message);
    else log.warn(message);
    // A timer that ends the thread would end each new one too.
    for (const { header, timer } of request?.type === "advance" ? this.keys.records() : []) {
      if (timer !== undefined && timer <= this.progress) this.keys.setTimer(header, undefined);
    }
    this.open(this.params).catch((error) => log.fail(error));
    for (const sent of innocent) (this.link as WorkerLink<Sent> | undefined)?.send(sent);
    if (request?.type === "end" || request?.type === "rewind") culprit?.onReply(SILENCE);
  }
}
