import type { Header, Inlet } from "../../core/stream.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import type { Pressure } from "../../engine/channel/pressure.ts";
import type { Channel } from "../../engine/run/graph.ts";
import type { Owner } from "../../engine/run/run-state.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import { expectWellFormed } from "../run/malformed.ts";
import type { Body, Checkpoint } from "../run/messages.ts";
import { holdOf, type RunContext } from "../run/run-context.ts";
import { type Entry, type Mark, pack, unpack } from "./batch.ts";
import { KeptEntries } from "./kept-entries.ts";
import { ProgressPacer } from "./progress-pacer.ts";
import { type Delivery, Retention } from "./retention.ts";
import { SendWindow } from "./send-window.ts";

const MEGABYTE = 2 ** 20;
const BATCH_BYTES = MEGABYTE / 2;
/** With this much kept, a sender that can wait does. */
const PAUSE_BYTES = 32 * MEGABYTE;
/** What passes between two ticks beyond this is a stall of this peer's own, and no fault of the receiver's. */
const LONGEST_TICK_GAP = SECOND;

const NOTHING_RECEIVED = { received: 0, consumed: 0, committed: 0 };

function hasBlockingQueue({ queue }: WorkflowNode): boolean {
  return queue.overflow === "block";
}

export interface Sender {
  readonly epoch: number;
  readonly pressure: Pressure;
  /** Some of what it kept is now safe downstream. */
  onReleased(): void;
  /** The receiver waits for progress that it did not before. */
  onNeeded(): void;
}

/**
 * The sending end of a channel that may cross peers.
 *
 * - Entries are numbered from 0. Each is kept until the receiver's checkpoint covers it, or it is counted as lost.
 * - It is `linked` once the receiver's present owner has said where to start, and sends entries only then. A new
 *   owner or an edit unlinks it, and it then polls until it is answered.
 * - Three things drive it: the task's calls, `onAck` and `tick`. All sending is done by `flush`. Pushes only defer
 *   a flush, so that objects of one turn share a message.
 */
export class Outbox implements Inlet {
  readonly channel: Channel;
  /** No later owner of the sender will make anything before this position again. */
  floor = 0;
  /** Entries from here on wait, until a second peer has their cause. */
  heldFrom = Infinity;
  /** The entries before this come from a sensor's log. */
  replayed = 0;
  protected readonly context: RunContext;
  protected readonly sender: Sender;
  private readonly kept = new KeptEntries();
  private readonly window = new SendWindow();
  private readonly retention: Retention;
  private readonly since: Micros;
  private readonly pacer: ProgressPacer;
  private progress: Micros = -Infinity;
  private target: Owner | undefined;
  /** Whether the target has said where to start. */
  protected linked = false;
  private sent = 0;
  private consumed = 0;
  private wanted = 0;
  private serial = 0;
  /** Gaps seen in messages up to this one have been dealt with. */
  private resentAfter = 0;
  private toldWanted = 0;
  private heardAt: Micros = 0;
  private pollAt: Micros = -Infinity;
  private tickedAt: Micros;
  /** The clock that `hold` runs by. It moves at each tick, which spares a reading for each object. */
  private watchedFor: Micros = 0;
  private flushing = false;
  private holding = false;
  private ended = false;
  private closed = false;

  constructor(context: RunContext, channel: Channel, sender: Sender) {
    this.context = context;
    this.channel = channel;
    this.sender = sender;
    this.since = this.tickedAt = context.clock.now();
    this.retention = new Retention(context, channel.to, this.kept);
    this.pacer = new ProgressPacer(context, channel);
  }

  get tail(): number {
    return this.kept.tail;
  }

  get isSettled(): boolean {
    return this.linked && this.keptCount === 0 && this.pacer.isConfirmed;
  }

  get keptCount(): number {
    return this.kept.tail - this.kept.head;
  }

  /** The progress that the receiver waits for, if that has not been reached. */
  get needed(): Micros {
    return this.pacer.needed > this.progress ? this.pacer.needed : Infinity;
  }

  push(value: unknown, header: Header): void {
    // A value that stays on this peer is not encoded, so its flaws would first show at a failover.
    if (header.trace || this.tail === 0) this.context.ledger.expectPlain(this.channel.from, "result", value);
    this.add(value, header, this.progress);
  }

