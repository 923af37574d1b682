import type { Connection } from "@libp2p/interface";
import type { Lane, PeerId } from "../../../cluster/substrate.ts";
import type { Address } from "./address.ts";
import { type Card, cutLink, hangUp, LANES, type Link, type Linker, outranks } from "./link.ts";

export const BEAT_MS = 500;

/**
 * After a partition TCP may wait as long again before it sends, which would outlast what senders keep. So a
 * silent link is replaced as soon as a new one can be opened.
 */
const BEATS_BEFORE_REPLACING = 4;
const BEATS_BEFORE_CLOSING = 30;
/** A link that has been replaced is still read for this long, while the other side learns of it. */
const RETIREMENT_MS = 3_000;
const REDIAL_GAP_MS = 250;

export interface RemoteHost {
  readonly linker: Linker;
  lookUp(peer: PeerId): Promise<Address[]>;
  onMessage(message: unknown, from: Remote): void;
  onLinked(remote: Remote): void;
  onClosed(remote: Remote, flaw?: string): void;
}

/** Whether a failed call shows that the process has ended: its port is closed, or another peer has it. */
function provesDeath(error: unknown): boolean {
  const causes = error instanceof AggregateError ? error.errors : [];
  return (
    causes.length > 0 && causes.every((cause) => /ECONNREFUSED|does not match|Expected remote/.test(cause))
  );
}

/** One other peer: the link to it, or the attempt to open one. */
export class Remote {
  readonly id: PeerId;
  card: Card | undefined;
  link: Link | undefined;
  /** The member that last said that it is linked to this one. */
  introducer: PeerId | undefined;
  isDead = false;
  /** When it was last linked, or first heard of. */
  seenAtMs = performance.now();
  failedAtMs = -Infinity;
  /** Why the last call failed. */
  failure: unknown;
  private readonly host: RemoteHost;
  private generation = 0;
  private calling: Promise<void> | undefined;
  private waiting: { readonly lane: Lane; readonly bytes: Uint8Array }[] = [];
  /** The newest link that each lane has been heard on. What an older one brings after that is out of order. */
  private heardOn: Partial<Record<Lane, Link>> = {};

  constructor(id: PeerId, host: RemoteHost) {
    this.id = id;
    this.host = host;
  }

  get isResponsive(): boolean {
    return this.link !== undefined && this.link.channels.control.silentBeats <= BEATS_BEFORE_REPLACING;
  }

  get isCalling(): boolean {
    return this.calling !== undefined;
  }

  get backlog(): number {
    if (this.link) return this.link.channels.data.backlog;
    return this.waiting.reduce((sum, { lane, bytes }) => sum + (lane === "data" ? bytes.length : 0), 0);
  }

  send(bytes: Uint8Array, lane: Lane): void {
    if (this.link) this.link.channels[lane].send(bytes);
    else if (!this.calling && performance.now() - this.failedAtMs < REDIAL_GAP_MS)
      setImmediate(() => this.link || this.host.onClosed(this));
    else {
      this.waiting.push({ lane, bytes });
      void this.call();
    }
  }

  /** Opens a new link, over `connection` if one is given. It settles when that has succeeded or failed. */
  call(connection?: Connection): Promise<void> {
    if (this.calling && connection) hangUp(connection);
    this.calling ??= this.open(connection).finally(() => {
      this.calling = undefined;
    });
    return this.calling;
  }

  adopt(link: Link): void {
    const former = this.link;
    const wins = !former || outranks(link, former);
    const retired = wins ? former : link;
    if (retired) setTimeout(() => cutLink(retired), RETIREMENT_MS).unref();
    this.generation = Math.max(this.generation, link.generation);
    if (wins) {
      this.link = link;
      this.card = link.card;
      this.isDead = false;
      this.failedAtMs = -Infinity;
      for (const { lane, bytes } of this.waiting.splice(0)) this.send(bytes, lane);
    }
    for (const lane of LANES) {
      link.channels[lane].listen({
        onMessage: (message) => this.receive(message, link, lane),
        onClose: (flaw) => (link === this.link ? this.close(flaw) : cutLink(link)),
      });
    }
    if (!former && this.link) this.host.onLinked(this);
  }

  close(flaw?: string): void {
    const { link } = this;
    if (!link) return;
    this.link = undefined;
    this.heardOn = {};
    cutLink(link);
    this.host.onClosed(this, flaw);
  }

  /** Silence is counted in beats, so a stall of this peer's own is not held against the other. */
  beat(): void {
    if (!this.link) return;
    this.seenAtMs = performance.now();
    const channels = Object.values(this.link.channels);
    for (const channel of channels) channel.beat();
    const silence = Math.max(...channels.map(({ silentBeats }) => silentBeats));
    if (silence > BEATS_BEFORE_CLOSING) this.close();
    else if (silence > BEATS_BEFORE_REPLACING) void this.call();
  }

  private receive(message: unknown, link: Link, lane: Lane): void {
    const newest = this.heardOn[lane];
    if (!this.link || (newest && newest !== link && outranks(newest, link))) return;
    this.heardOn[lane] = link;
    this.host.onMessage(message, this);
  }

  private async open(given: Connection | undefined): Promise<void> {
    const { linker, lookUp } = this.host;
    const former = this.link;
    try {
      const connection =
        given ?? (await linker.connect(this.card?.addresses ?? (await lookUp(this.id)), this.id));
      if (this.link && this.link !== former) hangUp(connection);
      else this.adopt(await linker.open(connection, ++this.generation));
    } catch (error) {
      if (this.link) return;
      this.failedAtMs = performance.now();
      this.failure = error;
      this.isDead = provesDeath(error);
      this.waiting = [];
      this.host.onClosed(this);
    }
  }
}
