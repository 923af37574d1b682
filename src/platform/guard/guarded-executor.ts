import { FaultError } from "../../core/errors.ts";
import { andThen, type Eventually } from "../../core/eventually.ts";
import type { Params } from "../../core/params.ts";
import { flawIn } from "../../core/plain-data.ts";
import { sizeOf } from "../../core/size.ts";
import type { Header } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { DelegatingExecutor } from "../../engine/task/delegating-executor.ts";
import type { Executor, ExecutorSetup } from "../../engine/task/executor.ts";
import { snapshotOf } from "../../engine/task/executor.ts";
import { describeThrow } from "../../engine/task/node-error.ts";
import { type Fault, formatMs, Health, STUCK_AFTER_MS, TICK_MS, tickWhile } from "./health.ts";
import { MEGABYTE } from "./memory.ts";

/** Objects wait through a pause this short. Through a longer one they would be stale, and are dropped. */
const LONGEST_WAIT_MS = 1_000;
/** After a leak, state this large is taken for the leak, and is not carried on. */
const MOST_STATE_AFTER_LEAK = 16 * MEGABYTE;

/** An executor, with what its guard must know of the thread that it runs on. */
export interface Runner {
  readonly executor: Executor;
  /** Whether other nodes use the same thread. */
  readonly isShared: boolean;
  /** Its thread has ended. Calls that were sent to it go on at the next `open`. */
  readonly isDown: boolean;
  /** What it waits for is its thread, and not a promise. The thread's own watch deals with that. */
  readonly isHeldUp: boolean;
  /** Stands for the oldest call under way. */
  readonly oldestCall: object | undefined;
  /** Stops waiting for that call, and counts its object as dropped. */
  giveUp(reason: string): void;
  /** Lets go of its place on the thread. */
  release?(): void;
  /** Moves to a thread of its own at the next `open`, where it can. */
  isolate?(): void;
}

export interface Guard {
  readonly health: Health;
  onFault(fault: Fault): void;
  /** Its thread has ended through another node's fault. */
  onThreadLost(): void;
}

type Phase = "well" | "waiting" | "dropping" | "reopening" | "trying";

export type StartRunner = (setup: ExecutorSetup, guard: Guard) => Runner;

/**
 * Stands before an operator that may exit, hang, loop or leak. Each is a fault, and costs at most one object.
 *
 * - `well`: objects pass straight through.
 * - `waiting` and `dropping`: the node is set aside, for longer after each fault in a row. Time goes on for it.
 * - `reopening`: the operator is closed and opened again with its state, which counts as a call under way.
 * - `trying`: it takes one object at a time, and is `well` once a call has ended with no fault.
 */
export class GuardedExecutor extends DelegatingExecutor implements Guard {
  readonly health: Health;
  local: Executor | undefined;
  protected inner: Executor;
  private readonly setup: ExecutorSetup;
  private readonly startAlone: StartRunner | undefined;
  private runner: Runner;
  private phase: Phase = "well";
  private params: Params = {};
  private pause: NodeJS.Timeout | undefined;
  private isPauseOver = false;
  private reopening: Promise<void> | undefined;
  private lastFault: Fault | undefined;
  private hasTried = false;
  private isWatching = false;
  private watchedCall: object | undefined;
  private isOpen = false;
  private hasEnded = false;
  private earlierFiltered = 0;
  /** What came while the operator was closed. */
  private held: (() => void)[] = [];

  /** `startAlone` gives a thread of its own to a node that has harmed the others on the main thread. */
  constructor(setup: ExecutorSetup, start: StartRunner, startAlone?: StartRunner) {
    super();
    this.health = new Health(setup, setup.mode, setup.log);
    this.setup = {
      ...setup,
      onWaiting: () => this.watch(),
      onSettled: () => {
        if (this.health.isStuck && this.runner.oldestCall !== this.watchedCall) this.health.unstuck();
        if (this.phase !== "well") this.review();
        setup.onSettled();
      },
    };
    this.startAlone = startAlone;
    this.runner = start(this.setup, this);
    this.inner = this.runner.executor;
    this.local = this.inner.local;
  }

