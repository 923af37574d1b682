import { expect, test } from "vitest";
import { longestPause, rows, simulatedMesh, upTo } from "../../../test/support/simulated-mesh.ts";
import { seededRandom } from "../../core/random.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import { scheduleFaults } from "./random-faults.ts";
import { runAlone } from "./seeded-run.ts";
import { recordedSensor, withCollectors } from "./stand-ins.ts";

function counting(world, count = 300, extra = {}) {
  return world.start(
    {
      input: { live: rows(count) },
      middle: { use: "count", from: "input", on: [1, 2, 3], ...extra },
      out: { use: "collect", from: "middle" },
    },
    { origin: 0, keeps: ["input", "out"] },
  );
}

test.each([
  ["crashes", (peer) => peer.crash(), 250 * MILLISECOND],
  ["freezes", (peer) => peer.freeze(3 * SECOND), 1_500 * MILLISECOND],
])("when an owner %s, its count goes on from where it was", async (_, harm, pause) => {
  const world = simulatedMesh(4);
  const run = counting(world);
  world.at(4.013 * SECOND, () => harm(run.ownerOf("middle")));
  expect(await world.finish(run)).toBe(true);
  expect(run.values()).toEqual(upTo(300));
  expect(world.moves()).toHaveLength(1);
  expect(longestPause(run.arrivals.get("out"))).toBeLessThan(pause);
});

test("an owner that leaves hands over first", async () => {
  const world = simulatedMesh(4);
  const run = counting(world);
  world.at(4 * SECOND, () => {
    const owner = run.ownerOf("middle");
    world.mesh.peerOn(owner).leave(() => owner.freeze(60 * SECOND));
  });
  await world.finish(run);
  expect(run.values()).toEqual(upTo(300));
  expect(longestPause(run.arrivals.get("out"))).toBeLessThan(150 * MILLISECOND);
});

test("a node goes to a peer that both its neighbours can reach", async () => {
  const world = simulatedMesh(6);
  const run = world.start({
    input: { live: rows(600), on: [0] },
    middle: { use: "count", from: "input", on: [2, 3, 4, 5] },
    out: { use: "collect", from: "middle", on: [1] },
  });
  world.at(3 * SECOND, () => {
    const owner = run.ownerOf("middle");
    const [good, ...others] = world.peers.slice(2).filter((peer) => peer !== owner);
    world.network.cut(owner, world.peers[1]);
    for (const other of others) world.network.cut(world.peers[0], other);
    world.at(12 * SECOND, () => expect(run.ownerOf("middle")).toBe(good));
  });
  expect(await world.finish(run)).toBe(true);
  expect(run.values()).toEqual(upTo(600));
});

test("a mesh that is busy all the time fails nobody over", async () => {
  const world = simulatedMesh(4, { cost: (node) => (node === "out" ? 0 : 300 * MILLISECOND) });
  const run = world.start(
    {
      input: { recorded: rows(60) },
      first: { use: "count", from: "input", on: [1, 2, 3] },
      second: { use: "count", from: "first", on: [1, 2, 3] },
      out: { use: "collect", from: "second" },
    },
    { origin: 0, keeps: ["input", "out"] },
  );
  await world.finish(run);
  expect(run.values()).toEqual(upTo(60));
  expect(world.moves()).toEqual([]);
});

test("an operator that keeps the thread for longer than the timeout still gets through", async () => {
  const world = simulatedMesh(3, { cost: (node) => (node === "out" ? 0 : 2.5 * SECOND) });
  const run = world.start(
    {
      input: { recorded: rows(12) },
      slow: { use: "count", from: "input", on: [1, 2] },
      out: { use: "collect", from: "slow" },
    },
    { origin: 0, keeps: ["input", "out"] },
  );
  expect(await world.finish(run)).toBe(true);
  expect(run.values()).toEqual(upTo(12));
  expect(world.moves().length).toBeLessThanOrEqual(2);
});

test("calls of an async operator that were under way are made again, in order", async () => {
  const world = simulatedMesh(4);
  const process = async (_value, context) => {
    const { state, clock } = context;
    state.count = (state.count ?? 0) + 1;
    const { count } = state;
    await new Promise((resolve) => clock.at(clock.now() + (count % 5) * 12 * MILLISECOND, resolve));
    return count;
  };
  const run = counting(world, 300, { use: { process }, concurrency: 4 });
  for (const at of [3, 5]) world.at(at * SECOND, () => run.ownerOf("middle").crash());
  expect(await world.finish(run)).toBe(true);
  expect(run.values()).toEqual(upTo(300));
});

