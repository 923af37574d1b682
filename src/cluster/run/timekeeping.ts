import { SMALLEST_STEP } from "../../core/clock.ts";
import { MILLISECOND, type Micros } from "../../core/time.ts";
import type { PeerId } from "../substrate.ts";
import type { Gossip } from "./gossip.ts";
import type { RunContext } from "./run-context.ts";
import { WorkflowClock } from "./workflow-clock.ts";

/** A smaller error than this is not worth a correction that may itself be wrong. */
const TOLERANCE = MILLISECOND;
/** Two peers that start sensors at once both offer to keep the time, and this long settles which does. */
const RIVALS_TIME = 250 * MILLISECOND;

/**
 * Has live objects stamped by one clock on every peer. That is the origin's; in a deployed workflow it is that
 * of the first peer to own a sensor, and whoever takes its place carries the same time on. When the
 * keeper's wall clock is set, this clock goes on as it was, and all peers learn of the difference.
 */
export class Timekeeping {
  readonly clock: WorkflowClock;
  private readonly context: RunContext;
  private readonly gossip: Gossip;
  private known: { readonly peer: PeerId; readonly skew: Micros } | undefined;
  private keeperKnownAt: Micros | undefined;
  private announcedOffset: Micros = 0;
  private isSet = false;
  private inUse = false;

  constructor(context: RunContext, gossip: Gossip) {
    const { origin } = context;
    this.context = context;
    this.gossip = gossip;
    this.clock = new WorkflowClock(context.clock, () => context.state.get("wallOffset")?.value ?? 0);
    this.known = origin === undefined ? undefined : { peer: origin, skew: 0 };
  }

  /** Corrects the clock. A peer that owns a sensor may keep the time itself. */
  tick(ownsSensor: boolean): void {
    const { self, origin, mode, state, contacts, clock } = this.context;
    if (mode === "recorded") return;
    const keeper = origin ?? state.get("timekeeper")?.value;
    if (keeper !== undefined) contacts.watch(keeper);
    const isLost = keeper !== undefined && contacts.suspected(keeper);
    if (origin === undefined && ownsSensor && (keeper === undefined || isLost))
      state.decide("timekeeper", self);
    if (keeper === undefined) return;
    this.keeperKnownAt ??= clock.now();
    const rivalsTime = origin === undefined ? RIVALS_TIME + 2 * contacts.longestRoundTrip() : 0;
    const agrees = isLost || keeper === self || this.follow(keeper);
    this.isSet = agrees && clock.now() - this.keeperKnownAt >= rivalsTime;
    this.announceStep(keeper === self);
  }

  /** Says whether nodes may start by the clock. From then on it never goes back. */
  use(): boolean {
    this.inUse ||= this.isSet || this.context.mode === "recorded";
    return this.inUse;
  }

  /**
   * Tells the peers when the keeper's wall clock has been set. A former keeper also corrects its own announcement,
   * since following the new keeper has changed its skew.
   */
  private announceStep(isKeeper: boolean): void {
    const { self, clock, state } = this.context;
    const offset = clock.wallOffset?.() ?? 0;
    const difference = offset - this.clock.skew;
    const standing = state.get("wallOffset");
    const isStale = standing?.by === self && Math.abs(standing.value - difference) > SMALLEST_STEP;
    if (!isStale && !(isKeeper && offset !== this.announcedOffset)) return;
    this.announcedOffset = offset;
    state.decide("wallOffset", difference);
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
