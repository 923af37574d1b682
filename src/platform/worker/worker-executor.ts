import type { Entry } from "../../cluster/channel/batch.ts";
import { pack } from "../../cluster/channel/batch.ts";
import { Deque } from "../../core/deque.ts";
import { messageOf } from "../../core/errors.ts";
import { LEAST_SHARED_BYTES } from "../../core/frames.ts";
import type { Params } from "../../core/params.ts";
import { sizeOf } from "../../core/size.ts";
import type { Header } from "../../core/stream.ts";
import { MILLISECOND, type Micros } from "../../core/time.ts";
import type { Executor, ExecutorSetup, ExecutorSnapshot } from "../../engine/task/executor.ts";
import { snapshotOf } from "../../engine/task/executor.ts";
import { KeyTable } from "../../engine/task/key-table.ts";
import type { Guard, Runner } from "../guard/guarded-executor.ts";
import type { Fault } from "../guard/health.ts";
import { sourcesBehind } from "../load-module.ts";
import { type FindThread, memoryLimitOf, ownThread, type Tenancy } from "./operator-thread.ts";
import type { NodeData, Output, ProcessorMessage, Remark, Reply, Request, Silent } from "./protocol.ts";
import { fromRecord, relay, steadyTime } from "./protocol.ts";
import { countFrames, shareFrame } from "./shared-frames.ts";

/** Sending ahead hides the round trip, but what has been sent is out of the queue's reach and only ages. */
const USUALLY_SENT_AHEAD = 32;
/** Small objects go ahead for as long as their calls take this long in all. */
const WORK_SENT_AHEAD: Micros = 5 * MILLISECOND;
const MOST_SENT_AHEAD = 1_024;
const QUICK_CALL: Micros = 200;
/** For how long the main thread's word that an actuator may act holds on the other. */
const LEASE = 200 * MILLISECOND;
/** Stands for the reply of a thread that has ended. */
const SILENCE: Reply = {
  type: "reply",
  outputs: [],
  keys: [],
  filtered: 0,
  busy: 0,
  kept: 0,
  neededProgress: Infinity,
};

interface Sent {
  readonly request: Request;
  readonly then: ((reply: Reply) => void) | undefined;
  /** Progress that came after this request, and leaves after its results. */
  progressAfter: Micros;
  /** The results that have left, and those that the thread has sent. They differ if the call is made again. */
  passed: number;
  heard: number;
}

function opensOrCloses({ request }: Sent): boolean {
  return request.type === "open" || request.type === "close";
}

/**
 * Runs an operator on another thread. A copy of the state stays here, so a crash costs at most one object.
 * After a crash it is down: requests are kept, and go to a new thread at the next `open`.
 */
export class WorkerExecutor implements Executor, Runner {
  filtered = 0;
  measuresAll = false;
  readonly executor = this;
  private readonly setup: ExecutorSetup;
  private readonly guard: Guard;
  readonly keys = new KeyTable(() => {});
  private findThread: FindThread;
  private thread: Tenancy | undefined;
  /** Its place on a shared thread, between `abandon` and `close`. What still comes from there is ignored. */
  private abandoned: Tenancy | undefined;
  private readonly lease: Float64Array | undefined;
  private unanswered = new Deque<Sent>();
  /** What is to be sent together at the end of this turn, or once the operator has opened on a new thread. */
  private kept: Sent[] = [];
  private answered = 0;
  private awaited: Sent | undefined;
  private hasRun = false;
  private isRestored = false;
  private isRunning = false;
  private progress: Micros = -Infinity;
  private needed: Micros = Infinity;
  /** How many calls may be under way, by what the last one took. */
  private depth = 1;
  private tally: Float64Array | undefined;

  constructor(setup: ExecutorSetup, guard: Guard, findThread = ownThread) {
    this.setup = setup;
    this.guard = guard;
    this.findThread = findThread;
    const hasLease = setup.mayAct !== undefined && !setup.inOwnProcess;
    this.lease = hasLease ? new Float64Array(new SharedArrayBuffer(8)) : undefined;
  }

  get isShared(): boolean {
    return this.findThread !== ownThread && !this.setup.inOwnProcess;
  }

  get isDown(): boolean {
    return this.hasRun && !this.isRunning;
  }

