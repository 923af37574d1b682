import { hashText, mixHash } from "../../core/hash.ts";
import type { Micros } from "../../core/time.ts";
import { SECOND } from "../../core/time.ts";
import type { Owner } from "../../engine/run/run-state.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import { shortfalls } from "../directory/screening.ts";
import type { Directory, PoolView } from "../directory/types.ts";
import type { Gossip } from "../run/gossip.ts";
import type { RunContext } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";
import { Election, ranked } from "./election.ts";

const SAY_WAITING_AFTER = 1.5 * SECOND;
/** An owner that is replaced this soon may be one that only some of the node's neighbours can reach. */
const UNSETTLED_TIMEOUTS = 6;
const STANDBYS = 2;
const MOST_BYSTANDERS = 8;

interface PlacementHost {
  readonly directory: Directory;
  readonly gossip: Gossip;
  /** Whether this peer can reach at least half of the others. */
  hasQuorum(): boolean;
  neighbours(): readonly PeerId[];
  onWaiting(node: string, message: string): void;
}

/**
 * Sees to it that nodes have owners. A peer looks after the nodes next to those that it owns, and the sensors
 * that it could run itself, which have no sender to miss them.
 *
 * Its duties are worked out again only after `review`. Each `tick` watches their owners, and holds an election
 * for each that has none, or one that does not answer.
 */
export class Placement {
  /** What each node that has no owner is waiting for. */
  readonly waiting = new Map<string, string>();
  private readonly context: RunContext;
  private readonly host: PlacementHost;
  private readonly views = new Map<string, { pool: string; view: PoolView }>();
  private readonly elections = new Map<string, Election>();
  private readonly lastSeen = new Map<string, Map<PeerId, Micros>>();
  private readonly ownedSince = new Map<string, Micros>();
  /** The nodes that it looks after and does not own, and the peers that its own nodes depend on. */
  private duties: { nodes: string[]; peers: Set<PeerId> } | undefined;

  constructor(context: RunContext, host: PlacementHost) {
    this.context = context;
    this.host = host;
  }

  /** Whether this peer has anything to look after. */
  get isActive(): boolean {
    return this.views.size > 0;
  }

  members(node: string): PeerId[] {
    return (this.views.get(node)?.view.members() ?? []).map(({ id }) => id);
  }

  /** Whether this peer is one of those that would take a sensor over from its owner. */
  isStandbyFor(sensor: string, owner: PeerId): boolean {
    const { self, contacts } = this.context;
    const others = this.members(sensor).filter((peer) => peer !== owner && !contacts.suspected(peer));
    return ranked(others, this.anchorOf(sensor)).slice(0, STANDBYS).includes(self);
  }

  /** Owners, and the pools where an election for this peer's nodes, or for a sensor, would ask. */
  audience(): PeerId[] {
    const { state, graph, self } = this.context;
    const peers = new Set(state.contents().owners.map(({ peer }) => peer));
    for (const peer of this.bystanders()) peers.add(peer);
    for (const [node, { view }] of this.views) {
      if (this.owns(node) || graph.isSensor(node)) for (const { id } of view.members()) peers.add(id);
    }
    peers.delete(self);
    return [...peers];
  }

  onNewOwner(node: string): void {
    this.ownedSince.set(node, this.context.clock.now());
  }

  /** The owners, the graph or this peer's offers have changed. */
  review(): void {
    this.duties = undefined;
  }

  tick(): void {
    const { graph, state, contacts, self, origin } = this.context;
    this.duties ??= this.findDuties();
    const { nodes, peers } = this.duties;
    for (const peer of peers) contacts.watch(peer);
    for (const node of nodes) {
      const owner = state.ownerOf(node);
      const isSensor = graph.isSensor(node);
      if (isSensor) this.rememberMembers(node);
      // In a large pool only the members that an election would ask need watch.
      const acts = !(isSensor && origin !== self && owner && this.isOutsideView(node));
      if (owner && acts && isSensor) contacts.watch(owner.peer);
      if (acts && this.isVacant(node, owner)) this.elect(node, owner);
      else this.endElection(node);
    }
  }

  close(): void {
    for (const node of this.views.keys()) this.keepView(node, false);
  }

  private findDuties(): { nodes: string[]; peers: Set<PeerId> } {
    const { context } = this;
    const { graph, state, self } = context;
    const nodes = new Set<string>();
    const peers = new Set<PeerId>();
    for (const { name } of graph.nodes) {
      const owner = state.ownerOf(name);
      const sendsTo = graph.inputs(name).some(({ from }) => this.owns(from));
      const isNeighbour = sendsTo || graph.outputs(name).some(({ to }) => this.owns(to));
      const standsBy = (context.origin === self || context.offers(name)) && owner?.state !== "done";
      const isDuty = graph.isSensor(name) ? standsBy : owner ? isNeighbour : sendsTo;
      const isMovable = !graph.isFixed(name);
      this.keepView(name, isMovable && (isDuty || this.owns(name)));
      if (isDuty && isMovable && (graph.isSensor(name) || !this.owns(name))) nodes.add(name);
      if (owner && isNeighbour) peers.add(owner.peer);
      // Checkpoints are kept on the sensors' peers.
      if (this.owns(name))
        for (const sensor of graph.sensorsOf(name)) peers.add(state.ownerOf(sensor)?.peer ?? self);
    }
    for (const node of this.views.keys()) if (!graph.find(node)) this.keepView(node, false);
    for (const notes of [this.lastSeen, this.ownedSince])
      for (const node of notes.keys()) if (!graph.find(node)) notes.delete(node);
    for (const node of this.elections.keys()) if (!nodes.has(node)) this.endElection(node);
    return { nodes: [...nodes], peers };
  }

