import { randomBytes } from "node:crypto";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Connection, Stream } from "@libp2p/interface";
import { lpStream } from "@libp2p/utils";
import type { Multiaddr } from "@multiformats/multiaddr";
import { z } from "zod";
import { type Lane, learnName, type PeerId } from "../../../cluster/substrate.ts";
import { PEER_NAME } from "../peer-name.ts";
import { type Address, addressOf, isLoopback, resolveAddress } from "./address.ts";
import { Channel } from "./channel.ts";
import { decodeMessage, encodeMessage } from "./codec.ts";
import type { LaneSockets } from "./lane-sockets.ts";
import { LINKING_TIMEOUT_MS, type NetworkNode } from "./node.ts";

export const LINK_PROTOCOL = "/tutti/link";
export const LANES = ["control", "data"] as const;

/** Each of a peer's addresses has this start on the next. */
const STAGGER_MS = 150;

/** How to reach a peer. */
export const CARD = z.object({
  id: z.string().max(256),
  name: z.string().regex(PEER_NAME).optional(),
  /** A visitor, such as `tutti status`, is no member. */
  isMember: z.boolean(),
  addresses: z.array(z.string().max(300)).max(64),
  /** Whether its port was chosen, so that it may be found there again after a restart. */
  isSettled: z.boolean(),
});
export type Card = z.infer<typeof CARD>;

const SECRET_BYTES = 32;
const LARGEST_GREETING = 64 * 2 ** 10;
/** What a caller says over libp2p. It is answered with a card, and then opens the lanes with `secret` as their key. */
const GREETING = z.object({
  generation: z.int(),
  card: CARD,
  secret: z.instanceof(Uint8Array).refine(({ length }) => length === SECRET_BYTES),
});

/** A socket for each lane, so that a control message does not even share a socket's buffer with frames. */
export interface Link {
  readonly card: Card;
  /** The peers proved who they are over this. From then on it serves only the DHT. */
  readonly connection: Connection;
  readonly channels: Readonly<Record<Lane, Channel>>;
  /** Of two links between the same peers, both keep the later generation, and then the greater caller. */
  readonly generation: number;
  readonly caller: PeerId;
}

export function outranks(link: Link, other: Link): boolean {
  return link.generation === other.generation
    ? link.caller >= other.caller
    : link.generation > other.generation;
}

/** libp2p throws if the socket has just closed beneath a connection that it aborts. */
export function hangUp(connection: Connection): void {
  queueMicrotask(() => {
    try {
      if (connection.status === "open") connection.abort(new Error("Hung up"));
    } catch {
      // It is closed, as was wanted.
    }
  });
}

export function cutLink({ connection, channels }: Link): void {
  for (const lane of LANES) channels[lane].cut();
  hangUp(connection);
}

/** Another machine's loopback addresses would lead to this one. The address that is known to work goes first. */
export function asSeenFrom(via: Address, card: Card): Card {
  const host = via.slice(0, via.lastIndexOf(":") + 1);
  const usable = card.addresses.filter((address) => isLoopback(via) || !isLoopback(address));
  const addresses = usable.sort((a, b) => Number(b.startsWith(host)) - Number(a.startsWith(host)));
  return { ...card, addresses };
}

function cardOver(connection: Connection, given: Card): Card {
  const card = { ...given, id: connection.remotePeer.toString() };
  if (card.name !== undefined) learnName(card.id, card.name);
  return asSeenFrom(addressOf(connection.remoteAddr), card);
}

/** Gives both lanes, or closes the one that did open. */
async function channelsOf(open: (lane: Lane) => Promise<Socket>): Promise<Link["channels"]> {
  const opening = LANES.map(open);
  try {
    const [control, data] = (await Promise.all(opening)) as [Socket, Socket];
    return { control: new Channel(control), data: new Channel(data) };
  } catch (error) {
    for (const each of opening)
      each.then(
        (socket) => socket.destroy(),
        () => {},
      );
    throw error;
  }
}

/** Opens links, and answers those that other peers open. */
export class Linker {
  private readonly node: NetworkNode;
  private readonly ownCard: () => Card;
  private readonly sockets: LaneSockets;

  constructor(node: NetworkNode, sockets: LaneSockets, ownCard: () => Card) {
    this.sockets = sockets;
    this.node = node;
    this.ownCard = ownCard;
  }

  /** Calls whichever address answers first. If none does, it throws an `AggregateError`. */
  async connect(addresses: readonly Address[], peer?: PeerId): Promise<Connection> {
    const locations = (await Promise.all(addresses.map(resolveAddress))).flat();
    let winner: Connection | undefined;
    const attempt = async (location: Multiaddr, index: number): Promise<Connection> => {
      if (index > 0) await sleep(index * STAGGER_MS);
      if (winner) return winner;
      const target = peer === undefined ? location : location.encapsulate(`/p2p/${peer}`);
      const connection = await this.node.services.dialler.open(target);
      winner ??= connection;
      if (winner !== connection) hangUp(connection);
      return winner;
    };
    return Promise.any(locations.map(attempt));
  }

  /** Makes a link of a new connection. */
  async open(connection: Connection, generation: number): Promise<Link> {
    const signal = AbortSignal.timeout(LINKING_TIMEOUT_MS);
    const [address, own, secret] = [
      addressOf(connection.remoteAddr),
      this.ownCard(),
      randomBytes(SECRET_BYTES),
    ];
    try {
      const stream = await connection.newStream(LINK_PROTOCOL, { signal });
      const talk = lpStream(stream, { maxDataLength: LARGEST_GREETING });
      await talk.write(encodeMessage({ generation, card: own, secret }), { signal });
      const card = cardOver(connection, CARD.parse(decodeMessage((await talk.read({ signal })).subarray())));
      void stream.close().catch(() => {});
      const channels = await channelsOf((lane) => this.sockets.call(address, secret, lane, signal));
      const addresses = card.isMember ? [...new Set([address, ...card.addresses])] : [];
      return { card: { ...card, addresses }, connection, channels, generation, caller: own.id };
    } catch (error) {
      hangUp(connection);
      throw error;
    }
  }

  /** Gives the link once both of its lanes have come. */
  async answer(stream: Stream, connection: Connection): Promise<Link> {
    const signal = AbortSignal.timeout(LINKING_TIMEOUT_MS);
    const talk = lpStream(stream, { maxDataLength: LARGEST_GREETING });
    const greeting = GREETING.parse(decodeMessage((await talk.read({ signal })).subarray()));
    const [channels] = await Promise.all([
      channelsOf((lane) => this.sockets.expect(greeting.secret, lane, signal)),
      talk.write(encodeMessage(this.ownCard()), { signal }).then(() => void stream.close().catch(() => {})),
    ]);
    const card = cardOver(connection, greeting.card);
    return { card, connection, channels, generation: greeting.generation, caller: card.id };
  }
}
