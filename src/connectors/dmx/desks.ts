import { CHANNEL_COUNT, type Frame, SEQUENCE_WINDOW } from "./packets.ts";

export const MOST_DESKS = 16;
/** No packet is overtaken by this long, so a lower number after such a pause is of a sender that has restarted. */
const REORDER_MS = 500;

interface Desk {
  readonly priority: number;
  readonly sequence: number | undefined;
  readonly levels: Uint8Array;
  readonly heardAtMs: number;
}

/** The senders of one universe. Those with the highest priority count, and among them each highest level. */
export class Desks {
  private readonly desks = new Map<string, Desk>();
  readonly lostAfterMs: number;

  constructor(lostAfterMs: number) {
    this.lostAfterMs = lostAfterMs;
  }

  get count(): number {
    return this.desks.size;
  }

  /** Gives the reason if the frame is not taken. */
  hear(id: string, frame: Frame, nowMs: number): "out-of-order" | "too-many-senders" | undefined {
    const { priority, sequence, isLast } = frame;
    const known = this.desks.get(id);
    if (isLast) return void this.desks.delete(id);
    if (!known && this.desks.size >= MOST_DESKS) return "too-many-senders";
    if (known?.sequence !== undefined && sequence !== undefined && nowMs - known.heardAtMs < REORDER_MS) {
      const behind = (known.sequence - sequence + 256) % 256;
      // The same number is taken, since some senders never count, and a copy does no harm.
      if (behind > 0 && behind < SEQUENCE_WINDOW) return "out-of-order";
    }
    this.desks.set(id, { priority, sequence, levels: frame.levels, heardAtMs: nowMs });
    return undefined;
  }

  forgetSilent(nowMs: number): void {
    for (const [id, { heardAtMs }] of this.desks)
      if (nowMs - heardAtMs > this.lostAfterMs) this.desks.delete(id);
  }

  merged(): Buffer {
    const merged = Buffer.alloc(CHANNEL_COUNT);
    const desks = [...this.desks.values()];
    const highest = Math.max(...desks.map(({ priority }) => priority));
    for (const { levels } of desks.filter(({ priority }) => priority === highest)) {
      for (let index = 0; index < levels.length; index++) {
        merged[index] = Math.max(merged[index] as number, levels[index] as number);
      }
    }
    return merged;
  }
}