  private isVacant(node: string, owner: Owner | undefined): boolean {
    const { contacts, clock, graph } = this.context;
    if (!owner || owner.state === "vacated") return true;
    if (!contacts.suspected(owner.peer)) return false;
    if (contacts.isDead(owner.peer)) return true;
    // When a cut heals, word of a new owner may come before that peer's answers do.
    const isNew = clock.now() - (this.ownedSince.get(node) ?? -Infinity) < contacts.timeout(owner.peer);
    // If the other side of a cut can run the node's sensors, it has the node too.
    const mayFork =
      !this.host.hasQuorum() &&
      graph.sensorsOf(node).some((sensor) => !this.owns(sensor) || this.context.hasRival(sensor));
    return !isNew && !mayFork;
  }

  private endElection(node: string): void {
    if (this.elections.delete(node)) this.waiting.delete(node);
  }

  private owns(node: string): boolean {
    return this.context.run.tasks.nodes.has(node);
  }

  /** Peers that hear of all that happens, or with no origin, at least of much. */
  private bystanders(): readonly PeerId[] {
    const { origin } = this.context;
    return origin === undefined ? this.host.neighbours().slice(0, MOST_BYSTANDERS) : [origin];
  }

  private rememberMembers(sensor: string): void {
    const now = this.context.clock.now();
    const seen = this.lastSeen.get(sensor) ?? new Map<PeerId, Micros>();
    this.lastSeen.set(sensor, seen);
    for (const peer of this.members(sensor)) seen.set(peer, now);
    for (const [peer, at] of seen) if (now - at > this.context.graph.hold(sensor)) seen.delete(peer);
  }

  private isOutsideView(node: string): boolean {
    const members = this.members(node);
    return members.length > 1 && !members.includes(this.context.self);
  }

  private anchorOf(node: string): number {
    return mixHash(this.context.id, hashText(node));
  }

  private keepView(node: string, isWanted: boolean): void {
    const kept = this.views.get(node);
    const pool = isWanted ? this.context.poolOf(node) : undefined;
    if (kept?.pool === pool) return;
    if (pool === undefined) this.views.delete(node);
    else this.views.set(node, { pool, view: this.host.directory.view(pool, this.anchorOf(node)) });
    kept?.view.close();
  }

  private elect(node: string, owner: Owner | undefined): void {
    const { context, host } = this;
    const now = context.clock.now();
    const isSensor = context.graph.isSensor(node);
    let election = this.elections.get(node);
    if (!election || election.replaces?.epoch !== owner?.epoch || election.replaces?.state !== owner?.state) {
      const age = now - (this.ownedSince.get(node) ?? -Infinity);
      const isUnsettled =
        owner && !isSensor && age < UNSETTLED_TIMEOUTS * context.contacts.timeout(owner.peer);
      const salt = isUnsettled ? mixHash(this.anchorOf(node), owner.epoch) : this.anchorOf(node);
      election = new Election(context, host.gossip, node, salt);
      this.elections.set(node, election);
    }
    // The directory may fail to show fit peers, as when its ring has split, and some may own other nodes.
    const owners = this.waiting.has(node) && !isSensor ? context.state.contents().owners : [];
    const next = election.decide({
      members: [...this.members(node), ...owners.map(({ peer }) => peer)],
      formerMembers: [...(this.lastSeen.get(node)?.keys() ?? [])],
      bystanders:
        isSensor || context.origin !== undefined || owner?.state === "held" ? this.bystanders() : [],
    });
    if (next) context.appoint(node, next.epoch, next.peer);
    else if (election.isDropped) this.endElection(node);
    else if (!this.waiting.has(node) && !context.offers(node)) {
      if (now - election.startedAt < SAY_WAITING_AFTER + 8 * context.contacts.longestRoundTrip()) return;
      const message = describeNeed(context.graph.node(node));
      this.waiting.set(node, message);
      host.onWaiting(node, message);
    }
  }
}

export function describeNeed(node: WorkflowNode): string {
  const wanted = [
    ...(node.use === undefined ? [] : [`"${node.use}" on offer and allowed`]),
    ...shortfalls({ tags: [] }, node),
  ];
  return `It waits for a peer that can run it${wanted.length > 0 ? `: one with ${wanted.join(", and ")}` : ""}.`;
}
