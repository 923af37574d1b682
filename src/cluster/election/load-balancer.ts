import { type Micros, SECOND } from "../../core/time.ts";
import type { Instance } from "../peer/instance.ts";
import type { Site } from "../peer/site.ts";
import { nextEpoch } from "../routing/claims.ts";
import type { Gossip } from "../run/gossip.ts";
import type { Claim } from "../run/messages.ts";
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
  private readonly site: Site;
  private readonly gossip: Gossip;
  private fullSince: Micros | undefined;
  private askedAt: Micros = -Infinity;

  constructor(site: Site, gossip: Gossip) {
    this.site = site;
    this.gossip = gossip;
  }

  /** Gives the claim that makes a move, if one is called for. */
  tick(instances: Iterable<Instance>): Claim | undefined {
    const { site, gossip } = this;
    const { load } = site.effort;
    const now = site.clock.now();
    this.fullSince = site.mode === "recorded" || load < FULL_LOAD ? undefined : (this.fullSince ?? now);
    if (this.fullSince === undefined || now - this.fullSince < FULL_FOR) return undefined;
    const asks = now - this.askedAt >= SECOND + site.contacts.longestRoundTrip();
    if (asks) this.askedAt = now;
    for (const { node, epoch, effort } of [...instances].sort((a, b) => b.effort.load - a.effort.load)) {
      const acts = site.shape.node(node).operator?.role === "actuator";
      if (acts || effort.load < LEAST_GAIN || load - effort.load < LEAST_GAIN) continue;
      for (const peer of site.members(node)) {
        if (asks) gossip.ask(peer);
        const standing = gossip.standingOf(peer, this.askedAt);
        if (!standing?.offers.includes(node) || standing.load + effort.load > load - LEAST_GAIN) continue;
        this.fullSince = undefined;
        return { node, epoch: nextEpoch(epoch, peer), peer, state: "held" };
      }
    }
    return undefined;
  }
}
