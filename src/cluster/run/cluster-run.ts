import type { Clock } from "../../core/clock.ts";
import { assert, FaultError, messageOf } from "../../core/errors.ts";
import type { Eventually } from "../../core/eventually.ts";
import { allOf, andThen } from "../../core/eventually.ts";
import { hashText } from "../../core/hash.ts";
import type { Micros } from "../../core/time.ts";
import { SECOND } from "../../core/time.ts";
import { ownMember } from "../../core/value-path.ts";
import { Adapter } from "../../engine/adapt/adapter.ts";
import type { Sampler } from "../../engine/observe/sampler.ts";
import type { NodeStats } from "../../engine/observe/stats.ts";
import type { Channel, Graph } from "../../engine/run/graph.ts";
import { isHelper } from "../../engine/run/node-kinds.ts";
import type { Peers } from "../../engine/run/peers.ts";
import type { ControllerOptions } from "../../engine/run/run-controller.ts";
import { RunController } from "../../engine/run/run-controller.ts";
import type { Decision, Owner, RunState } from "../../engine/run/run-state.ts";
import { generationOf } from "../../engine/run/run-state.ts";
import type { StateChanges } from "../../engine/run/state-reader.ts";
import type { FirstPlan, Version } from "../../engine/run/version.ts";
import type { SensorGroup } from "../../engine/sensors/sensor-group.ts";
import type { Environment, Mode } from "../../engine/task/environment.ts";
import type { ProcessorTask } from "../../engine/task/processor-task.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import { Outbox } from "../channel/outbox.ts";
import { CheckpointReplica } from "../checkpoint/checkpoint-replica.ts";
import { madeOf } from "../checkpoint/made.ts";
import { SavedStates } from "../checkpoint/saved-states.ts";
import type { DansParts } from "../dans/dans-nodes.ts";
import { DansNodes, isDans } from "../dans/dans-nodes.ts";
import type { Directory } from "../directory/types.ts";
import { LostOwners } from "../election/lost-owners.ts";
import { Placement } from "../election/placement.ts";
import type { Effort } from "../membership/effort.ts";
import type { FailureDetector } from "../membership/failure-detector.ts";
import { Quorum } from "../membership/quorum.ts";
import type { Rpc } from "../rpc.ts";
import { Standbys } from "../sources/standbys.ts";
import type { CallServer } from "../spread/call-server.ts";
import type { PeerId, Substrate } from "../substrate.ts";
import { CostExchange } from "./cost-exchange.ts";
import type { Deployment, SharedVersion } from "./deployment.ts";
import type { Recipients } from "./dispatch.ts";
import { ACROSS_VERSIONS, HANDLERS } from "./dispatch.ts";
import { Equipment } from "./equipment.ts";
import { Gossip } from "./gossip.ts";
import { Ledger } from "./ledger.ts";
import type { LinksHost } from "./links-host.ts";
import type { Body, Post, RunMessageType } from "./messages.ts";
import { Offers } from "./offers.ts";
import { Quarantine } from "./quarantine.ts";
import { RemoteSamples } from "./remote-samples.ts";
import { SensorLinks } from "./sensor-links.ts";
import { TaskLinks } from "./task-links.ts";
import { Timekeeping } from "./timekeeping.ts";

const QUIET_TICK = SECOND;

/** What all the runs on one peer share. */
export interface PeerParts extends Pick<DansParts, "dans" | "checked"> {
  readonly substrate: Substrate;
  readonly directory: Directory;
  readonly rpc: Rpc;
  readonly contacts: FailureDetector;
  readonly effort: Effort;
  readonly threads: ControllerOptions["threads"];
  /** Throws if the message holds something that cannot be encoded. */
  send(to: PeerId, message: { type: RunMessageType }): void;
  keepTicking(): void;
  runs(): ClusterRun[];
}

/**
 * What a mesh adds to a run: it gives the run's controller its `Peers`.
 *
 * - Messages come in by `receive`, and time passes by `tick`. Whatever should not wait for a tick calls `wake`.
 * - It never starts or ends a task. It only writes owners into the run state, and the controller follows them.
 * - Once the controller has closed, it only answers gossip, so that a peer that missed the end learns of it.
 */
export class ClusterRun implements Peers, Recipients {
  readonly deployment: Deployment;
  readonly id: number;
  readonly self: PeerId;
  readonly origin: PeerId | undefined;
  readonly clock: Clock;
  readonly mode: Mode;
  readonly contacts: FailureDetector;
  readonly effort: Effort;
  readonly run: RunController;
  readonly state: RunState;
  readonly gossip: Gossip;
  readonly quorum: Quorum;
  readonly standbys: Standbys;
  readonly replica = new CheckpointReplica(this, () => this.quorum.announceKeeping());
  readonly costs: CostExchange;
  readonly savedStates: SavedStates;
  readonly samples: RemoteSamples;
  readonly placement: Placement;
  readonly offered: Offers;
  readonly timekeeping: Timekeeping;
  readonly ledger: Ledger;
  readonly taskLinks = new Map<string, TaskLinks>();
  readonly sensorLinks = new Set<SensorLinks>();
  private readonly peer: PeerParts;
  private readonly dansNodes: DansNodes;
  private readonly lostOwners: LostOwners;
  private readonly equipment: Equipment;
  private readonly linksHost: LinksHost;

