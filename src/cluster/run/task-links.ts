import { guarded } from "../../core/eventually.ts";
import type { Inlet } from "../../core/stream.ts";
import { tapOf } from "../../engine/channel/outlet.ts";
import type { Pressure } from "../../engine/channel/pressure.ts";
import type { Channel } from "../../engine/run/graph.ts";
import type { ProcessorLinks } from "../../engine/run/peers.ts";
import type { NodeSnapshot, ProcessorTask } from "../../engine/task/processor-task.ts";
import { Inbox } from "../channel/inbox.ts";
import type { Outbox } from "../channel/outbox.ts";
import { Outboxes } from "../channel/outboxes.ts";
import type { Capture } from "../checkpoint/capture.ts";
import { canBeCapturedInPassing, captureInPassing, captureWhole } from "../checkpoint/capture.ts";
import { CheckpointStore } from "../checkpoint/checkpoint-store.ts";
import type { Checkpointed } from "../checkpoint/checkpointer.ts";
import { Checkpointer } from "../checkpoint/checkpointer.ts";
import type { Effort } from "../membership/effort.ts";
import { SpreadExecutor } from "../spread/spread-executor.ts";
import type { PeerId } from "../substrate.ts";
import type { LinksHost } from "./links-host.ts";
import type { Body, Checkpoint } from "./messages.ts";
import type { Pumped } from "./pump.ts";
import { Pump } from "./pump.ts";
import type { RunContext } from "./run-context.ts";

/** For what a loop still brings to a node that has finished. */
const DISCARD = tapOf(() => {});

/**
 * Joins a filter, fusion or actuator to other peers: its inboxes, outboxes and checkpoints.
 *
 * - `starting`: a movable task waits for its last checkpoint, and then for its operator to open. Data is ignored
 *   meanwhile, and senders send it again.
 * - `running`: it takes input and makes checkpoints.
 * - `ending`: its inputs have ended. It makes no checkpoint until its operator has closed, so that its senders are
 *   not done before it has delivered.
 * - `finished`: it stays to answer its neighbours, until it is `closed`.
 */
export class TaskLinks implements ProcessorLinks, Checkpointed, Pumped {
  readonly node: string;
  readonly epoch: number;
  readonly task: ProcessorTask;
  readonly effort: Effort;
  readonly store: CheckpointStore | undefined;
  inboxes: readonly Inbox[] = [];
  private readonly context: RunContext;
  private readonly host: LinksHost;
  private readonly outputs: Outboxes;
  private readonly checkpointer: Checkpointer;
  private readonly pump: Pump;
  private version: number;
  private captures = 0;
  private wasFinished = false;
  private isClosed = false;
  private isFollowingUp = false;
  private isDraining = false;

  constructor(context: RunContext, task: ProcessorTask, epoch: number, effort: Effort, host: LinksHost) {
    this.context = context;
    this.task = task;
    this.node = task.node.name;
    this.epoch = epoch;
    this.effort = effort;
    this.host = host;
    this.version = context.run.version.serial;
    const onReleased = (): void => {
      this.checkpoint();
      this.onSafe();
    };
    const sender = { epoch, pressure: this.pressure, onReleased, onNeeded: () => this.onNeeded() };
    this.outputs = new Outboxes(context, task, sender, host.createOutbox);
    this.store = context.graph.isFixed(this.node)
      ? undefined
      : new CheckpointStore(context, this.node, epoch);
    this.checkpointer = new Checkpointer(context, this);
    this.pump = new Pump(context.clock, this);
    task.neededElsewhere = () => this.outboxes.map(({ needed }) => needed);
  }

  get outboxes(): readonly Outbox[] {
    return this.outputs.all;
  }

  get pressure(): Pressure {
    return this.task.environment.pressure;
  }

  get isLinked(): boolean {
    return this.inboxes.length + this.outboxes.length > 0;
  }

  get phase(): Checkpointed["phase"] {
    const { task, store } = this;
    if (this.isClosed) return "closed";
    if (task.phase === "new" || task.phase === "opening") return "starting";
    if (task.phase === "closed") return "finished";
    const hasEnded = store && this.inboxes.every(({ ended, channel }) => ended || channel.feedback);
    return hasEnded || task.phase === "closing" ? "ending" : "running";
  }

  private get takesInput(): boolean {
    return !this.isClosed && this.phase !== "starting";
  }

  rewire(): void {
    const { context, inboxes } = this;
    const { graph, run } = context;
    const channels = graph.inputs(this.node).filter((channel) => !graph.isDirect(channel));
    const isSame = (a: Channel, b: Channel): boolean => a.key === b.key && a.feedback === b.feedback;
    this.inboxes = channels.map(
      (channel) =>
        inboxes.find((inbox) => isSame(inbox.channel, channel)) ?? new Inbox(context, channel, this.epoch),
    );
    const isEdited = this.version !== run.version.serial;
    this.version = run.version.serial;
    const hasNewOutputs = this.outputs.rewire();
    if (isEdited) for (const end of [...this.inboxes, ...this.outboxes]) end.relink();
    if (this.wasFinished) for (const outbox of this.outboxes) outbox.end();
    if (this.takesInput && (isEdited || hasNewOutputs)) this.checkpointer.outdate();
  }

  recall(): boolean {
    const { task, store, host } = this;
    if (!store) return true;
    const recalled = store.recall();
    const checkpoint = recalled?.checkpoint;
    // This peer has yet to take the edit that the checkpoint was made under.
    if (!recalled || (checkpoint && checkpoint.made.version > this.version)) return false;
    if (!checkpoint) return host.savedStates.resume(task);
    for (const snapshot of checkpoint.inputs)
      this.inboxes.find(({ channel }) => channel.key === snapshot.key)?.restore(snapshot);
    for (const snapshot of checkpoint.outputs) this.outputs.find(snapshot.key)?.restore(snapshot);
    if (checkpoint.finished) {
      // Opening an actuator again might empty the file that it wrote.
      this.wasFinished = true;
      void task.close();
      this.rewire();
    } else task.restore(suitedTo(checkpoint, this.made()));
    return true;
  }

