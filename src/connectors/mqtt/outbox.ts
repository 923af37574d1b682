import type { MqttClient, Packet } from "mqtt";
import type { NodeContext } from "../../core/context.ts";
import { Deque } from "../../core/deque.ts";
import type { Qos } from "./params.ts";

const MOST_UNCONFIRMED = 4_096;
const MOST_UNACKNOWLEDGED = 256;
/** In MQTT 3.1.1 a broker cannot state its limit, and mosquitto silently discards what passes its own 20. */
const MOST_UNACKNOWLEDGED_AT_QOS_2 = 10;
const MOST_WAITING = 256;
const MOST_BYTES = 2 ** 23;
const HELD_TOPICS_FOR_EACH_NODE = 4_096;
const PING_AFTER_MS = 50;
/** A closing node waits for as long as the broker confirms something this often. */
const FLUSH_PATIENCE_MS = 3_000;
/** A message is given up after this many: one while others were in flight too, and two while it was alone. */
const MOST_HANG_UPS = 3;
const REMEMBER_REFUSAL_MS = 60_000;

/** Whoever counts a message that is lost. */
export type Author = Pick<NodeContext<unknown>, "drop">;

export interface Message {
  readonly author: Author;
  readonly topic: string;
  readonly payload: string | Buffer;
  readonly qos: Qos;
  readonly retain: boolean;
}

interface Entry extends Message {
  readonly bytes: number;
  /** How often the broker has hung up with this, or the value that it replaced, unconfirmed. */
  hangUps: number;
}

/**
 * All that one connection has to publish. A message stays here until the broker has confirmed it: by an
 * acknowledgement, or at QoS 0 by answering a later ping. Otherwise its author counts it as dropped.
 */
export class Outbox {
  private client: MqttClient | undefined;
  /** The newest message of each topic, while there is no broker. */
  private readonly held = new Map<string, Entry>();
  /** Messages that wait for room among the unconfirmed. */
  private waiting = new Deque<Entry>();
  private readonly unconfirmed = new Set<Entry>();
  private waitingBytes = 0;
  private unconfirmedBytes = 0;
  private unacknowledged = 0;
  /** Sent at QoS 0 since the last ping, and before each ping that has yet to be answered. */
  private unpinged: Entry[] = [];
  private pinged: Entry[][] = [];
  private pingTimer: NodeJS.Timeout | undefined;
  /** How many messages each author has here. */
  private readonly counts = new Map<Author, number>();
  /** The size at which the broker hung up, by topic. */
  private readonly refused = new Map<string, { bytes: number; untilMs: number }>();
  private readonly watchers = new Set<() => void>();
  private isPumping = false;

  /** Gives a promise only while the broker is behind, so that later values wait in the node's queue. */
  publish(message: Message): Promise<void> | undefined {
    const entry = { ...message, bytes: Buffer.byteLength(message.payload), hangUps: 0 };
    this.counts.set(entry.author, (this.counts.get(entry.author) ?? 0) + 1);
    if (this.client) this.enqueue(entry);
    else this.hold(entry);
    this.pump();
    if (this.waiting.length < MOST_WAITING && this.waitingBytes < MOST_BYTES) return undefined;
    return this.until(() => this.waiting.length === 0);
  }

  attach(client: MqttClient): void {
    this.client = client;
    // The library waits for a full socket with one listener for each message.
    client.stream.setMaxListeners(0);
    client.on("packetsend", ({ cmd }: Packet) => {
      if (cmd === "pingreq" && this.client === client) this.pinged.push(this.unpinged.splice(0));
    });
    client.on("packetreceive", ({ cmd }: Packet) => {
      if (cmd !== "pingresp" || this.client !== client) return;
      for (const entry of this.pinged.shift() ?? []) this.confirm(entry);
      this.pump();
    });
    for (const entry of this.held.values()) this.enqueue(entry);
    this.held.clear();
    this.pump();
  }

