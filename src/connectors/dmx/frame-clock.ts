/** A DMX line carries at most 44 frames a second. */
export const FRAME_MS = 22.75;
/** Up to this much of a timer's lateness is made up by the next frame, or the rate would fall short. */
const TIMER_SLACK_MS = 4;

export interface FrameSender {
  /** The earliest that it wants a frame: `-Infinity` for the next, and `Infinity` for none. */
  readonly dueMs: number;
  /** Says whether it sent anything. */
  onFrame(nowMs: number): boolean;
}

/** Paces universes together, so that a picture or a blackout across several of them arrives whole. */
export class FrameClock {
  readonly senders = new Set<FrameSender>();
  private frameAtMs = -Infinity;
  private timer: NodeJS.Timeout | undefined;
  private isReviewQueued = false;

  /** Says that a sender's `dueMs` has changed. */
  review(): void {
    if (this.isReviewQueued) return;
    this.isReviewQueued = true;
    // Not at once, so that all that one object changes leaves in one frame.
    queueMicrotask(() => {
      this.isReviewQueued = false;
      this.tick();
    });
  }

  private nextFrameMs(): number {
    let dueMs = Infinity;
    for (const sender of this.senders) dueMs = Math.min(dueMs, sender.dueMs);
    return Math.max(dueMs, this.frameAtMs + FRAME_MS);
  }

  private tick(): void {
    clearTimeout(this.timer);
    const [nowMs, dueMs] = [performance.now(), this.nextFrameMs()];
    if (nowMs >= dueMs) {
      const wasSent = [...this.senders].map((sender) => sender.onFrame(nowMs)).includes(true);
      const wasIdle = nowMs - dueMs >= FRAME_MS;
      if (wasSent) this.frameAtMs = wasIdle ? nowMs : Math.max(dueMs, nowMs - TIMER_SLACK_MS);
    }
    const waitMs = this.nextFrameMs() - performance.now();
    if (waitMs < Infinity) this.timer = setTimeout(() => this.tick(), Math.max(Math.ceil(waitMs), 0));
  }
}
