import { Deque } from "../../core/deque.ts";
import type { Header, Inlet } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { MILLISECOND } from "../../core/time.ts";
import type { Channel } from "../../engine/run/graph.ts";
import type { Owner } from "../../engine/run/run-state.ts";
import type { Body, Checkpoint } from "../run/messages.ts";
import { holdOf, type RunContext } from "../run/run-context.ts";
import type { LogEntry } from "../sources/log-copy.ts";
import { type Entry, type Mark, unpack } from "./batch.ts";
import { SeenIds } from "./seen-ids.ts";

/** A standby that takes a sensor over has the objects of about this long to send. */
const TAKEOVER_TIME = 500 * MILLISECOND;

export type InboxSnapshot = Checkpoint["inputs"][number];

interface Arrival {
  readonly from: number;
  readonly entries: readonly Entry[];
  readonly confirm: boolean;
  /** The progress that follows the entries. */
  progress: Micros;
}

/**
 * The receiving end of a channel that may cross peers. It hands on each object once, in order.
 *
 * - Each owner of the sender numbers its own stream. Within one, `committed <= consumed <= received`, and positions
 *   tell repeats. Across two, the objects' ids do.
 * - `onData` only queues. The task takes entries by `deliverOne`, and `commit` lets the sender forget them.
 */
export class Inbox {
  readonly channel: Channel;
  progress: Micros = -Infinity;
  ended = false;
  private readonly context: RunContext;
  private readonly epoch: number;
  private readonly seen = new SeenIds();
  private arrivals = new Deque<Arrival>();
  private sender: Owner | undefined;
  private stream = 0;
  private since: Micros = -Infinity;
  private received = 0;
  private consumed = 0;
  private committed = 0;
  private floor = 0;
  private wanted = 0;
  private serial = 0;
  /** When the sender was last known to be there, and the last progress that it sent, with when that came. */
  private heardAt: Micros;
  private lastSent: { readonly at: Micros; readonly progress: Micros };
  private needed: Micros = Infinity;
  private progressReceived: Micros = -Infinity;
  private newest: Micros = -Infinity;
  /** The furthest position that any owner of the sender has reached. */
  private delivered = 0;
  /** Whether each owner of the sender starts again from the top of the same recording. */
  private readonly rereads: boolean;
  private isRereading = false;
  private replayed = 0;
  /** Whether its progress follows that of the node's other inputs, object by object. */
  private isPresuming = false;
  /** When the last object entered the workflow, and its id. A live sensor's objects are in this order. */
  private lastEnteredAt: Micros = -Infinity;
  private lastId = 0;

  constructor(context: RunContext, channel: Channel, epoch: number) {
    this.context = context;
    this.channel = channel;
    this.epoch = epoch;
    this.heardAt = context.clock.now();
    this.lastSent = { at: this.heardAt, progress: -Infinity };
    this.rereads = context.mode !== "live" && context.graph.isSensor(channel.from);
  }

  get hasArrivals(): boolean {
    return this.arrivals.length > 0;
  }

  /** Whether more than progress waits. */
  get hasEntries(): boolean {
    return this.consumed < this.received;
  }

  get isEndNext(): boolean {
    const arrival = this.arrivals.at(0);
    const entry = arrival?.entries[Math.max(0, this.consumed - arrival.from)];
    return entry !== undefined && !entry.header && entry.value === "end";
  }

  get isCommitted(): boolean {
    return this.committed === this.consumed;
  }

  get wantsCheckpoint(): boolean {
    return this.committed < this.wanted && this.wanted <= this.consumed;
  }

  /** Follows the sender to its present owner, and tells that where to start. */
  tick(): void {
    const owner = this.context.state.ownerOf(this.channel.from);
    if (!owner || owner.epoch < this.stream || owner.epoch === this.sender?.epoch) return;
    this.sender = owner;
    if (owner.epoch > this.stream) this.beginStream(owner.epoch);
    this.acknowledge(false);
  }

  /** After an edit: what was sent while the two ends ran different versions has been ignored. */
  relink(): void {
    this.sender = undefined;
  }

