import { createHmac } from "node:crypto";
import type { Libp2p, PeerDiscovery, Startable } from "@libp2p/interface";
import { type MulticastDNSComponents, mdns } from "@libp2p/mdns";
import { addressOf, isLoopback } from "./address.ts";
import type { Card } from "./link.ts";

const ASK_EVERY_MS = 1_500;

/** Asks the local network for peers with the same key, and answers them. Gives a function that stops it. */
export async function discoverByMulticast(
  node: Libp2p,
  key: Uint8Array,
  onFound: (card: Card) => void,
): Promise<() => unknown> {
  // Meshes that share a network do not call each other, and the name tells nothing of the key.
  const name = createHmac("sha256", key).update("tutti mesh name").digest("hex").slice(0, 9);
  const getAddresses = (): unknown =>
    node.getMultiaddrs().filter((address) => !isLoopback(addressOf(address)));
  const components = { logger: node.logger, addressManager: { getAddresses } } as MulticastDNSComponents;
  const options = { serviceTag: `_tutti-${name}._udp.local`, interval: ASK_EVERY_MS };
  const discovery = mdns(options)(components) as PeerDiscovery & Startable;
  discovery.addEventListener("peer", ({ detail: { id, multiaddrs } }) =>
    onFound({
      id: id.toString(),
      isMember: true,
      isSettled: false,
      addresses: multiaddrs.slice(0, 8).map(addressOf),
    }),
  );
  await discovery.start();
  return () => discovery.stop();
}
