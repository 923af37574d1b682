import { setTimeout as sleep } from "node:timers/promises";
import type { Connection, Stream } from "@libp2p/interface";
import type { Multiaddr } from "@multiformats/multiaddr";
import { z } from "zod";
import { type Lane, learnName, type PeerId } from "../../../cluster/substrate.ts";
import { PEER_NAME } from "../peer-name.ts";
import { type Address, addressOf, isLoopback, resolveAddress } from "./address.ts";
import { Channel } from "./channel.ts";
import { encodeMessage } from "./codec.ts";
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

const GREETING = z.object({ lane: z.enum(LANES), generation: z.int(), card: CARD });

export interface End {
  readonly connection: Connection;
  readonly channel: Channel;
}

/** A connection for each lane, so that a control message does not even share a socket's buffer with frames. */
export interface Link {
  readonly card: Card;
  readonly ends: Readonly<Record<Lane, End>>;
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

export function cutLink({ ends }: Link): void {
  for (const lane of LANES) hangUp(ends[lane].connection);
}

/** Another machine's loopback addresses would lead to this one. The address that is known to work goes first. */
export function asSeenFrom(via: Address, card: Card): Card {
  const host = via.slice(0, via.lastIndexOf(":") + 1);
  const usable = card.addresses.filter((address) => isLoopback(via) || !isLoopback(address));
  const addresses = usable.sort((a, b) => Number(b.startsWith(host)) - Number(a.startsWith(host)));
  return { ...card, addresses };
}

async function readGreeting(
  { connection, channel }: End,
  signal: AbortSignal,
): Promise<z.infer<typeof GREETING>> {
  const greeting = GREETING.parse(await channel.greeting(signal));
  const card = { ...greeting.card, id: connection.remotePeer.toString() };
  if (card.name !== undefined) learnName(card.id, card.name);
  return { ...greeting, card: asSeenFrom(addressOf(connection.remoteAddr), card) };
}

/** Opens links, and answers those that other peers open. */
export class Linker {
  private readonly node: NetworkNode;
  private readonly ownCard: () => Card;
  private readonly halves = new Map<string, End>();

  constructor(node: NetworkNode, ownCard: () => Card) {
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

  /** Makes a link of a new connection, and of a second one beside it. */
  async open(first: Connection, generation: number): Promise<Link> {
    const signal = AbortSignal.timeout(LINKING_TIMEOUT_MS);
    const connections = [first];
    const greet = async (connection: Connection, lane: Lane): Promise<End> => {
      const channel = new Channel(await connection.newStream(LINK_PROTOCOL, { signal }));
      this.greet(channel, lane, generation);
      return { connection, channel };
    };
    try {
      const second = await this.node.services.dialler.open(first.remoteAddr, LINKING_TIMEOUT_MS);
      connections.push(second);
      const [control, data] = await Promise.all([greet(first, "control"), greet(second, "data")]);
      const [{ card }] = await Promise.all([readGreeting(control, signal), readGreeting(data, signal)]);
      const addresses = card.isMember ? [...new Set([addressOf(first.remoteAddr), ...card.addresses])] : [];
      return { card: { ...card, addresses }, ends: { control, data }, generation, caller: this.ownCard().id };
    } catch (error) {
      for (const connection of connections) hangUp(connection);
      throw error;
    }
  }

  /** Gives the link once both of its lanes have come. */
  async answer(stream: Stream, connection: Connection): Promise<Link | undefined> {
    const end = { connection, channel: new Channel(stream) };
    const { lane, generation, card } = await readGreeting(end, AbortSignal.timeout(LINKING_TIMEOUT_MS));
    const name = `${card.id} ${generation}`;
    const other = this.halves.get(name);
    if (other?.connection.status !== "open") {
      this.halves.set(name, end);
      connection.addEventListener("close", () => this.halves.get(name) === end && this.halves.delete(name));
      return undefined;
    }
    this.halves.delete(name);
    const ends = lane === "control" ? { control: end, data: other } : { control: other, data: end };
    for (const each of LANES) this.greet(ends[each].channel, each, generation);
    return { card, ends, generation, caller: card.id };
  }

  private greet(channel: Channel, lane: Lane, generation: number): void {
    channel.send(encodeMessage({ lane, generation, card: this.ownCard() }));
  }
}
