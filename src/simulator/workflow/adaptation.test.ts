import { expect, test } from "vitest";
import { rows, simulatedMesh, upTo } from "../../../test/support/simulated-mesh.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";

const LADDER = { fine: 10, medium: 4, coarse: 1 };
const GOAL_MS = 28;

/** Peer 0 senses and shows. `speeds` says how many times slower than the ladder each peer is. */
function show({ speeds, on, seconds, size = speeds.length, origin = true }) {
  const cost = (node, { level }, peer) =>
    node === "detect" ? LADDER[level] * speeds[world.peers.indexOf(peer)] * MILLISECOND : 0;
  const world = simulatedMesh(size, { cost });
  const count = seconds * 20;
  const behaviors = Object.fromEntries(Object.keys(LADDER).map((level) => [level, { with: { level } }]));
  const detect = { stateless: true, process: (number, { params }) => ({ number, level: params.level }) };
  const run = world.start(
    {
      input: { live: rows(count, { period: 50 * MILLISECOND }), on: [0] },
      detect: { use: detect, from: "input", behaviors, on },
      out: { use: "collect", from: "detect", on: origin ? [0] : [2, 3] },
    },
    { goal: { atMost: { delay: GOAL_MS } }, ...(origin && { origin: 0, keeps: ["input", "out"] }) },
  );
  const between = (from, to) => {
    const some = run.arrivals.get("out").filter(({ at }) => at >= from * SECOND && at < to * SECOND);
    const late = some.filter(({ delayMs }) => delayMs > GOAL_MS).length;
    return { levels: [...new Set(some.map(({ value }) => value.level))], late };
  };
  const isWhole = () => expect(run.values().map(({ number }) => number)).toEqual(upTo(count));
  return { world, run, between, isWhole };
}

test("a node finds the fastest peer, and quality steps down within a second when that one dies", async () => {
  const { world, run, between, isWhole } = show({ speeds: [1, 4, 1, 4], on: [1, 2, 3], seconds: 30 });
  await world.until(15 * SECOND);
  expect(run.ownerOf("detect")).toBe(world.peers[2]);
  expect(between(12, 15)).toEqual({ levels: ["fine"], late: 0 });
  world.peers[2].crash();
  await world.finish(run);
  expect(between(16, 32).late).toBe(0);
  expect(between(20, 32).levels).toEqual(["medium"]);
  isWhole();
});

test("quality steps up when a fast peer joins", async () => {
  const { world, run, between, isWhole } = show({ speeds: [1, 4, 1], on: [1, 2], size: 2, seconds: 25 });
  await world.until(12 * SECOND);
  expect(between(8, 12)).toEqual({ levels: ["medium"], late: 0 });
  run.startOn([world.network.join()]);
  await world.finish(run);
  expect(between(20, 27)).toEqual({ levels: ["fine"], late: 0 });
  isWhole();
  expect([0, 1, 2].map((peer) => world.statusOn(peer, "detect").behavior)).toEqual(["fine", "fine", "fine"]);
});

test("the plan goes on adapting after the peer that judged it has died", async () => {
  const speeds = [1, 1, 1, 1];
  const { world, run, between } = show({ speeds, on: [1], seconds: 20, origin: false });
  await world.until(8 * SECOND);
  run.ownerOf("out").crash();
  await world.until(14 * SECOND);
  expect(between(13, 14).levels).toEqual(["fine"]);
  speeds[1] = 4;
  await world.finish(run);
  expect(between(15, 22).late).toBe(0);
  expect(between(19, 22).levels).toEqual(["medium"]);
});

test("a node whose input cannot be sent is not moved, and goes on", async () => {
  const world = simulatedMesh(2, {
    cost: (node, { level }) => (node === "detect" ? 4 * LADDER[level] * MILLISECOND : 0),
  });
  const behaviors = Object.fromEntries(Object.keys(LADDER).map((level) => [level, { with: { level } }]));
  const run = world.start(
    {
      input: { live: rows(160, { period: 50 * MILLISECOND, value: (number) => ({ read: () => number }) }) },
      detect: { use: { stateless: true, process: ({ read }) => read() }, from: "input", behaviors },
      out: { use: "collect", from: "detect" },
    },
    { goal: { atMost: { delay: GOAL_MS } }, origin: 0, keeps: ["input", "out"] },
  );
  await world.finish(run);
  expect([world.events("failed"), run.values()]).toEqual([[], upTo(160)]);
});