  advance(time: Micros): void {
    if (time <= this.progress) return;
    this.progress = time;
    this.flushSoon();
  }

  rewind(time: Micros): void {
    this.progress = time;
    this.add("rewind" satisfies Mark, undefined, time);
  }

  end(): void {
    if (this.ended) return;
    this.ended = true;
    this.add("end" satisfies Mark, undefined, this.progress);
    this.hurry();
  }

  /** Asks the receiver for a checkpoint of all that has been pushed, without its usual wait. */
  hurry(): void {
    if (this.kept.head === this.tail || this.wanted === this.tail) return;
    this.wanted = this.tail;
    this.flushSoon();
  }

  /** Whether all before this position is safe downstream, or is owed to a receiver that is long gone. */
  hasReleased(position: number): boolean {
    if (this.closed) return true;
    // After the end nothing would count what is still kept, so that must expire first.
    return this.kept.head >= position || (this.abandoned && (!this.ended || this.kept.head >= this.tail - 1));
  }

  /** A loop cannot wait for its own checkpoint, so what a feedback channel keeps goes into the sender's. */
  snapshot(): Checkpoint["outputs"][number] {
    const kept = this.channel.feedback ? pack(this.kept.slice(this.kept.head)) : undefined;
    return { key: this.channel.key, progress: this.progress, kept };
  }

  restore({ progress, kept }: Checkpoint["outputs"][number]): void {
    for (const entry of kept ? unpack(kept) : []) this.add(entry.value, entry.header, entry.progress);
    this.advance(progress);
  }

  release(heldFrom: number): void {
    this.heldFrom = heldFrom;
    this.flush();
  }

  /** After an edit: what was sent while the two ends ran different versions has been ignored. */
  relink(): void {
    this.linked = false;
    this.pollAt = -Infinity;
  }

  /** Follows the receiver to its present owner, and asks again for what has gone unanswered. */
  tick(): void {
    const now = this.context.clock.now();
    this.watchedFor += Math.min(now - this.tickedAt, LONGEST_TICK_GAP);
    this.tickedAt = now;
    this.followTarget();
    if (this.context.mode !== "recorded") this.retention.limitAge(this.watchedFor, this.delivery());
    this.flush();
    this.updatePressure();
    if (this.isSettled) {
      this.heardAt = this.watchedFor;
      this.postponePoll();
    } else if (now >= this.pollAt) this.send([], true);
  }

  onAck(ack: Body<"route.ack">): void {
    this.followTarget();
    if (ack.stream !== this.sender.epoch || ack.target !== this.target?.epoch) return;
    // The receiver's positions may be in an earlier channel between the same two owners.
    const { received, consumed, committed } = ack.since === this.since ? ack : NOTHING_RECEIVED;
    expectWellFormed(
      committed <= consumed && consumed <= received && received <= this.tail,
      "an ack is ahead",
    );
    if (!this.linked || (ack.gap && ack.serial > this.resentAfter)) {
      this.retention.onReplay(this.sent, this.watchedFor);
      this.sent = Math.max(received, this.kept.head);
      this.resentAfter = this.serial;
      this.window.clear();
      this.toldWanted = 0;
      this.pacer.forget();
    }
    this.linked = true;
    this.consumed = consumed;
    this.window.onConsumed(consumed);
    const needsMore = ack.needed !== this.pacer.needed;
    this.pacer.onAck(ack.progress, ack.needed);
    this.heardAt = this.watchedFor;
    this.postponePoll();
    const released = committed > this.kept.head;
    if (released) {
      this.kept.dropBefore(committed);
      this.retention.countedFrom = committed;
    }
    this.flush();
    this.updatePressure();
    if (released) this.sender.onReleased();
    if (needsMore) this.sender.onNeeded();
  }

  close(): void {
    this.closed = true;
    this.kept.dropBefore(this.tail);
    this.updatePressure();
  }

  private get blocks(): boolean {
    return this.context.mode === "recorded" || this.context.graph.leadsTo(this.channel.to, hasBlockingQueue);
  }

  private get abandoned(): boolean {
    return (
      this.context.mode !== "recorded" &&
      this.watchedFor - this.heardAt > holdOf(this.context, this.channel.to)
    );
  }

