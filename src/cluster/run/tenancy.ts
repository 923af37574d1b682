import { MILLISECOND, type Micros } from "../../core/time.ts";
import { Rate } from "../../engine/adapt/rate.ts";
import type { ProcessorTask } from "../../engine/task/processor-task.ts";
import type { Tenant } from "../../planner/placement/site.ts";
import type { RunContext } from "./run-context.ts";

const GAP = 200 * MILLISECOND;

/** What one run takes of this peer's main thread, for the other runs here to plan around. */
export class Tenancy {
  private readonly context: RunContext;
  private readonly rates = new WeakMap<ProcessorTask, Rate>();
  private latest: Tenant | undefined;
  private measuredAt: Micros = -Infinity;

  constructor(context: RunContext) {
    this.context = context;
  }

  /** Absent if no objects pass through it here. */
  get tenant(): Tenant | undefined {
    const { run } = this.context;
    return run.phase === "running" && run.tasks.nodes.size > 0 ? this.latest : undefined;
  }

  measure(now: Micros): void {
    if (now - this.measuredAt < GAP) return;
    this.measuredAt = now;
    const { run, mode } = this.context;
    let [load, turnMs, isActive] = [0, 0, false];
    for (const task of run.tasks.processors()) {
      const rate = this.rates.get(task) ?? new Rate();
      this.rates.set(task, rate);
      rate.read(task.offered, now);
      if (!rate.hertz) continue;
      const ms = task.worksApart ? 0 : (task.stats().busyMs ?? 0);
      isActive = true;
      load += (ms * rate.hertz) / 1_000;
      turnMs += ms;
    }
    const limitMs = (mode !== "recorded" && run.workflow.goal?.atMost?.delay) || Infinity;
    this.latest = isActive ? { load, turnMs, limitMs } : undefined;
  }
}
