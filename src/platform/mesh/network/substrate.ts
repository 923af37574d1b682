import type { Lane, Message, PeerId, Substrate } from "../../../cluster/substrate.ts";
import { learnName, shortId } from "../../../cluster/substrate.ts";
import type { Cancel } from "../../../core/clock.ts";
import { messageOf } from "../../../core/errors.ts";
import { ownMember } from "../../../core/value-path.ts";
import { realClock } from "../../real-clock.ts";
import { type Address, addressOf, splitAddress } from "./address.ts";
import { LARGEST_MESSAGE_BYTES } from "./channel.ts";
import { encodeMessage } from "./codec.ts";
import type { Dht } from "./dht.ts";
import { LaneSockets } from "./lane-sockets.ts";
import { type Card, cutLink, hangUp, LINK_PROTOCOL, Linker } from "./link.ts";
import { createNode, type NetworkNode } from "./node.ts";
import { BEAT_MS, Remote, type RemoteHost } from "./remote.ts";
import { checkShape } from "./shapes.ts";

const FORGOTTEN_AFTER_MS = 10 * 60_000;
const HEARSAY_LIFE_MS = 4_000;
const SAME_WARNING_GAP_MS = 60_000;
const MOST_WARNINGS_A_GAP = 100;
const LONGEST_FAREWELL_MS = 500;

export interface SubstrateOptions {
  readonly key: Uint8Array;
  /** Without it this peer only visits the mesh: it can send and be answered, and is nobody's neighbour. */
  readonly listen?: Address;
  readonly name?: string;
  warn(message: string): void;
}

type Listener = (peer: PeerId) => void;