  tick(): void {
    for (const outbox of this.outboxes) outbox.tick();
    if (!this.takesInput || !this.isLinked) return;
    for (const inbox of this.inboxes) inbox.tick();
    if (this.context.mode === "live" && this.phase === "running") this.presumeProgress();
    const { executor, phase } = this.task;
    if (phase === "running" && executor instanceof SpreadExecutor) executor.tick();
    this.checkpoint();
  }

  onData(data: Body<"route.data">): void {
    if (!this.takesInput) return;
    this.inboxes.find(({ channel }) => channel.input === data.input)?.onData(data);
    this.pump.wake();
  }

  onRecalled(answer: Body<"route.recalled">, from: PeerId): void {
    if (this.task.phase !== "new") return;
    this.store?.onRecalled(answer, from);
    this.context.run.wake();
  }

  onStored(answer: Body<"route.stored">, from: PeerId): void {
    if (!this.takesInput) return;
    this.store?.onStored(answer, from);
    this.checkpoint();
  }

  settle(): boolean {
    if (!this.isLinked) return true;
    this.checkpoint(true);
    const isSent = this.outputs.settle();
    return isSent && this.checkpointer.isCurrent && !this.inboxes.some(({ hasEntries }) => hasEntries);
  }

  /** Takes no more input, and says whether a successor would now have nothing to do again. */
  drain(): boolean {
    this.isDraining = true;
    this.checkpoint();
    return !this.takesInput || this.checkpointer.isCurrent;
  }

  /** Moves the checkpoint on, and asks senders for the progress that this node or any after it waits for. */
  followUp(): void {
    if (this.isFollowingUp || !this.isLinked) return;
    this.isFollowingUp = true;
    const { clock, mode, run } = this.context;
    clock.defer(() => {
      this.isFollowingUp = false;
      if (!this.takesInput) return;
      for (const inbox of this.inboxes) inbox.tick();
      this.checkpoint();
      if (this.phase !== "running" || mode === "recorded" || this.inboxes.length === 0) return;
      const needs = this.store
        ? [this.task.neededProgress(), ...this.task.neededElsewhere()]
        : run.tasks.neededProgress();
      for (const time of needs.sort((a, b) => a - b)) for (const inbox of this.inboxes) inbox.need(time);
    });
  }

  close(): void {
    this.isClosed = true;
    this.outputs.close();
    this.host.onClosed(this);
  }

  made(): Checkpoint["made"] {
    return this.host.made(this.task.node);
  }

  onSafe(): void {
    const { run } = this.context;
    if (run.isSettling || this.task.phase === "closed") run.wake();
  }

  isEager(): boolean {
    const acts = this.task.node.operator?.role === "actuator";
    return acts && this.store !== undefined && this.context.members(this.node).length > 1;
  }

  capture(callback: (capture: Capture) => void): void {
    const { task, effort, context } = this;
    if (task.phase !== "running" || !this.store) {
      callback({ task: undefined, isThrough: () => true });
      return;
    }
    // What is sent round a loop is saved with the checkpoint, and so must be all there when that is taken.
    const feedsBack = this.outboxes.some(({ channel }) => channel.feedback);
    if (!task.isPaused && !feedsBack && canBeCapturedInPassing(task.node)) {
      callback(effort.measure(() => captureInPassing(task)));
      return;
    }
    task.whenQuiet(() =>
      this.attempt(() => {
        const capture = effort.measure(() => captureWhole(task));
        // At the first, second, fourth and so on, which costs next to nothing.
        if (Number.isInteger(Math.log2(++this.captures))) {
          for (const { state } of task.readState().keys.slice(-1))
            context.expectPlain(this.node, "state", state);
        }
        callback(capture);
      }),
    );
  }

  inletFor({ channel }: Inbox): Inlet | undefined {
    if (!this.takesInput || this.isDraining || !this.isOwner()) return undefined;
    return this.task.phase === "closed" ? DISCARD : this.task.inlets[channel.input];
  }

  inTurn(work: () => void): void {
    this.effort.measure(() => this.attempt(work));
    this.followUp();
  }

  private isOwner(): boolean {
    const owner = this.context.state.ownerOf(this.node);
    return owner?.epoch === this.epoch && owner.state !== "vacated";
  }

  private onNeeded(): void {
    this.task.environment.wake();
  }

  private checkpoint(isUrgent = this.isDraining): void {
    if (this.takesInput && this.isOwner()) this.attempt(() => this.checkpointer.advance(isUrgent));
  }

  private attempt(work: () => void): void {
    void guarded(work, (error) => this.context.run.fail(this.task.node, error, false));
  }

  private presumeProgress(): void {
    const furthest = Math.max(...this.inboxes.map(({ progress }) => progress));
    for (const inbox of this.inboxes) if (inbox.presumeProgress(furthest)) this.pump.wake();
  }
}

/** A checkpoint from before an edit gives up what the edit would have made the task give up. */
function suitedTo({ made, task }: Checkpoint, now: Checkpoint["made"]): NodeSnapshot {
  const snapshot = task as NodeSnapshot;
  if (made.version === now.version) return snapshot;
  return {
    ...snapshot,
    executor: made.operator === now.operator ? snapshot.executor : { ...snapshot.executor, keys: [] },
    junction: made.wiring === now.wiring ? snapshot.junction : undefined,
  };
}
