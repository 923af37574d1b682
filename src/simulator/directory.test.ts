import { describe, expect, test } from "vitest";
import { PoolDirectory } from "../cluster/directory/directory.ts";
import { positionOf } from "../cluster/directory/grid.ts";
import { VIEW_SIZE } from "../cluster/directory/types.ts";
import { clockwise } from "../cluster/ring.ts";
import { hashText } from "../core/hash.ts";
import { MILLISECOND, SECOND } from "../core/time.ts";
import { SimulatedNetwork } from "./network.ts";
import { lan, transitStub } from "./topology.ts";

const POOL = "blur";
const ANCHOR = hashText("stage/blur");

function meshOf(count, { seed = 1, topology = lan() } = {}) {
  const network = new SimulatedNetwork({ seed, topology });
  const peers = network.populate(count);
  const directories = new Map();
  const directoryOf = (peer) => {
    if (!directories.has(peer)) directories.set(peer, new PoolDirectory(peer, { tags: [peer.id] }));
    return directories.get(peer);
  };
  return {
    network,
    peers,
    directoryOf,
    join: (peer) => directoryOf(peer).join(POOL),
    view: (peer, anchor = ANCHOR) => directoryOf(peer).view(POOL, anchor),
    wait: (span) => network.clock.advanceTo(network.clock.now() + span),
  };
}

const idsIn = (view) => view.members().map((member) => member.id);

/** What a view should hold, worked out from the whole membership. */
function following(members, anchor = ANCHOR) {
  const distance = (id) => clockwise(anchor, positionOf(POOL, id));
  return members
    .map((peer) => peer.id)
    .sort((a, b) => distance(a) - distance(b))
    .slice(0, VIEW_SIZE);
}

describe("a small pool", () => {
  test.each([1, 2, 3, 8, 12])("of %i is seen alike by everybody within a second", (count) => {
    for (let seed = 0; seed < 10; seed++) {
      const { peers, join, view, wait } = meshOf(count, { seed });
      const views = peers.map((peer) => view(peer));
      peers.forEach(join);
      wait(SECOND);
      for (const each of views) expect(idsIn(each)).toEqual(following(peers));
    }
  });

  test("shows a late joiner everywhere before it is active, whatever its clock says", () => {
    const { network, peers, join, view, wait } = meshOf(30);
    peers.slice(0, 3).forEach(join);
    const views = peers.map((peer) => view(peer));
    wait(60 * SECOND);
    const late = network.join();
    late.skew(-5 * SECOND);
    join(late);
    wait(1.4 * SECOND);
    for (const each of views) {
      const member = each.members().find(({ id }) => id === late.id);
      expect(member).toMatchObject({ tags: [late.id], joinedAt: 55 * SECOND });
      expect(Math.abs(member.activeFrom - 61.5 * SECOND)).toBeLessThan(5 * MILLISECOND);
    }
  });

  test("drops a member that leaves at once, and one that dies when its lease ends", () => {
    const { peers, join, view, wait } = meshOf(5);
    const leaves = peers.slice(1).map(join);
    const watching = view(peers[0]);
    wait(5 * SECOND);
    leaves[0]();
    wait(10 * MILLISECOND);
    expect(idsIn(watching)).toEqual(following(peers.slice(2)));
    peers[2].crash();
    wait(1.5 * SECOND);
    expect(idsIn(watching)).toEqual(following(peers.slice(2)));
    wait(2 * SECOND);
    expect(idsIn(watching)).toEqual(following(peers.slice(3)));
    join(peers[1]);
    wait(1.5 * SECOND);
    expect(idsIn(watching)).toEqual(following([peers[1], ...peers.slice(3)]));
  });

  test("keeps a member until each of its joins is cancelled", () => {
    const { peers, join, view, wait } = meshOf(2);
    const [first, second] = [join(peers[1]), join(peers[1])];
    const watching = view(peers[0]);
    first();
    first();
    wait(5 * SECOND);
    expect(idsIn(watching)).toEqual([peers[1].id]);
    second();
    wait(SECOND);
    expect(idsIn(watching)).toEqual([]);
  });

  test("holds steady under loss, a one-way cut and the viewer's own freeze", () => {
    const { network, peers, join, view, wait } = meshOf(5);
    peers.slice(1).forEach(join);
    const watching = view(peers[0]);
    wait(2 * SECOND);
    let changes = 0;
    watching.onChange(() => changes++);
    network.lose(0.05);
    network.cut(peers[1], peers[0]);
    wait(60 * SECOND);
    peers[0].freeze(10 * SECOND);
    wait(20 * SECOND);
    expect(changes).toBe(0);
  });

  test.each([10, 200])("splits in a partition of %i s, and is whole again after it", (seconds) => {
    const { network, peers, join, view, wait } = meshOf(6);
    peers.forEach(join);
    const views = peers.map((peer) => view(peer));
    wait(5 * SECOND);
    const heal = network.partition(peers.slice(0, 2));
    wait(seconds * SECOND);
    expect(idsIn(views[0])).toEqual(following(peers.slice(0, 2)));
    expect(idsIn(views[5])).toEqual(following(peers.slice(2)));
    heal();
    wait((seconds / 4) * SECOND);
    for (const each of views) expect(idsIn(each)).toEqual(following(peers));
  });

  test("slows its upkeep where round trips take seconds", () => {
    const { peers, join, view, wait, directoryOf } = meshOf(16, { topology: transitStub() });
    peers.slice(1, 7).forEach(join);
    const watching = view(peers[0]);
    wait(60 * SECOND);
    expect(idsIn(watching)).toEqual(following(peers.slice(1, 7)));
    expect(directoryOf(peers[0]).timing().refresh / SECOND).toBeCloseTo(3 * 3.48, 1);
  });

  test("sends nothing once closed", () => {
    const { network, peers, join, view, wait, directoryOf } = meshOf(3);
    peers.forEach(join);
    view(peers[0]);
    wait(2 * SECOND);
    for (const peer of peers) directoryOf(peer).close();
    const asks = network.sent.get("directory.ask");
    wait(60 * SECOND);
    expect(network.sent.get("directory.ask")).toBe(asks);
  });
});

describe("a large pool", () => {
  test("gives the members that follow each anchor as it grows and shrinks", () => {
    const { peers, join, view, wait, directoryOf } = meshOf(160);
    const anchors = peers.slice(-10).map((peer) => hashText(peer.id));
    const views = peers.slice(-10).map((peer, index) => view(peer, anchors[index]));
    const expectViews = (members) => {
      for (const [index, each] of views.entries())
        expect(idsIn(each)).toEqual(following(members, anchors[index]));
    };
    peers.slice(0, 20).forEach(join);
    wait(3 * SECOND);
    expectViews(peers.slice(0, 20));
    peers.slice(20, 140).forEach(join);
    wait(8 * SECOND);
    expectViews(peers.slice(0, 140));
    const sizes = views.map((each) => each.estimateSize()).sort((a, b) => a - b);
    expect(sizes[5]).toBeGreaterThan(70);
    expect(sizes[5]).toBeLessThan(280);
    expect(Math.max(...peers.slice(0, 140).map((peer) => directoryOf(peer).size))).toBeLessThan(50);

    const newcomer = view(peers[145]);
    wait(100 * MILLISECOND);
    expect(idsIn(newcomer)).toEqual(following(peers.slice(0, 140)));

    for (const peer of peers.slice(45, 140)) peer.crash();
    wait(15 * SECOND);
    expectViews(peers.slice(0, 45));
  });
});
