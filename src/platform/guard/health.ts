import { formatDuration, MILLISECOND, type Micros } from "../../core/time.ts";
import type { Mode } from "../../engine/task/environment.ts";
import type { NodeLog } from "../../engine/task/node-log.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";

/** Waits are counted in ticks, and not by the clock, so that a process that was frozen blames no operator. */
export const TICK_MS = 250;
export const STUCK_AFTER_MS = 5_000;

const DEADLINES_MS = { call: 10_000, "shared thread": 5_000, opening: 60_000 } as const;
/** A node that misses its deadline again and again may be merely slow, and gets up to this many times as long. */
const MOST_STRETCH = 16;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 30_000;

/** What an operator is taking long over. A call that keeps a `shared thread` holds up other nodes too. */
type Wait = keyof typeof DEADLINES_MS;

/** What the guards need to know of a node. */
export type GuardedNode = Pick<
  WorkflowNode,
  "name" | "use" | "modulePath" | "thread" | "staysOnMain" | "deadline" | "needs"
>;

export interface Fault {
  readonly kind: "exit" | "crash" | "hang" | "loop" | "leak";
  /** Whether no call was to blame, so that it costs no object. */
  readonly isBetweenCalls?: boolean;
  readonly message: string;
}

export function isBuiltIn({ use, modulePath }: GuardedNode): boolean {
  return use !== undefined && modulePath === undefined;
}

export function formatMs(ms: number): string {
  return formatDuration(Math.round(ms) * MILLISECOND);
}

/** Calls `onTick` until it returns false. As it is given, the timer does not keep the process alive. */
export function tickWhile(onTick: () => boolean): NodeJS.Timeout {
  const timer = setInterval(() => onTick() || clearInterval(timer), TICK_MS).unref();
  return timer;
}

/** One node's record of faults: how long it may take, how long it is set aside, and what its status says. */
export class Health {
  /** Whether its status is `stuck`. */
  isStuck = false;
  private readonly log: NodeLog;
  private readonly written: Micros | undefined;
  private readonly hasDefaults: boolean;
  private readonly pauses: boolean;
  private faultsInARow = 0;
  private stretch = 1;
  private isSlow = false;
  private shown: { status?: string; reason?: string } = {};

  constructor(node: GuardedNode, mode: Mode, log: NodeLog) {
    this.log = log;
    this.written = node.deadline;
    // Recorded input gives the same result however slow a node is, and built-ins have time limits of their own.
    this.hasDefaults = mode !== "recorded" && !isBuiltIn(node);
    this.pauses = mode !== "recorded";
  }

  /** Whether it has had a fault, and has not worked since. */
  get isFailing(): boolean {
    return this.faultsInARow > 0;
  }

  deadlineMs(wait: Wait): number {
    const usual = this.hasDefaults ? DEADLINES_MS[wait] * this.stretch : Infinity;
    if (this.written === undefined) return usual;
    const written = Math.ceil(this.written / MILLISECOND);
    return wait === "opening" ? Math.max(written, usual) : written;
  }

  /** Names a node that is taking long, though it may yet finish. */
  stuck(reason: string): void {
    this.isSlow = this.isStuck = true;
    this.log.warn(reason);
    this.log.setFault?.("stuck", reason);
  }

  unstuck(): void {
    this.isStuck = false;
    this.log.setFault?.(this.shown.status, this.shown.reason);
  }

  /** Gives the milliseconds for which the node is to be set aside. */
  fault({ kind, message }: Fault): number {
    if (kind === "hang" || kind === "loop") this.stretch = Math.min(2 * this.stretch, MOST_STRETCH);
    this.isSlow = this.isStuck = false;
    const pause = Math.min(FIRST_PAUSE_MS * 2 ** this.faultsInARow++, LONGEST_PAUSE_MS);
    this.log.warn(message);
    this.show("set aside", message);
    return this.pauses ? pause : 0;
  }

  retrying(): void {
    if (this.isFailing) this.show("retrying", this.shown.reason);
  }

  /** The reason stays, so that a fault is not hidden by the calls that follow it. */
  recovered(): void {
    this.faultsInARow = 0;
    if (!this.isSlow) this.stretch = 1;
    this.show("recovered", this.shown.reason);
  }

  private show(status: string, reason: string | undefined): void {
    this.shown = { status, reason };
    this.log.setFault?.(status, reason);
  }
}