  get isHeldUp(): boolean {
    // On a busy thread a call may wait long for its turn, which is no fault of this node's.
    const hasYetToBegin = this.oldestCall !== undefined && this.oldestCall !== this.awaited;
    return hasYetToBegin || this.thread?.isHeldUp === true || this.setup.mayAct?.() === false;
  }

  get oldestCall(): object | undefined {
    const oldest = this.unanswered.at(0);
    return oldest?.request.type === "push" ? oldest : undefined;
  }

  get pending(): number {
    return this.unanswered.length + this.kept.length;
  }

  get full(): boolean {
    const { mode, mayAct } = this.setup;
    // Without a lease, an action that has been sent ahead is beyond recall if the node moves to another peer.
    const depth = mayAct && !this.lease ? 1 : this.depth;
    return this.pending >= Math.max(mode === "recorded" ? USUALLY_SENT_AHEAD : 1, depth, this.concurrency);
  }

  private get concurrency(): number {
    return this.setup.thread === "worker" ? 1 : this.setup.concurrency;
  }

  async open(params: Params): Promise<void> {
    const isFresh = !this.thread;
    this.thread ??= this.join();
    const snapshot = this.isRestored || (isFresh && this.hasRun) ? snapshotOf(this) : undefined;
    this.isRestored = false;
    await this.ask({ type: "open", params, snapshot });
    this.hasRun = this.isRunning = this.thread !== undefined;
    this.flush();
  }

  adjust(params: Params): void {
    if (this.isRunning) this.send({ type: "adjust", params });
  }

  /** The thread stays, so that a change of behavior does not pay for starting one. It holds nothing open. */
  async close(goesOn = false): Promise<void> {
    this.closeAbandoned(goesOn);
    if (this.isRunning) await this.ask({ type: "close", goesOn });
  }

  dispose(): Promise<void> {
    this.closeAbandoned(false);
    return this.leave();
  }

  private closeAbandoned(goesOn: boolean): void {
    this.abandoned?.send({ type: "abandon", goesOn } satisfies Request);
    void this.abandoned?.leave();
    this.abandoned = undefined;
  }

  private async leave(): Promise<void> {
    const { thread } = this;
    const unanswered = this.takeUnanswered();
    await thread?.leave();
    // Whoever waits for it to open or close would wait for ever.
    for (const { then } of unanswered.filter(opensOrCloses)) then?.(SILENCE);
  }

  isolate(): void {
    const { kept } = this;
    void this.dispose();
    this.kept = kept;
    this.findThread = ownThread;
  }

  push(value: unknown, header: Header): void {
    if (sizeOf(value) >= LEAST_SHARED_BYTES) this.depth = Math.min(this.depth, USUALLY_SENT_AHEAD);
    this.send({ type: "push", progress: this.progress, value: shareFrame(value), header });
  }

  advance(time: Micros): void {
    this.progress = Math.max(this.progress, time);
    const last = this.kept.at(-1) ?? this.unanswered.at(this.unanswered.length - 1);
    if (last) last.progressAfter = this.progress;
    else if (this.progress >= this.needed) this.send({ type: "advance", progress: this.progress });
    else this.setup.ports.advance(this.progress);
  }

  rewind(time: Micros): void {
    for (const sent of [...this.unanswered, ...this.kept]) sent.progressAfter = -Infinity;
    this.progress = time;
    this.send({ type: "rewind", progress: time }, () => this.setup.ports.rewind(time));
  }

  end(): void {
    const type = this.setup.flushes?.() === false ? "advance" : "end";
    this.send({ type, progress: this.progress }, () => this.setup.ports.end());
  }

  giveUp(reason: string): void {
    if (this.isRunning)
      this.thread?.send({ type: "give-up", reason, answered: this.answered } satisfies Request);
    else for (const sent of this.kept.splice(0)) this.forgo(sent, reason);
  }

  abandon(): number {
    const abandoned = [...this.unanswered, ...this.kept];
    const { thread } = this;
    if (abandoned.length === 0) return 0;
    if (this.isShared && thread) {
      // The thread goes on, so the operator must still let go of what it has opened. `close` says how.
      this.abandoned = thread;
      this.thread = undefined;
    }
    // A thread that is stuck in a call would never answer a request to close.
    void this.leave();
    return abandoned.filter(({ request }) => request.type === "push").length;
  }

