import { createHash } from "node:crypto";
import { identify } from "@libp2p/identify";
import type { Libp2p, PeerId as Libp2pId } from "@libp2p/interface";
import { kadDHT, passthroughMapper } from "@libp2p/kad-dht";
import { peerIdFromString } from "@libp2p/peer-id";
import { ping } from "@libp2p/ping";
import { CID } from "multiformats/cid";
import { code as RAW } from "multiformats/codecs/raw";
import { create as createDigest } from "multiformats/hashes/digest";
import { sha256 } from "multiformats/hashes/sha2";
import type { PeerId } from "../../../cluster/substrate.ts";
import { type Address, addressOf } from "./address.ts";

const BUCKET_SIZE = 8;
const RECORD_LIFE_MS = 120_000;
const QUERY_TIMEOUT_MS = 3_000;
const QUERIES_AT_ONCE = 2;

export function dhtServices(): object {
  return {
    identify: identify({ protocolPrefix: "tutti" }),
    ping: ping({ protocolPrefix: "tutti" }),
    dht: kadDHT({
      protocol: "/tutti/kad/1",
      clientMode: false,
      peerInfoMapper: passthroughMapper,
      allowQueryWithZeroPeers: true,
      kBucketSize: BUCKET_SIZE,
      networkDialTimeout: { minTimeout: 1_000, maxTimeout: QUERY_TIMEOUT_MS },
      reprovide: { validity: RECORD_LIFE_MS, interval: RECORD_LIFE_MS / 4, threshold: RECORD_LIFE_MS / 2 },
    }),
  };
}

/** The part of kad-dht that its types leave out. */
interface RoutingTable {
  find(peer: Libp2pId): Promise<unknown>;
  remove(peer: Libp2pId): Promise<void>;
}

function contentIdOf(key: string): CID {
  return CID.createV1(RAW, createDigest(sha256.code, createHash("sha256").update(key).digest()));
}

/** Kademlia's provider records and peer lookups. A query that fails gives what it had found by then. */
export class Dht {
  private readonly node: Libp2p;
  private readonly provided = new Set<string>();
  private readonly waiting: (() => Promise<void>)[] = [];
  private readonly isDead: (peer: PeerId) => boolean;
  private readonly sweeper = setInterval(() => void this.sweep().catch(() => {}), RECORD_LIFE_MS).unref();
  /** Those that the last sweep found no use for. */
  private strangers = new Set<PeerId>();
  private running = 0;
  private isClosed = false;

  constructor(node: Libp2p, isDead: (peer: PeerId) => boolean) {
    this.isDead = isDead;
    this.node = node;
  }

  provide(key: string): void {
    this.provided.add(key);
    this.enqueue(async (signal) => {
      if (this.provided.has(key)) await this.node.contentRouting.provide(contentIdOf(key), { signal });
    });
  }

  withdraw(key: string): void {
    this.provided.delete(key);
    this.enqueue(async (signal) => {
      if (!this.provided.has(key))
        await this.node.contentRouting.cancelReprovide(contentIdOf(key), { signal });
    });
  }

  find(key: string, found: (providers: readonly PeerId[]) => void): void {
    const providers: PeerId[] = [];
    const query = async (signal: AbortSignal): Promise<void> => {
      for await (const { id } of this.node.contentRouting.findProviders(contentIdOf(key), { signal }))
        providers.push(id.toString());
    };
    this.enqueue(query, () => found(providers));
  }

  async addressesOf(peer: PeerId): Promise<Address[]> {
    const signal = AbortSignal.timeout(QUERY_TIMEOUT_MS);
    const { multiaddrs } = await this.node.peerRouting.findPeer(peerIdFromString(peer), { signal });
    return multiaddrs.map(addressOf);
  }

  /** A peer has a new id at each start, and libp2p would keep a record of every one. */
  async sweep(): Promise<void> {
    const { node } = this;
    const { routingTable } = node.services.dht as { routingTable: RoutingTable };
    const strangers = new Set<PeerId>();
    for (const { id } of await node.peerStore.all()) {
      const peer = id.toString();
      if (id.equals(node.peerId) || node.getConnections(id).length > 0) continue;
      if (this.isDead(peer)) await routingTable.remove(id);
      else if (await routingTable.find(id)) continue;
      // Its addresses go out with its provider records, so they stay for as long as those may.
      if (this.strangers.has(peer)) await node.peerStore.delete(id);
      else strangers.add(peer);
    }
    this.strangers = strangers;
  }

  close(): void {
    clearInterval(this.sweeper);
    this.isClosed = true;
  }

  private enqueue(query: (signal: AbortSignal) => Promise<void>, done?: () => void): void {
    this.waiting.push(async () => {
      if (!this.isClosed) await query(AbortSignal.timeout(QUERY_TIMEOUT_MS)).catch(() => {});
      done?.();
    });
    if (this.running < QUERIES_AT_ONCE) void this.work();
  }

  private async work(): Promise<void> {
    this.running++;
    while (this.waiting.length > 0) await this.waiting.shift()?.();
    this.running--;
  }
}
