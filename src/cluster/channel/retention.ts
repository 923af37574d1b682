import type { Micros } from "../../core/time.ts";
import { TICK } from "../membership/failure-detector.ts";
import { holdOf, type LossReason, type RunContext } from "../run/run-context.ts";
import type { KeptEntries } from "./kept-entries.ts";

/** With this much kept, a sender that cannot wait gives up the oldest. */
const MOST_BYTES = 64 * 2 ** 20;

export interface Delivery {
  readonly sent: number;
  readonly consumed: number;
  /** The receiver has not answered for longer than `hold`. */
  readonly abandoned: boolean;
  /** A queue downstream asks for waiting rather than loss. */
  readonly blocks: boolean;
}

/** Bounds what a channel keeps of input that does not wait, and counts what that costs. */
export class Retention {
  /** The entries from here to the head have been counted as lost. */
  countedFrom = 0;
  private readonly context: RunContext;
  private readonly node: string;
  private readonly kept: KeptEntries;
  private replay = { end: 0, since: -Infinity };

  constructor(context: RunContext, node: string, kept: KeptEntries) {
    this.context = context;
    this.node = node;
    this.kept = kept;
  }

  /** What comes before `end` left in good time and must go again, so its `hold` starts afresh. */
  onReplay(end: number, now: Micros): void {
    this.replay = { end: Math.max(end, this.replay.end), since: now };
  }

  limitBytes(delivery: Delivery): void {
    const { kept } = this;
    while (kept.tail - kept.head > 1 && kept.bytesFrom(kept.head) > MOST_BYTES)
      this.evict("overflow", delivery);
  }

  /** What waits for a slow link is in the node's queue as far as users are concerned, so its `maxAge` holds. */
  limitAge(now: Micros, delivery: Delivery): void {
    const { kept, context, node } = this;
    const { maxAge = Infinity } = context.graph.node(node).queue;
    const { abandoned, blocks, sent } = delivery;
    const hold = blocks && !abandoned ? Infinity : holdOf(context, node);
    for (;;) {
      const position = abandoned ? kept.head : Math.max(kept.head, sent);
      const entry = kept.at(position);
      // The end never expires, or the receiver would wait for it for ever.
      if (!entry || (!entry.header && entry.value === "end")) return;
      const heldSince = position < this.replay.end ? this.replay.since : entry.keptAt;
      if (now - heldSince <= hold && now - entry.keptAt <= maxAge + TICK) return;
      this.evict("expired", delivery);
    }
  }

  /** What was sent may well have arrived: the receiver counts it if it did not. */
  private evict(reason: LossReason, { abandoned, consumed, sent }: Delivery): void {
    const { kept } = this;
    const presumedLost = kept.head >= (abandoned ? consumed : sent);
    if (presumedLost) this.context.ledger.lose(this.node, reason, 1);
    kept.dropBefore(kept.head + 1);
    if (!presumedLost) this.countedFrom = kept.head;
  }
}