  /**
   * In MQTT 3.1.1 a broker can refuse a message only by hanging up. So what was unconfirmed then is sent again
   * one message at a time, and one that keeps ending the connection is given up.
   */
  detach(isHangUp: boolean): void {
    this.client = undefined;
    for (const entry of this.unconfirmed) {
      if (isHangUp) entry.hangUps++;
      if (entry.hangUps < MOST_HANG_UPS) this.hold(entry);
      else this.giveUp(entry);
    }
    while (this.waiting.length > 0) this.hold(this.waiting.shift() as Entry);
    this.unconfirmed.clear();
    this.waitingBytes = this.unconfirmedBytes = this.unacknowledged = 0;
    this.unpinged = [];
    this.pinged = [];
    clearTimeout(this.pingTimer);
    this.pingTimer = undefined;
    this.tellWatchers();
  }

  /** Waits for the broker to confirm the author's messages, or everyone's, while it is there and getting on. */
  async flush(author?: Author): Promise<void> {
    this.ping();
    const isDone = (): boolean => (author ? !this.counts.has(author) : this.counts.size === 0);
    await this.until(() => !this.client || isDone(), FLUSH_PATIENCE_MS);
  }

  /** Sends what it can of these authors' messages, and counts the rest as lost. */
  async finish(...authors: Author[]): Promise<void> {
    await Promise.all(authors.map((author) => this.flush(author)));
    for (const author of authors) if (this.counts.has(author)) this.abandon(author);
  }

  /** Whether a message for this topic is waiting for the broker to come back. */
  holds(topic: string): boolean {
    return this.held.has(topic);
  }

  private abandon(author: Author): void {
    const lose = (entry: Entry): void =>
      this.drop(entry, "offline", `the last value for ${entry.topic} was not delivered`);
    for (const entry of this.held.values()) {
      if (entry.author === author && this.held.delete(entry.topic)) lose(entry);
    }
    for (const entry of this.unconfirmed) if (entry.author === author && this.release(entry)) lose(entry);
    const { waiting } = this;
    this.waiting = new Deque();
    this.waitingBytes = 0;
    while (waiting.length > 0) {
      const entry = waiting.shift() as Entry;
      if (entry.author === author) lose(entry);
      else this.enqueue(entry);
    }
    this.pump();
  }

  private enqueue(entry: Entry): void {
    this.waiting.push(entry);
    this.waitingBytes += entry.bytes;
  }

  private hold(entry: Entry): void {
    const older = this.held.get(entry.topic);
    if (older) {
      this.held.delete(entry.topic);
      if (entry.bytes >= older.bytes / 2) entry.hangUps = Math.max(entry.hangUps, older.hangUps);
      this.drop(older, "superseded");
    }
    this.held.set(entry.topic, entry);
    if (this.held.size <= HELD_TOPICS_FOR_EACH_NODE * this.counts.size) return;
    const oldest = this.held.values().next().value as Entry;
    this.held.delete(oldest.topic);
    this.drop(oldest, "offline", `more than ${this.held.size} topics are waiting for the broker`);
  }

  private giveUp(entry: Entry): void {
    const nowMs = performance.now();
    for (const [topic, { untilMs }] of this.refused) if (untilMs < nowMs) this.refused.delete(topic);
    this.refused.set(entry.topic, { bytes: entry.bytes, untilMs: nowMs + REMEMBER_REFUSAL_MS });
    this.refuse(entry, "it hangs up each time. It may be too large, or not allowed");
  }