  neededProgress(): Micros {
    return this.needed;
  }

  get reached(): Micros {
    return this.progress;
  }

  restore({ keys, reached }: ExecutorSnapshot): void {
    this.isRestored = true;
    this.keys.replaceAll(keys);
    this.progress = reached;
  }

  private join(): Tenancy {
    const { setup, concurrency, isShared } = this;
    const { name, workflow, use, modulePath, mode, clock } = setup;
    const ports = Object.keys(setup.ports.counts());
    const memoryLimit = memoryLimitOf(setup, mode, isShared);
    const data: NodeData = {
      name,
      workflow,
      use,
      modulePath,
      mode,
      ports,
      concurrency,
      copy: setup.copy,
      sources: sourcesBehind(setup.operator),
      memoryLimit,
      lease: this.lease,
      tally: setup.inOwnProcess ? undefined : new Float64Array(new SharedArrayBuffer(8)),
    };
    this.tally = data.tally;
    this.answered = 0;
    const thread: Tenancy = this.findThread(data).join<ProcessorMessage>({
      data,
      clock,
      health: this.guard.health,
      isOpening: () => [...this.unanswered].slice(0, 1).some(opensOrCloses),
      onMessage: (message) => thread === this.thread && this.receive(message),
      onEnded: (fault) => thread === this.thread && this.recover(fault),
    });
    if (this.lease) {
      const renew = (): void => (thread === this.thread ? this.renewLease() : clearInterval(timer));
      const timer = setInterval(renew, LEASE / MILLISECOND / 4).unref();
    }
    return thread;
  }

  private renewLease(): void {
    if (this.lease) this.lease[0] = this.setup.mayAct?.() ? steadyTime() + LEASE : 0;
  }

  private ask(request: Request): Promise<void> {
    return new Promise((resolve, reject) => {
      const then = ({ error }: Reply): void => (error ? reject(fromRecord(error)) : resolve());
      this.flush();
      this.transmit([{ request, then, progressAfter: -Infinity, passed: 0, heard: 0 }]);
    });
  }

  private send(request: Request, then?: Sent["then"]): void {
    const progressAfter = "progress" in request ? request.progress : -Infinity;
    const sent: Sent = { request, then, progressAfter, passed: 0, heard: 0 };
    this.kept.push(sent);
    if (this.unanswered.length === 0 || request.type !== "push") this.flush();
    else if (this.kept.length === 1) queueMicrotask(() => this.flush());
  }

  /** Objects in a row share a message, which costs far less than one for each. */
  private flush(): void {
    while (this.isRunning && this.kept.length > 0) {
      const other = this.kept.findIndex(({ request }) => request.type !== "push");
      this.transmitWhatCanBe(this.kept.splice(0, other < 0 ? this.kept.length : Math.max(1, other)));
    }
  }

  private transmitWhatCanBe(together: readonly Sent[]): void {
    const [first] = together as [Sent];
    try {
      this.transmit(together);
    } catch (error) {
      if (first.request.type !== "push") throw error;
      if (together.length > 1) for (const sent of together) this.transmitWhatCanBe([sent]);
      else {
        const message = `A value is not plain data, and cannot go to the worker: ${messageOf(error)}`;
        this.setup.log.drop("error", message);
        const last = this.unanswered.at(this.unanswered.length - 1);
        if (last) last.progressAfter = Math.max(last.progressAfter, first.progressAfter);
        else queueMicrotask(() => this.setup.onSettled());
      }
    }
  }

  private transmit(together: readonly Sent[]): void {
    const requests = together.map(({ request }) => request);
    this.renewLease();
    this.thread?.send(
      requests.length > 1 ? { type: "pushes", batch: pack(requests as Entry[]) } : (requests[0] as Request),
    );
    if (this.unanswered.length === 0) this.thread?.setBusy(true);
    for (const sent of together) {
      sent.heard = 0;
      this.unanswered.push(sent);
    }
    this.setup.onWaiting?.();
  }

