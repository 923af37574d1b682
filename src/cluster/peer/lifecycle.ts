import type { Cancel } from "../../core/clock.ts";
import { andThen, type Eventually } from "../../core/eventually.ts";
import { isDans } from "../dans/dans-nodes.ts";
import { LoadBalancer } from "../election/load-balancer.ts";
import { nextEpoch } from "../routing/claims.ts";
import type { Claim } from "../run/messages.ts";
import type { HostedWorkflow } from "./hosted-workflow.ts";
import type { PeerParts } from "./parts.ts";

/** Takes one peer's share in a workflow from its beginning to its end, a tick at a time. */
export class Lifecycle {
  phase: "waiting" | "running" | "leaving" | "over" | "stopped" = "waiting";
  finished = false;
  private readonly workflow: HostedWorkflow;
  private readonly peer: PeerParts;
  private readonly relief: LoadBalancer;
  private memberships: readonly Cancel[] = [];
  private hasNews = false;
  private waking = false;

  constructor(workflow: HostedWorkflow, peer: PeerParts) {
    this.workflow = workflow;
    this.peer = peer;
    this.relief = new LoadBalancer(workflow, workflow.gossip);
  }

  /** Whether it needs the peer's ticks. */
  get isActive(): boolean {
    const { placement, residents } = this.workflow;
    return this.phase !== "stopped" && (placement.isActive || residents.owned().length > 0);
  }

  begin(): void {
    if (this.phase !== "waiting") return;
    const { deployment, shape, directory, dansNodes, claims, fit, fixed } = this.workflow;
    const { origin, poolOf } = deployment;
    this.phase = "running";
    this.memberships = [...fit].flatMap((index) => {
      const node = shape.node(index);
      return [directory.join(poolOf(node)), ...(isDans(node) ? [dansNodes.serve(index)] : [])];
    });
    if (origin) {
      const epoch = nextEpoch(undefined, origin.peer);
      for (const node of fixed) claims.merge({ node, epoch, peer: origin.peer, state: "held" });
    }
    this.wake();
  }

  /** Ticks soon, for something has happened that should not wait for the next tick. */
  wake(): void {
    if (this.waking) return;
    this.waking = true;
    this.workflow.clock.defer(() => {
      this.waking = false;
      this.tick();
      if (this.isActive) this.peer.keepTicking();
    });
  }

  /** Has the next tick tell other peers of the table. */
  spreadNews(): void {
    this.hasNews = true;
    this.wake();
  }

  tick(): void {
    if (this.phase === "waiting" || this.phase === "stopped") return;
    const { failures, gossip, ledger, clock } = this.workflow;
    failures.tick();
    if (this.phase !== "over") this.tend();
    if (this.hasNews) gossip.broadcast();
    this.hasNews = false;
    if (this.isActive) gossip.tick();
    ledger.tick(clock.now());
  }

  /** Takes on nothing more, and says whether all that runs here is ready to be handed over. */
  drain(): boolean {
    if (this.phase === "running") this.phase = "leaving";
    this.leavePools();
    return this.phase !== "leaving" || this.workflow.residents.drain();
  }

  shareCheckpoints(urgent: boolean): void {
    const { keeper, placement } = this.workflow;
    keeper.share(placement.standbys(), urgent);
  }

  vacateAll(): void {
    for (const node of this.workflow.residents.owned()) this.workflow.vacate(node);
  }

  stop(): Eventually {
    if (this.hasNews) this.workflow.gossip.broadcast();
    this.phase = "stopped";
    return this.closeAll();
  }

  private tend(): void {
    const { workflow } = this;
    const { residents, shape, claims, gossip } = workflow;
    this.followTable();
    for (const node of residents.owned()) {
      for (const sensor of shape.sensorsOf(node))
        workflow.contacts.watch(claims.of(sensor)?.peer ?? workflow.self);
    }
    if (residents.fixedSensorsAreOpen && !gossip.failure) workflow.placement.tick();
    residents.tick();
    this.shareCheckpoints(false);
    const move = this.phase === "running" && this.relief.tick(residents.instances.values());
    if (move) workflow.publish(move);
    if (this.phase === "running") workflow.adaptation?.tick(residents.instances.values());
    this.endSensors();
    if (shape.sensors.every((sensor) => claims.of(sensor)?.state === "done")) this.finish();
  }

  /** Closes the nodes that this peer has lost, and starts those that it has been given, once it knows the time. */
  private followTable(): void {
    const { workflow } = this;
    const { residents, shape, gossip, timekeeping } = workflow;
    const owned = residents.owned();
    for (const node of owned) {
      if (!workflow.offers(node) && !residents.statsOf(node)) workflow.vacate(node);
    }
    residents.closeSuperseded();
    const ownsSensor = owned.some((node) => shape.isSensor(node));
    if (this.isActive) timekeeping.tick(ownsSensor ? (claim: Claim) => workflow.publish(claim) : undefined);
    if (owned.length > 0 && this.phase === "running" && !gossip.failure && timekeeping.use())
      residents.startOwned();
  }

  private endSensors(): void {
    const { workflow } = this;
    for (const instance of workflow.residents.sensors) {
      if (workflow.gossip.ending) instance.stop();
      for (const node of instance.isDone ? instance.nodes : []) {
        const claim = workflow.claims.of(node);
        if (claim?.state === "held" && claim.epoch === instance.epoch)
          workflow.publish({ ...claim, state: "done" });
      }
    }
  }

  private finish(): void {
    this.phase = "over";
    void andThen(this.closeAll(), () => {
      this.finished = true;
      this.workflow.report({ type: "finished" });
    });
  }

  private closeAll(): Eventually {
    const { ledger, placement, adaptation, residents } = this.workflow;
    ledger.tell();
    this.leavePools();
    placement.close();
    adaptation?.auditions.close();
    return residents.close();
  }

  private leavePools(): void {
    for (const leave of this.memberships) leave();
    this.memberships = [];
  }
}
