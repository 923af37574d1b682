import { mixHash } from "../../core/hash.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import { shortfalls } from "../directory/screening.ts";
import type { Directory, PoolView } from "../directory/types.ts";
import type { Deployment } from "../peer/deployment.ts";
import type { Gossip } from "../run/gossip.ts";
import type { Claim } from "../run/messages.ts";
import type { RunContext } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";
import { Election, ranked } from "./election.ts";

const SAY_WAITING_AFTER = 1.5 * SECOND;
/** An owner that is replaced this soon may be one that only some of the node's neighbours can reach. */
const UNSETTLED_TIMEOUTS = 6;
const STANDBYS = 2;
const MOST_BYSTANDERS = 8;

export interface PlacementHost {
  readonly run: number;
  readonly deployment: Deployment;
  readonly directory: Directory;
  readonly gossip: Gossip;
  neighbours(): readonly PeerId[];
  isFixed(node: number): boolean;
  /** Whether this peer would take the node on. */
  offers(node: number): boolean;
  publish(claim: Claim): void;
  onWaiting(node: number, message: string): void;
}

/**
 * Sees to it that nodes have owners. A peer looks after the nodes next to those that it owns, and the sensors
 * that it could run itself, which have no sender to miss them.
 */
export class Placement {
  /** What each node that has no owner is waiting for. */
  readonly waiting = new Map<number, string>();
  private readonly context: RunContext;
  private readonly host: PlacementHost;
  private readonly views = new Map<number, PoolView>();
  private readonly elections = new Map<number, Election>();
  private readonly lastSeen = new Map<number, Map<PeerId, Micros>>();
  private readonly ownedSince = new Map<number, Micros>();

  constructor(context: RunContext, host: PlacementHost) {
    this.context = context;
    this.host = host;
  }

  /** Whether this peer has anything to look after. */
  get isActive(): boolean {
    return this.views.size > 0;
  }

  members(node: number): PeerId[] {
    return (
      this.views
        .get(node)
        ?.members()
        .map(({ id }) => id) ?? []
    );
  }

  /** The peers that would take over the sensors that this one owns. */
  standbys(): PeerId[] {
    const { shape, self, contacts } = this.context;
    const standbysOf = (sensor: number): PeerId[] =>
      ranked(this.members(sensor), this.anchorOf(sensor))
        .filter((peer) => peer !== self && !contacts.suspected(peer))
        .slice(0, STANDBYS);
    return [...new Set(shape.sensors.filter((sensor) => this.owns(sensor)).flatMap(standbysOf))];
  }

  /** Owners, and the pools where an election for this peer's nodes, or for a sensor, would ask. */
  audience(): PeerId[] {
    const { claims, shape, self } = this.context;
    const peers = new Set(claims.contents().claims.map(({ peer }) => peer));
    for (const peer of this.bystanders()) peers.add(peer);
    for (const node of this.views.keys()) {
      if (this.owns(node) || shape.isSensor(node)) for (const peer of this.members(node)) peers.add(peer);
    }
    peers.delete(self);
    return [...peers];
  }

  onClaim({ node }: Claim): void {
    this.ownedSince.set(node, this.context.clock.now());
  }

  tick(): void {
    const { shape, claims, contacts, self } = this.context;
    for (const node of shape.nodes.keys()) {
      const claim = claims.of(node);
      const isNeighbour = this.sendsTo(node) || this.readsFrom(node);
      const isOrigin = this.host.deployment.origin?.peer === self;
      const standsBy =
        shape.isSensor(node) && (isOrigin || this.host.offers(node)) && claim?.state !== "done";
      const movable = !this.host.isFixed(node);
      const duty = shape.isSensor(node) ? standsBy : claim ? isNeighbour : this.sendsTo(node);
      this.keepView(node, movable && (duty || this.owns(node)));
      if (standsBy && movable) this.rememberMembers(node);
      // In a large pool only the members that an election would ask need watch.
      const acts = duty && movable && !(standsBy && !isOrigin && claim && this.isOutsideView(node));
      if (claim && (isNeighbour || acts)) contacts.watch(claim.peer);
      const isVacant = !claim || claim.state === "vacated" || contacts.suspected(claim.peer);
      if (acts && isVacant) this.elect(node, claim);
      else {
        this.elections.delete(node);
        this.waiting.delete(node);
      }
    }
  }

