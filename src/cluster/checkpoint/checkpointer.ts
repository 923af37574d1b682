import { MILLISECOND, type Micros } from "../../core/time.ts";
import { KeyFeed } from "../../engine/task/key-changes.ts";
import type { Inbox } from "../channel/inbox.ts";
import type { Outbox } from "../channel/outbox.ts";
import type { Checkpoint } from "../run/messages.ts";
import type { RunContext } from "../run/run-context.ts";
import type { Capture } from "./capture.ts";
import type { CheckpointStore } from "./checkpoint-store.ts";
import { timeToSend } from "./passage.ts";

/** About this much work is done again after a failover. */
const USUAL_GAP = 100 * MILLISECOND;
const EAGER_GAP = 5 * MILLISECOND;

export interface Checkpointed {
  readonly epoch: number;
  readonly inboxes: readonly Inbox[];
  readonly outboxes: readonly Outbox[];
  /** Absent where the node can run nowhere else, so that nobody would ever read a checkpoint. */
  readonly store: CheckpointStore | undefined;
  /** `ending`: its inputs have ended, and it has yet to deal with all that they brought. */
  readonly phase: "starting" | "running" | "ending" | "finished" | "closed";
  /** What the task is now made of. */
  made(): Checkpoint["made"];
  /** A checkpoint has become safe. */
  onSafe(checkpoint: Checkpoint): void;
  /** Whether to checkpoint without the usual gap. An actuator that may move does, so that a failover repeats little. */
  isEager(): boolean;
  /** Calls back at a moment when what it gives agrees with the inboxes and outboxes. */
  capture(feed: KeyFeed, callback: (capture: Capture) => void): void;
}

interface Pending {
  readonly checkpoint: Checkpoint;
  readonly capture: Capture;
  readonly inboxes: readonly Inbox[];
  readonly outboxes: readonly Outbox[];
  /** Each outbox's position when it was taken. */
  readonly tails: readonly number[];
  /** Each outbox's position once the objects that the capture leaves out had been dealt with. */
  marks?: readonly number[];
  readonly floors: readonly number[];
  readonly keepers: string;
  hurried: boolean;
}

/**
 * Takes a node's checkpoints, one at a time. Each waits until all that the node had sent is safe downstream,
 * then goes to the keepers, and only then lets the node's senders forget. So safety spreads from the actuators
 * back to the sensors. It holds only the keys that have changed. A keeper that lacks the rest is first sent them
 * all, in slices.
 */
export class Checkpointer {
  private readonly context: RunContext;
  private readonly node: Checkpointed;
  private serial = 0;
  private capturing = false;
  private isCopying = false;
  private isOutdated = false;
  private readonly feed = new KeyFeed();
  private pending: Pending | undefined;
  private last: Pending | undefined;
  private takenAt: Micros = -Infinity;
  /** The least gap that keeps the last checkpoint's cost small. */
  private costGap: Micros = 0;

  constructor(context: RunContext, node: Checkpointed) {
    this.context = context;
    this.node = node;
  }

  /** Whether a successor would have nothing to do again. */
  get isCurrent(): boolean {
    return !this.capturing && !this.pending && !this.hasChanged();
  }

  /** The node or its channels have changed, so the next checkpoint is due even if no object comes. */
  outdate(): void {
    this.isOutdated = true;
  }

  /** Does whatever can be done now. It must not be called from within the node. */
  advance(urgent: boolean): void {
    const { node, context, pending } = this;
    const isWanted = urgent || node.inboxes.some((inbox) => inbox.wantsCheckpoint);
    if (pending && isWanted && !pending.hurried) {
      // The one that is wanted cannot be taken before this one is safe.
      pending.hurried = true;
      if (pending.marks) this.hurryOutboxes(pending);
    }
    if (pending) this.complete(pending);
    if (this.pending || this.capturing || (node.phase !== "running" && node.phase !== "finished")) return;
    if (!this.hasChanged()) return;
    const hurried = isWanted || this.isCopying || node.phase === "finished";
    const askedAt = context.clock.now();
    if (!hurried && askedAt - this.takenAt < Math.max(this.costGap, EAGER_GAP)) return;
    const gap = Math.max(node.isEager() ? 0 : USUAL_GAP, 4 * context.contacts.longestRoundTrip());
    if (!hurried && askedAt - this.takenAt < gap) return;
    this.capturing = true;
    node.capture(this.feed, (capture) => {
      this.capturing = false;
      if (node.phase === "running" || node.phase === "finished") this.take(capture, askedAt, hurried);
      else this.feed.restart();
    });
  }

