import { hashText, mixHash } from "../../core/hash.ts";
import { MILLISECOND, type Micros } from "../../core/time.ts";
import type { Owner } from "../../engine/run/run-state.ts";
import { nextEpoch } from "../../engine/run/run-state.ts";
import type { Gossip } from "../run/gossip.ts";
import type { RunContext } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";

/** The share of its main thread that a peer may have in use and still be said to have room. */
export const FULL_LOAD = 0.75;

/** How long a better candidate is waited for, once a worse one is at hand. */
const LEAST_PATIENCE = 40 * MILLISECOND;
/** A peer that has just learnt of a workflow must not take a sensor from an owner that it has yet to hear of. */
const FIRST_SENSOR_PATIENCE = 400 * MILLISECOND;

export type Appointment = Pick<Owner, "epoch" | "peer">;

interface Electorate {
  readonly members: readonly PeerId[];
  /** Members that lately left the view. A peer that is cut off sees all the others leave, and must still count them. */
  readonly formerMembers: readonly PeerId[];
  /** Asked in case they know of an owner, or still hear a silent one. Only for that are they waited for, briefly. */
  readonly bystanders: readonly PeerId[];
}

/** Highest hash first, so that peers agree without talking, and a pool's nodes fall on different members. */
export function ranked(peers: Iterable<PeerId>, salt: number): PeerId[] {
  return [...new Set(peers)]
    .map((peer) => ({ peer, rank: mixHash(salt, hashText(peer)) }))
    .sort((a, b) => b.rank - a.rank)
    .map(({ peer }) => peer);
}

/**
 * One peer's search for a node's next owner. It asks the candidates for their tables, which either shows that
 * there is an owner already or proves them alive. Two searches that end differently cost time, and no more.
 */
export class Election {
  readonly startedAt: Micros;
  readonly replaces: Owner | undefined;
  /** It has left the node to an owner that others can reach. A new search must find out whether they still can. */
  isDropped = false;
  private readonly context: RunContext;
  private readonly gossip: Gossip;
  private readonly node: string;
  private readonly salt: number;
  private decidedAt: Micros | undefined;
  private candidateSince: Micros | undefined;

  constructor(context: RunContext, gossip: Gossip, node: string, salt: number) {
    this.context = context;
    this.gossip = gossip;
    this.node = node;
    this.salt = salt;
    this.replaces = context.state.ownerOf(node);
    this.startedAt = context.clock.now();
  }

  /** Gives the next owner once there is one. */
  decide({ members, formerMembers, bystanders }: Electorate): Appointment | undefined {
    const { context, gossip, node, startedAt } = this;
    const { self, graph, state, contacts } = context;
    const lead = state.ownerOf(graph.leadOf(node) ?? "")?.peer;
    const candidates = [
      ...new Set([...(lead === undefined ? [] : [lead]), ...ranked([...members, self], this.salt)]),
    ];
    const hasRoom = (peer: PeerId): boolean => (gossip.standingOf(peer, startedAt)?.load ?? 0) < FULL_LOAD;
    const isSilent = (peer: PeerId): boolean =>
      !gossip.standingOf(peer, startedAt) && !contacts.suspected(peer);
    const willing = candidates.filter(
      (peer) => !contacts.suspected(peer) && gossip.standingOf(peer, startedAt)?.offers.has(node),
    );
    const standsBy = (peer: PeerId): boolean =>
      gossip.standingOf(peer, startedAt)?.standsBy.has(node) === true;
    const best = willing.find(standsBy) ?? willing.find(hasRoom) ?? willing[0];
    const isOwnAffair = graph
      .inputs(node)
      .every(({ from, feedback }) => feedback || state.ownerOf(from)?.peer === self);
    if (best === self && lead === self && isOwnAffair) return this.appointment(self, true);

    const asked = new Set([...candidates, ...formerMembers, ...bystanders]);
    for (const peer of asked) {
      if (candidates.includes(peer) || formerMembers.includes(peer)) contacts.watch(peer);
      if (!best || !gossip.standingOf(peer, startedAt)) gossip.ask(peer, startedAt);
    }
    if (best === undefined) return undefined;
    const now = context.clock.now();
    this.candidateSince ??= now;
    const patience = Math.max(LEAST_PATIENCE, 2 * contacts.longestRoundTrip());
    if (
      candidates
        .slice(0, graph.isSensor(node) && !standsBy(best) ? undefined : candidates.indexOf(best))
        .some(isSilent) &&
      now - this.candidateSince < patience
    ) {
      return undefined;
    }
    if (graph.isSensor(node)) {
      if (!this.replaces && (now - startedAt < FIRST_SENSOR_PATIENCE || candidates.some(isSilent)))
        return undefined;
      // A peer that is cut off for a moment must not start a second copy of the whole workflow.
      const voters = [...new Set([...candidates, ...formerMembers])].filter(
        (peer) => !contacts.isDead(peer) && (peer !== this.replaces?.peer || this.replaces.state === "held"),
      );
      const answered = voters.filter((peer) => gossip.standingOf(peer, startedAt));
      if (2 * answered.length < voters.length) return undefined;
    }
    const owner = this.silentOwner;
    if (owner === undefined) return this.appointment(best, best === lead);
    const witnesses = [...asked].filter((peer) => peer !== self && peer !== owner);
    if (witnesses.some(isSilent) && now - this.candidateSince < patience) return undefined;
    this.decidedAt ??= now;
    const isHeard = witnesses.some((peer) => gossip.standingOf(peer, startedAt)?.hears.includes(owner));
    // An owner that others still hear is still acting, and needs time to find other keepers. Answers that came long
    // after the question mean that a cut has healed, and the owner may answer next.
    const isSpared = isHeard || this.decidedAt - startedAt > contacts.timeout(owner) / 2;
    if (isSpared && now - this.decidedAt < contacts.timeout(owner)) return undefined;
    // Or two peers that cannot reach each other would take a sensor from each other for as long as that lasts.
    this.isDropped = isHeard && graph.isSensor(node) && !this.hasReaderHere();
    return this.isDropped ? undefined : this.appointment(best, best === lead);
  }

  /** The owner to be replaced, if that has neither given the node up nor closed its link. */
  private get silentOwner(): PeerId | undefined {
    const owner = this.replaces?.state === "held" ? this.replaces.peer : undefined;
    return owner === undefined || this.context.contacts.isClosed(owner) ? undefined : owner;
  }

  private hasReaderHere(): boolean {
    const { graph, run } = this.context;
    return graph.outputs(this.node).some(({ to }) => run.tasks.nodes.has(to));
  }

  private appointment(peer: PeerId, favoured: boolean): Appointment {
    // An actuator must not be opened again because two peers named the same owner for different reasons.
    const isActuator = this.context.graph.outputs(this.node).length === 0;
    return { epoch: nextEpoch(this.replaces?.epoch, peer, favoured && !isActuator), peer };
  }
}
