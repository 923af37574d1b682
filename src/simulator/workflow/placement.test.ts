import { expect, test } from "vitest";
import { rows, simulatedMesh, upTo } from "../../../test/support/simulated-mesh.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";

const AT_ORIGIN = { origin: 0, keeps: ["input", "out"] };

function chainOf(input, middle = {}) {
  return {
    input,
    middle: { use: "count", from: "input", ...middle },
    out: { use: "collect", from: "middle" },
  };
}

test("a filter stays with its input, so that no object crosses the network", async () => {
  const world = simulatedMesh(4);
  const run = world.start(chainOf({ live: rows(100) }), AT_ORIGIN);
  await world.finish(run);
  expect(run.values()).toEqual(upTo(100));
  expect(world.network.sent.get("route.data")).toBeUndefined();
});

test("a filter moves away from a peer that has run out of room, and then stays", async () => {
  const world = simulatedMesh(3, { cost: (node) => (node === "out" ? 0 : 11 * MILLISECOND) });
  const run = world.start(
    {
      input: { live: rows(800) },
      first: { use: "count", from: "input" },
      second: { use: "count", from: "first" },
      out: { use: "collect", from: "second" },
    },
    AT_ORIGIN,
  );
  await world.finish(run);
  expect(run.values()).toEqual(upTo(800));
  expect(world.moves()).toHaveLength(1);
  expect(run.arrivals.get("out").at(-1).delayMs).toBeLessThan(40);
});

test("a node that no peer fits says what it lacks, and starts when one joins", async () => {
  const world = simulatedMesh(2);
  const run = world.start(chainOf({ recorded: rows(100) }, { where: "gpu", on: [2] }), AT_ORIGIN);
  await world.until(20 * SECOND);
  const message =
    'It waits for a peer that can run it: one with "count" on offer and allowed, and the tag "gpu".';
  expect(world.events("waiting")).toMatchObject([{ node: "middle", message }]);
  expect(world.statusOn(0, "middle")).toMatchObject({ owner: undefined, waiting: message });
  run.startOn([world.network.join()]);
  expect(await world.finish(run)).toBe(true);
  expect(run.values()).toEqual(upTo(100));
});

test("an origin says so too when no peer fits a sensor", async () => {
  const world = simulatedMesh(2);
  world.start(chainOf({ recorded: rows(1), where: "stage", on: [] }), { origin: 0, keeps: ["out"] });
  await world.until(5 * SECOND);
  expect(world.events("waiting").map(({ node, on }) => [node, on.id])).toContainEqual([
    "input",
    world.peers[0].id,
  ]);
});

test("a peer that joins takes nothing from a running workflow", async () => {
  const world = simulatedMesh(2);
  const run = world.start(chainOf({ live: rows(500) }));
  for (const at of [3, 4, 5, 6]) world.at(at * SECOND, () => run.startOn([world.network.join()]));
  await world.finish(run);
  expect(run.values()).toEqual(upTo(500));
  expect(new Set(world.events("placed").map(({ peer }) => peer)).size).toBe(1);
});

test.each([2, 3, 5])("a deployed workflow outlives the one of %i peers that ran all of it", async (size) => {
  const world = simulatedMesh(size);
  for (const [number, peer] of world.peers.entries()) peer.skew(number * 3 * SECOND);
  const run = world.start(chainOf({ live: rows(300) }));
  world.at(5 * SECOND, () => run.ownerOf("input").crash());
  expect(await world.finish(run)).toBe(true);
  const arrivals = run.arrivals.get("out");
  const [last, next] = arrivals.slice(arrivals.findIndex(({ peer }) => peer !== arrivals[0].peer) - 1);
  expect(next.at - last.at).toBeLessThan(250 * MILLISECOND);
  // It goes on from a copy that is a moment old, and by the same clock.
  expect(last.value - next.value).toBeLessThan(30);
  expect(Math.abs(next.time - last.time - (next.at - last.at))).toBeLessThan(10 * MILLISECOND);
});

test("a peer that ran all of a deployed workflow hands its state over as it leaves", async () => {
  const world = simulatedMesh(3);
  const run = world.start(chainOf({ live: rows(300) }));
  world.at(5 * SECOND, () => {
    const owner = run.ownerOf("input");
    world.mesh.peerOn(owner).leave(() => owner.crash());
  });
  expect(await world.finish(run)).toBe(true);
  expect(run.values().length).toBeGreaterThan(290);
  expect(run.values()).toEqual(upTo(run.values().length));
});

test("a recorded sensor that moves reads again, and nothing is repeated", async () => {
  const world = simulatedMesh(4, { cost: (node) => (node === "out" ? 0 : 10 * MILLISECOND) });
  const nodes = chainOf({ recorded: rows(300, { period: 0 }), on: [0, 1] }, { on: [2] });
  const run = world.start({ ...nodes, out: { ...nodes.out, on: [3] } });
  world.at(2 * SECOND, () => run.ownerOf("input").crash());
  expect(await world.finish(run)).toBe(true);
  expect(run.values()).toEqual(upTo(300));
});

test("an actuator with several hosts has one owner at a time", async () => {
  const world = simulatedMesh(4);
  const run = world.start(
    { input: { live: rows(400) }, out: { use: "collect", from: "input", on: [1, 2, 3] } },
    { origin: 0, keeps: ["input"] },
  );
  world.at(3.01 * SECOND, () => run.ownerOf("out").freeze(2 * SECOND));
  world.at(7.01 * SECOND, () => world.at(9 * SECOND, world.network.partition([run.ownerOf("out")])));
  await world.finish(run);
  expect(world.moves()).toHaveLength(2);
  expect(run.values()).toEqual(upTo(400));
});

test("two peers that are cut apart each run a deployed workflow, and one stops when they meet", async () => {
  const world = simulatedMesh(2);
  const run = world.start(chainOf({ live: rows(600) }));
  world.at(3 * SECOND, () => world.at(8 * SECOND, world.network.partition([world.peers[0]])));
  await world.finish(run);
  const actors = (from, to) =>
    new Set(
      run.arrivals.get("out").flatMap(({ at, peer }) => (at > from * SECOND && at < to * SECOND ? peer : [])),
    ).size;
  expect([actors(0, 3), actors(5, 8), actors(9.2, 20)]).toEqual([1, 2, 1]);
});

test("one of three peers that is cut off for some seconds starts no copy", async () => {
  const world = simulatedMesh(3);
  const run = world.start(chainOf({ live: rows(300) }));
  world.at(3 * SECOND, () => {
    const idle = world.peers.find((peer) => peer !== run.ownerOf("input"));
    world.at(7 * SECOND, world.network.partition([idle]));
  });
  await world.finish(run);
  expect(run.values()).toEqual(upTo(300));
  expect(world.moves()).toEqual([]);
});

test("a recorded sensor waits for a slower one on another peer", async () => {
  const world = simulatedMesh(3);
  const frame = new Uint8Array(2 ** 18);
  world.start({
    input: { recorded: rows(400, { value: () => frame }), on: [0] },
    absent: { recorded: rows(400), on: [] },
    both: { from: ["input", "absent"], window: 10, on: [0] },
    out: { use: "collect", from: "both", on: [0] },
  });
  await world.until(5 * SECOND);
  expect(world.statusOn(0, "input").stats.emitted).toBeLessThan(80);
});
