import { randomBytes } from "node:crypto";
import { vi } from "vitest";
import { Membership } from "../src/host/mesh/network/membership.ts";
import { Libp2pSubstrate } from "../src/host/mesh/network/substrate.ts";
import { describeSubstrate } from "./support/substrate-contract.ts";

async function startMesh(count) {
  const key = randomBytes(32);
  const memberships = new Map();
  const join = async () => {
    const [seed] = memberships.keys();
    const peer = await Libp2pSubstrate.start({ key, listen: "127.0.0.1:0", warn: console.warn });
    memberships.set(peer, new Membership(peer));
    await memberships.get(peer).join(seed?.card.addresses ?? [], 20_000);
    return peer;
  };
  const kill = (peer) => {
    memberships.get(peer).close();
    memberships.delete(peer);
    return peer.close();
  };
  const peers = [];
  while (peers.length < count) peers.push(await join());
  return {
    peers,
    join,
    kill,
    until: (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 }),
    stop: () => Promise.all([...memberships.keys()].map(kill)),
  };
}

describeSubstrate("libp2p", startMesh);
