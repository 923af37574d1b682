import { andThen, type Eventually, guarded } from "../../core/eventually.ts";
import { type Inlet, MAIN_PORT } from "../../core/stream.ts";
import { MILLISECOND, type Micros } from "../../core/time.ts";
import { Pressure } from "../../engine/channel/pressure.ts";
import type { KeyRecord } from "../../engine/task/key-table.ts";
import type { NodeSnapshot } from "../../engine/task/processor-task.ts";
import type { Behavior } from "../../workflow/graph.ts";
import { Inbox } from "../channel/inbox.ts";
import type { Outbox } from "../channel/outbox.ts";
import { canBeCapturedInPassing, captureInPassing, captureWhole } from "../checkpoint/capture.ts";
import { CheckpointStore } from "../checkpoint/checkpoint-store.ts";
import { type Capture, type Checkpointed, Checkpointer } from "../checkpoint/checkpointer.ts";
import { Effort } from "../membership/effort.ts";
import type { Body, Checkpoint } from "../run/messages.ts";
import type { PeerId } from "../substrate.ts";
import { environmentFor, type Site } from "./site.ts";
import { createStage, type Stage } from "./stage.ts";

/** After this long, pings and other nodes get their turn. */
const LONGEST_TURN: Micros = 5 * MILLISECOND;
const MOST_PER_READING = 64;

/** A filter, fusion or actuator on the peer that owns it. It starts from the last checkpoint, if there is one. */
export class Instance implements Checkpointed {
  readonly node: number;
  readonly epoch: number;
  readonly inboxes: readonly Inbox[];
  readonly outboxes: readonly Outbox[];
  readonly store: CheckpointStore | undefined;
  readonly effort: Effort;
  readonly stage: Stage;
  phase: Checkpointed["phase"] = "recalling";
  private readonly site: Site;
  private readonly pressure = new Pressure();
  private readonly checkpointer: Checkpointer;
  private readonly acts: boolean;
  private readonly capturesInPassing: boolean;
  /** The opening or closing of the operator that is under way. */
  private settling: Eventually = undefined;
  private stageIsOpen = false;
  private hasOpened = false;
  private behavior: Behavior;
  private pumping = false;
  private followingUp = false;
  private draining = false;
  private perReading = 1;

  constructor(site: Site, node: number, epoch: number) {
    const { shape } = site;
    this.site = site;
    this.node = node;
    this.epoch = epoch;
    this.acts = shape.node(node).operator?.role === "actuator";
    // What is sent round a loop is saved with the checkpoint, and so must be all there when that is taken.
    this.capturesInPassing =
      canBeCapturedInPassing(shape.node(node)) && shape.outputs(node).every(({ feedback }) => !feedback);
    this.behavior = site.behaviorOf(node);
    this.effort = new Effort(site.clock, site.effort);
    this.stage = createStage(
      site,
      node,
      epoch,
      environmentFor(site, node, this.pressure, this.effort, this.followUpSoon),
    );
    const owner = {
      epoch,
      pressure: this.pressure,
      onReleased: () => this.checkpoint(),
      onNeeded: this.followUpSoon,
    };
    this.inboxes = shape.inputs(node).map((edge) => new Inbox(site, edge, epoch));
    this.outboxes = shape.outputs(node).map((edge) => site.createOutbox(edge, owner));
    this.store = site.isFixed(node) ? undefined : new CheckpointStore(site, node, epoch);
    this.checkpointer = new Checkpointer(site, this);
  }

  tick(): void {
    if (this.phase === "recalling") this.recall();
    for (const outbox of this.outboxes) outbox.tick();
    if (!this.takesInput) return;
    for (const inbox of this.inboxes) inbox.tick();
    if (this.site.mode === "live" && this.phase === "running") this.presumeProgress();
    if (this.stageIsOpen) this.stage.tick?.();
    this.checkpoint();
  }

  onData(data: Body<"route.data">): void {
    if (!this.takesInput) return;
    this.inboxes[data.input]?.onData(data);
    this.pumpSoon();
  }

  onRecalled(answer: Body<"route.recalled">, from: PeerId): void {
    if (this.phase !== "recalling") return;
    this.store?.onRecalled(answer, from);
    this.tick();
  }

  onStored(answer: Body<"route.stored">, from: PeerId): void {
    if (!this.takesInput) return;
    this.store?.onStored(answer, from);
    this.checkpoint();
  }

  /** Takes no more input, and says whether a successor would now have nothing to do again. */
  drain(): boolean {
    this.draining = true;
    this.checkpoint();
    return !this.takesInput || this.checkpointer.isCurrent;
  }

  setBehavior(behavior: Behavior): void {
    if (this.stageIsOpen && behavior !== this.behavior) {
      this.behavior = behavior;
      this.stage.setBehavior(behavior);
    }
  }

  readKeys(found: (keys: readonly KeyRecord[] | undefined) => void): void {
    if (this.stageIsOpen) this.stage.whenQuiet(() => found(this.stage.keys()));
    else found(this.hasOpened ? this.stage.keys() : undefined);
  }

  isEager(): boolean {
    return this.acts && this.store !== undefined && this.site.members(this.node).length > 1;
  }