  private followed: Version | undefined;
  private tickAllAt: Micros = -Infinity;
  private hasNews = false;
  private isHearing = false;
  private isWaking = false;
  private isLeaving = false;

  constructor(peer: PeerParts, deployment: Deployment) {
    const { substrate, directory, rpc } = peer;
    const isGuest = deployment.origin !== substrate.id;
    const threads = (isGuest && peer.threads?.forGuest?.()) || peer.threads;
    const { version, mode, pace, adapts, report } = deployment;
    this.peer = peer;
    this.deployment = deployment;
    this.id = hashText(deployment.id);
    this.self = substrate.id;
    this.origin = deployment.origin;
    this.clock = substrate.clock;
    this.mode = mode;
    this.contacts = peer.contacts;
    this.effort = peer.effort;
    this.costs = new CostExchange(this, adapts === true, () => peer.runs().map(({ costs }) => costs));
    this.run = new RunController(version, {
      clock: this.clock,
      mode,
      pace,
      threads,
      peers: this,
      createAdapter: (run) => new Adapter(run),
      report,
    });
    this.state = this.run.state;
    this.gossip = new Gossip(this, {
      standing: () => ({
        offers: this.offered.nodes,
        standsBy: this.standbys.ready,
        hears: this.contacts.askers(),
        load: this.effort.load,
        skew: this.timekeeping.clock.skew,
      }),
      audience: () => this.placement.audience(),
    });
    this.placement = new Placement(this, {
      directory,
      gossip: this.gossip,
      hasQuorum: () => this.quorum.hasHeldForLong,
      neighbours: () => substrate.neighbours(),
      onWaiting: (node, message) => report({ type: "waiting", node, message }),
    });
    this.quorum = new Quorum(this, this.gossip, () => substrate.neighbours());
    this.standbys = new Standbys(this, (sensor, owner) => this.placement.isStandbyFor(sensor, owner));
    this.dansNodes = new DansNodes(this, { ...peer, serverOf: (node) => this.serverOf(node) });
    this.offered = new Offers(this, directory, this.dansNodes);
    this.timekeeping = new Timekeeping(this, this.gossip);
    this.lostOwners = new LostOwners(this.contacts, this.timekeeping.clock);
    const quarantine = new Quarantine(this, this.lostOwners, () => this.gossip.broadcast());
    this.equipment = new Equipment(this, this.quorum, quarantine);
    this.savedStates = new SavedStates(this, rpc);
    this.samples = new RemoteSamples(this, rpc);
    this.ledger = new Ledger({
      emitted: () => [...this.run.tasks.placed].map(([node, { task }]) => [node, task.stats().emitted]),
      onLost: (node, reason, count) => report({ type: "lost", node, reason, count }),
      warn: (node, message) => report({ type: "warning", node, message }),
    });
    this.linksHost = {
      quorum: this.quorum,
      standbys: this.standbys,
      lostOwners: this.lostOwners,
      savedStates: this.savedStates,
      createOutbox: (channel, sender) =>
        isDans(this.graph.node(channel.to)) && !this.graph.isFixed(channel.to)
          ? this.dansNodes.createOutbox(channel, sender)
          : new Outbox(this, channel, sender),
      made: (node) => madeOf(node, this.version),
      onClosed: (links) => {
        if (links instanceof SensorLinks) this.sensorLinks.delete(links);
        else if (links instanceof TaskLinks && this.taskLinks.get(links.node) === links)
          this.taskLinks.delete(links.node);
      },
    };
    this.run.afterwards(() => threads?.close?.());
    this.run.afterwards(() => this.close());
  }

  get graph(): Graph {
    return this.run.graph;
  }

  get version(): SharedVersion {
    return this.run.version as SharedVersion;
  }

  /** Whether it needs the peer's ticks. */
  get isActive(): boolean {
    const { run, placement, offered } = this;
    return run.phase === "running" && (placement.isActive || offered.isShunning || run.tasks.nodes.size > 0);
  }

  readonly post: Post = (to, type, body) => {
    try {
      this.peer.send(to, Object.assign(body, { type, run: this.id, version: this.version.serial }));
    } catch (cause) {
      // A channel sets aside the one object at fault. Anything else leaves the node no way to go on.
      const node = this.graph.find(String(ownMember(body, "node")));
      if (type === "route.data" || type === "route.log" || !node) throw cause;
      const message = `It holds a value that cannot be sent to another peer: ${messageOf(cause)}`;
      this.run.fail(node, new FaultError("unsendable", message, { cause }), false);
    }
  };