  private hasChanged(): boolean {
    const { last, node } = this;
    if (this.isCopying) return true;
    if (node.inboxes.some((inbox) => !inbox.isCommitted)) return true;
    if (!last) return node.outboxes.some(({ tail }) => tail > 0) || this.isOutdated;
    return (
      this.isOutdated ||
      node.outboxes.some(({ tail }, index) => tail !== last.tails[index]) ||
      last.checkpoint.finished !== (node.phase === "finished") ||
      last.keepers !== this.keepers()
    );
  }

  private hurryOutboxes({ outboxes }: Pending): void {
    for (const outbox of outboxes) if (!outbox.channel.feedback) outbox.hurry();
  }

  private keepers(): string {
    return this.node.store?.keepers().join() ?? "";
  }

  private take(capture: Capture, askedAt: Micros, hurried: boolean): void {
    const { epoch, inboxes, outboxes, phase } = this.node;
    const finished = phase === "finished";
    this.isOutdated = this.isCopying = false;
    const checkpoint: Checkpoint = {
      epoch,
      serial: ++this.serial,
      finished,
      inputs: inboxes.map((inbox) => inbox.snapshot()),
      outputs: outboxes.map((outbox) => outbox.snapshot()),
      made: this.node.made(),
      atRisk: capture.atRisk ?? 0,
      task: capture.task,
    };
    const keepers = this.keepers();
    this.takenAt = this.context.clock.now();
    const staysHere = keepers === "" || keepers === this.context.self;
    this.costGap = Math.max(
      10 * (this.takenAt - askedAt),
      staysHere ? 0 : timeToSend([checkpoint, capture.keys]),
    );
    this.pending = {
      checkpoint,
      capture,
      hurried,
      inboxes,
      outboxes,
      tails: outboxes.map(({ tail }) => tail),
      floors: outboxes.map(({ channel, tail, keptCount }) =>
        channel.feedback ? Math.max(0, tail - keptCount) : tail,
      ),
      keepers,
    };
    this.complete(this.pending);
  }

  private complete(pending: Pending): void {
    const { store } = this.node;
    const { inboxes, outboxes, capture } = pending;
    const send = (checkpoint?: Checkpoint): boolean => {
      const outcome =
        store?.store({ serial: pending.checkpoint.serial, keys: capture.keys, checkpoint }) ?? "safe";
      if (outcome === "refused") this.feed.restart();
      if (outcome !== "waiting") this.pending = undefined;
      // The rest of the keys follow at the pace of the keepers' answers.
      if (outcome === "refused" || (outcome === "safe" && !checkpoint)) this.isCopying = true;
      return outcome === "safe";
    };
    if (!capture.keys.isWhole) {
      send();
      return;
    }
    if (!pending.marks) {
      if (!pending.capture.isThrough()) return;
      pending.marks = outboxes.map(({ tail }) => tail);
      if (pending.hurried) this.hurryOutboxes(pending);
    }
    const { checkpoint, marks, floors } = pending;
    if (
      outboxes.some(
        (outbox, index) => !outbox.channel.feedback && !outbox.hasReleased(marks[index] as number),
      )
    ) {
      return;
    }
    if (!send(checkpoint)) return;
    this.last = pending;
    for (const [index, outbox] of outboxes.entries()) outbox.floor = floors[index] as number;
    for (const [index, snapshot] of checkpoint.inputs.entries()) inboxes[index]?.commit(snapshot);
    this.node.onSafe(checkpoint);
  }
}