  onData(data: Body<"route.data">): void {
    this.tick();
    if (data.stream !== this.sender?.epoch) return;
    if (data.since !== this.since && this.since !== -Infinity) this.beginStream(data.stream);
    this.since = data.since;
    const entries = data.batch ? unpack(data.batch) : [];
    this.serial = data.serial;
    this.floor = data.floor;
    this.replayed = data.replayed;
    this.wanted = data.wanted;
    if (data.head > this.received) this.skipTo(data.head, data.countedFrom);
    if (data.from > this.received) {
      this.acknowledge(true);
      return;
    }
    if (data.from + entries.length >= this.received) {
      const fresh = data.from === this.received ? entries : entries.slice(this.received - data.from);
      const last = this.arrivals.at(this.arrivals.length - 1);
      if (fresh.length === 0 && last && last.from + last.entries.length === this.received) {
        last.progress = Math.max(last.progress, data.progress);
      } else
        this.arrivals.push({
          from: this.received,
          entries: fresh,
          confirm: data.confirm,
          progress: data.progress,
        });
      this.received += fresh.length;
      this.progressReceived = data.progress;
      if (data.progress > -Infinity)
        this.lastSent = { at: this.context.clock.now(), progress: data.progress };
    }
    if (data.poll) this.acknowledge(false);
  }

  /** Asks the sender for progress as soon as it reaches this time, unless it was asked for as much. */
  need(time: Micros): void {
    const reached = Math.max(this.progress, this.progressReceived);
    if (this.needed <= reached) this.needed = Infinity;
    if (this.ended || time <= reached || time >= this.needed) return;
    this.needed = time;
    this.acknowledge(false);
  }

  /**
   * Lets time go on for a live sender that is away, so that timers and fusions downstream do not wait for it.
   * `furthest` is the progress of the node's other inputs. Says whether it has.
   *
   * An optional input follows the others as soon as its sensors are away. Any other gives its sender `hold` to come
   * back with what it has kept, and stays that far behind, unless its sensors have died.
   */
  presumeProgress(furthest: Micros, isTick: boolean): boolean {
    if (!isTick && (!this.isPresuming || furthest <= this.progress)) return false;
    this.isPresuming = false;
    const { context, channel } = this;
    const { clock, contacts, graph, state } = context;
    const now = clock.now();
    const sources = graph.sensorsOf(channel.from).map((sensor) => state.ownerOf(sensor));
    const isGone = (owner: Owner | undefined): boolean =>
      owner?.state === "vacated" || contacts.isDead(owner?.peer ?? "");
    const areSourcesAway = sources.every(
      (owner) => !owner || isGone(owner) || contacts.suspected(owner.peer),
    );
    const isOptional = areSourcesAway && graph.node(channel.to).inputs[channel.input]?.optional === true;
    if (!isOptional && this.sender && !contacts.suspected(this.sender.peer)) {
      this.heardAt = now;
      return false;
    }
    const isBrief = isOptional || sources.every(isGone);
    const patience = isBrief ? TAKEOVER_TIME + 8 * contacts.longestRoundTrip() : holdOf(context, channel.to);
    const { at, progress: last } = this.lastSent;
    this.isPresuming = isBrief && now - this.heardAt > patience;
    if (now - this.heardAt <= patience || this.hasArrivals || this.ended) return false;
    const byClock = (last === -Infinity ? furthest : last + now - at) - (isBrief ? 0 : patience);
    this.arrivals.push({
      from: this.received,
      entries: [],
      confirm: false,
      progress: isBrief ? Math.max(byClock, furthest) : byClock,
    });
    return true;
  }

  /** Hands on the next entry, or the progress that follows a batch. */
  deliverOne(inlet: Inlet): void {
    const arrival = this.arrivals.at(0) as Arrival;
    this.consumed = Math.max(this.consumed, arrival.from);
    const entry = arrival.entries[this.consumed - arrival.from];
    if (entry) {
      this.consumed++;
      if (!this.rereads || this.consumed > this.delivered) this.deliver(entry, inlet);
      if (this.consumed > this.delivered) this.delivered = this.consumed;
      if (this.consumed < arrival.from + arrival.entries.length) return;
    }
    this.arrivals.shift();
    this.advance(arrival.progress, inlet);
    this.seen.settle(this.consumed, arrival.progress, this.floor);
    if (entry && arrival.confirm) this.acknowledge(false);
  }

