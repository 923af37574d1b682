import { beforeAll, describe, expect, test } from "vitest";
import { rows, simulatedMesh, upTo } from "../../../test/support/simulated-mesh.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import { transitStub } from "../topology.ts";

const AT_ORIGIN = { origin: 0, keeps: ["input", "out"] };

function heavy(world, input, pool, routing = "spread") {
  const middle = { use: "same", from: "input", routing, on: upTo(pool) };
  return world.start({ input, middle, out: { use: "collect", from: "middle" } }, AT_ORIGIN);
}

function costing(span) {
  return { cost: (node) => (node === "middle" ? span : 0) };
}

function delays(run) {
  return run.arrivals.get("out").map(({ delayMs }) => delayMs);
}

test("a node that needs four peers keeps up on six, and falls behind when pinned", async () => {
  const worst = {};
  for (const routing of ["spread", "pinned"]) {
    const world = simulatedMesh(7, costing(80 * MILLISECOND));
    const run = heavy(world, { live: rows(routing === "spread" ? 1_500 : 150) }, 6, routing);
    await world.finish(run);
    expect(run.values()).toEqual(upTo(routing === "spread" ? 1_500 : 150));
    worst[routing] = Math.max(...delays(run));
  }
  expect(worst.spread).toBeLessThan(4 * 80);
  expect(worst.pinned).toBeGreaterThan(8_000);
});

test("it loses nothing when the owner and another member die, and catches up", async () => {
  const world = simulatedMesh(9, costing(80 * MILLISECOND));
  const run = heavy(world, { live: rows(750) }, 8);
  world.at(4 * SECOND, () => run.ownerOf("middle").crash());
  world.at(6 * SECOND, () =>
    world.peers.findLast((peer) => peer.alive && peer !== run.ownerOf("middle")).freeze(60 * SECOND),
  );
  await world.finish(run);
  expect(run.values()).toEqual(upTo(750));
  expect(delays(run).at(-1)).toBeLessThan(4 * 80);
});

test("recorded input goes nearly twice as fast on two peers as on one", async () => {
  const times = [];
  for (const pool of [1, 2]) {
    const world = simulatedMesh(3, costing(20 * MILLISECOND));
    const run = heavy(world, { recorded: rows(600) }, pool);
    await world.finish(run);
    expect(run.values()).toEqual(upTo(600));
    times.push(world.network.clock.now());
  }
  expect(times[0] / times[1]).toBeGreaterThan(1.85);
});

describe.each(["pinned", "spread"])("%s, at the paper's delays,", (routing) => {
  let outcome = {};
  beforeAll(async () => {
    const world = simulatedMesh(64, { topology: transitStub(), stabilise: false });
    const pairs = rows(100, { start: 120 * SECOND, period: SECOND });
    const run = world.start({
      a: { live: pairs, on: [0] },
      b: { live: pairs, on: [1] },
      both: { use: "same", from: ["a", "b"], window: 900, match: "all", routing, on: [10, 23, 36, 49] },
      out: { use: "collect", from: "both", on: [2] },
    });
    const sent = () =>
      [...world.network.sent].reduce(
        (sum, [type, count]) => sum + (type.startsWith("route.") ? count : 0),
        0,
      );
    await world.until(120 * SECOND);
    const before = sent();
    const hasEnded = await world.finish(run, 400 * SECOND);
    outcome = { hasEnded, values: run.values(), messages: sent() - before };
  });

  test("fuses every pair", () => {
    expect(outcome.hasEnded).toBe(true);
    expect(outcome.values).toEqual(upTo(100).map((number) => ({ a: number, b: number })));
  });

  // Pings and all other upkeep are counted too.
  test("sends few messages", () => {
    expect(outcome.messages).toBeLessThan(23 * 100);
  });
});

test("live objects that come before a DANS node has an owner wait for one", async () => {
  const world = simulatedMesh(4);
  const run = heavy(world, { live: rows(50, { start: MILLISECOND }) }, 3, "dans-ttl");
  expect(await world.finish(run)).toBe(true);
  expect(run.values().sort((a, b) => a - b)).toEqual(upTo(50));
});

test.each(["live", "recorded"])(
  "%s input ends only once slow DANS instances have given their results",
  async (kind) => {
    const world = simulatedMesh(4);
    const open = ({ clock }) => new Promise((resolve) => clock.at(clock.now() + 4 * SECOND, resolve));
    const middle = {
      use: { stateless: true, open, process: (value) => value },
      from: "input",
      routing: "dans-basic",
      on: upTo(3),
    };
    const run = world.start(
      { input: { [kind]: rows(50) }, middle, out: { use: "collect", from: "middle" } },
      AT_ORIGIN,
    );
    expect(await world.finish(run)).toBe(true);
    expect(run.values().sort((a, b) => a - b)).toEqual(upTo(50));
    const { stats } = world.statusOn(world.peers.indexOf(run.ownerOf("middle")), "middle");
    expect(stats).toMatchObject({ received: 50, emitted: 50 });
  },
);

test("each object that dies with a DANS instance is counted as lost", async () => {
  const world = simulatedMesh(4, costing(150 * MILLISECOND));
  const run = heavy(world, { live: rows(200) }, 3, "dans-basic");
  world.at(5 * SECOND, () =>
    world.peers
      .slice(1)
      .find((peer) => peer !== run.ownerOf("middle"))
      .crash(),
  );
  expect(await world.finish(run)).toBe(true);
  expect(run.values().length).toBeLessThan(200);
  expect(run.losses()).toEqual({ unrouted: 200 - run.values().length });
});

test.each(["dans-ttl", "dans-basic"])(
  "%s serves a stage between pinned ones, and the run ends",
  async (routing) => {
    const world = simulatedMesh(6);
    const run = world.start(
      {
        input: { recorded: rows(200) },
        other: { recorded: rows(200) },
        both: {
          use: "same",
          from: { a: "input", b: "other" },
          window: 15,
          match: "all",
          routing,
          on: [1, 2, 3, 4],
        },
        after: { use: "same", from: "both", on: [5] },
        out: { use: "collect", from: "after" },
      },
      { origin: 0, keeps: ["input", "other", "out"] },
    );
    expect(await world.finish(run)).toBe(true);
    expect(run.values()).toEqual(upTo(200).map((number) => ({ a: number, b: number })));
    expect([1, 2, 3, 4].filter((peer) => world.statusOn(peer, "both").served > 0).length).toBeGreaterThan(1);
  },
);