  receive(type: RunMessageType, body: Body<RunMessageType>, from: PeerId): void {
    const { run } = this;
    if (run.phase === "new") return;
    const isForOtherVersion = !ACROSS_VERSIONS.has(type) && body.version !== this.version.serial;
    // A subscription's reader may be known to one end before the other.
    const isForOtherNode = "node" in body && !this.graph.find(body.node);
    if (type !== "route.table" && (run.phase !== "running" || isForOtherVersion || isForOtherNode)) {
      this.gossip.ask(from);
      return;
    }
    this.isHearing = true;
    try {
      HANDLERS[type](this, body as never, from);
    } finally {
      this.isHearing = false;
    }
    if (type !== "route.table" || ownMember(body, "digest") !== undefined) return;
    if (this.hasSkipped(body.version)) this.deployment.onSkippedVersion?.(from);
    this.wake();
  }

  /**
   * Whether other peers run a version that this one never had, and must: one that an edit is yet to replace, where this
   * peer joined during that edit, or one that took over while this peer was away.
   */
  hasSkipped(serial: number): boolean {
    const { run, state, version } = this;
    const inForce = state.get("inForce")?.serial ?? 0;
    if (run.phase !== "running" || serial < inForce) return false;
    if (serial < version.serial) return run.tasks.nodes.size === 0;
    return serial > version.serial && serial === inForce && serial < (run.settlingFor ?? 0);
  }

  /** Ticks soon, for something has happened that should not wait for the next tick. */
  wake(): void {
    if (this.isWaking) return;
    this.isWaking = true;
    this.clock.defer(() => {
      this.isWaking = false;
      this.tick();
      if (this.isActive) this.peer.keepTicking();
    });
  }

  tick(): void {
    const { run, gossip } = this;
    if (run.phase === "running") this.followState();
    if (this.hasNews) gossip.broadcast();
    this.hasNews = false;
    if (this.isActive) gossip.tick();
    this.ledger.tick(this.clock.now());
  }

  /** Takes on nothing more, and says whether all that runs here is ready to be handed over. */
  drain(): boolean {
    this.isLeaving = true;
    this.offered.withdraw();
    this.placement.review();
    if (this.run.phase !== "running") return true;
    // Senders first, so that each node has been given all that there is before it stops taking it.
    return (
      [...this.sensorLinks].filter((links) => !links.drain()).length === 0 &&
      this.graph.nodes.every(({ name }) => this.taskLinks.get(name)?.drain() ?? true)
    );
  }

  vacateAll(): void {
    for (const node of this.run.tasks.nodes) if (!this.graph.isFixed(node)) this.run.vacate(node);
  }

  offers(node: string): boolean {
    return this.offered.nodes.has(node);
  }

  hasRival(node: string): boolean {
    return this.quorum.hasRival(node);
  }

  members(node: string): PeerId[] {
    return this.placement.members(node);
  }

  poolOf(node: string): string {
    return this.version.poolOf(this.graph.node(node));
  }

  backlog(peer: PeerId): number {
    return this.peer.substrate.backlog(peer);
  }

  appoint(node: string, epoch: number, peer: PeerId): void {
    this.hasNews = true;
    this.state.setOwner({ node, epoch, peer, state: "held", readyFor: this.version.serial });
  }

  outboxOf(channel: Channel | undefined): Outbox | undefined {
    const links =
      channel && (this.run.tasks.placed.get(channel.from)?.links as TaskLinks | SensorLinks | undefined);
    return links?.outboxes.find((outbox) => outbox.channel.key === channel?.key);
  }

  serverOf(node: string, copy?: number): CallServer {
    return this.offered.serverOf(node, copy);
  }

  environmentFor(node: string): Environment {
    return this.equipment.measured(this.run.environmentFor(this.graph.node(node)));
  }

  mayStart(): boolean {
    return !this.isLeaving && this.run.isUpToDate && !this.state.get("failure") && this.timekeeping.use();
  }

  equip(node: WorkflowNode, environment: Environment, epoch: number, isFixed: boolean): Environment {
    return this.equipment.forTask(node, environment, epoch, isFixed);
  }

  linkProcessor(task: ProcessorTask, epoch: number): TaskLinks {
    const effort = this.equipment.effortOf(task.environment);
    const links = new TaskLinks(this, task, epoch, effort, this.linksHost);
    this.taskLinks.set(task.node.name, links);
    return links;
  }

  linkSensors(group: SensorGroup, epoch: number): SensorLinks {
    const links = new SensorLinks(this, group, epoch, this.linksHost);
    this.sensorLinks.add(links);
    return links;
  }