  override get full(): boolean {
    if (this.phase === "well") return this.inner.full;
    return this.phase === "trying" ? this.inner.pending > 0 : this.phase !== "dropping";
  }

  override get pending(): number {
    return this.inner.pending || (this.reopening ? 1 : 0);
  }

  override get filtered(): number {
    return this.earlierFiltered + this.inner.filtered;
  }

  override open(params: Params): Eventually {
    this.params = params;
    return andThen(this.bounded("open", this.inner.open(params)), () => {
      this.isOpen = true;
      if (this.phase === "well") return;
      // A fault before the last closing, or during this opening.
      this.enter("waiting");
      if (!this.pause) this.setAside(0);
    });
  }

  override adjust(params: Params): void {
    this.params = params;
    this.inner.adjust(params);
  }

  override close(goesOn?: boolean): Eventually {
    this.isOpen = false;
    this.endPause();
    return andThen(this.reopening, () => this.bounded("close", this.inner.close(goesOn)));
  }

  override dispose(): Eventually {
    this.runner.release?.();
    return super.dispose();
  }

  override push(value: unknown, header: Header): void {
    if (this.phase === "well") this.inner.push(value, header);
    else if (this.phase === "dropping") this.setup.log.drop("set-aside");
    else {
      this.hasTried = true;
      this.inner.push(value, header);
      this.review();
    }
  }

  override advance(time: Micros): void {
    if (this.reopening) this.held.push(() => this.advance(time));
    else this.inner.advance(time);
  }

  override rewind(time: Micros): void {
    if (this.reopening) this.held.push(() => this.rewind(time));
    else this.inner.rewind(time);
  }

  override end(): void {
    if (this.reopening) this.held.push(() => this.end());
    else {
      this.hasEnded = true;
      this.inner.end();
      // A thread that is down must come back, to flush what the operator holds.
      if (this.runner.isDown) this.setAside(0);
    }
  }

  override abandon(): number {
    this.held = [];
    return this.inner.abandon();
  }

  onFault(fault: Fault): void {
    // An exit from a callback leaves a promise waiting. Of several, only the deadline can tell which.
    if (fault.kind === "exit" && this.setup.concurrency === 1) this.giveUpSoon();
    if (this.phase === "waiting" || this.phase === "dropping") this.setup.log.warn(fault.message);
    else this.setAside(this.health.fault(fault));
    if (fault.kind === "loop" || fault.kind === "leak") this.lastFault = fault;
  }

  onThreadLost(): void {
    if (this.phase !== "waiting" && this.phase !== "dropping") this.setAside(0);
  }

  private enter(phase: Phase): void {
    this.phase = phase;
    this.local = phase === "well" ? this.inner.local : undefined;
  }

  private giveUpSoon(): void {
    const call = this.runner.oldestCall;
    if (call) queueMicrotask(() => call === this.runner.oldestCall && this.runner.giveUp("crashed"));
  }

  private setAside(ms: number): void {
    this.endPause();
    this.enter(ms > LONGEST_WAIT_MS ? "dropping" : "waiting");
    this.pause = setTimeout(() => {
      this.pause = undefined;
      this.isPauseOver = true;
      this.review();
    }, ms);
    if (this.phase !== "dropping") return;
    if (this.runner.isDown) this.runner.giveUp("set-aside");
    queueMicrotask(() => this.setup.onSettled());
  }

  private endPause(): void {
    clearTimeout(this.pause);
    this.pause = undefined;
    this.isPauseOver = false;
  }

  /** Moves on to the next phase, if that is due. */
  private review(): void {
    const isIdle = this.inner.pending === 0;
    if (this.phase === "trying" && this.hasTried && isIdle) {
      this.enter("well");
      this.health.recovered();
    } else if (this.isPauseOver && this.isOpen && !this.reopening && (!this.hasEnded || this.runner.isDown)) {
      this.enter("waiting");
      if (!isIdle && !this.runner.isDown) return;
      this.isPauseOver = false;
      this.enter("reopening");
      this.reopening = Promise.resolve()
        .then(() => this.reopen())
        .finally(() => {
          this.reopening = undefined;
          for (const work of this.held.splice(0)) work();
          this.setup.onSettled();
        });
    }
  }

