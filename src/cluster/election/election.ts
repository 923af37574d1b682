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
  /** Asked in case they know of an owner, and not waited for. */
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

    for (const peer of new Set([...candidates, ...formerMembers, ...bystanders])) {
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
    this.decidedAt ??= now;
    if (now - this.decidedAt < this.lastChance(this.decidedAt)) return undefined;
    return this.appointment(best, best === lead);
  }

  /** Answers that come long after the question mean that a cut has healed, and the owner may answer next. */
  private lastChance(decidedAt: Micros): Micros {
    const { contacts } = this.context;
    const owner = this.replaces?.state === "held" ? this.replaces.peer : undefined;
    if (owner === undefined || contacts.isClosed(owner)) return 0;
    return decidedAt - this.startedAt > contacts.timeout(owner) / 2 ? contacts.timeout(owner) : 0;
  }

  private appointment(peer: PeerId, favoured: boolean): Appointment {
    // An actuator must not be opened again because two peers named the same owner for different reasons.
    const isActuator = this.context.graph.outputs(this.node).length === 0;
    return { epoch: nextEpoch(this.replaces?.epoch, peer, favoured && !isActuator), peer };
  }
}
