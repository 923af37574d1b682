import { guarded } from "../../core/eventually.ts";
import type { Inlet } from "../../core/stream.ts";
import { tapOf } from "../../engine/channel/outlet.ts";
import type { Pressure } from "../../engine/channel/pressure.ts";
import type { Channel } from "../../engine/run/graph.ts";
import type { ProcessorLinks } from "../../engine/run/peers.ts";
import type { KeyFeed } from "../../engine/task/key-changes.ts";
import { NO_KEYS } from "../../engine/task/key-changes.ts";
import type { ProcessorTask } from "../../engine/task/processor-task.ts";
import { Inbox } from "../channel/inbox.ts";
import type { Outbox } from "../channel/outbox.ts";
import { Outboxes } from "../channel/outboxes.ts";
import type { Capture } from "../checkpoint/capture.ts";
import {
  canBeCapturedInPassing,
  captureAtMostOnce,
  captureInPassing,
  captureWhole,
} from "../checkpoint/capture.ts";
import { CheckpointStore } from "../checkpoint/checkpoint-store.ts";
import type { Checkpointed } from "../checkpoint/checkpointer.ts";
import { Checkpointer } from "../checkpoint/checkpointer.ts";
import { suitedTo } from "../checkpoint/made.ts";
import { Recall } from "../checkpoint/recall.ts";
import type { Effort } from "../membership/effort.ts";
import { spreadExecutorsIn } from "../spread/spread-executor.ts";
import type { PeerId } from "../substrate.ts";
import type { LinksHost } from "./links-host.ts";
import type { Body, Checkpoint } from "./messages.ts";
import type { Pumped } from "./pump.ts";
import { Pump } from "./pump.ts";
import { Repeats } from "./repeats.ts";
import type { RunContext } from "./run-context.ts";

/** For what a loop still brings to a node that has finished. */
const DISCARD = tapOf(() => {});