function subscribe(listeners: Set<Listener>, listener: Listener): Cancel {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Links and the DHT over libp2p. `Membership` decides whom to link to. */
export class Libp2pSubstrate implements Substrate {
  readonly clock = realClock;
  readonly random = Math.random;
  readonly remotes = new Map<PeerId, Remote>();
  id: PeerId = "";
  node!: NetworkNode;
  private readonly options: SubstrateOptions;
  private readonly handlers = new Map<string, (message: never, from: PeerId) => void>();
  private readonly closeListeners = new Set<Listener>();
  private readonly linkListeners = new Set<Listener>();
  private readonly warnedAtMs = new Map<string, number>();
  private readonly sockets = new LaneSockets();
  private host!: RemoteHost;
  private dht: Dht | undefined;
  private heart: NodeJS.Timeout | undefined;
  private isClosed = false;

  private constructor(options: SubstrateOptions) {
    this.options = options;
  }

  static async start(options: SubstrateOptions): Promise<Libp2pSubstrate> {
    const substrate = new Libp2pSubstrate(options);
    await substrate.open();
    return substrate;
  }

  get card(): Card {
    const { listen, name } = this.options;
    return {
      id: this.id,
      name,
      isMember: listen !== undefined,
      addresses: this.node.getMultiaddrs().map(addressOf).slice(0, 32),
      isSettled: listen !== undefined && splitAddress(listen).port !== 0,
    };
  }

  send<Sent extends Message>(peer: PeerId, message: Sent, lane: Lane): void {
    if (this.isClosed) return;
    if (peer === this.id) {
      this.clock.defer(() => this.isClosed || this.handlers.get(message.type)?.(message as never, peer));
      return;
    }
    const bytes = encodeMessage(message);
    if (bytes.length > LARGEST_MESSAGE_BYTES)
      throw new RangeError(`it is over ${LARGEST_MESSAGE_BYTES / 2 ** 20} MB`);
    this.remote(peer).send(bytes, lane);
  }

  backlog(peer: PeerId): number {
    return this.remotes.get(peer)?.backlog ?? 0;
  }

  handle<Received extends Message>(
    type: Received["type"],
    handler: (message: Received, from: PeerId) => void,
  ): Cancel {
    this.handlers.set(type, handler);
    return () => void (this.handlers.get(type) === handler && this.handlers.delete(type));
  }

  onLinkClosed(listener: Listener): Cancel {
    return subscribe(this.closeListeners, listener);
  }

  onLinked(listener: Listener): Cancel {
    return subscribe(this.linkListeners, listener);
  }

  neighbours(): PeerId[] {
    return [...this.remotes.values()].filter(({ link }) => link?.card.isMember).map(({ id }) => id);
  }

  provide(key: string): void {
    this.dht?.provide(key);
  }

  withdraw(key: string): void {
    this.dht?.withdraw(key);
  }

  find(key: string, found: (providers: readonly PeerId[]) => void): void {
    const answer = (providers: readonly PeerId[]): void =>
      this.clock.defer(() => found(providers.filter((peer) => !this.isDead(peer))));
    if (this.dht && !this.isClosed) this.dht.find(key, answer);
    else answer([]);
  }

  remote(peer: PeerId): Remote {
    const remote = this.remotes.get(peer) ?? new Remote(peer, this.host);
    this.remotes.set(peer, remote);
    return remote;
  }

  isDead(peer: PeerId): boolean {
    return this.remotes.get(peer)?.isDead ?? false;
  }

  /** The peer itself if its link answers, or else a member that lately said that its own does. */
  wayTo(peer: PeerId): PeerId | undefined {
    const remote = this.remotes.get(peer);
    if (peer === this.id || remote?.isResponsive) return peer;
    if (!remote || remote.link || remote.isDead || performance.now() - remote.seenAtMs > HEARSAY_LIFE_MS)
      return undefined;
    return this.remotes.get(remote.introducer ?? "")?.isResponsive ? remote.introducer : undefined;
  }

  /** Links to whichever peer is at an address, and gives its id. */
  async linkTo(address: Address): Promise<PeerId> {
    const connection = await this.host.linker.connect([address]);
    const remote = this.remote(connection.remotePeer.toString());
    remote.failure = undefined;
    if (remote.link) hangUp(connection);
    else await remote.call(connection);
    if (!remote.link) throw remote.failure ?? new Error("it closed the connection");
    return remote.id;
  }

  /** A malformed message costs its sender the link, and nothing else. */
  reject(peer: PeerId, flaw: string): void {
    this.remotes.get(peer)?.close(flaw);
  }

  /** Lets what has been sent leave first. */
  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    clearInterval(this.heart);
    this.dht?.close();
    await new Promise(setImmediate);
    let timer: NodeJS.Timeout | undefined;
    await new Promise((done) => {
      timer = setTimeout(done, LONGEST_FAREWELL_MS);
      void Promise.allSettled([this.sockets.end(), this.node.stop()]).then(done);
    });
    clearTimeout(timer);
    this.sockets.destroy();
    for (const remote of this.remotes.values()) remote.close();
  }

  private async open(): Promise<void> {
    const { key, listen, name } = this.options;
    const node = await createNode({
      key,
      listen,
      sockets: this.sockets,
      onRefused: (from, reason) =>
        this.warn(`Turned away a caller from ${splitAddress(from).host}: ${reason}.`),
      isAway: (peer) => this.remotes.get(peer)?.card !== undefined && !this.remotes.get(peer)?.isResponsive,
    });
    this.node = node;
    this.id = node.peerId.toString();
    if (name !== undefined) learnName(this.id, name);
    if (listen !== undefined)
      this.dht = new (await import("./dht.ts")).Dht(node, (peer) => this.isDead(peer));
    this.host = {
      linker: new Linker(node, this.sockets, () => this.card),
      lookUp: async (peer) => (await this.dht?.addressesOf(peer)) ?? [],
      onMessage: (message, from) => this.receive(message, from),
      onLinked: (remote) => (this.isClosed ? remote.close() : this.tell(this.linkListeners, remote.id)),
      onClosed: ({ id }, flaw) => {
        if (flaw) this.warn(`Closed the link to peer ${shortId(id)} for a malformed message: ${flaw}`);
        this.tell(this.closeListeners, id);
      },
    };
    await node.handle(LINK_PROTOCOL, async (stream, connection) => {
      const link = await this.host.linker.answer(stream, connection).catch(() => hangUp(connection));
      if (link && this.isClosed) cutLink(link);
      else if (link) this.remote(link.card.id).adopt(link);
    });
    await node.start();
    this.heart = setInterval(() => this.beat(), BEAT_MS);
  }

  private tell(listeners: ReadonlySet<Listener>, peer: PeerId): void {
    queueMicrotask(() => {
      if (!this.isClosed) for (const listener of [...listeners]) listener(peer);
    });
  }

  private receive(message: unknown, from: Remote): void {
    if (this.isClosed) return;
    const type = ownMember(message, "type");
    if (typeof type !== "string") from.close("it has no type");
    else {
      try {
        checkShape(type, message);
        this.handlers.get(type)?.(message as never, from.id);
      } catch (error) {
        from.close(`${type}: ${messageOf(error).replace(/\s+/g, " ").slice(0, 200)}`);
      }
    }
  }

  private beat(): void {
    const now = performance.now();
    for (const remote of this.remotes.values()) {
      remote.beat();
      if (now - remote.seenAtMs > FORGOTTEN_AFTER_MS) this.remotes.delete(remote.id);
    }
    for (const [message, atMs] of this.warnedAtMs)
      if (now - atMs > SAME_WARNING_GAP_MS) this.warnedAtMs.delete(message);
  }

  private warn(message: string): void {
    if (this.warnedAtMs.has(message) || this.warnedAtMs.size >= MOST_WARNINGS_A_GAP) return;
    this.warnedAtMs.set(message, performance.now());
    this.options.warn(message);
  }
}
