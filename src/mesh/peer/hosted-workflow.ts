import type { Cancel, Clock } from "../../core/clock.ts";
import { FaultError, messageOf } from "../../core/errors.ts";
import { hashText } from "../../core/hash.ts";
import { isAdaptable } from "../../runtime/adaptation/adaptable.ts";
import { behaviorOf } from "../../runtime/engine.ts";
import type { Environment, Mode } from "../../runtime/environment.ts";
import { andThen, type Eventually } from "../../runtime/eventually.ts";
import type { Behavior } from "../../workflow/graph.ts";
import { MeshAdaptation } from "../adaptation/mesh-adaptation.ts";
import type { Directory } from "../directory/types.ts";
import { ClaimTable, generationOf, nextEpoch } from "../routing/claims.ts";
import type { Contacts } from "../routing/contacts.ts";
import { DansOutbox } from "../routing/dans-outbox.ts";
import { Gossip } from "../routing/gossip.ts";
import { Keeper } from "../routing/keeper.ts";
import type { Claim, Post } from "../routing/messages.ts";
import { Outbox, type OutboxOwner } from "../routing/outbox.ts";
import type { LossReason } from "../routing/run-context.ts";
import { type Edge, Shape } from "../routing/shape.ts";
import type { PeerId } from "../substrate.ts";
import { DansNodes, isDans } from "./dans-nodes.ts";
import type { Deployment, WorkflowEvent } from "./deployment.ts";
import type { Effort } from "./effort.ts";
import { Failures } from "./failures.ts";
import { Ledger } from "./ledger.ts";
import type { PeerParts } from "./parts.ts";
import { Placement } from "./placement.ts";
import { Relief } from "./relief.ts";
import { Residents } from "./residents.ts";
import type { Site } from "./site.ts";

import { Timekeeping } from "./timekeeping.ts";

/** One peer's share in one version of a workflow. */
export class HostedWorkflow implements Site {
  readonly deployment: Deployment;
  readonly run: number;
  readonly self: PeerId;
  readonly clock: Clock;
  readonly workflowClock: Clock;
  readonly mode: Mode;

  readonly shape: Shape;
  readonly contacts: Contacts;
  readonly effort: Effort;
  readonly directory: Directory;
  readonly createExecutor: Environment["createExecutor"];
  readonly claims = new ClaimTable((claim, former) => this.onClaim(claim, former));
  readonly gossip: Gossip;
  readonly keeper = new Keeper(this);
  readonly residents = new Residents(this, () => this.wake());
  readonly placement = new Placement(this, this);
  readonly timekeeping: Timekeeping;
  readonly ledger: Ledger;
  readonly adaptation: MeshAdaptation | undefined;
  phase: "waiting" | "running" | "leaving" | "over" | "stopped" = "waiting";
  finished = false;
  private readonly peer: PeerParts;
  private readonly relief: Relief;
  private readonly dansNodes: DansNodes;
  private readonly fit: ReadonlySet<number>;
  private readonly fixed: ReadonlySet<number>;
  private readonly failures = new Failures(this);
  private memberships: readonly Cancel[] = [];
  private hasNews = false;
  private waking = false;

  /** It does nothing until `predecessor`, the closing of an earlier version, is over. */
  constructor(peer: PeerParts, deployment: Deployment, predecessor: Eventually) {
    const { workflow, version, origin } = deployment;
    this.peer = peer;
    this.deployment = deployment;
    this.run = hashText(JSON.stringify([workflow.name, version]));
    this.self = peer.substrate.id;
    this.clock = peer.substrate.clock;
    this.mode = deployment.mode;

    this.shape = new Shape(workflow);
    this.contacts = peer.contacts;
    this.effort = peer.effort;
    this.directory = peer.directory;
    this.createExecutor = peer.createExecutor;
    const indexes = [...workflow.nodes.keys()];
    this.fixed = new Set(indexes.filter((node) => origin?.nodes.includes(this.shape.node(node).name)));
    this.fit = new Set(
      indexes.filter((node) => !this.isFixed(node) && deployment.fits(this.shape.node(node))),
    );
    this.gossip = new Gossip(this, {
      standing: () => ({
        offers: [...this.fit].filter((node) => this.offers(node)),
        load: this.effort.load,
        skew: this.timekeeping.clock.skew,
      }),
      audience: () => this.placement.audience(),
    });
    this.timekeeping = new Timekeeping(this, this.gossip, origin?.peer);
    this.workflowClock = this.timekeeping.clock;
    const adapts = deployment.adapts && isAdaptable(workflow, this.mode);
    this.adaptation = adapts ? new MeshAdaptation(this, workflow) : undefined;
    this.relief = new Relief(this, this.gossip);
    this.dansNodes = new DansNodes(this, {
      ...peer,
      run: this.run,
      poolOf: (node) => deployment.poolOf(node),
      serverOf: (node) => this.residents.serverOf(node),
    });
    this.ledger = new Ledger({
      emitted: () => this.residents.owned().map((node) => [node, this.residents.statsOf(node)?.emitted ?? 0]),
      onLost: (node, reason, count) => this.report({ type: "lost", node: this.nameOf(node), reason, count }),
    });
    void andThen(predecessor, () => this.begin());
  }