  private async reopen(): Promise<void> {
    const { log, modulePath, mode } = this.setup;
    try {
      await this.bounded("close", this.inner.close());
    } catch (error) {
      log.warn(`It did not close cleanly: ${describeThrow(error, modulePath)}`);
    }
    if (this.lastFault) this.isolate(this.lastFault);
    this.lastFault = undefined;
    try {
      if (this.isOpen) await this.bounded("open", this.inner.open(this.params));
      if (this.phase !== "reopening") return;
      this.hasTried = this.inner.pending > 0;
      this.enter(this.health.isFailing ? "trying" : "well");
      this.health.retrying();
    } catch (error) {
      if (mode === "recorded") log.fail(error);
      else
        this.onFault({
          kind: "crash",
          message: `It did not open again: ${describeThrow(error, modulePath)}`,
        });
    }
  }

  /** Keeps a node that has looped or leaked from holding up other nodes a second time. */
  private isolate({ kind }: Fault): void {
    const { inner, runner, startAlone, setup } = this;
    let snapshot = snapshotOf(inner);
    const bytes = kind === "leak" ? snapshot.keys.reduce((sum, { state }) => sum + sizeOf(state), 0) : 0;
    if (bytes > MOST_STATE_AFTER_LEAK) {
      snapshot = { ...snapshot, keys: [] };
      inner.restore(snapshot);
      setup.log.warn("Its state was part of the leak, and has been forgotten.");
    }
    if (!runner.isShared) return;
    if (runner.isolate) runner.isolate();
    else if (startAlone && !snapshot.keys.some(({ state }) => flawIn(state))) {
      runner.release?.();
      this.earlierFiltered += inner.filtered;
      this.runner = startAlone(setup, this);
      this.inner = this.runner.executor;
      this.inner.restore(snapshot);
    } else return;
    setup.log.warn("It has a thread of its own from now on, and shares no variables with other modules.");
  }

  /** Names an opening or a closing that takes long, and fails it at its deadline. */
  private bounded(verb: "open" | "close", work: Eventually): Eventually {
    if (!(work instanceof Promise)) return;
    const { health } = this;
    let waitedMs = 0;
    let isOver = false;
    return new Promise<void>((resolve, reject) => {
      void work.then(resolve, reject);
      tickWhile(() => {
        if (isOver || this.runner.isHeldUp) return !isOver;
        waitedMs += TICK_MS;
        const message = `It has taken ${formatMs(waitedMs)} to ${verb}, and is not done.`;
        if (waitedMs >= health.deadlineMs("opening")) {
          this.inner.abandon();
          reject(new FaultError("stuck", message));
        } else if (waitedMs === STUCK_AFTER_MS) health.stuck(message);
        return true;
      });
    }).finally(() => {
      isOver = true;
      if (waitedMs >= STUCK_AFTER_MS) health.unstuck();
    });
  }

  /** Follows the oldest call, for as long as there is one. */
  private watch(): void {
    if (this.isWatching) return;
    this.isWatching = true;
    const { health } = this;
    let waitedMs = 0;
    const timer = tickWhile(() => {
      const { oldestCall, isHeldUp } = this.runner;
      if (oldestCall !== this.watchedCall) [this.watchedCall, waitedMs] = [oldestCall, 0];
      else if (oldestCall && !isHeldUp) {
        waitedMs += TICK_MS;
        const message = `Its promise has not settled for ${formatMs(waitedMs)}`;
        if (waitedMs >= health.deadlineMs("call")) {
          waitedMs = 0;
          this.onFault({
            kind: "hang",
            message: `${message}. If it is only slow, give it a longer "deadline".`,
          });
          this.runner.giveUp("stuck");
        } else if (waitedMs === STUCK_AFTER_MS) health.stuck(`${message}, and later objects wait for it.`);
      }
      this.isWatching = oldestCall !== undefined;
      return this.isWatching;
    });
    // A promise that nothing will settle does not keep the process alive until its deadline.
    if (health.deadlineMs("call") < Infinity) timer.ref();
  }
}