  close(): void {
    for (const node of this.views.keys()) this.keepView(node, false);
  }

  private owns(node: number): boolean {
    const claim = this.context.claims.of(node);
    return claim?.peer === this.context.self && claim.state !== "vacated";
  }

  private sendsTo(node: number): boolean {
    return this.context.shape.inputs(node).some(({ from }) => this.owns(from));
  }

  private readsFrom(node: number): boolean {
    return this.context.shape.outputs(node).some(({ to }) => this.owns(to));
  }

  /** Peers that hear of all that happens, or with no origin, at least of much. */
  private bystanders(): readonly PeerId[] {
    const { origin } = this.host.deployment;
    return origin ? [origin.peer] : this.host.neighbours().slice(0, MOST_BYSTANDERS);
  }

  private rememberMembers(sensor: number): void {
    const now = this.context.clock.now();
    const seen = this.lastSeen.get(sensor) ?? new Map<PeerId, Micros>();
    this.lastSeen.set(sensor, seen);
    for (const peer of this.members(sensor)) seen.set(peer, now);
    for (const [peer, at] of seen) if (now - at > this.context.shape.hold(sensor)) seen.delete(peer);
  }

  private isOutsideView(node: number): boolean {
    const members = this.members(node);
    return members.length > 1 && !members.includes(this.context.self);
  }

  private anchorOf(node: number): number {
    return mixHash(this.host.run, node);
  }

  private keepView(node: number, wanted: boolean): void {
    const view = this.views.get(node);
    if (wanted && !view) {
      const { directory, deployment } = this.host;
      this.views.set(
        node,
        directory.view(deployment.poolOf(this.context.shape.node(node)), this.anchorOf(node)),
      );
    } else if (!wanted && view) {
      view.close();
      this.views.delete(node);
    }
  }

  private elect(node: number, claim: Claim | undefined): void {
    const { context, host } = this;
    const now = context.clock.now();
    let election = this.elections.get(node);
    if (!election || election.replaces !== claim) {
      const age = now - (this.ownedSince.get(node) ?? -Infinity);
      const unsettled =
        claim &&
        !context.shape.isSensor(node) &&
        age < UNSETTLED_TIMEOUTS * context.contacts.timeout(claim.peer);
      const salt = unsettled ? mixHash(this.anchorOf(node), claim.epoch) : this.anchorOf(node);
      election = new Election(context, host.gossip, node, salt);
      this.elections.set(node, election);
    }
    const isSensor = context.shape.isSensor(node);
    // The directory may fail to show fit peers, as when its ring has split, and some may own other nodes.
    const owners = this.waiting.has(node) && !isSensor ? context.claims.contents().claims : [];
    const next = election.decide({
      members: [...this.members(node), ...owners.map(({ peer }) => peer)],
      formerMembers: [...(this.lastSeen.get(node)?.keys() ?? [])],
      bystanders: isSensor || host.deployment.origin ? this.bystanders() : [],
    });
    if (next) host.publish(next);
    else if (!this.waiting.has(node) && !host.offers(node)) {
      if (now - election.startedAt < SAY_WAITING_AFTER + 8 * context.contacts.longestRoundTrip()) return;
      const message = describeNeed(context, node);
      this.waiting.set(node, message);
      host.onWaiting(node, message);
    }
  }
}

export function describeNeed({ shape }: RunContext, index: number): string {
  const node = shape.node(index);
  const wanted = [
    ...(node.use === undefined ? [] : [`"${node.use}" on offer and allowed`]),
    ...shortfalls({ tags: [] }, node),
  ];
  return `It waits for a peer that can run it${wanted.length > 0 ? `: one with ${wanted.join(", and ")}` : ""}.`;
}