  capture(callback: (capture: Capture) => void): void {
    const { stage, effort } = this;
    if (!this.stageIsOpen || !this.store) callback({ stage: undefined, isThrough: () => true });
    else if (this.capturesInPassing) callback(effort.measure(() => captureInPassing(stage)));
    else stage.whenQuiet(() => void this.attempt(() => callback(effort.measure(() => captureWhole(stage)))));
  }

  close(): Eventually {
    this.phase = "closed";
    for (const outbox of this.outboxes) outbox.close();
    return this.closeStage();
  }

  private get takesInput(): boolean {
    return this.phase === "running" || this.phase === "ending" || this.phase === "finished";
  }

  private checkpoint(): void {
    if (this.takesInput) this.attempt(() => this.checkpointer.advance(this.draining));
  }

  private attempt(work: () => Eventually): Eventually {
    return guarded(work, (error) => this.site.fail(this.node, error));
  }

  private presumeProgress(): void {
    const furthest = Math.max(...this.inboxes.map(({ progress }) => progress));
    for (const inbox of this.inboxes) if (inbox.presumeProgress(furthest)) this.pumpSoon();
  }

  private recall(): void {
    const recalled = this.store ? this.store.recall() : { checkpoint: undefined };
    if (!recalled) return;
    this.phase = "opening";
    this.settling = this.attempt(() => this.open(recalled.checkpoint));
  }

  private open(checkpoint: Checkpoint | undefined): Eventually {
    const { stage } = this;
    for (const [index, snapshot] of checkpoint?.inputs.entries() ?? [])
      this.inboxes[index]?.restore(snapshot);
    for (const [index, snapshot] of checkpoint?.outputs.entries() ?? [])
      this.outboxes[index]?.restore(snapshot);
    if (checkpoint?.finished) {
      // Opening an actuator again might empty the file that it wrote.
      this.phase = "finished";
      for (const outbox of this.outboxes) outbox.end();
      return;
    }
    for (const outbox of this.outboxes) stage.outlet(outbox.edge.port).connect(outbox);
    stage.outlet(MAIN_PORT).whenEnded(() => this.site.clock.defer(() => this.finish()));
    const saved = checkpoint ? undefined : this.site.deployment.savedKeys?.(this.site.shape.node(this.node));
    if (checkpoint) stage.restore(checkpoint.stage as NodeSnapshot);
    else if (saved) stage.resumeFrom(saved);
    return andThen(stage.open(), () => {
      this.stageIsOpen = this.hasOpened = true;
      if (this.phase !== "opening") return;
      this.phase = "running";
      this.setBehavior(this.site.behaviorOf(this.node));
      this.tick();
    });
  }

  /** An actuator has delivered only once it has closed. */
  private finish(): void {
    void andThen(this.closeStage(), () => {
      if (this.phase === "closed") return;
      this.phase = "finished";
      this.checkpoint();
    });
  }

  private closeStage(): Eventually {
    this.settling = andThen(this.settling, () => {
      if (!this.stageIsOpen) return;
      this.stageIsOpen = false;
      return this.attempt(() => this.stage.close());
    });
    return this.settling;
  }

  /** Moves the checkpoint on, and asks senders for the progress that this node or any after it waits for. */
  private readonly followUpSoon = (): void => {
    if (this.followingUp) return;
    this.followingUp = true;
    this.site.clock.defer(() => {
      this.followingUp = false;
      this.checkpoint();
      if (this.phase !== "running" || this.site.mode === "recorded") return;
      const needs = [this.stage.neededProgress(), ...this.outboxes.map(({ needed }) => needed)];
      for (const time of needs.sort((a, b) => a - b)) for (const inbox of this.inboxes) inbox.need(time);
    });
  };

  private readonly pumpSoon = (): void => {
    if (this.pumping) return;
    this.pumping = true;
    this.site.clock.defer(() => {
      this.effort.measure(() => this.attempt(() => this.pump()));
      this.followUpSoon();
    });
  };

  private pump(): void {
    const { clock } = this.site;
    const start = clock.now();
    this.pumping = false;
    for (let now = start; now - start < LONGEST_TURN; ) {
      for (let left = this.perReading; left > 0; left--) if (!this.deliverOne()) return;
      const before = now;
      now = clock.now();
      this.perReading = now - before < LONGEST_TURN / 8 ? Math.min(2 * this.perReading, MOST_PER_READING) : 1;
    }
    this.pumpSoon();
  }

  /** Takes from the input that is furthest behind, which keeps a fusion's buffers short. */
  private deliverOne(): boolean {
    let next: Inbox | undefined;
    for (const inbox of this.inboxes)
      if (inbox.hasArrivals && !(next && next.progress <= inbox.progress)) next = inbox;
    if (!next || !this.takesInput || this.draining) return false;
    if (this.site.claims.of(this.node)?.epoch !== this.epoch) return false;
    if (this.pressure.full) {
      this.pumping = true;
      this.pressure.whenRelieved(() => {
        this.pumping = false;
        this.pumpSoon();
      });
      return false;
    }
    next.deliverOne(this.phase === "finished" ? DISCARD : (this.stage.inlets[next.edge.input] as Inlet));
    if (
      next.ended &&
      this.phase === "running" &&
      this.inboxes.every(({ ended, edge }) => ended || edge.feedback)
    ) {
      this.phase = "ending";
    }
    return true;
  }
}

/** For what a loop still brings to a node that has finished. */
const DISCARD: Inlet = { push: () => {}, advance: () => {}, rewind: () => {}, end: () => {} };