  /** Whether it needs the peer's ticks. */
  get isActive(): boolean {
    return this.phase !== "stopped" && (this.placement.isActive || this.residents.owned().length > 0);
  }

  readonly post: Post = (to, type, body) => {
    try {
      this.peer.send(to, Object.assign(body, { type, run: this.run }));
    } catch (cause) {
      // An edge sets aside the one object at fault. Anything else leaves the node no way to go on.
      if (type === "route.data" || !("node" in body)) throw cause;
      const message = `It holds a value that cannot be sent to another peer: ${messageOf(cause)}`;
      this.fail(body.node as number, new FaultError("unsendable", message, { cause }));
    }
  };

  readonly report = (event: WorkflowEvent): void =>
    this.peer.report({ ...event, workflow: this.deployment.workflow.name });

  isFixed(node: number): boolean {
    return this.fixed.has(node);
  }

  offers(node: number): boolean {
    return this.phase === "running" && this.fit.has(node) && !this.failures.shuns(node);
  }

  members(node: number): readonly PeerId[] {
    return this.placement.members(node);
  }

  neighbours(): readonly PeerId[] {
    return this.peer.substrate.neighbours();
  }

  behaviorOf(index: number): Behavior {
    const node = this.shape.node(index);
    return (
      node.behaviors[this.claims.choiceOf(index)?.behavior ?? -1] ??
      behaviorOf(node, this.deployment.behaviors ?? {})
    );
  }

  createOutbox(edge: Edge, owner: OutboxOwner): Outbox {
    if (!isDans(this.shape.node(edge.to)) || this.isFixed(edge.to)) return new Outbox(this, edge, owner);
    return new DansOutbox(this, edge, owner, this.dansNodes.senderFor(edge));
  }

  lose(node: number, reason: LossReason, count: number): void {
    this.ledger.lose(node, reason, count);
  }

  onWaiting(node: number, message: string): void {
    this.report({ type: "waiting", node: this.nameOf(node), message });
  }

  publish(claim: Claim): void {
    this.claims.merge(claim);
    this.spreadNews();
  }

  setBehavior(node: number, behavior: number): void {
    this.claims.choose({ node, behavior, epoch: nextEpoch(this.claims.choiceOf(node)?.epoch, this.self) });
    this.residents.applyBehavior(node);
    this.spreadNews();
  }

  endInput(): void {
    this.gossip.ending = true;
    this.spreadNews();
  }

  fail(node: number, thrown: unknown): void {
    this.failures.add(node, thrown);
  }

  /** Ticks soon, for something has happened that should not wait for the next tick. */
  wake(): void {
    if (this.waking) return;
    this.waking = true;
    this.clock.defer(() => {
      this.waking = false;
      this.tick();
      if (this.isActive) this.peer.keepTicking();
    });
  }

  tick(): void {
    if (this.phase === "waiting" || this.phase === "stopped") return;
    this.failures.tick();
    if (this.phase !== "over") this.tend();
    if (this.hasNews) this.gossip.broadcast();
    this.hasNews = false;
    if (this.isActive) this.gossip.tick();
    this.ledger.tick(this.clock.now());
  }

