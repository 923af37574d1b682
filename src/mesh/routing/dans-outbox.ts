import { Deque } from "../../core/deque.ts";
import type { Header } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import type { Pressure } from "../../runtime/pressure.ts";
import { type DansObject, MOST_WAITING } from "../dans/protocol.ts";
import type { DansSender } from "../dans/sender.ts";
import { type Parcel, packParcels } from "./batch.ts";
import type { Carried } from "./messages.ts";
import { Outbox, type OutboxOwner } from "./outbox.ts";
import type { RunContext } from "./run-context.ts";
import type { Edge } from "./shape.ts";

/** Markers meet only if they are sent at about the same time, so recorded input goes in small steps. */
const MOST_PER_TICK = 32;
const MOST_UNSENT = 256;

/**
 * The sending end of an edge into a node that DANS routes. Objects go to whichever instance claims them. Only
 * progress and the end go to the node's owner, once the objects before them can no longer be claimed.
 */
export class DansOutbox extends Outbox {
  private readonly run: RunContext;
  private readonly sender: DansSender;
  private readonly pressure: Pressure;
  private readonly marks = new Deque<{ readonly after: number; progress: Micros }>();
  /** They wait until the node has an owner to gather their results. */
  private readonly unsent = new Deque<Parcel>();
  private latest: Micros = -Infinity;
  private pushed = 0;
  private allowance = 0;
  private ending: "no" | "held" | "passed" = "no";
  private pausing = false;

  constructor(context: RunContext, edge: Edge, owner: OutboxOwner, sender: DansSender) {
    super(context, edge, owner);
    this.run = context;
    this.sender = sender;
    this.pressure = owner.pressure;
    this.pace();
  }

  override get keptCount(): number {
    return super.keptCount + (this.ending === "held" ? 1 : 0);
  }

  override push(value: unknown, header: Header): void {
    this.unsent.push({ value, header });
    this.pushed++;
    this.allowance--;
    if (this.unsent.length > MOST_UNSENT && this.unsent.shift()) this.run.lose(this.edge.to, "overflow", 1);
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

  override tick(): void {
    const { marks, sender } = this;
    this.sendUnsent();
    const unresolved = this.unsent.length + sender.waiting;
    const last = marks.at(marks.length - 1);
    if (last?.after === this.pushed) last.progress = this.latest;
    else marks.push({ after: this.pushed, progress: this.latest });
    while ((marks.at(0)?.after ?? Infinity) <= this.pushed - unresolved) {
      super.advance(marks.shift()?.progress as Micros);
    }
    if (this.ending === "held" && unresolved === 0) {
      this.ending = "passed";
      super.end();
    }
    super.tick();
    this.allowance = this.linked && sender.waiting < MOST_WAITING / 2 ? MOST_PER_TICK : 0;
    this.pace();
  }

  override close(): void {
    this.sender.close();
    super.close();
  }

  private sendUnsent(): void {
    const { to, input } = this.edge;
    const collector = this.run.claims.of(to)?.peer;
    while (this.linked && collector !== undefined && this.unsent.length > 0) {
      const parcel = this.unsent.shift() as Parcel;
      const { time, key } = parcel.header;
      const object: Carried & DansObject = {
        header: { time, key },
        input,
        collector,
        batch: packParcels([parcel]),
      };
      this.sender.send(object);
    }
  }

  private pace(): void {
    const pause = this.run.mode === "recorded" && this.allowance <= 0 && !this.edge.feedback;
    if (pause === this.pausing) return;
    this.pausing = pause;
    if (pause) this.pressure.hold();
    else this.pressure.release();
  }
}