  private followTarget(): void {
    const owner = this.context.state.ownerOf(this.channel.to);
    if (owner?.epoch === this.target?.epoch) return;
    this.target = owner;
    this.relink();
  }

  private add(value: unknown, header: Header | undefined, progress: Micros): void {
    if (this.closed) return;
    const { kept } = this;
    kept.add(value, header, progress, this.watchedFor);
    this.flushSoon();
    if (kept.bytesFrom(kept.head) < PAUSE_BYTES) return;
    this.updatePressure();
    if (this.context.mode !== "recorded") this.retention.limitBytes(this.delivery());
  }

  private delivery(): Delivery {
    const { sent, consumed, abandoned, blocks } = this;
    return { sent, consumed, abandoned, blocks };
  }

  /** A live sensor that can pause does so for a receiver that is busy, but not for one that is away. */
  private updatePressure(): void {
    const { kept, target, context } = this;
    const answers = this.linked && target !== undefined && !context.contacts.suspected(target.peer);
    const waits = this.blocks || (answers && context.graph.isSensor(this.channel.from));
    const backlog = kept.bytesFrom(context.mode === "recorded" ? kept.head : this.consumed);
    const hold = waits && !this.channel.feedback && backlog >= PAUSE_BYTES;
    if (hold === this.holding) return;
    this.holding = hold;
    if (hold) this.sender.pressure.hold();
    else this.sender.pressure.release();
  }

  private flushSoon(): void {
    if (this.flushing) return;
    this.flushing = true;
    this.context.clock.defer(() => {
      this.flushing = false;
      this.flush();
    });
  }

  private flush(): void {
    if (!this.linked || !this.target || this.closed) return;
    const { kept } = this;
    if (kept.bytesFrom(this.wanted) >= PAUSE_BYTES / 4) this.wanted = this.tail;
    this.sent = Math.max(this.sent, kept.head);
    while (this.sent < Math.min(this.tail, this.heldFrom) && this.window.hasRoom) {
      this.sendWhatCanBe(kept.slice(this.sent, BATCH_BYTES, this.heldFrom));
    }
    if (this.sent < this.tail) return;
    if (this.wanted > this.toldWanted || this.pacer.isDue(this.progress, this.target.peer))
      this.send([], false);
  }

  /** A value that cannot be encoded, such as one with a cycle, is found by halving and costs only itself. */
  private sendWhatCanBe(entries: readonly Entry[]): void {
    const { sent } = this;
    try {
      this.send(entries, false);
      this.window.add(this.sent, this.kept.bytesFrom(sent) - this.kept.bytesFrom(this.sent));
    } catch (error) {
      this.sent = sent;
      if (entries.length > 1) this.sendWhatCanBe(entries.slice(0, entries.length >> 1));
      else if (entries[0]?.header) {
        this.kept.blankOut(sent);
        this.context.ledger.lose(this.channel.to, "unsendable", 1);
      } else throw error;
    }
  }

  private send(entries: readonly Entry[], poll: boolean): void {
    const { target, kept, channel } = this;
    if (!target || this.closed) return;
    const from = Math.max(this.sent, kept.head);
    this.sent = from + entries.length;
    // Progress may not overtake the objects that came before it.
    const progress = this.sent === this.tail ? this.progress : -Infinity;
    this.toldWanted = this.wanted;
    this.pacer.onSent(progress);
    if (poll) this.postponePoll();
    this.context.post(target.peer, "route.data", {
      node: channel.to,
      input: channel.input,
      stream: this.sender.epoch,
      since: this.since,
      target: target.epoch,
      serial: ++this.serial,
      from,
      head: kept.head,
      countedFrom: this.retention.countedFrom,
      floor: this.context.graph.isSensor(channel.from) ? this.sent : this.floor,
      wanted: this.wanted,
      replayed: this.replayed,
      progress,
      poll,
      confirm: this.window.isFilling || kept.bytesFrom(from) >= BATCH_BYTES,
      batch: entries.length > 0 ? pack(entries) : undefined,
    });
  }

  private postponePoll(): void {
    const { clock, contacts } = this.context;
    if (this.target) this.pollAt = clock.now() + contacts.retryAfter(this.target.peer);
  }
}
