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
  review(parts: readonly ProcessorTask[], longestWait: Micros | undefined, now: Micros): void {
    const earlier = this.backlogs;
    this.backlogs = new Map();
    for (const part of parts) {
      const { queue, log } = part;
      const shed = log.dropped.get("shed") ?? 0;
      const record = this.shedding.get(part);
      if (record && shed > record.shed) this.shedding.set(part, { shed, at: now });
      else if (record && now - record.at >= CALM) {
        this.release(part);
        part.environment.report({ type: "note", node: part.node.name, message: "It keeps up again." });
      }
      if (longestWait === undefined || queue.length === 0 || queue.settings.overflow === "block") continue;
      // A backlog that is shrinking will clear by itself.
      const first = earlier.get(part);
      this.backlogs.set(part, Math.min(first ?? Infinity, queue.length));
      if (!record && queue.length <= (first ?? Infinity)) continue;
      queue.shedAfter = longestWait;
      if (!record) this.shedding.set(part, { shed, at: now });
    }
  }

  close(): void {
    for (const part of this.shedding.keys()) this.release(part);
  }

  private release(part: ProcessorTask): void {
    part.queue.shedAfter = undefined;
    this.shedding.delete(part);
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