  onOwner(owner: Owner, former: Owner | undefined): void {
    const { node, peer, epoch } = owner;
    this.tickAllAt = -Infinity;
    this.quorum.onOwner();
    this.hasNews ||= !this.isHearing || peer === this.self;
    this.wake();
    if (epoch !== former?.epoch || owner.state !== former.state) this.placement.review();
    if (epoch === former?.epoch) return;
    this.placement.onNewOwner(node);
    this.lostOwners.onNewOwner(node, former);
    // Nobody else may think of telling an owner that it no longer is one.
    if (former && former.peer !== peer) this.clock.defer(() => this.gossip.tell(former.peer));
    const known = this.graph.find(node);
    if (known && !isHelper(known))
      this.deployment.report({ type: "placed", node, peer, generation: generationOf(epoch) });
  }

  /**
   * Each peer passes a decision on, since its maker may know no owner to tell. `keeper` and `sole` are made by
   * peers that do, and need no relay.
   */
  onDecision({ kind }: Decision): void {
    this.hasNews ||= !this.isHearing || (kind !== "keeper" && kind !== "sole");
    this.wake();
  }

  onGraph(): void {
    if (this.followed !== this.version && !this.isLeaving) {
      this.offered.follow(this.version);
      this.replica.forgetRemoved();
      // Other peers' elections wait to hear what this one offers now.
      this.hasNews ||= this.followed !== undefined;
    }
    this.followed = this.version;
    this.quorum.onGraph();
    this.placement.review();
    this.wake();
  }

  onFailure(node: string, error: Error, wasOpening: boolean): boolean {
    // The origin takes back an edit whose node opens nowhere, so that is no reason to end the run.
    // The serial tells of an edit, since a peer that joined late may have begun with the edited version.
    const isEdited = this.version.serial > 1;
    const isRetried = !this.graph.isFixed(node) && (this.origin === undefined || (wasOpening && isEdited));
    this.ledger.forgetRate(node);
    if (isRetried) this.run.vacate(node);
    if (isRetried && !this.offered.shun(node)) return true;
    this.placement.review();
    this.deployment.report({ type: "failed", node, error, isRetried });
    return isRetried;
  }

  publish(workflow: Workflow, plan: FirstPlan): Promise<void> {
    const { atOrigin } = this.deployment;
    assert(atOrigin, "only the origin edits a run");
    return atOrigin.publish(workflow, plan);
  }

  statsOf(node: WorkflowNode, here: NodeStats | undefined): NodeStats | undefined {
    return this.deployment.atOrigin?.statsOf(node, here) ?? here;
  }

  sample(sampler: Sampler): unknown[] {
    return this.samples.take(sampler);
  }

  readStates(nodes: ReadonlyMap<string, number>): Promise<Map<string, StateChanges>> {
    return this.savedStates.readElsewhere(nodes);
  }

  private followState(): void {
    const { run, state, graph } = this;
    const { tasks } = run;
    if (this.offered.tick()) this.placement.review();
    if (tasks.nodes.size > tasks.placed.size && run.isUpToDate) {
      for (const node of tasks.nodes) if (!tasks.find(node) && !this.offers(node)) run.vacate(node);
    }
    if (this.isActive) this.timekeeping.tick(graph.sensors.some((sensor) => tasks.nodes.has(sensor)));
    if (this.isActive) this.quorum.tick();
    if (tasks.isOpen && run.isUpToDate && !state.get("failure")) this.placement.tick();
    if (this.mode === "live" && this.isActive && this.mayStart() && this.standbys.tick()) this.hasNews = true;
    let isStarting = tasks.nodes.size > tasks.placed.size;
    for (const links of this.sensorLinks) links.tick();
    const now = this.clock.now();
    const ticksAll = now >= this.tickAllAt;
    if (ticksAll) this.tickAllAt = now + QUIET_TICK;
    for (const links of this.taskLinks.values()) {
      if (links.isQuiet && !ticksAll) continue;
      links.tick();
      isStarting ||= links.task.phase === "new" || links.task.phase === "closed";
    }
    // What the controller waits for may come by the mere passing of time.
    if (isStarting || run.isSettling || [...this.sensorLinks].some(({ isAwaited }) => isAwaited)) run.wake();

    this.samples.tick();
    if (ticksAll) this.savedStates.tick();
    if (this.isLeaving || !run.isUpToDate) return;
    this.costs.tick();
  }

  private close(): Eventually {
    if (this.hasNews) this.gossip.broadcast();
    this.hasNews = false;
    this.ledger.tell();
    this.placement.close();
    return andThen(allOf([this.offered.close(), this.standbys.close()]), () => {
      if (this.run.isComplete) this.deployment.report({ type: "finished" });
    });
  }
}