  private receive(message: ProcessorMessage | Remark): void {
    const oldest = this.unanswered.at(0) as Sent;
    if (message.type === "outputs") this.passOn(message.outputs, oldest);
    else if (message.type === "awaiting") this.awaited = oldest;
    else if (message.type === "exit") this.guard.onFault({ kind: "exit", message: message.message });
    else if (message.type === "outgrown") this.guard.onFault({ kind: "leak", message: message.message });
    else if (message.type === "reply" || message.type === "silent") this.onAnswer(message);
    else relay(message, this.setup.log);
  }

  private onAnswer(answer: Reply | Silent): void {
    this.filtered += answer.filtered;
    if (this.isShared) this.setup.onSharedThreadTime?.(answer.kept);
    if (answer.type === "silent") this.settleSilent(answer.count, answer.busy / answer.count);
    else {
      for (const record of answer.keys) this.keys.put(record);
      this.needed = answer.neededProgress;
      this.settleOldest(answer, true);
    }
    this.setup.onSettled();
  }

  private settleSilent(count: number, busy: Micros): void {
    const reply = { ...SILENCE, busy };
    for (let left = count; left > 0; left--) this.settleOldest(reply, left === 1 || this.measuresAll);
  }

  private settleOldest(reply: Reply, isMeasured: boolean): void {
    const oldest = this.unanswered.shift();
    // What lies downstream may have had the calls abandoned.
    if (!oldest) return;
    const { request } = oldest;
    this.answered++;
    if (this.unanswered.length === 0) this.thread?.setBusy(false);
    this.passOn(reply.outputs, oldest);
    // Progress tells a `CallServer` that the call has ended, so its time must be known by then.
    if (request.type === "push" && (isMeasured || request.header.trace)) {
      const { busy } = reply;
      this.depth = busy < QUICK_CALL ? Math.min(MOST_SENT_AHEAD, Math.ceil(WORK_SENT_AHEAD / busy)) : 1;
      this.setup.onMeasured(request.value, request.header, busy);
    }
    // Later requests may yet fire the next timer, so progress stops short of it.
    this.setup.ports.advance(Math.min(oldest.progressAfter, this.needed));
    oldest.then?.(reply);
  }

  private passOn(outputs: readonly Output[], cause: Sent): void {
    for (const { port, value, header } of outputs) {
      if (++cause.heard <= cause.passed) continue;
      cause.passed++;
      countFrames(value);
      this.setup.ports.named(port).push(value, header);
    }
  }

  private takeUnanswered(): Sent[] {
    const all = [...this.unanswered, ...this.kept];
    this.thread = undefined;
    this.isRunning = false;
    this.unanswered = new Deque();
    this.kept = [];
    return all;
  }

  /** Settles a request that will not be made. */
  private forgo({ request, then, progressAfter }: Sent, reason: string): void {
    if (request.type === "push") this.setup.log.drop(reason);
    else then?.(SILENCE);
    this.setup.ports.advance(Math.min(progressAfter, this.needed));
  }

  private recover(fault: Fault | undefined): void {
    const { guard } = this;
    this.settleSilent((this.tally?.[0] ?? 0) - this.answered, 0);
    const oldest = this.unanswered.at(0);
    const all = this.takeUnanswered();
    const culprit = fault && !fault.isBetweenCalls ? oldest : undefined;
    const opening = all.find(({ request }) => request.type === "open");
    this.kept = all.filter((sent) => sent !== culprit && !opensOrCloses(sent));
    if (opening && !fault) {
      this.thread = this.join();
      this.transmit([{ ...opening, request: { ...opening.request, snapshot: snapshotOf(this) } as Request }]);
      return;
    }
    const error = fault && { code: "worker-crashed", message: fault.message };
    for (const { then } of all.filter(opensOrCloses)) then?.({ ...SILENCE, error });
    if (opening) return;
    // A timer that ends the thread would end each new one too.
    for (const { header, timer } of culprit?.request.type === "advance" ? this.keys.records() : []) {
      if (timer !== undefined && timer <= this.progress) this.keys.setTimer(header, undefined);
    }
    if (culprit && !opensOrCloses(culprit)) this.forgo(culprit, fault?.kind === "loop" ? "stuck" : "crashed");
    if (fault) guard.onFault(fault);
    else guard.onThreadLost();
    this.setup.onSettled();
  }
}
