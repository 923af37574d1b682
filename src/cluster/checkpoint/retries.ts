import type { Micros } from "../../core/time.ts";
import type { RunContext } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";
import { timeToSend } from "./checkpoint-replica.ts";

/** Says when to send a request again. Copies of a large one would choke the link that the first is slow on. */
export class Retries {
  private readonly context: RunContext;
  private readonly asked = new Map<PeerId, { againAt: Micros; times: number }>();

  constructor(context: RunContext) {
    this.context = context;
  }

  isDue(peer: PeerId, carried?: unknown): boolean {
    const { context } = this;
    const now = context.clock.now();
    const { againAt, times } = this.asked.get(peer) ?? { againAt: -Infinity, times: 0 };
    if (now < againAt) return false;
    const passage = carried ? timeToSend(carried, context.backlog(peer)) : 0;
    const wait = Math.min(times + 1, 8) * context.contacts.retryAfter(peer) + passage;
    this.asked.set(peer, { againAt: now + wait, times: times + 1 });
    return true;
  }

  reset(): void {
    this.asked.clear();
  }
}
