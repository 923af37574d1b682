import { flawIn } from "../../core/plain-data.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import type { LossReason } from "./run-context.ts";

type Losses = Partial<Record<LossReason, number>>;

interface LedgerHost {
  /** How many objects each node here has emitted. */
  emitted(): Iterable<readonly [node: string, count: number]>;
  onLost(node: string, reason: LossReason, count: number): void;
  warn(node: string, message: string): void;
}

/** One workflow's losses, doubts and rates on one peer. Losses are told once a second, however fast they come. */
export class Ledger {
  readonly doubts = new Map<string, number>();
  private readonly host: LedgerHost;
  private readonly losses = new Map<string, Losses>();
  private readonly untold = new Map<string, Losses>();
  private readonly flawed = new Set<string>();
  private counts = new Map<string, number>();
  private rates = new Map<string, number>();
  private countedAt: Micros = -Infinity;

  constructor(host: LedgerHost) {
    this.host = host;
  }

  /** Counts what was lost on its way to a node. */
  lose(node: string, reason: LossReason, count: number): void {
    // Objects with no partner are part of any fusion, and no news.
    for (const table of reason === "unpaired" ? [this.losses] : [this.losses, this.untold]) {
      const losses = table.get(node) ?? {};
      losses[reason] = (losses[reason] ?? 0) + count;
      table.set(node, losses);
    }
  }

  /** Counts objects that a node may have been given twice, or not at all, at a failover. */
  doubt(node: string, count: number, message: string): void {
    this.doubts.set(node, (this.doubts.get(node) ?? 0) + count);
    this.host.warn(node, message);
  }

  /** Warns, once for each node, of a value or a state that would not survive a move. */
  expectPlain(node: string, what: "result" | "state", value: unknown): void {
    const flaw = this.flawed.has(`${what} ${node}`) ? undefined : flawIn(value);
    if (flaw === undefined) return;
    this.flawed.add(`${what} ${node}`);
    this.host.warn(
      node,
      `Its ${what} would not survive a move to another peer, since it is not plain data: ${what}${flaw}.`,
    );
  }

  lostBy(node: string): Losses {
    return { ...this.losses.get(node) };
  }

  rateOf(node: string): number | undefined {
    return this.rates.get(node);
  }

  /** Its task has gone. */
  forgetRate(node: string): void {
    this.rates.delete(node);
    this.counts.delete(node);
  }

  tick(now: Micros): void {
    const elapsed = now - this.countedAt;
    if (elapsed < SECOND) return;
    const counts = new Map(this.host.emitted());
    const rateOf = (node: string, count: number): number =>
      (Math.max(0, count - (this.counts.get(node) ?? count)) * SECOND) / elapsed;
    this.rates = new Map([...counts].map(([node, count]) => [node, rateOf(node, count)]));
    this.counts = counts;
    this.countedAt = now;
    this.tell();
  }

  tell(): void {
    const untold = [...this.untold];
    this.untold.clear();
    for (const [node, losses] of untold) {
      for (const [reason, count] of Object.entries(losses))
        this.host.onLost(node, reason as LossReason, count);
    }
  }
}
