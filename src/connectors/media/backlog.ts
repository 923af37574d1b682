import { performance } from "node:perf_hooks";
import { MILLISECOND, type Micros } from "../../core/time.ts";

const MOST_BEHIND_MS = 250;

/**
 * Frames that this thread is too busy to read wait inside ffmpeg, out of any queue's sight, and would be ever older
 * when stamped. This adds up how far the thread's work has outrun the source's own time.
 */
export class Backlog {
  private usage = performance.eventLoopUtilization();
  private time: Micros | undefined;
  private behindMs = 0;
  private skippingMs = 0;

  /** Says whether to skip the frame that has just been read, in order to catch up. */
  isBehind(time: Micros): boolean {
    const usage = performance.eventLoopUtilization();
    const { active, idle } = performance.eventLoopUtilization(usage, this.usage);
    const stepMs = (time - (this.time ?? time)) / MILLISECOND;
    this.usage = usage;
    this.time = time;
    // Having had to wait for a frame shows that none was waiting.
    this.behindMs = idle >= stepMs / 2 ? 0 : Math.max(0, this.behindMs + active - stepMs);
    // Where skipping does not help, some frames must still get through.
    const isSkipped = this.behindMs > MOST_BEHIND_MS && this.skippingMs < MOST_BEHIND_MS;
    this.skippingMs = isSkipped ? this.skippingMs + active + idle : 0;
    return isSkipped;
  }
}
