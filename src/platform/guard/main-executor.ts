import { createContext, Script } from "node:vm";
import { FaultError } from "../../core/errors.ts";
import type { ProcessorSpec } from "../../core/operator.ts";
import { MILLISECOND } from "../../core/time.ts";
import { ownMember } from "../../core/value-path.ts";
import { Call } from "../../engine/task/call.ts";
import type { ExecutorSetup } from "../../engine/task/executor.ts";
import { LocalExecutor } from "../../engine/task/local-executor.ts";
import { realClock } from "../real-clock.ts";
import type { Guard, Runner } from "./guarded-executor.ts";
import { formatMs, tickWhile } from "./health.ts";
import { admit, dismiss, marks } from "./main-thread.ts";
import { formatMegabytes, keepsMoreThan, mainMemoryLimit, usedMemory } from "./memory.ts";
import { MARK } from "./watchdog-protocol.ts";

/** A checked call costs about 0.1 ms more, so a node has this many each tick, and can save up a few ticks' worth. */
const CHECKS_PER_TICK = 64;
const MOST_CHECKS_SAVED = 256;
/** On a busy machine a check takes longer, and counts as several. */
const USUAL_CHECK_MS = 0.2;
/** A call within another's `emit` must be interrupted first, and leave the other time to return. */
const NESTING_MARGIN_MS = 250;
/** A node is blamed for the want of memory only if it has taken this share. */
const LEAST_SHARE_OF_LEAK = 0.25;

const { current: CURRENT, last: LAST, beats: BEATS } = MARK;

const INTERRUPTED = Symbol("interrupted");

let interruptible: { script: Script; context: { work?: () => unknown } } | undefined;
let interruptAt = Infinity;

/** Gives `INTERRUPTED` if `work` has not returned in time. */
function within(ms: number, work: () => unknown): unknown {
  interruptible ??= { script: new Script("work()"), context: createContext() };
  const { script, context } = interruptible;
  const outer = interruptAt;
  const now = performance.now();
  interruptAt = Math.min(now + ms, outer - NESTING_MARGIN_MS);
  context.work = work;
  try {
    const timeout = Math.min(Math.max(1, Math.round(interruptAt - now)), 2 ** 31 - 1);
    return script.runInContext(context, { timeout, displayErrors: false });
  } catch (error) {
    const isTimeout = ownMember(error, "code") === "ERR_SCRIPT_EXECUTION_TIMEOUT";
    // An operator may have scripts of its own, with shorter timeouts.
    if (isTimeout && performance.now() > interruptAt - NESTING_MARGIN_MS) return INTERRUPTED;
    throw error;
  } finally {
    interruptAt = outer;
    context.work = undefined;
  }
}

/** Calls a user's operator on the main thread, so that an exit, a loop or a leak can be laid to its node. */
class MainThreadCalls {
  readonly id: number;
  private readonly setup: ExecutorSetup;
  private readonly guard: Guard;
  private checks: number;
  private isRefilling = false;
  private memoryLimit: number | undefined;
  private calls = 0;
  private grown = 0;

  constructor(setup: ExecutorSetup, guard: Guard) {
    this.setup = setup;
    this.guard = guard;
    this.id = admit({
      node: setup,
      isLive: setup.mode !== "recorded",
      onFault: (fault) => guard.onFault(fault),
    });
    this.checks = setup.deadline !== undefined ? Infinity : setup.modulePath ? MOST_CHECKS_SAVED : 0;
  }

  watched(): ProcessorSpec {
    const { operator, modulePath, deadline } = this.setup;
    // A function that a program gave is the program's own to watch.
    if (modulePath === undefined && deadline === undefined) return operator;
    const { open, close, onTimer, onEnd, onResume } = operator;
    return {
      ...operator,
      process: (value, context) =>
        this.checks > 0
          ? this.checked(context, true, () => operator.process(value, context))
          : this.process(value, context),
      open: open && ((context) => this.marked(() => open.call(operator, context))),
      close: close && ((...given) => this.marked(() => close.apply(operator, given))),
      onTimer: onTimer && ((context) => this.checked(context, false, () => onTimer.call(operator, context))),
      onEnd: onEnd && ((context) => this.checked(context, false, () => onEnd.call(operator, context))),
      onResume:
        onResume && ((context) => void this.checked(context, false, () => onResume.call(operator, context))),
    };
  }

