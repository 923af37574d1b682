import { MILLISECOND, type Micros } from "../../core/time.ts";
import { nextEpoch } from "../routing/claims.ts";
import type { Gossip } from "../routing/gossip.ts";
import type { Claim } from "../routing/messages.ts";
import type { RunContext } from "../routing/run-context.ts";
import { WorkflowClock } from "../routing/workflow-clock.ts";
import type { PeerId } from "../substrate.ts";

/** A smaller error than this is not worth a correction that may itself be wrong. */
const TOLERANCE = MILLISECOND;

/**
 * Has live objects stamped by one clock on every peer. That is the origin's; in a deployed workflow it is that
 * of the first peer to own a sensor, and whoever takes its place carries the same time on.
 */
export class Timekeeping {
  readonly clock: WorkflowClock;
  private readonly context: RunContext;
  private readonly gossip: Gossip;
  private readonly origin: PeerId | undefined;
  private known: { readonly peer: PeerId; readonly skew: Micros } | undefined;
  private inUse = false;

  constructor(context: RunContext, gossip: Gossip, origin: PeerId | undefined) {
    this.context = context;
    this.gossip = gossip;
    this.origin = origin;
    this.clock = new WorkflowClock(context.clock);
    this.known = origin === undefined ? undefined : { peer: origin, skew: 0 };
  }

  /** Corrects the clock, and says whether nodes may start by it. `publish` is given where this peer owns a sensor. */
  tick(publish: ((claim: Claim) => void) | undefined): boolean {
    const { self, mode, claims, contacts, shape } = this.context;
    if (mode === "recorded") return true;
    // The keeping of time is claimed like a node, by the index after the last.
    const node = shape.nodes.length;
    const claim = claims.of(node);
    const keeper = this.origin ?? claim?.peer;
    if (keeper !== undefined) contacts.watch(keeper);
    if (keeper === undefined || contacts.suspected(keeper)) {
      if (this.origin === undefined)
        publish?.({ node, epoch: nextEpoch(claim?.epoch, self), peer: self, state: "held" });
      this.inUse ||= keeper !== undefined || publish !== undefined;
    } else if (keeper === self || this.follow(keeper)) this.inUse = true;
    return this.inUse;
  }

  private follow(keeper: PeerId): boolean {
    const standing = this.gossip.standingOf(keeper, -Infinity);
    if (standing) this.known = { peer: keeper, skew: standing.skew };
    if (this.known?.peer !== keeper) this.gossip.ask(keeper);
    const sample = this.context.contacts.bestSample(keeper);
    if (!sample || this.known?.peer !== keeper) return false;
    const skew = sample.offset + this.known.skew;
    // A few exchanges may all have been slow one way, and so be wrong by half their round trip.
    const doubt = this.context.contacts.isWellMeasured(keeper) ? 0 : sample.roundTrip / 2;
    if (Math.abs(skew - this.clock.skew) > Math.max(TOLERANCE, doubt)) this.clock.setSkew(skew, this.inUse);
    return true;
  }
}
