import { Deque } from "../../core/deque.ts";

const WINDOW_BYTES = 8 * 2 ** 20;

/**
 * What has been sent on a channel and not yet consumed, which bounds the link's buffer and the receiver's. It
 * counts batches that the sender has since given up, for those are still on their way.
 */
export class SendWindow {
  private batches = new Deque<{ readonly end: number; readonly bytes: number }>();
  private bytes = 0;

  get hasRoom(): boolean {
    return this.bytes < WINDOW_BYTES;
  }

  /** Whether it is time to ask how much has been consumed. */
  get isFilling(): boolean {
    return this.bytes >= WINDOW_BYTES / 4;
  }

  add(end: number, bytes: number): void {
    this.batches.push({ end, bytes });
    this.bytes += bytes;
  }

  onConsumed(position: number): void {
    while ((this.batches.at(0)?.end ?? Infinity) <= position) this.bytes -= this.batches.shift()?.bytes ?? 0;
  }

  clear(): void {
    this.batches = new Deque();
    this.bytes = 0;
  }
}