  /** The hot path, which is `marked` with no closure. */
  private process(value: unknown, context: Parameters<ProcessorSpec["process"]>[1]): unknown {
    const outer = marks[CURRENT] as number;
    marks[CURRENT] = marks[LAST] = this.id;
    marks[BEATS] = ++this.calls;
    try {
      return this.setup.operator.process(value, context);
    } finally {
      marks[CURRENT] = outer;
    }
  }

  private marked<Result>(work: () => Result): Result {
    const outer = marks[CURRENT] as number;
    marks[CURRENT] = marks[LAST] = this.id;
    marks[BEATS] = ++this.calls;
    try {
      return work();
    } finally {
      marks[CURRENT] = outer;
    }
  }

  private checked(context: unknown, holdsObject: boolean, work: () => unknown): unknown {
    const isChecked = this.checks > 0;
    const deadline = isChecked ? this.guard.health.deadlineMs("shared thread") : Infinity;
    const before = isChecked ? usedMemory() : 0;
    try {
      const result = this.marked(
        deadline === Infinity ? work : () => this.interruptibly(deadline, context, work),
      );
      if (result !== INTERRUPTED) return result;
      const message = `It kept the main thread for ${formatMs(deadline)}, and was interrupted.`;
      // The engine was cut short too, on its way to later nodes, and cannot be trusted.
      if (context instanceof Call && context.isEmitting)
        this.setup.log.fail(new FaultError("stuck", message));
      if (holdsObject && context instanceof Call) context.drop("stuck");
      return this.guard.onFault({ kind: "loop", message });
    } finally {
      if (isChecked) this.afterCheck(before);
    }
  }

  private interruptibly(deadline: number, context: unknown, work: () => unknown): unknown {
    const start = performance.now();
    let workMs = 0;
    const result = within(deadline, () => {
      const begun = performance.now();
      const returned = work();
      workMs = performance.now() - begun;
      return returned;
    });
    const checkMs = result === INTERRUPTED ? 0 : performance.now() - start - workMs;
    this.checks -= Math.min(Math.floor(checkMs / USUAL_CHECK_MS), CHECKS_PER_TICK / 4);
    // A plan goes by the operator's own time.
    const timing = context instanceof Call && this.setup.clock === realClock ? context.timing : undefined;
    if (timing) timing.downstream += Math.floor(checkMs * MILLISECOND);
    return result;
  }

  private afterCheck(before: number): void {
    this.checks--;
    this.refill();
    const used = usedMemory();
    this.grown += used - before;
    this.memoryLimit ??= mainMemoryLimit();
    const limit = this.memoryLimit;
    if (used < limit || this.grown < LEAST_SHARE_OF_LEAK * limit) return;
    this.grown = 0;
    if (!keepsMoreThan(limit)) return;
    const message = `It leaks memory: the main thread keeps about ${formatMegabytes(usedMemory())}.`;
    this.guard.onFault({ kind: "leak", message });
  }

  private refill(): void {
    if (this.isRefilling || this.checks >= MOST_CHECKS_SAVED) return;
    this.isRefilling = true;
    tickWhile(() => {
      this.checks = Math.min(this.checks + CHECKS_PER_TICK, MOST_CHECKS_SAVED);
      this.isRefilling = this.checks < MOST_CHECKS_SAVED;
      return this.isRefilling;
    });
  }
}

export function runOnMainThread(setup: ExecutorSetup, guard: Guard): Runner {
  const calls = new MainThreadCalls(setup, guard);
  const executor = new LocalExecutor({ ...setup, operator: calls.watched() });
  return {
    executor,
    isShared: true,
    isDown: false,
    isHeldUp: false,
    get oldestCall(): object | undefined {
      return executor.oldestCall;
    },
    giveUp: (reason) => executor.giveUp(reason),
    release: () => dismiss(calls.id),
  };
}
