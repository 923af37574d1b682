import type { Micros } from "../../core/time.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import { ranked } from "../election/election.ts";
import type { Gossip } from "../run/gossip.ts";
import type { RunContext } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";
import { LEAST_TIMEOUT } from "./failure-detector.ts";

const MOST_VOTERS = 4;
const MOST_BACKUPS = 2;
const MOST_ASKED = 8;
/** For a neighbour that has not answered, and may take no part in the run. */
const ASK_AGAIN_AFTER = 2 * SECOND;
/** The lease runs out this long before other peers would give up on its holder. */
const LEASE_MARGIN = 100 * MILLISECOND;
/** After a lapse, the voter that answers last may be the one that has just named a new owner. */
const LAST_VOTERS_TIME = 300 * MILLISECOND;
const KEEPER_FORGOTTEN_AFTER = 60 * SECOND;

/**
 * A few other peers of a run, which keep this one's backups and tell it whether it is cut off.
 *
 * - It `holds` a lease for as long as half of the voters, itself included, answer its pings. Other peers replace
 *   an owner only after a longer silence, so one that was frozen or cut off finds its lease gone.
 * - After a lapse, a voter counts only once it has also sent its run state, which would tell of a new owner. The rest
 *   get a moment to do so too.
 * - A voter that has died is forgotten at once. A silent one is forgotten only while the lease holds, so a peer that
 *   is cut off never comes to think that it is alone.
 * - Where each sensor and actuator has one fit peer, two sides of a cut cannot both act. Then only owners have voters, as
 *   backups, and they choose the owners of the nodes next to theirs, whom they ping anyway.
 */
export class Quorum {
  private readonly context: RunContext;
  private readonly gossip: Gossip;
  private readonly neighbours: () => readonly PeerId[];
  private readonly voters = new Set<PeerId>();
  private readonly askedAt = new Map<PeerId, Micros>();
  /** The nodes that another peer could run, as last seen with the lease held. */
  private readonly rivalled = new Set<string>();
  /** The sensors and actuators that may move. With none, the origin holds every checkpoint and no voters are needed. */
  private ends: string[] = [];
  private adjacentOwners: PeerId[] | undefined;
  private validUntil: Micros = Infinity;
  private lapsedAt: Micros | undefined;
  private halfAnsweredAt: Micros = -Infinity;
  private regainedAt: Micros = -Infinity;

  constructor(context: RunContext, gossip: Gossip, neighbours: () => readonly PeerId[]) {
    this.context = context;
    this.gossip = gossip;
    this.neighbours = neighbours;
  }

  get holds(): boolean {
    return this.lapsedAt === undefined && this.context.clock.now() < this.validUntil;
  }

  /** As a cut heals, some peers answer before others. Until all have had time to, their silence proves nothing. */
  get hasHeldForLong(): boolean {
    return this.holds && this.context.clock.now() - this.regainedAt > LEAST_TIMEOUT;
  }

  /** A peer that is cut off loses sight of the others, so only one that holds the lease may forget a rival. */
  hasRival(node: string): boolean {
    const { context, rivalled } = this;
    if (context.members(node).some((peer) => peer !== context.self)) rivalled.add(node);
    else if (this.holds && context.run.tasks.nodes.has(node)) rivalled.delete(node);
    return rivalled.has(node);
  }

  onOwner(): void {
    this.adjacentOwners = undefined;
  }

  onGraph(): void {
    const { graph } = this.context;
    this.adjacentOwners = undefined;
    const isEnd = (name: string): boolean => graph.isSensor(name) || graph.outputs(name).length === 0;
    this.ends = graph.nodes.map(({ name }) => name).filter((name) => isEnd(name) && !graph.isFixed(name));
  }

  /** The voters that answer, longest known first. With an origin, that alone: the run does not outlive it. */
  backups(): PeerId[] {
    const { origin, self, contacts } = this.context;
    const peers = origin === undefined ? [...this.voters] : origin === self ? [] : [origin];
    return peers.filter((peer) => !contacts.suspected(peer));
  }

  /** The peers that may hold what an earlier owner left. */
  keepers(): PeerId[] {
    return this.context.state.all("keeper").flatMap(({ subject, value }) => (value ? subject : []));
  }

  /** This peer has been given something to keep. */
  announceKeeping(): void {
    const { state, self } = this.context;
    if (this.ends.length > 0 && !state.get("keeper", self)?.value) state.decide("keeper", true, 0, self);
  }

