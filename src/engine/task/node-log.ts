import { type Micros, SECOND } from "../../core/time.ts";
import type { Environment } from "./environment.ts";

const WARNINGS_IN_FULL = 20;
const QUIET_SPELL = 5 * SECOND;
const MOST_NOTES = 100;
/** An operator may put a value into its reason, and each reason is a counter and a metric for ever. */
const MOST_REASONS = 100;

/** How an operator speaks. A worker has one that passes each call to the main thread. */
export interface NodeLog {
  note(message: string): void;
  warn(message: string): void;
  drop(reason: string, message?: string): void;
  setStatus(status?: string): void;
  /** For the engine's word on a node that misbehaves. It is shown beside the operator's own status. */
  setFault?(status: string | undefined, reason: string | undefined): void;
  fail(error: unknown): void;
}

/** Keeps one node's losses and status, and thins out what it says, so that a fault at 1 kHz floods nothing. */
export class CountingLog implements NodeLog {
  readonly dropped = new Map<string, number>();
  status: string | undefined;
  fault: string | undefined;
  private statuses: { own?: string; fault?: string } = {};
  private readonly node: string;
  private readonly environment: Environment;
  private readonly onDrop: ((reason: string) => void) | undefined;
  private readonly notes = new Set<string>();
  private readonly warnings = new Set<string>();
  private warnedAt: Micros = -Infinity;
  private unsaid = 0;

  constructor(node: string, environment: Environment, onDrop?: (reason: string) => void) {
    this.onDrop = onDrop;
    this.node = node;
    this.environment = environment;
  }

  note(message: string): void {
    if (this.notes.has(message) || this.notes.size === MOST_NOTES) return;
    this.notes.add(message);
    this.environment.report({ type: "note", node: this.node, message });
  }

  warn(message: string): void {
    const now = this.environment.clock.now();
    if (this.warnings.size < WARNINGS_IN_FULL && !this.warnings.has(message)) this.warnings.add(message);
    else if (now - this.warnedAt < QUIET_SPELL) {
      this.unsaid++;
      return;
    }
    const more = this.unsaid > 0 ? ` (${this.unsaid} earlier warnings not shown)` : "";
    this.warnedAt = now;
    this.unsaid = 0;
    this.environment.report({ type: "warning", node: this.node, message: message + more });
  }

  drop(reason: string, message?: string): void {
    const { dropped } = this;
    const counted = dropped.size < MOST_REASONS || dropped.has(reason) ? reason : "other";
    dropped.set(counted, (dropped.get(counted) ?? 0) + 1);
    this.onDrop?.(reason);
    if (message !== undefined) this.warn(message);
  }

  setStatus(status?: string): void {
    if (status !== this.statuses.own) this.show({ ...this.statuses, own: status });
  }

  setFault(status: string | undefined, reason: string | undefined): void {
    this.fault = reason;
    if (status !== this.statuses.fault) this.show({ ...this.statuses, fault: status });
  }

  fail(error: unknown): void {
    this.environment.fail(error);
  }

  private show(statuses: CountingLog["statuses"]): void {
    const { own, fault } = statuses;
    this.statuses = statuses;
    this.status = own && fault ? `${fault}, ${own}` : (fault ?? own);
    this.environment.report({ type: "status", node: this.node, status: this.status });
  }
}