/**
 * Joins a filter, fusion or actuator to other peers: its inboxes, outboxes and checkpoints.
 *
 * - `starting`: a movable task waits for its last checkpoint, and then for its operator to open. Data is ignored
 *   meanwhile, and senders send it again.
 * - `running`: it takes input and makes checkpoints. An actuator that may move takes input only while its peer holds
 *   the lease, and with `delivery: at-most-once` acts only after the checkpoint.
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
  /** Whether it has nothing under way and no neighbour on another peer, and so needs only a rare tick. */
  isQuiet = false;
  /** While a movable task waits for its last checkpoint. */
  recalling: Recall | undefined;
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
  private isWritingOff = false;
  /**
   * Each resumes the task: `unfence` when the lease is back, and `proceed` when a checkpoint has written its queue
   * off.
   */
  private unfence: (() => void) | undefined;
  private proceed: (() => void) | undefined;
  private readonly repeats: Repeats | undefined;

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
      : new CheckpointStore(context, host.quorum, this.node, epoch);
    this.recalling = this.store && new Recall(context, host, this.node, epoch);
    const crashedAt = this.acts && !this.isAtMostOnce ? host.lostOwners.of(this.node)?.at : undefined;
    this.repeats = crashedAt === undefined ? undefined : new Repeats(context, this.node, crashedAt);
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

  /** Whether it is an actuator that may move. */
  private get acts(): boolean {
    return this.store !== undefined && this.task.node.operator?.role === "actuator";
  }

  private get isAtMostOnce(): boolean {
    return this.acts && this.task.node.delivery === "at-most-once";
  }

  private get takesInput(): boolean {
    return !this.isClosed && this.phase !== "starting";
  }

  rewire(): void {
    this.isQuiet = false;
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
    const { task, host } = this;
    if (!this.recalling) return true;
    const recalled = this.recalling.advance();
    const checkpoint = recalled?.checkpoint;
    // This peer has yet to take the edit that the checkpoint was made under.
    if (!recalled || (checkpoint && checkpoint.made.version > this.version)) return false;
    // An actuator may act as it opens.
    if (task.environment.mayAct?.() === false || (!checkpoint && !host.savedStates.resume(task)))
      return false;
    this.recalling = undefined;
    if (!checkpoint) return true;
    if (checkpoint.atRisk > 0) this.context.ledger.lose(this.node, "crash", checkpoint.atRisk);
    for (const snapshot of checkpoint.inputs)
      this.inboxes.find(({ channel }) => channel.key === snapshot.key)?.restore(snapshot);
    for (const snapshot of checkpoint.outputs) this.outputs.find(snapshot.key)?.restore(snapshot);
    if (checkpoint.finished) {
      // Opening an actuator again might empty the file that it wrote.
      this.wasFinished = true;
      void task.close();
      this.rewire();
    } else {
      task.restore(...suitedTo(checkpoint, recalled.keys, this.made()));
      // An actuator may already have shown the effect of a lost sensor's last objects, so the state must include
      // them.
      for (const inbox of this.acts ? [] : this.inboxes)
        inbox.catchUp(recalled.logsOfLost.get(inbox.channel.from), task.inlets[inbox.channel.input] as Inlet);
    }
    // The keepers of this owner may be others than the last one's.
    this.checkpointer.outdate();
    return true;
  }

  tick(): void {
    for (const outbox of this.outboxes) outbox.tick();
    if (!this.takesInput || !this.isLinked) return;
    for (const inbox of this.inboxes) inbox.tick();
    if (this.acts) this.followLease();
    if (this.context.mode === "live" && this.phase === "running") this.presumeProgress(true);
    const { executor, phase } = this.task;
    if (phase === "running") for (const spread of spreadExecutorsIn(executor)) spread.tick();
    this.checkpoint();
    this.isQuiet = this.mayRest();
  }

  onData(data: Body<"route.data">): void {
    if (!this.takesInput) return;
    this.inboxes.find(({ channel }) => channel.input === data.input)?.onData(data);
    this.pump.wake();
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
    this.isQuiet = false;
    if (this.isFollowingUp || !this.isLinked) return;
    this.isFollowingUp = true;
    const { clock, mode, run } = this.context;
    clock.defer(() => {
      this.isFollowingUp = false;
      if (!this.takesInput) return;
      for (const inbox of this.inboxes) inbox.tick();
      this.checkpoint();
      if (this.task.phase !== "running" || mode === "recorded" || this.inboxes.length === 0) return;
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

  onSafe(checkpoint?: Checkpoint): void {
    const { run } = this.context;
    if (checkpoint && this.proceed && this.inboxes.every(({ isCommitted }) => isCommitted)) this.actOnce();
    if (run.isSettling || this.task.phase === "closed") run.wake();
  }

  isEager(): boolean {
    return this.acts && this.context.hasRival(this.node);
  }

  capture(feed: KeyFeed, callback: (capture: Capture) => void): void {
    const { task, effort, context } = this;
    if (task.phase !== "running" || !this.store) {
      callback({ task: undefined, keys: NO_KEYS, isThrough: () => true });
      return;
    }
    // What is sent round a loop is saved with the checkpoint, and so must be all there when that is taken.
    const feedsBack = this.outboxes.some(({ channel }) => channel.feedback);
    if (!task.isPaused && !feedsBack && !this.isAtMostOnce && canBeCapturedInPassing(task.node)) {
      callback(effort.measure(() => captureInPassing(task)));
      return;
    }
    task.whenQuiet(() =>
      this.attempt(() => {
        const capture = effort.measure(() =>
          (this.isAtMostOnce ? captureAtMostOnce : captureWhole)(task, feed),
        );
        // Only captures 1, 2, 4, 8 and so on are checked for plain data, so that the check costs next to nothing.
        if (Number.isInteger(Math.log2(++this.captures))) {
          for (const { header } of capture.keys.records.slice(-1))
            context.ledger.expectPlain(this.node, "state", task.executor.keys.find(header.key)?.state);
        }
        callback(capture);
      }),
    );
  }

  inletFor(inbox: Inbox): Inlet | undefined {
    const { channel } = inbox;
    if (!this.takesInput || this.isDraining || !this.isOwner()) return undefined;
    const { task } = this;
    const inlet = task.phase === "closed" ? DISCARD : task.inlets[channel.input];
    if (!this.acts || task.phase === "closed" || !inlet) return inlet;
    if (task.environment.mayAct?.() === false || this.isWritingOff) return undefined;
    // It acts only once a checkpoint says that it has, so the task waits with what it is given.
    if (this.isAtMostOnce && inbox.hasEntries && !inbox.isEndNext) this.proceed ??= task.pause();
    else if (this.proceed && inbox.isEndNext) return undefined;
    return this.repeats?.counting(inlet) ?? inlet;
  }

  inTurn(work: () => void): void {
    this.effort.measure(() => this.attempt(work));
    this.isWritingOff = this.proceed !== undefined;
    if (this.context.mode === "live" && this.inboxes.length > 1) this.presumeProgress();
    this.repeats?.tell();
    this.followUp();
  }

  /** What waits in an actuator's own queue must wait for its lease too. */
  private followLease(): void {
    const hasRival = this.context.hasRival(this.node);
    if (hasRival && this.task.environment.mayAct?.() === false) this.unfence ??= this.task.pause();
    else {
      const { unfence } = this;
      this.unfence = undefined;
      if (unfence) this.attempt(unfence);
      if (this.inboxes.some(({ hasArrivals }) => hasArrivals)) this.pump.wake();
    }
  }

  private actOnce(): void {
    const { proceed } = this;
    this.proceed = undefined;
    this.isWritingOff = false;
    proceed?.();
    this.checkpointer.outdate();
    this.pump.wake();
  }

  private mayRest(): boolean {
    const { task, context, inboxes } = this;
    const isHere = (node: string): boolean => context.run.tasks.nodes.has(node);
    return (
      this.store !== undefined &&
      !this.acts &&
      task.node.routing.scheme === "pinned" &&
      task.queue.length + task.executor.pending === 0 &&
      inboxes.length === 1 &&
      inboxes.every(({ channel, hasArrivals }) => isHere(channel.from) && !hasArrivals) &&
      this.outboxes.every((outbox) => isHere(outbox.channel.to) && outbox.isSettled) &&
      this.checkpointer.isCurrent
    );
  }

  private isOwner(): boolean {
    const owner = this.context.state.ownerOf(this.node);
    return owner?.epoch === this.epoch && owner.state !== "vacated";
  }

  private onNeeded(): void {
    this.task.environment.wake();
  }

  private checkpoint(isUrgent = this.isDraining || this.isWritingOff): void {
    if (this.takesInput && this.isOwner()) this.attempt(() => this.checkpointer.advance(isUrgent));
  }

  private attempt(work: () => void): void {
    void guarded(work, (error) => this.context.run.fail(this.task.node, error, false));
  }

  private presumeProgress(isTick = false): void {
    const furthest = Math.max(...this.inboxes.map(({ progress }) => progress));
    for (const inbox of this.inboxes) if (inbox.presumeProgress(furthest, isTick)) this.pump.wake();
  }
}
