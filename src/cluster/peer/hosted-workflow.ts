import type { Clock } from "../../core/clock.ts";
import { FaultError, messageOf } from "../../core/errors.ts";
import { andThen, type Eventually } from "../../core/eventually.ts";
import { hashText } from "../../core/hash.ts";
import { isAdaptable } from "../../engine/adapt/adaptable.ts";
import { behaviorOf } from "../../engine/engine.ts";
import type { Environment, Mode } from "../../engine/task/environment.ts";
import type { Behavior } from "../../workflow/graph.ts";
import { MeshAdaptation } from "../adaptation/mesh-adaptation.ts";
import { Outbox, type OutboxOwner } from "../channel/outbox.ts";
import { CheckpointReplica } from "../checkpoint/checkpoint-replica.ts";
import { DansNodes, isDans } from "../dans/dans-nodes.ts";
import type { Directory } from "../directory/types.ts";
import { Placement } from "../election/placement.ts";
import type { Effort } from "../membership/effort.ts";
import type { FailureDetector } from "../membership/failure-detector.ts";
import { ClaimTable, generationOf, nextEpoch } from "../routing/claims.ts";
import { type Edge, Shape } from "../routing/shape.ts";
import { Gossip } from "../run/gossip.ts";
import { Ledger } from "../run/ledger.ts";
import type { Claim, Post } from "../run/messages.ts";
import type { LossReason } from "../run/run-context.ts";
import { Timekeeping } from "../run/timekeeping.ts";
import type { PeerId } from "../substrate.ts";
import type { Deployment, WorkflowEvent } from "./deployment.ts";
import { Failures } from "./failures.ts";
import { Lifecycle } from "./lifecycle.ts";
import type { PeerParts } from "./parts.ts";
import { Residents } from "./residents.ts";
import type { Site } from "./site.ts";

/** One peer's share in one version of a workflow: its parts, and what they ask of each other. */
export class HostedWorkflow implements Site {
  readonly deployment: Deployment;
  readonly run: number;
  readonly self: PeerId;
  readonly clock: Clock;
  readonly workflowClock: Clock;
  readonly mode: Mode;
  readonly shape: Shape;
  readonly contacts: FailureDetector;
  readonly effort: Effort;
  readonly directory: Directory;
  readonly createExecutor: Environment["createExecutor"];
  readonly claims = new ClaimTable((claim, former) => this.onClaim(claim, former));
  readonly gossip: Gossip;
  readonly keeper = new CheckpointReplica(this);
  readonly residents = new Residents(this, () => this.lifecycle.wake());
  readonly placement = new Placement(this, this);
  readonly timekeeping: Timekeeping;
  readonly ledger: Ledger;
  readonly adaptation: MeshAdaptation | undefined;
  readonly lifecycle: Lifecycle;
  readonly dansNodes: DansNodes;
  readonly failures = new Failures(this);
  /** The nodes that stay with the origin, and those of the rest that this peer could run. */
  readonly fixed: ReadonlySet<number>;
  readonly fit: ReadonlySet<number>;
  private readonly peer: PeerParts;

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
    this.lifecycle = new Lifecycle(this, peer);
    void andThen(predecessor, () => this.lifecycle.begin());
  }

  readonly post: Post = (to, type, body) => {
    try {
      this.peer.send(to, Object.assign(body, { type, run: this.run }));
    } catch (cause) {
      // An edge or an audition sets aside the one object at fault. Anything else leaves the node no way to go on.
      if (type === "route.data" || type === "route.audition" || !("node" in body)) throw cause;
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
    return this.lifecycle.phase === "running" && this.fit.has(node) && !this.failures.shuns(node);
  }

  members(node: number): readonly PeerId[] {
    return this.placement.members(node);
  }

  neighbours(): readonly PeerId[] {
    return this.peer.substrate.neighbours();
  }

  backlog(peer: PeerId): number {
    return this.peer.substrate.backlog(peer);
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
    return this.dansNodes.createOutbox(edge, owner);
  }

  lose(node: number, reason: LossReason, count: number): void {
    this.ledger.lose(node, reason, count);
  }

  onWaiting(node: number, message: string): void {
    this.report({ type: "waiting", node: this.nameOf(node), message });
  }

  publish(claim: Claim): void {
    this.claims.merge(claim);
    this.lifecycle.spreadNews();
  }

  setBehavior(node: number, behavior: number): void {
    this.claims.choose({ node, behavior, epoch: nextEpoch(this.claims.choiceOf(node)?.epoch, this.self) });
    this.residents.applyBehavior(node);
    this.lifecycle.spreadNews();
  }

  endInput(): void {
    this.gossip.ending = true;
    this.lifecycle.spreadNews();
  }

  fail(node: number, thrown: unknown): void {
    this.failures.add(node, thrown);
  }

  vacate(node: number): void {
    const claim = this.claims.of(node);
    if (claim?.peer === this.self && !this.isFixed(node)) this.publish({ ...claim, state: "vacated" });
  }

  private onClaim(claim: Claim, former: Claim | undefined): void {
    this.lifecycle.wake();
    if (claim.node === this.shape.nodes.length) return;
    this.residents.onClaim(claim);
    if (claim.epoch === former?.epoch) return;
    this.placement.onClaim(claim);
    // Nobody else may think of telling an owner that it no longer is one.
    if (former && former.peer !== claim.peer) this.clock.defer(() => this.gossip.tell(former.peer));
    if (claim.peer === this.self) this.lifecycle.spreadNews();
    const { node, peer, epoch } = claim;
    this.report({ type: "placed", node: this.nameOf(node), peer, generation: generationOf(epoch) });
  }

  private nameOf(node: number): string {
    return this.shape.node(node).name;
  }
}