  /** Takes on nothing more, and says whether all that runs here is ready to be handed over. */
  drain(): boolean {
    if (this.phase === "running") this.phase = "leaving";
    this.leavePools();
    return this.phase !== "leaving" || this.residents.drain();
  }

  /** The checkpoints go first, so that they are there when a standby takes over. */
  shareCheckpoints(): void {
    this.keeper.share(this.placement.standbys(), true);
  }

  vacateAll(): void {
    for (const node of this.residents.owned()) this.vacate(node);
  }

  stop(): Eventually {
    if (this.hasNews) this.gossip.broadcast();
    this.phase = "stopped";
    this.ledger.tell();
    return this.closeAll();
  }

  private begin(): void {
    if (this.phase !== "waiting") return;
    const { origin, poolOf } = this.deployment;
    this.phase = "running";
    this.memberships = [...this.fit].flatMap((index) => {
      const node = this.shape.node(index);
      return [this.directory.join(poolOf(node)), ...(isDans(node) ? [this.dansNodes.serve(index)] : [])];
    });
    if (origin) {
      const epoch = nextEpoch(undefined, origin.peer);
      for (const node of this.fixed) this.claims.merge({ node, epoch, peer: origin.peer, state: "held" });
    }
    this.wake();
  }

  private tend(): void {
    const { residents, shape, claims, gossip } = this;
    const owned = residents.owned();
    for (const node of owned) {
      if (!this.isFixed(node) && !this.offers(node) && !residents.statsOf(node)) this.vacate(node);
    }
    residents.closeSuperseded();
    const publish = owned.some((node) => shape.isSensor(node))
      ? (claim: Claim) => this.publish(claim)
      : undefined;
    if (this.isActive) this.timekeeping.tick(publish);
    if (owned.length > 0 && this.phase === "running" && !gossip.failure && this.timekeeping.use())
      residents.startOwned();
    for (const node of residents.owned()) {
      for (const sensor of shape.sensorsOf(node)) this.contacts.watch(claims.of(sensor)?.peer ?? this.self);
    }
    if (residents.fixedSensorsAreOpen && !gossip.failure) this.placement.tick();
    residents.tick();
    this.keeper.share(this.placement.standbys(), false);
    const move = this.phase === "running" && this.relief.tick(residents.instances.values());
    if (move) this.publish(move);
    if (this.phase === "running") this.adaptation?.tick(residents.instances.values());
    for (const instance of residents.sensors) {
      if (gossip.ending) instance.stop();
      for (const node of instance.isDone ? instance.nodes : []) {
        const claim = claims.of(node);
        if (claim?.state === "held" && claim.epoch === instance.epoch)
          this.publish({ ...claim, state: "done" });
      }
    }
    if (shape.sensors.every((sensor) => claims.of(sensor)?.state === "done")) this.finish();
  }

  private finish(): void {
    this.phase = "over";
    this.ledger.tell();
    void andThen(this.closeAll(), () => {
      this.finished = true;
      this.report({ type: "finished" });
    });
  }

  private closeAll(): Eventually {
    this.leavePools();
    this.placement.close();
    this.adaptation?.auditions.close();
    return this.residents.close();
  }

  private leavePools(): void {
    for (const leave of this.memberships) leave();
    this.memberships = [];
  }

  vacate(node: number): void {
    const claim = this.claims.of(node);
    if (claim?.peer === this.self && !this.isFixed(node)) this.publish({ ...claim, state: "vacated" });
  }

  private spreadNews(): void {
    this.hasNews = true;
    this.wake();
  }

  private onClaim(claim: Claim, former: Claim | undefined): void {
    this.wake();
    if (claim.node === this.shape.nodes.length) return;
    this.residents.onClaim(claim);
    if (claim.epoch === former?.epoch) return;
    this.placement.onClaim(claim);
    // Nobody else may think of telling an owner that it no longer is one.
    if (former && former.peer !== claim.peer) this.clock.defer(() => this.gossip.tell(former.peer));
    if (claim.peer === this.self) this.hasNews = true;
    const { node, peer, epoch } = claim;
    this.report({ type: "placed", node: this.nameOf(node), peer, generation: generationOf(epoch) });
  }

  private nameOf(node: number): string {
    return this.shape.node(node).name;
  }
}
