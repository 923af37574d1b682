import { Deque } from "../../core/deque.ts";
import type { Header } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import type { Channel } from "../../engine/run/graph.ts";
import { type Parcel, packParcels } from "../channel/batch.ts";
import type { Sender } from "../channel/outbox.ts";
import { Outbox } from "../channel/outbox.ts";
import type { Carried } from "../run/messages.ts";
import { holdOf, type RunContext } from "../run/run-context.ts";
import { type DansObject, MOST_WAITING } from "./protocol.ts";
import type { DansLoss, DansSender, LossListener } from "./sender.ts";

/** Markers meet only if they are sent at about the same time, so recorded input goes in small steps. */
const MOST_PER_TICK = 32;
const MOST_UNSENT = 256;
/** Few enough for any one instance to have room for them. */
const MOST_UNCOLLECTED = 256;

export type Routed = Carried & DansObject;

/**
 * The sending end of a channel into a node that DANS routes. Objects go to whichever instance claims them. Only
 * progress and the end go to the node's owner, once the objects before them can no longer be claimed. The owner
 * confirms each object whose results reach it, and any other is counted as lost.
 */
export class DansOutbox extends Outbox {
  private readonly router: DansSender<Routed>;
  private readonly marks = new Deque<{ readonly after: number; progress: Micros }>();
  /** They wait until the node has an owner to gather their results. */
  private readonly unsent = new Deque<Parcel>();
  /** When each object left, by position, until it is confirmed or counted. */
  private readonly uncollected = new Map<number, Micros>();
  /** While the oldest are being confirmed, the rest may merely be waiting their turn. */
  private oldestCollectedAt: Micros = -Infinity;
  private latest: Micros = -Infinity;
  private pushed = 0;
  private allowance = 0;
  private ending: "no" | "held" | "passed" = "no";
  private pausing = false;

  constructor(
    context: RunContext,
    channel: Channel,
    sender: Sender,
    createRouter: (lose: LossListener<Routed>) => DansSender<Routed>,
  ) {
    super(context, channel, sender);
    this.router = createRouter((reason, { receipt }) => this.giveUp(receipt.position, reason));
    this.pace();
  }

  override get keptCount(): number {
    return super.keptCount + this.unsent.length + this.uncollected.size + (this.ending === "held" ? 1 : 0);
  }

  override push(value: unknown, header: Header): void {
    this.unsent.push({ value, header });
    this.pushed++;
    this.allowance--;
    if (this.unsent.length > MOST_UNSENT && this.unsent.shift())
      this.context.ledger.lose(this.channel.to, "overflow", 1);
    this.sendUnsent();
    this.pace();
  }

  override advance(time: Micros): void {
    this.latest = time;
  }

  override rewind(time: Micros): void {
    while (this.marks.shift());
    this.latest = time;
    super.rewind(time);
  }

  override end(): void {
    if (this.ending === "no") this.ending = "held";
  }

  override hasReleased(position: number): boolean {
    return this.ending !== "held" && super.hasReleased(this.ending === "passed" ? this.tail : position);
  }

  onCollected({ stream, position }: Carried["receipt"]): void {
    if (stream !== this.sender.epoch) return;
    if (position === this.oldestUncollected) this.oldestCollectedAt = this.context.clock.now();
    this.uncollected.delete(position);
  }

  override tick(): void {
    const { marks, router, uncollected } = this;
    this.sendUnsent();
    this.giveUpOverdue();
    const unresolved = this.unsent.length + router.waiting;
    // Live results go on whenever they come, so live progress need not wait for one that may never.
    const resolved = Math.min(
      this.pushed - unresolved,
      this.context.mode === "live" ? Infinity : this.oldestUncollected,
    );
    const last = marks.at(marks.length - 1);
    if (last?.after === this.pushed) last.progress = this.latest;
    else marks.push({ after: this.pushed, progress: this.latest });
    while ((marks.at(0)?.after ?? Infinity) <= resolved) {
      super.advance(marks.shift()?.progress as Micros);
    }
    if (this.ending === "held" && unresolved === 0 && uncollected.size === 0) {
      this.ending = "passed";
      super.end();
    }
    super.tick();
    // A fusion's objects may be waiting for partners that have yet to be sent.
    const hasRoom =
      router.waiting < MOST_WAITING / 2 && (this.isFused || uncollected.size < MOST_UNCOLLECTED);
    this.allowance = this.linked && hasRoom ? MOST_PER_TICK : 0;
    this.pace();
  }

  override close(): void {
    this.router.close();
    super.close();
  }

  private get isFused(): boolean {
    return this.context.graph.node(this.channel.to).fusion !== undefined;
  }

  private get oldestUncollected(): number {
    return this.uncollected.keys().next().value ?? Infinity;
  }

  private giveUpOverdue(): void {
    const oldest = this.context.clock.now() - holdOf(this.context, this.channel.to);
    for (const [position, sentAt] of this.uncollected) {
      if (Math.max(sentAt, this.oldestCollectedAt) >= oldest) return;
      this.giveUp(position, "no-instance");
    }
  }

  private giveUp(position: number, loss: DansLoss): void {
    if (!this.uncollected.delete(position)) return;
    const missed = loss === "unclaimed" && this.isFused ? "unpaired" : "unrouted";
    this.context.ledger.lose(this.channel.to, loss === "overflow" ? loss : missed, 1);
  }

  private sendUnsent(): void {
    const { to, input } = this.channel;
    const collector = this.context.state.ownerOf(to)?.peer;
    while (this.linked && collector !== undefined && this.unsent.length > 0) {
      const position = this.pushed - this.unsent.length;
      const parcel = this.unsent.shift() as Parcel;
      const { time, key } = parcel.header;
      const receipt = { input, stream: this.sender.epoch, position };
      this.uncollected.set(position, this.context.clock.now());
      this.router.send({ header: { time, key }, receipt, collector, batch: packParcels([parcel]) });
    }
  }

  private pace(): void {
    const pause = this.context.mode === "recorded" && this.allowance <= 0 && !this.channel.feedback;
    if (pause === this.pausing) return;
    this.pausing = pause;
    if (pause) this.sender.pressure.hold();
    else this.sender.pressure.release();
  }
}