  tick(): void {
    const { contacts, clock, state, graph, run } = this.context;
    if (this.ends.length === 0) return;
    const now = clock.now();
    const isContested = this.reviewEnds();
    if (now >= this.validUntil) this.lapsedAt ??= now;
    for (const peer of this.keepers()) {
      if (isContested || contacts.suspected(peer)) contacts.watch(peer);
      const isGone = contacts.isDead(peer) || (this.holds && contacts.silence(peer) > KEEPER_FORGOTTEN_AFTER);
      if (isGone) state.decide("keeper", false, 0, peer);
    }
    for (const peer of this.voters) {
      contacts.watch(peer);
      const silence = contacts.silence(peer);
      if (contacts.isDead(peer) || (this.holds && silence > LEAST_TIMEOUT && silence > graph.longestHold))
        this.voters.delete(peer);
    }
    if (isContested) this.recruit(this.nearby(), MOST_VOTERS, now);
    else if (run.tasks.nodes.size > 0) this.recruitOwners(now);
    else if (this.holds) this.voters.clear();
    this.renew(now);
  }

  /** Tells the others whether the ends here have rivals, and says whether any end may have one. */
  private reviewEnds(): boolean {
    const { state, run } = this.context;
    const isSole = (end: string): boolean => state.get("sole", end)?.value === true;
    for (const end of this.ends)
      if (run.tasks.nodes.has(end) && this.hasRival(end) === isSole(end))
        state.decide("sole", !isSole(end), 0, end);
    return !this.ends.every(isSole);
  }

  private nearby(): PeerId[] {
    const { origin } = this.context;
    return [...(origin === undefined ? [] : [origin]), ...this.neighbours().slice(0, MOST_ASKED)];
  }

  private recruitOwners(now: Micros): void {
    const { self, contacts } = this.context;
    this.adjacentOwners ??= this.findAdjacentOwners();
    const owners = this.adjacentOwners.filter((peer) => peer !== self && !contacts.suspected(peer));
    this.recruit(owners.length > 0 ? owners : this.nearby(), MOST_BACKUPS, now);
    // The voters from before go once an owner has taken their place.
    const chosen = [...this.voters].filter((peer) => owners.includes(peer)).slice(0, MOST_BACKUPS);
    if (chosen.length > 0)
      for (const peer of this.voters) if (!chosen.includes(peer)) this.voters.delete(peer);
  }

  private findAdjacentOwners(): PeerId[] {
    const { state, graph, run } = this.context;
    const adjacent = [...run.tasks.nodes].flatMap((node) => [
      ...graph.inputs(node).map(({ from }) => from),
      ...graph.outputs(node).map(({ to }) => to),
    ]);
    return [...new Set(adjacent.flatMap((node) => state.ownerOf(node)?.peer ?? []))];
  }

  private recruit(others: readonly PeerId[], most: number, now: Micros): void {
    const { voters, gossip, askedAt } = this;
    const { contacts, self, id } = this.context;
    const answering = (): number =>
      [...voters].filter(
        (peer) => !contacts.suspected(peer) && (most === MOST_VOTERS || others.includes(peer)),
      ).length;
    if (answering() >= most) return;
    for (const peer of askedAt.keys()) if (!others.includes(peer)) askedAt.delete(peer);
    for (const peer of ranked(
      others.filter((each) => each !== self && !voters.has(each)),
      id,
    )) {
      if (gossip.standingOf(peer, now - 2 * ASK_AGAIN_AFTER) && !contacts.suspected(peer)) {
        if (answering() < most) voters.add(peer);
      } else if (now - (askedAt.get(peer) ?? -Infinity) >= ASK_AGAIN_AFTER) {
        askedAt.set(peer, now);
        contacts.watch(peer);
        gossip.ask(peer);
      }
    }
  }

  private renew(now: Micros): void {
    const { gossip, lapsedAt } = this;
    const { contacts } = this.context;
    const voters = [...this.voters];
    const leaseFrom = (peer: PeerId): Micros => {
      const answeredAt = contacts.answeredAt(peer);
      if (lapsedAt !== undefined && !gossip.standingOf(peer, lapsedAt)) gossip.ask(peer, lapsedAt);
      else if (answeredAt >= (lapsedAt ?? -Infinity))
        return answeredAt + Math.max(LEAST_TIMEOUT, 4 * contacts.roundTrip(peer)) - LEASE_MARGIN;
      return -Infinity;
    };
    // One that has never answered a ping is new, and says nothing either way.
    const known = voters.filter((peer) => contacts.answeredAt(peer) > -Infinity);
    const needed = Math.max(
      Math.floor(known.length / 2),
      known.some((peer) => !contacts.suspected(peer)) ? 1 : 0,
    );
    const leases = known.map(leaseFrom).sort((a, b) => b - a);
    const until = needed === 0 ? now + LEAST_TIMEOUT - LEASE_MARGIN : leases[needed - 1];
    if (until === undefined || until <= now) return;
    if (lapsedAt !== undefined && needed > 0) {
      this.halfAnsweredAt = this.halfAnsweredAt < lapsedAt ? now : this.halfAnsweredAt;
      const isWaiting = now - this.halfAnsweredAt < LAST_VOTERS_TIME + 2 * contacts.longestRoundTrip();
      if (isWaiting && leases.some((lease) => lease <= now)) return;
      this.regainedAt = now;
    }
    this.validUntil = until;
    this.lapsedAt = undefined;
  }
}
