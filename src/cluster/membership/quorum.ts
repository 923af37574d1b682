import type { Micros } from "../../core/time.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import { ranked } from "../election/election.ts";
import type { Gossip } from "../run/gossip.ts";
import type { RunContext } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";
import { LEAST_TIMEOUT } from "./failure-detector.ts";

const MOST_VOTERS = 4;
const MOST_ASKED = 8;
/** For a neighbour that has not answered, and may take no part in the run. */
const ASK_AGAIN_AFTER = 2 * SECOND;
/** The lease runs out this long before other peers would give up on its holder. */
const LEASE_MARGIN = 100 * MILLISECOND;
const KEEPER_FORGOTTEN_AFTER = 60 * SECOND;

/**
 * A few other peers of a run, which keep this one's backups and tell it whether it is cut off.
 *
 * - It `holds` a lease for as long as half of the voters, itself included, answer its pings. Other peers replace
 *   an owner only after a longer silence, so one that was frozen or cut off finds its lease gone.
 * - After a lapse, a voter counts only once it has also sent its run state, which would tell of a new owner.
 * - A voter that has died is forgotten at once. A silent one is forgotten only while the lease holds, so a peer that
 *   is cut off never comes to think that it is alone.
 */
export class Quorum {
  private readonly context: RunContext;
  private readonly gossip: Gossip;
  private readonly neighbours: () => readonly PeerId[];
  private readonly voters = new Set<PeerId>();
  private readonly askedAt = new Map<PeerId, Micros>();
  private validUntil: Micros = Infinity;
  private lapsedAt: Micros | undefined;

  constructor(context: RunContext, gossip: Gossip, neighbours: () => readonly PeerId[]) {
    this.context = context;
    this.gossip = gossip;
    this.neighbours = neighbours;
  }

  get holds(): boolean {
    return this.lapsedAt === undefined && this.context.clock.now() < this.validUntil;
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
    if (!state.get("keeper", self)?.value) state.decide("keeper", true, 0, self);
  }

  tick(): void {
    const { contacts, clock, state, graph } = this.context;
    const now = clock.now();
    if (now >= this.validUntil) this.lapsedAt ??= now;
    for (const peer of this.keepers()) {
      contacts.watch(peer);
      const isGone = contacts.isDead(peer) || (this.holds && contacts.silence(peer) > KEEPER_FORGOTTEN_AFTER);
      if (isGone) state.decide("keeper", false, 0, peer);
    }
    for (const peer of this.voters) {
      contacts.watch(peer);
      const silence = contacts.silence(peer);
      if (contacts.isDead(peer) || (this.holds && silence > LEAST_TIMEOUT && silence > graph.longestHold))
        this.voters.delete(peer);
    }
    this.recruit(now);
    this.renew(now);
  }

  private recruit(now: Micros): void {
    const { voters, gossip, askedAt } = this;
    const { contacts, origin, self, id } = this.context;
    const answering = (): number => [...voters].filter((peer) => !contacts.suspected(peer)).length;
    if (answering() >= MOST_VOTERS) return;
    const others = [...(origin === undefined ? [] : [origin]), ...this.neighbours().slice(0, MOST_ASKED)];
    for (const peer of askedAt.keys()) if (!others.includes(peer)) askedAt.delete(peer);
    for (const peer of ranked(
      others.filter((each) => each !== self && !voters.has(each)),
      id,
    )) {
      if (gossip.standingOf(peer, now - 2 * ASK_AGAIN_AFTER) && !contacts.suspected(peer)) {
        if (answering() < MOST_VOTERS) voters.add(peer);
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
    const until =
      needed === 0
        ? now + LEAST_TIMEOUT - LEASE_MARGIN
        : known.map(leaseFrom).sort((a, b) => b - a)[needed - 1];
    if (until === undefined || until <= now) return;
    this.validUntil = until;
    this.lapsedAt = undefined;
  }
}