  private hasRoomFor({ qos, hangUps }: Entry, client: MqttClient): boolean {
    const { unconfirmed } = this;
    if (unconfirmed.size === 1 && (unconfirmed.values().next().value as Entry).hangUps > 0) return false;
    if (hangUps > 0 && unconfirmed.size > 0) return false;
    if (unconfirmed.size >= MOST_UNCONFIRMED || this.unconfirmedBytes >= MOST_BYTES) return false;
    const unstated =
      qos === 2 && client.options.protocolVersion !== 5 ? MOST_UNACKNOWLEDGED_AT_QOS_2 : Infinity;
    const limit = Math.min(client.serverProperties?.receiveMaximum ?? unstated, MOST_UNACKNOWLEDGED);
    return qos === 0 || this.unacknowledged < limit;
  }

  private pump(): void {
    // The library may refuse a message before `publish` returns.
    if (this.isPumping) return;
    this.isPumping = true;
    const wasWaiting = this.waiting.length;
    while (
      this.client &&
      this.waiting.length > 0 &&
      this.hasRoomFor(this.waiting.at(0) as Entry, this.client)
    ) {
      const entry = this.waiting.shift() as Entry;
      this.waitingBytes -= entry.bytes;
      this.send(entry, this.client);
    }
    this.isPumping = false;
    if (this.waiting.length > 0 || this.watchers.size > 0) this.ping();
    else if (this.unpinged.length > 0) this.pingTimer ??= setTimeout(() => this.ping(), PING_AFTER_MS);
    if (wasWaiting > this.waiting.length) this.tellWatchers();
  }

  private send(entry: Entry, client: MqttClient): void {
    const { topic, payload, qos, retain, bytes } = entry;
    const refusal = this.refused.get(topic);
    if (refusal && bytes >= refusal.bytes && performance.now() < refusal.untilMs) {
      this.refuse(entry, "it has just hung up at one like it");
      return;
    }
    this.unconfirmed.add(entry);
    this.unconfirmedBytes += bytes;
    if (qos === 0) this.unpinged.push(entry);
    else this.unacknowledged++;
    client.publish(topic, payload, { qos, retain }, (error) => {
      // Any other error comes of a closing connection, and `detach` sees to the message.
      const reason = error && /^Publish (?:refused|error): (.*)/.exec(error.message)?.[1];
      if (this.client !== client || (error ? !reason : qos === 0)) return;
      if (qos > 0) this.unacknowledged--;
      if (!reason) this.confirm(entry);
      else if (this.release(entry)) this.refuse(entry, reason);
      this.pump();
    });
  }

  /** One ping at a time, so that a busy connection sends one for each round trip. */
  private ping(): void {
    clearTimeout(this.pingTimer);
    this.pingTimer = undefined;
    if (this.unpinged.length > 0 && this.pinged.length === 0) this.client?.sendPing();
  }

  private release(entry: Entry): boolean {
    if (!this.unconfirmed.delete(entry)) return false;
    this.unconfirmedBytes -= entry.bytes;
    return true;
  }

  private confirm(entry: Entry): void {
    if (this.release(entry)) this.forget(entry);
  }

  private refuse(entry: Entry, reason: string): void {
    this.drop(entry, "refused", `the broker does not take ${entry.bytes} bytes on ${entry.topic}: ${reason}`);
  }

  private drop(entry: Entry, reason: string, message?: string): void {
    entry.author.drop(reason, message);
    this.forget(entry);
  }

  private forget({ author }: Entry): void {
    const count = (this.counts.get(author) ?? 1) - 1;
    if (count > 0) this.counts.set(author, count);
    else this.counts.delete(author);
    this.tellWatchers();
  }

  private tellWatchers(): void {
    for (const watcher of this.watchers) watcher();
  }

  /** With `patienceMs`, it also settles once nothing has changed for that long. */
  private until(isDone: () => boolean, patienceMs?: number): Promise<void> {
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(deadline);
        this.watchers.delete(watcher);
        resolve();
      };
      const deadline = patienceMs === undefined ? undefined : setTimeout(finish, patienceMs);
      const watcher = (): void => (isDone() ? finish() : void deadline?.refresh());
      this.watchers.add(watcher);
      watcher();
    });
  }
}
