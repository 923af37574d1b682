import type { EventEmitter } from "node:events";
import { getHeapStatistics } from "node:v8";
import type { Worker } from "node:worker_threads";
import { startWorker } from "../../connectors/native-calls.ts";
import type { Clock } from "../../core/clock.ts";
import type { Mode } from "../../engine/task/environment.ts";
import { describeThrow } from "../../engine/task/node-error.ts";
import type { Fault, GuardedNode, Health } from "../guard/health.ts";
import { formatMs, isBuiltIn, STUCK_AFTER_MS, TICK_MS, tickWhile } from "../guard/health.ts";
import { formatMegabytes, MEGABYTE, threadMemoryLimit } from "../guard/memory.ts";
import { ProcessWorker } from "./process-worker.ts";
import type { Envelope, NodeData, Order, Remark, ThreadData } from "./protocol.ts";
import { fromRecord, MARK, steadyTime, THREAD_ITSELF } from "./protocol.ts";
import { buffersIn, restoreBuffers, shareFramesBetweenThreads } from "./shared-frames.ts";

/** For a loop that is left over from a node that has gone, and so has no deadline. */
const LONGEST_UNOWNED_STALL_MS = 60_000;

/** A node's end of a thread. */
export interface Tenant<Message> {
  readonly data: NodeData;
  readonly health: Health;
  readonly clock: Clock;
  /** Whether its operator is opening or closing, which may take longer than a call. */
  isOpening(): boolean;
  onMessage(message: Message | Remark): void;
  /** The thread has ended, by this node's `fault`, or else by another's. */
  onEnded(fault: Fault | undefined): void;
}

export interface Tenancy {
  readonly isShared: boolean;
  /** Whether the thread is starting, or has stopped answering. */
  readonly isHeldUp: boolean;
  /** Throws if the message holds what cannot be copied. */
  send(message: object): void;
  /** An idle thread must not keep alive a process that has nothing else to wait for. */
  setBusy(isBusy: boolean): void;
  /** Ends the thread too, unless it is shared. */
  leave(): Promise<void>;
}

/** Gives the thread that a node is to join now. */
export type FindThread = (node: NodeData) => OperatorThread;

export const ownThread: FindThread = (node) => new OperatorThread("own", node.memoryLimit);
export const ownProcess: FindThread = (node) => new OperatorThread("process", node.memoryLimit);

export function memoryLimitOf(node: GuardedNode, mode: Mode, isShared: boolean): number {
  const isLimited = isShared || (mode !== "recorded" && !isBuiltIn(node));
  return isLimited ? Math.max(threadMemoryLimit(), node.needs?.memory ?? 0) : Infinity;
}

/** One life of a worker thread. It ends the thread if a node keeps it past a deadline, or fills its memory. */
export class OperatorThread {
  hasEnded = false;
  private readonly isShared: boolean;
  private readonly worker: EventEmitter & Pick<Worker, "postMessage" | "ref" | "unref">;
  private readonly terminate: () => Promise<void>;
  private readonly marks = new Int32Array(new SharedArrayBuffer(8));
  private readonly tenants = new Map<number, Tenant<never>>();
  private readonly loaded = new Set<number>();
  private readonly busy = new Set<number>();
  private lastId = THREAD_ITSELF;
  private beats = 0;
  private stall: { ms: number; memory: number; named?: Health } | undefined;

  constructor(kind: "own" | "shared" | "process", memoryLimit: number) {
    const isShared = kind === "shared";
    shareFramesBetweenThreads();
    this.isShared = isShared;
    const workerData: ThreadData = { marks: this.marks, isShared };
    const needsMore = memoryLimit < Infinity && 2 * memoryLimit > getHeapStatistics().heap_size_limit;
    const resourceLimits = needsMore ? { maxOldGenerationSizeMb: (2 * memoryLimit) / MEGABYTE } : {};
    // The build puts the thread's program beside every file of the bundle.
    const program = new URL("./worker.js", import.meta.url);
    const apart = kind === "process" ? new ProcessWorker(this.marks) : undefined;
    const { worker, terminate }: { worker: OperatorThread["worker"]; terminate: () => Promise<void> } = apart
      ? { worker: apart, terminate: () => apart.terminate() }
      : startWorker(program, { workerData, resourceLimits, execArgv: [] });
    [this.worker, this.terminate] = [worker, terminate];
    let error: (Error & { code?: string }) | undefined;
    worker.on("message", (envelope: Envelope) => this.receive(envelope));
    worker.on("error", (thrown) => {
      error = thrown;
    });
    // Node delivers all that the thread had posted before it tells of the exit.
    worker.on("exit", (code) => {
      const cause = error
        ? describeThrow(error, this.owner?.data.modulePath)
        : `it exited with status ${code}`;
      const kind = error?.code === "ERR_WORKER_OUT_OF_MEMORY" ? "leak" : "crash";
      this.end(this.owner, { kind, message: `Its worker crashed: ${cause}` });
    });
    worker.unref();
    tickWhile(() => this.watch());
  }

