import { randomBytes } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { PoolDirectory } from "../src/cluster/directory/directory.ts";
import { cellKey } from "../src/cluster/directory/grid.ts";
import { Membership } from "../src/platform/mesh/network/membership.ts";
import { Libp2pSubstrate } from "../src/platform/mesh/network/substrate.ts";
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

test("a small mesh finds a pool without the DHT, and lists it there once it has grown", async () => {
  const { peers, join, until, stop } = await startMesh(2);
  const queries = peers.flatMap((peer) => [vi.spyOn(peer, "find"), vi.spyOn(peer, "provide")]);
  const [member, sender] = peers.map((peer) => new PoolDirectory(peer, { tags: [], isFullyLinked: true }));
  onTestFinished(() => {
    for (const directory of [member, sender]) directory.close();
    return stop();
  });
  member.join("pool");
  const view = sender.view("pool", 0);
  await until(() => expect(view.members().map(({ id }) => id)).toEqual([peers[0].id]));
  expect(queries.flatMap(({ mock }) => mock.calls)).toEqual([]);

  while (peers.length < 8) peers.push(await join());
  const providers = () =>
    new Promise((found) => peers[7].find(cellKey("pool", { depth: 0, prefix: 0 }), found));
  await until(async () => expect(await providers()).toEqual([peers[0].id]));
});

test("libp2p is made to forget a peer that has died, and no other", async () => {
  const { peers, kill, until, stop } = await startMesh(3);
  onTestFinished(stop);
  const [keeper, living, dying] = peers;
  const known = async () =>
    (await keeper.node.peerStore.all()).map(({ id }) => id.toString()).filter((id) => id !== keeper.id);
  await until(() => expect(keeper.node.services.dht.routingTable.size).toBe(2));
  await kill(dying);
  await until(() => expect(keeper.isDead(dying.id)).toBe(true));
  expect(await known()).toContain(dying.id);
  await keeper.dht.sweep();
  await keeper.dht.sweep();
  expect([await known(), keeper.node.services.dht.routingTable.size]).toEqual([[living.id], 1]);
});
