import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import type { ProcessorTask } from "../task/processor-task.ts";
import type { QualityController } from "./quality-controller.ts";

/** The backlog of a better plan gets this long to drain under the cheapest. */
const PATIENCE = 500 * MILLISECOND;
const CALM = 3 * SECOND;
const LEAST_WAIT = MILLISECOND;

/** The last resort: where no plan can keep up, queues drop what has waited too long to be on time. */
export class Shedder {
  private readonly shedding = new Map<ProcessorTask, { shed: number; at: Micros }>();
  private backlogs = new Map<ProcessorTask, number>();

  /** `longestWait` is given only while the last resort is called for. */
  review(tasks: readonly ProcessorTask[], longestWait: Micros | undefined, now: Micros): void {
    const earlier = this.backlogs;
    this.backlogs = new Map();
    for (const task of tasks) {
      const { queue, log } = task;
      const shed = log.dropped.get("shed") ?? 0;
      const record = this.shedding.get(task);
      if (record && shed > record.shed) this.shedding.set(task, { shed, at: now });
      else if (record && now - record.at >= CALM) {
        this.release(task);
        task.environment.report({ type: "note", node: task.node.name, message: "It keeps up again." });
      }
      if (longestWait === undefined || queue.length === 0 || queue.settings.overflow === "block") continue;
      // A backlog that is shrinking will clear by itself.
      const first = earlier.get(task);
      this.backlogs.set(task, Math.min(first ?? Infinity, queue.length));
      if (!record && queue.length <= (first ?? Infinity)) continue;
      queue.shedAfter = longestWait;
      if (!record) this.shedding.set(task, { shed, at: now });
    }
  }

  close(): void {
    for (const task of this.shedding.keys()) this.release(task);
  }

  private release(task: ProcessorTask): void {
    task.queue.shedAfter = undefined;
    this.shedding.delete(task);
  }
}

/** How long objects may wait in a queue, if it has come to shedding. */
export function longestWaitUnder(
  { overloadedSince, slackMs }: QualityController,
  now: Micros,
): Micros | undefined {
  if (now - (overloadedSince ?? now) < PATIENCE) return undefined;
  // Half, since there may be more than one queue on the way.
  return Math.max(LEAST_WAIT, Math.floor((slackMs * MILLISECOND) / 2));
}