  /** The node whose code ran last. */
  private get owner(): Tenant<never> | undefined {
    return this.tenants.get(this.isShared ? Atomics.load(this.marks, MARK.owner) : this.lastId);
  }

  /** Loads a module ahead of need, so that a node which fails over to this peer starts at once. */
  preload(path: string, sources: NodeData["sources"]): void {
    this.post(THREAD_ITSELF, { type: "preload", path, sources } satisfies Order);
  }

  join<Message>(tenant: Tenant<Message>): Tenancy {
    const id = ++this.lastId;
    const thread = this;
    this.tenants.set(id, tenant);
    this.post(id, { type: "join", data: tenant.data } satisfies Order, tenant.clock);
    return {
      isShared: this.isShared,
      get isHeldUp(): boolean {
        return thread.stall !== undefined || thread.beats === 0;
      },
      send: (message) => this.post(id, message, tenant.clock),
      setBusy: (isBusy) => this.setBusy(id, isBusy),
      leave: async () => {
        this.tenants.delete(id);
        this.loaded.delete(id);
        this.setBusy(id, false);
        if (this.isShared) this.post(id, { type: "leave" } satisfies Order);
        else await this.close();
      },
    };
  }

  async close(): Promise<void> {
    this.hasEnded = true;
    this.worker.removeAllListeners("exit").removeAllListeners("message");
    // A thread that is kept in native code cannot be ended until it comes back.
    const ended = this.terminate();
    if (!this.stall) await ended;
    else this.worker.unref();
  }

  private setBusy(id: number, isBusy: boolean): void {
    if (isBusy) this.busy.add(id);
    else this.busy.delete(id);
    if (this.busy.size === 0) this.worker.unref();
    else this.worker.ref();
  }

  private post(id: number, message: object, clock?: Clock): void {
    const clockOffset = this.isShared && clock ? clock.now() - steadyTime() : undefined;
    const wallOffset = clock && (clock.wallOffset?.() ?? 0);
    this.worker.postMessage({
      id,
      message,
      buffers: buffersIn(message),
      clockOffset,
      wallOffset,
    } satisfies Envelope);
  }

  private receive({ id, message, buffers }: Envelope): void {
    const remark = message as Remark;
    const tenant = this.tenants.get(id);
    restoreBuffers(buffers);
    if (id === THREAD_ITSELF && "culprit" in remark)
      this.endForLeak(this.tenants.get(Number(remark.culprit)));
    else if (remark.type === "loaded") this.loaded.add(id);
    else if (remark.type === "unloadable") {
      this.tenants.delete(id);
      this.setBusy(id, false);
      if (!this.isShared) void this.close();
      const advice = this.isShared ? ' If it cannot run on a worker thread, give it "thread: main".' : "";
      tenant?.onEnded({ kind: "crash", message: fromRecord(remark.error).message + advice });
    } else tenant?.onMessage(remark);
  }

  private watch(): boolean {
    const beats = Atomics.load(this.marks, MARK.beats);
    const isAlive = beats !== this.beats || beats === 0;
    this.beats = beats;
    if (this.hasEnded) return false;
    if (isAlive) {
      this.stall?.named?.unstuck();
      this.stall = undefined;
      return true;
    }
    this.stall ??= { ms: 0, memory: process.memoryUsage.rss() };
    const { stall, owner } = this;
    stall.ms += TICK_MS;
    const isLoaded = this.loaded.has(this.isShared ? Atomics.load(this.marks, MARK.owner) : this.lastId);
    const wait = !isLoaded || owner?.isOpening() ? "opening" : this.isShared ? "shared thread" : "call";
    const message = `It has kept its thread for ${formatMs(stall.ms)}`;
    // A thread that does not answer cannot count its own memory, and V8 sets no limit to buffers.
    if (process.memoryUsage.rss() - stall.memory > (owner?.data.memoryLimit ?? Infinity))
      this.endForLeak(owner, true);
    else if (stall.ms >= (owner?.health.deadlineMs(wait) ?? LONGEST_UNOWNED_STALL_MS))
      this.end(owner, {
        kind: "loop",
        message: `${message}. If it is only slow, give it a longer "deadline".`,
      });
    else if (stall.ms === STUCK_AFTER_MS) {
      stall.named = owner?.health;
      stall.named?.stuck(`${message}, and later objects wait for it.`);
    }
    return true;
  }

  private endForLeak(culprit: Tenant<never> | undefined, isInCall = false): void {
    const limit = formatMegabytes(culprit?.data.memoryLimit ?? 0);
    const message = `It leaks memory: its thread has passed ${limit}. If it needs more, say so in "needs".`;
    this.end(culprit, { kind: "leak", message }, !isInCall);
  }

  private end(culprit: Tenant<never> | undefined, fault: Fault, isBetweenCalls = false): void {
    void this.close();
    const tenants = [...this.tenants.values()];
    this.tenants.clear();
    for (const tenant of tenants)
      tenant.onEnded(tenant === culprit ? { ...fault, isBetweenCalls } : undefined);
  }
}
