import { setTimeout as sleep } from "node:timers/promises";
import { FRAME_MS, type FrameClock, type FrameSender } from "./frame-clock.ts";
import { type LayerPart, mergeLayers } from "./layer.ts";
import { CHANNEL_COUNT } from "./packets.ts";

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

/** One universe's levels, merged and sent by the frame, whatever the pace of the objects. */
export class Universe implements FrameSender {
  readonly sources = new Set<Source>();
  /** Another process carries the stream on, so it ends with no last look and no farewell. */
  isHandedOver = false;
  private readonly line: Line;
  private readonly maySend: () => boolean;
  private readonly clock: FrameClock;
  private levels = Buffer.alloc(CHANNEL_COUNT);
  private merged = Buffer.alloc(CHANNEL_COUNT);
  private highestChannel = 0;
  private isStale = false;
  private sendsLeft = 0;
  private sentAtMs = -Infinity;
  private startAtMs = -Infinity;

  /** While `maySend` is false, as on a peer that may have been replaced, its frames wait. */
  constructor(line: Line, clock: FrameClock, maySend = (): boolean => true) {
    this.maySend = maySend;
    this.line = line;
    this.clock = clock;
    clock.senders.add(this);
  }

  get dueMs(): number {
    if (this.isStale || this.sendsLeft > 0) return this.startAtMs;
    return this.highestChannel > 0 ? this.sentAtMs + KEEP_ALIVE_MS : Infinity;
  }

  /** Says that a source's levels may have changed. */
  refresh(): void {
    this.isStale = true;
    this.clock.review();
  }

  /** Carries on another process's stream. It waits a frame for its other nodes, whose lights would blink. */
  takeOver(): void {
    if (this.sentAtMs > -Infinity) return;
    this.line.takeOver();
    this.startAtMs = performance.now() + FRAME_MS;
  }

  onFrame(nowMs: number): boolean {
    this.merge();
    if (nowMs < this.dueMs) return false;
    if (!this.maySend()) {
      this.sendsLeft = SENDS_OF_A_CHANGE;
      this.startAtMs = nowMs + FRAME_MS;
      return false;
    }
    this.line.send(this.usedLevels());
    this.sentAtMs = nowMs;
    this.sendsLeft = Math.max(this.sendsLeft - 1, 0);
    return true;
  }

  async close(): Promise<void> {
    this.clock.senders.delete(this);
    this.clock.review();
    this.merge();
    if (this.highestChannel > 0 && !this.isHandedOver) {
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
}