  snapshot(): InboxSnapshot {
    const { channel, stream, since, consumed, delivered, progress, newest, ended } = this;
    return {
      key: channel.key,
      stream,
      since,
      position: consumed,
      delivered,
      progress,
      newest,
      ended,
      ids: this.seen.all(),
      last: [this.lastEnteredAt, this.lastId],
    };
  }

  /** The restored position is not yet known to be with every keeper, so it does not count as committed. */
  restore({ stream, since, position, delivered, progress, newest, ended, ids, last }: InboxSnapshot): void {
    [this.lastEnteredAt, this.lastId] = last;
    this.stream = stream;
    this.since = since;
    this.received = this.consumed = position;
    this.progress = progress;
    this.ended = ended;
    this.lastSent = { ...this.lastSent, progress };
    this.delivered = delivered;
    this.newest = newest;
    this.seen.inherit(Math.max(progress, newest), ids);
  }

  /** Hands on what the log of a sensor that is lost has beyond the restored checkpoint, since no owner may send it again. */
  catchUp(logged: readonly LogEntry[] | undefined, inlet: Inlet): void {
    const missed = (logged ?? []).filter(
      ({ port, header }) => port === this.channel.port && this.isAfterLast(header),
    );
    if (this.ended || missed.length === 0) return;
    for (const { value, header, progress } of missed) {
      this.noteLast(header);
      this.pass(value, header, progress, inlet);
    }
    this.lastSent = { ...this.lastSent, progress: this.progress };
    this.seen.inherit(
      Math.max(this.progress, this.newest),
      missed.map(({ header }) => header.id),
    );
  }

  /** A checkpoint with this snapshot is safe, so the sender may forget what led up to it. */
  commit({ stream, since, position }: InboxSnapshot): void {
    if (stream !== this.stream || since !== this.since || position <= this.committed) return;
    this.committed = position;
    this.acknowledge(false);
  }

  private beginStream(epoch: number): void {
    this.isRereading = this.delivered > 0;
    this.stream = epoch;
    this.since = this.progressReceived = -Infinity;
    this.seen.inherit(Math.max(this.progress, this.newest));
    this.arrivals = new Deque();
    this.received = this.consumed = this.committed = this.floor = this.wanted = this.serial = 0;
  }

  private deliver({ value, header, progress }: Entry, inlet: Inlet): void {
    if (this.ended) return;
    if (header) {
      if (this.consumed <= this.replayed && !this.isAfterLast(header)) return;
      this.noteLast(header);
      // A channel that an edit added has fewer entries than a reading from the top gives.
      if (this.rereads ? this.isRereading && header.time < this.progress : !this.seen.add(header.id)) return;
      this.pass(value, header, progress, inlet);
    } else if ((value as Mark) === "end") {
      this.advance(progress, inlet);
      this.ended = true;
      inlet.end();
    } else if ((value as Mark) === "rewind") {
      this.progress = this.newest = progress;
      inlet.rewind(progress);
    }
  }

  private isAfterLast({ enteredAt, id }: Header): boolean {
    return (enteredAt - this.lastEnteredAt || id - this.lastId) > 0;
  }

  private noteLast({ enteredAt, id }: Header): void {
    this.lastEnteredAt = enteredAt;
    this.lastId = id;
  }

  private pass(value: unknown, header: Header, progress: Micros, inlet: Inlet): void {
    this.advance(progress, inlet);
    if (header.time > this.newest) this.newest = header.time;
    inlet.push(value, header);
  }

  private advance(time: Micros, inlet: Inlet): void {
    if (time <= this.progress || this.ended) return;
    this.progress = time;
    inlet.advance(time);
  }

  private skipTo(head: number, countedFrom: number): void {
    const uncounted = Math.min(head, countedFrom) - this.received;
    const hasNoPast = this.received === 0 && this.progress === -Infinity;
    if (uncounted > 0)
      this.context.ledger.lose(this.channel.to, hasNoPast ? "state" : "gap", hasNoPast ? 1 : uncounted);
    this.received = head;
  }

  private acknowledge(gap: boolean): void {
    if (!this.sender) return;
    const { channel, stream, since, serial, received, consumed, committed } = this;
    this.context.post(this.sender.peer, "route.ack", {
      node: channel.to,
      input: channel.input,
      stream,
      since,
      target: this.epoch,
      serial,
      received,
      consumed,
      committed,
      progress: this.progressReceived,
      needed: this.needed,
      gap,
    });
  }
}
