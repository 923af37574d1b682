import { type Micros, SECOND } from "../../core/time.ts";
import { nextEpoch } from "../../engine/run/run-state.ts";
import type { Effort } from "../membership/effort.ts";
import type { Gossip } from "../run/gossip.ts";
import type { RunContext } from "../run/run-context.ts";
import { FULL_LOAD } from "./election.ts";

/** A burst, such as the catching up after a failover, is no reason to move. */
const FULL_FOR = 3 * SECOND;
/** A move must take this much off the peer, and leave its new peer this much less busy than the old one was. */
const LEAST_GAIN = 0.15;

/**
 * Moves a filter away from a peer that has run out of room, where another has enough. Recorded input that runs
 * flat out fills any peer, and moves nothing.
 */
export class LoadBalancer {
  private readonly context: RunContext;
  private readonly gossip: Gossip;
  private fullSince: Micros | undefined;
  private askedAt: Micros = -Infinity;

  constructor(context: RunContext, gossip: Gossip) {
    this.context = context;
    this.gossip = gossip;
  }

  /** `tasks` are those that may move. */
  tick(tasks: () => { node: string; epoch: number; effort: Effort }[]): void {
    const { context, gossip } = this;
    const { load } = context.effort;
    const now = context.clock.now();
    this.fullSince = context.mode === "recorded" || load < FULL_LOAD ? undefined : (this.fullSince ?? now);
    if (this.fullSince === undefined || now - this.fullSince < FULL_FOR) return;
    const asks = now - this.askedAt >= SECOND + context.contacts.longestRoundTrip();
    if (asks) this.askedAt = now;
    for (const { node, epoch, effort } of tasks().sort((a, b) => b.effort.load - a.effort.load)) {
      const acts = context.graph.node(node).operator?.role === "actuator";
      if (acts || effort.load < LEAST_GAIN || load - effort.load < LEAST_GAIN) continue;
      for (const peer of context.members(node)) {
        if (asks) gossip.ask(peer);
        const standing = gossip.standingOf(peer, this.askedAt);
        if (!standing?.offers.has(node) || standing.load + effort.load > load - LEAST_GAIN) continue;
        this.fullSince = undefined;
        context.appoint(node, nextEpoch(epoch, peer), peer);
        return;
      }
    }
  }
}
