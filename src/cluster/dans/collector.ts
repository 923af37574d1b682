import { Heap } from "../../core/heap.ts";
import type { Micros } from "../../core/time.ts";
import type { Executor, ExecutorSetup, ExecutorSnapshot } from "../../engine/task/executor.ts";
import { KeyTable } from "../../engine/task/key-table.ts";
import type { PackedOutcome } from "../run/messages.ts";
import { type Result, readOutcome } from "../spread/outcome.ts";

/**
 * Stands for the operator at the owner of a node that DANS routes. It passes on what the instances send: live
 * results as they come, and recorded ones in time order.
 */
export class Collector implements Executor {
  readonly full = false;
  readonly pending = 0;
  /** How many calls the instances have reported. */
  calls = 0;
  filtered = 0;
  measuresAll = false;
  readonly keys = new KeyTable(() => {});
  private readonly setup: ExecutorSetup;
  private readonly held = new Heap<Result & { readonly order: number }>((a, b) =>
    a.header.time === b.header.time ? a.order < b.order : a.header.time < b.header.time,
  );
  private collected = 0;
  private progress: Micros = -Infinity;

  constructor(setup: ExecutorSetup) {
    this.setup = setup;
  }

  onLoose(outcome: PackedOutcome): void {
    const { ports, log, mode } = this.setup;
    const results = readOutcome(outcome, ports);
    this.calls++;
    for (const reason of outcome.drops) log.drop(reason);
    if (results.length + outcome.drops.length === 0) this.filtered++;
    for (const result of results) {
      if (ports.main.ended || (mode !== "live" && result.header.time < this.progress)) {
        log.drop("late", "A result came from its instance after later ones had gone on.");
      } else if (mode === "live") result.outlet.push(result.value, result.header);
      else this.held.push({ ...result, order: this.collected++ });
    }
  }

  advance(time: Micros): void {
    this.progress = Math.max(this.progress, time);
    this.release(time);
    this.setup.ports.advance(time);
  }

  rewind(time: Micros): void {
    this.progress = time;
    this.setup.ports.rewind(time);
  }

  end(): void {
    this.release(Infinity);
    this.setup.ports.end();
  }

  abandon(): number {
    const { size } = this.held;
    this.held.clear();
    return size;
  }

  neededProgress(): Micros {
    return Infinity;
  }

  get reached(): Micros {
    return this.progress;
  }

  restore({ reached }: ExecutorSnapshot): void {
    this.progress = reached;
  }

  // No object comes this way, and the operator is opened where it runs.
  push(): void {}
  open(): void {}
  adjust(): void {}
  close(): void {}

  private release(before: Micros): void {
    for (let next = this.held.peek(); next && next.header.time < before; next = this.held.peek()) {
      this.held.pop();
      next.outlet.push(next.value, next.header);
    }
  }
}
