import { setTimeout as sleep } from "node:timers/promises";
import { type LayerPart, mergeLayers } from "./layer.ts";
import { CHANNEL_COUNT } from "./packets.ts";

/** A DMX line carries at most 44 frames a second. */
export const FRAME_MS = 22.75;
/** A frame that a timer sent this late does not put off the next, or the rate would fall short. */
const TIMER_SLACK_MS = 1.5;
const KEEP_ALIVE_MS = 800;
/** A change goes out this often in a row, so that one lost packet does not delay it until the keep-alive. */
const SENDS_OF_A_CHANGE = 3;

/** Where a universe's levels go. */
export interface Line {
  readonly openingSends: number;
  send(levels: Uint8Array): void;
  /** The sends that end the stream, in order. */
  farewell(levels: Uint8Array): (() => void)[];
  takeOver(): void;
  close(): Promise<void>;
}

/** A node's share of a universe, painted and ready to merge. */
export type Source = () => readonly LayerPart[];

/** One universe's levels, merged and sent on a clock of its own whatever the pace of the objects. */
export class Universe {
  readonly line: Line;
  readonly sources = new Set<Source>();
  private levels = Buffer.alloc(CHANNEL_COUNT);
  private merged = Buffer.alloc(CHANNEL_COUNT);
  private highestChannel = 0;
  private isStale = false;
  private isClosed = false;
  private sendsLeft = 0;
  private sentAtMs = -Infinity;
  private timer: NodeJS.Timeout | undefined;

  constructor(line: Line) {
    this.line = line;
  }

  /** Says that a source's levels may have changed. */
  refresh(): void {
    if (this.isStale || this.isClosed) return;
    this.isStale = true;
    // Not at once, so that all that one object changes leaves in one packet.
    if (this.sendsLeft === 0) queueMicrotask(() => this.tickAt(this.sentAtMs + FRAME_MS));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    this.merge();
    if (this.highestChannel > 0) {
      // Receivers ignore the levels in a packet that ends the stream, so the last look goes first.
      const levels = this.usedLevels();
      for (let left = Math.min(this.sendsLeft, SENDS_OF_A_CHANGE); left > 0; left--) {
        await this.inNextFrame(() => this.line.send(levels));
      }
      for (const send of this.line.farewell(levels)) await this.inNextFrame(send);
    }
    await this.line.close();
  }

  private async inNextFrame(send: () => void): Promise<void> {
    const waitMs = (): number => this.sentAtMs + FRAME_MS - performance.now();
    while (waitMs() > 0) await sleep(Math.ceil(waitMs()));
    send();
    this.sentAtMs = performance.now();
  }

  private usedLevels(): Uint8Array {
    return this.levels.subarray(0, this.highestChannel);
  }

  private merge(): void {
    if (!this.isStale) return;
    this.isStale = false;
    const parts = [...this.sources].flatMap((source) => source());
    const highestChannel = mergeLayers(parts, this.merged);
    if (highestChannel <= this.highestChannel && this.merged.equals(this.levels)) return;
    const opening = this.highestChannel === 0 ? this.line.openingSends : 0;
    this.sendsLeft = Math.max(this.sendsLeft, SENDS_OF_A_CHANGE, opening);
    // A channel that was released must still be sent, as 0.
    this.highestChannel = Math.max(this.highestChannel, highestChannel);
    [this.levels, this.merged] = [this.merged, this.levels];
  }

  private tickAt(dueMs: number): void {
    if (this.isClosed) return;
    clearTimeout(this.timer);
    const nowMs = performance.now();
    if (nowMs < dueMs) {
      this.timer = setTimeout(() => this.tickAt(dueMs), Math.ceil(dueMs - nowMs));
      return;
    }
    this.merge();
    if (this.highestChannel === 0) return;
    if (this.sendsLeft > 0 || nowMs >= this.sentAtMs + KEEP_ALIVE_MS) {
      this.line.send(this.usedLevels());
      this.sentAtMs = nowMs - dueMs < TIMER_SLACK_MS ? dueMs : nowMs;
      this.sendsLeft = Math.max(this.sendsLeft - 1, 0);
    }
    this.tickAt(this.sentAtMs + (this.sendsLeft > 0 ? FRAME_MS : KEEP_ALIVE_MS));
  }
}
