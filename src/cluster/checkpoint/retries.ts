import type { RunContext } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";
import { passageOf } from "./passage.ts";

/** Says when to send a request again. Copies of a large one would choke the link that the first is slow on. */
export class Retries {
  private readonly context: RunContext;
  private readonly asked = new Map<PeerId, { isAwaited(): boolean; times: number }>();

  constructor(context: RunContext) {
    this.context = context;
  }

  isDue(peer: PeerId, carried?: unknown): boolean {
    const { context } = this;
    const { isAwaited, times = 0 } = this.asked.get(peer) ?? {};
    if (isAwaited?.()) return false;
    const patience = Math.min(times + 1, 8) * context.contacts.retryAfter(peer);
    this.asked.set(peer, { isAwaited: passageOf(context, peer, carried, patience), times: times + 1 });
    return true;
  }

  reset(): void {
    this.asked.clear();
  }
}