test("what outlasts `hold` is counted, and the rest arrives", async () => {
  const world = simulatedMesh(4);
  const run = counting(world, 500, { use: "same", routing: { scheme: "pinned", hold: "2s" } });
  world.at(3.01 * SECOND, () => world.at(9 * SECOND, world.network.partition([world.peers[0]])));
  await world.finish(run);
  const values = run.values();
  const told = world.events("lost").reduce((sum, { count }) => sum + count, 0);
  expect(values).toEqual([...new Set(values)].sort((a, b) => a - b));
  expect(told).toBeGreaterThan(150);
  expect(run.losses()).toEqual({ expired: told });
  // The few that arrived as the link broke, unknown to their sender, are counted too.
  expect(values.length + told - 500).toBeOneOf([0, 1, 2, 3, 4, 5]);
});

test("an actuator that is gone for good holds up no other, and costs bounded memory", async () => {
  const world = simulatedMesh(5);
  const run = world.start(
    {
      input: { live: rows(1_500) },
      middle: { use: "count", from: "input", on: [1, 2] },
      out: { use: "collect", from: "middle" },
      doomed: { use: "collect", from: "middle", on: [4] },
    },
    { origin: 0, keeps: ["input", "out"] },
  );
  world.at(3 * SECOND, () => world.peers[4].crash());
  world.at(20 * SECOND, () => run.ownerOf("middle").crash());
  await world.until(31.9 * SECOND);
  expect(world.statusOn(0, "middle").kept).toBeLessThan(20);
  await world.until(33 * SECOND);
  expect(run.values()).toEqual(upTo(1_500));
  expect(run.losses().expired).toBeGreaterThan(0);
});

test("a live workflow whose node never gets a peer ends with every object counted as lost", async () => {
  const world = simulatedMesh(2);
  const run = world.start(
    {
      input: { live: rows(600) },
      middle: { use: "count", from: "input" },
      out: { use: "collect", from: "middle", on: [] },
    },
    { origin: 0, keeps: ["input"] },
  );
  expect(await world.finish(run)).toBe(true);
  expect(run.losses()).toEqual({ expired: 600 });
});

test("a sender keeps no more than 64 MB of frames for a node that is away", async () => {
  const world = simulatedMesh(2);
  const frame = new Uint8Array(2 ** 20);
  const run = world.start(
    { input: { live: rows(200, { value: () => frame }) }, out: { use: "collect", from: "input", on: [] } },
    { origin: 0, keeps: ["input"] },
  );
  await world.until(7 * SECOND);
  expect(world.statusOn(0, "out").kept).toBe(64);
  expect(run.losses()).toEqual({ overflow: 137 });
});

test.each(upTo(4))(
  "live input with clocks 5 s apart gives what its recording does: seed %i",
  async (seed) => {
    const world = simulatedMesh(7, { seed });
    world.peers[1].skew(5 * SECOND);
    world.peers[3].skew(2 * SECOND);
    const pool = upTo(60).slice(1);
    const stages = ["left", "both", "last"];
    const run = world.start({
      a: { live: rows(150, { period: 33 * MILLISECOND }), on: [0] },
      b: { live: rows(200, { period: 25 * MILLISECOND }), on: [1] },
      left: { use: "chain", from: "a", on: pool },
      both: {
        use: "chain",
        from: { a: "left", b: "b" },
        window: 30,
        on: pool.filter((peer) => peer % 2 === 1 || peer > 6),
      },
      last: { use: "chain", from: "both", on: pool.filter((peer) => peer % 2 === 0 || peer > 6) },
      out: { use: "collect", from: "last", on: [0] },
      rawA: { use: "collect", from: "a", on: [0] },
      rawB: { use: "collect", from: "b", on: [1] },
    });
    const scene = {
      network: world.network,
      expendableOwners: () =>
        [...new Set(stages.map((node) => run.ownerOf(node)))]
          .filter((peer) => peer?.alive)
          .map((peer) => ({ peer, leave: () => new Promise((done) => world.mesh.peerOn(peer).leave(done)) })),
      join: () => run.startOn([world.network.join(world.peers[0])]),
      note: () => {},
    };
    world.at(2 * SECOND, () => scheduleFaults(scene, seededRandom(seed), 4 * SECOND));
    expect(await world.finish(run)).toBe(true);
    const sensed = { a: run.arrivals.get("rawA"), b: run.arrivals.get("rawB") };
    const nodes = run.workflow.nodes.map((node) =>
      node.name in sensed ? { ...node, operator: recordedSensor(sensed[node.name]) } : node,
    );
    const expected = [];
    await runAlone(
      withCollectors(
        { ...run.workflow, nodes },
        (node, delivered) => node === "out" && expected.push(delivered),
      ),
    );
    expect([sensed.a.length, sensed.b.length]).toEqual([150, 200]);
    expect(Math.abs(sensed.a[0].time - sensed.b[0].time)).toBeLessThan(SECOND);
    expect(run.values()).toEqual(expected.map(({ value }) => value));
    expect(run.losses()).toEqual({});
  },
);
