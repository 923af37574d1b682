import type { Header, Inlet } from "../../core/stream.ts";
import { MILLISECOND, type Micros } from "../../core/time.ts";
import type { QueueSettings } from "../../workflow/graph.ts";
import { Backlog } from "./backlog.ts";
import type { Environment } from "./environment.ts";
import type { Executor } from "./executor.ts";
import type { NodeLog } from "./node-log.ts";

/** After this long in one operator, sensors and other paths get their turn. */
const LONGEST_TURN = 5 * MILLISECOND;

export interface InputQueueSnapshot {
  readonly queued: ReturnType<Backlog["contents"]>;
  readonly progress: Micros;
  readonly ended: boolean;
}

/** Stands before an executor. Objects pass straight through, and queue only while it cannot take them. */
export class InputQueue implements Inlet {
  received = 0;
  executor: Executor;
  private readonly environment: Environment;
  private readonly log: NodeLog;
  readonly queue: Backlog;
  /** Whether nothing is queued and nothing pauses it. */
  private clear = false;
  /** It starts paused, until the operator has opened. */
  private pauses = 1;
  private progress: Micros = -Infinity;
  private ended = false;
  private endPassed = false;
  private draining = false;
  private abandoned = false;
  private spentThisTurn: Micros = 0;
  private readonly awaitingQuiet: (() => void)[] = [];

  constructor(executor: Executor, settings: QueueSettings, environment: Environment, log: NodeLog) {
    this.executor = executor;
    this.environment = environment;
    this.log = log;
    this.queue = new Backlog(settings, environment, log);
  }

  get isPaused(): boolean {
    return this.pauses > 0;
  }

  get queued(): number {
    return this.queue.length + this.executor.pending;
  }

  push(value: unknown, header: Header): void {
    this.received++;
    if (this.clear && !this.executor.full) this.executor.push(value, header);
    else this.enqueue(value, header);
  }

  admit(): Inlet | undefined {
    const { local } = this.executor;
    if (this.clear !== true || local === undefined || local.full === true) return undefined;
    this.received++;
    return local;
  }

  advance(time: Micros): void {
    if (time <= this.progress) return;
    this.progress = time;
    if (this.clear) this.executor.advance(time);
  }

  rewind(time: Micros): void {
    this.progress = time;
    this.queue.forgetProgress();
    this.executor.rewind(time);
  }

  end(): void {
    this.ended = true;
    this.drain();
  }

  pause(): void {
    this.pauses++;
    this.clear = false;
  }

  resume(): void {
    this.pauses--;
    this.drain();
  }

  /** Starts no call until those under way have ended, and then calls back, which may be at once. */
  whenQuiet(callback: () => void): void {
    this.awaitingQuiet.push(callback);
    this.clear = false;
    this.drain();
  }

  /**
   * Counts time for which the operator kept the thread. A slow synchronous operator is a real wait too:
   * unless it steps aside, a burst piles up unseen in sockets, where no policy applies and nothing is counted.
   */
  spend(busy: Micros): void {
    if (this.environment.mode === "recorded" || busy <= 0) return;
    const before = this.spentThisTurn;
    this.spentThisTurn += busy;
    if (before < LONGEST_TURN && this.spentThisTurn >= LONGEST_TURN) this.pause();
    if (before > 0) return;
    this.environment.clock.defer(() => {
      const steppedAside = this.spentThisTurn >= LONGEST_TURN;
      this.spentThisTurn = 0;
      if (steppedAside) this.resume();
    });
  }

  /** Passes on what the executor has room for. */
  drain(): void {
    if (this.draining) return;
    this.draining = true;
    while (this.step());
    this.draining = false;
    this.environment.wake();
  }

  /** Drops all that waits, and all that comes later. */
  abandon(): void {
    this.abandoned = true;
    this.pause();
    this.abandonCalls();
    for (; this.queue.length > 0; this.queue.remove()) this.log.drop("stopped");
  }

  abandonCalls(): void {
    for (let held = this.executor.abandon(); held > 0; held--) this.log.drop("stopped");
    this.drain();
  }

  snapshot(): InputQueueSnapshot {
    return { queued: this.queue.contents(), progress: this.progress, ended: this.ended };
  }

  restore({ queued, progress, ended }: InputQueueSnapshot): void {
    for (const entry of queued) this.queue.add(entry.value, entry.header, entry.progress);
    this.received += queued.length;
    this.progress = progress;
    this.ended = ended;
    this.clear = false;
    this.drain();
  }

  private enqueue(value: unknown, header: Header): void {
    this.clear = false;
    if (this.abandoned) this.log.drop("stopped");
    else this.queue.add(value, header, this.progress);
  }

  private get mayPass(): boolean {
    return this.pauses === 0 && this.awaitingQuiet.length === 0;
  }

  private step(): boolean {
    const { executor, queue } = this;
    if (this.awaitingQuiet.length > 0 && executor.pending === 0) {
      this.awaitingQuiet.shift()?.();
      return true;
    }
    if (!this.mayPass) return false;
    const next = queue.peek();
    const progress = this.progress;
    executor.advance(next?.progress ?? progress);
    if (next) {
      if (executor.full) return false;
      // Advancing runs timers and whatever lies downstream, which may have changed anything here.
      if (queue.peek() !== next) return true;
      queue.remove();
      executor.push(next.value, next.header);
      return true;
    }
    if (!this.mayPass || queue.length > 0 || progress !== this.progress) return true;
    this.clear = true;
    if (!this.ended || this.endPassed) return false;
    this.endPassed = true;
    executor.end();
    return true;
  }
}
