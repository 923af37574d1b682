import { expect, test } from "vitest";
import { clockwise } from "../../cluster/ring.ts";
import { hashText } from "../../core/hash.ts";
import { randomInteger, seededRandom } from "../../core/random.ts";
import { SECOND } from "../../core/time.ts";
import { SimulatedNetwork } from "../network.ts";
import { lan } from "../topology.ts";
import { fingerStart } from "./ring.ts";

function ringOf(count, options = {}) {
  const network = new SimulatedNetwork({ seed: 1, topology: lan(), ...options });
  const peers = network.populate(count);
  const wait = (seconds) => network.clock.advanceTo(network.clock.now() + seconds * SECOND);
  const live = () => network.peers.filter((peer) => peer.alive);
  const ownerOf = (position) =>
    live()
      .map((peer) => peer.chord)
      .sort((a, b) => clockwise(position - 1, a.position) - clockwise(position - 1, b.position))[0];
  const expectOneRing = () => {
    for (const { chord } of live()) {
      expect(chord.successors[0]?.id).toBe(ownerOf(chord.position + 1).id);
      expect(chord.successors[0].predecessor?.id).toBe(chord.id);
    }
  };
  /** Has each provider's id looked up as a key, and gives the share that were found. */
  const shareFound = (providers, seconds = 1) => {
    let found = 0;
    for (const [index, { id }] of providers.entries()) {
      live()
        .at(-1 - (index % live().length))
        .find(id, (ids) => {
          if (ids.includes(id)) found++;
        });
    }
    wait(seconds);
    return found / providers.length;
  };
  return { network, peers, wait, live, ownerOf, expectOneRing, shareFound };
}

test.each([64, 1024])("a lookup among %i nodes takes about half of log N hops", (count) => {
  const { network, peers, wait, shareFound } = ringOf(count, { stabilise: false });
  const providers = peers.slice(0, 64);
  for (const peer of providers) peer.provide(peer.id);
  wait(1);
  expect(shareFound(providers)).toBe(1);
  const hops = network.sent.get("chord.lookup") / providers.length - 1;
  expect(Math.abs(hops - Math.log2(count) / 2)).toBeLessThan(1);
});

test("free lookups take no time, and as many messages", () => {
  const [free, timed] = ["free", "timed"].map((lookups) => {
    const { network, peers, wait } = ringOf(200, { lookups, stabilise: false });
    let answeredAt = -1;
    peers[0].find("key", () => {
      answeredAt = network.clock.now();
    });
    wait(1);
    return { answeredAt, messages: network.sent.get("chord.lookup") };
  });
  expect(free).toEqual({ answeredAt: 0, messages: timed.messages });
  expect(timed.answeredAt).toBeGreaterThan(0);
});

test.each([1, 2, 3])("nodes that join all at once form one ring with true fingers (seed %i)", (seed) => {
  const { network, wait, live, ownerOf, expectOneRing } = ringOf(1, { seed });
  for (let count = 0; count < 60; count++) network.join();
  wait(10);
  expectOneRing();
  wait(40);
  for (const { chord } of live()) {
    for (const finger of [0, 1, 2]) {
      const owner = ownerOf(fingerStart(chord.position, finger));
      if (owner !== chord.successors[0]) expect(chord.fingers[finger]?.id).toBe(owner.id);
    }
  }
});

test("keys are handed to newcomers long before they are published again", () => {
  const { network, peers, wait, ownerOf, shareFound } = ringOf(20);
  for (const peer of peers) peer.provide(peer.id);
  for (let count = 0; count < 60; count++) {
    wait(0.05);
    network.join();
  }
  wait(0.1);
  for (const { id } of peers) expect(ownerOf(hashText(id)).records.providers(id, 0)).toEqual([id]);
  expect(shareFound(peers)).toBe(1);
});

test("a replica answers for a node that has crashed", () => {
  const { peers, wait, ownerOf, shareFound } = ringOf(50);
  peers[0].provide(peers[0].id);
  wait(1);
  peers[ownerOf(hashText(peers[0].id)).machine.index].crash();
  expect(shareFound([peers[0]], 0.1)).toBe(1);
});

test("a crash costs the ring only a few more messages", () => {
  const [calm, crashed] = [0, 3].map((crashes) => {
    const { network, peers, wait } = ringOf(8);
    for (const peer of peers.slice(0, crashes)) peer.crash();
    wait(10);
    return network.sent.get("chord.upkeep");
  });
  expect(crashed).toBeLessThan(2 * calm);
});

test.each(["crash", "freeze"])("the ring and its keys recover when a third of the nodes %s", (fault) => {
  const { peers, wait, expectOneRing, shareFound } = ringOf(90);
  const providers = peers.slice(30);
  for (const peer of providers) peer.provide(peer.id);
  wait(1);
  for (const peer of peers.slice(0, 30)) peer[fault](30 * SECOND);
  wait(25);
  expect(shareFound(providers.slice(0, 60), 2)).toBe(1);
  wait(20);
  expectOneRing();
});

test.each([1, 2, 3])("two rings become one after a long partition (seed %i)", (seed) => {
  const { network, peers, wait, expectOneRing } = ringOf(40, { seed });
  const heal = network.partition(peers.slice(0, 15));
  wait(100);
  const side = new Set(peers.slice(0, 15).map((peer) => peer.chord));
  for (const node of side) expect(side.has(node.successors[0])).toBe(true);
  heal();
  wait(20);
  expectOneRing();
});

test("a withdrawn key lingers, and then expires", () => {
  const { peers, wait, shareFound } = ringOf(10);
  const providers = peers.slice(0, 2);
  for (const peer of providers) peer.provide(peer.id);
  wait(1);
  peers[0].withdraw(peers[0].id);
  expect(shareFound(providers)).toBe(1);
  wait(60);
  expect(shareFound(providers)).toBe(0.5);
});

test.each([1, 2, 3, 5, 10, 14])("the ring is whole again after heavy churn (seed %i)", (seed) => {
  const { network, wait, live, expectOneRing } = ringOf(24, { seed });
  const random = seededRandom(seed);
  for (let step = 0; step < 200; step++) {
    live()[randomInteger(random, 0, live().length - 1)].crash();
    network.join();
    wait(seed % 2 ? 0.02 : 0.2);
  }
  wait(90);
  expectOneRing();
});
