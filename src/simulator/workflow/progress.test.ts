import { expect, test } from "vitest";
import { rows, simulatedMesh } from "../../../test/support/simulated-mesh.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";

function fusing(world, other) {
  return world.start({
    a: { live: rows(90, { period: 33 * MILLISECOND }), on: [0] },
    b: { live: other, on: [1] },
    relay: { use: "same", from: "b", on: [2] },
    both: { from: { a: "a", b: "relay" }, window: 10, on: [3] },
    out: { use: "collect", from: "both", on: [4] },
    alone: { use: "collect", from: "both.unmatched", on: [4] },
  });
}

function slowest(run, actuator) {
  return Math.max(...run.arrivals.get(actuator).map(({ delayMs }) => delayMs));
}

test("a pair leaves as soon as its partner has come, across three hops", async () => {
  const world = simulatedMesh(5);
  const run = fusing(world, rows(91, { period: 33 * MILLISECOND, start: 2.001 * SECOND }));
  await world.finish(run);
  expect(run.values()).toHaveLength(90);
  expect(slowest(run, "out")).toBeLessThan(5);
});

test("a silent input holds a lead up for its window and no longer", async () => {
  const world = simulatedMesh(5);
  const run = fusing(world, rows(1, { start: 6 * SECOND }));
  await world.finish(run);
  expect(run.values("alone")).toHaveLength(90);
  expect(slowest(run, "alone")).toBeLessThan(10 + 3);
});

test("silent sensors cost few messages", async () => {
  const world = simulatedMesh(5);
  fusing(world, rows(1, { start: 60 * SECOND }));
  await world.until(6 * SECOND);
  const before = world.network.sent.get("route.data");
  await world.until(16 * SECOND);
  expect((world.network.sent.get("route.data") - before) / 10).toBeLessThan(15);
});

test("a timer on another peer fires on time", async () => {
  const world = simulatedMesh(3);
  const use = {
    process: (_value, { time, setTimer }) => setTimer(time + 321 * MILLISECOND),
    onTimer: () => "quiet",
  };
  const run = world.start(
    {
      input: { live: rows(2, { period: SECOND }) },
      relay: { use: "same", from: "input", on: [1] },
      timer: { use, from: "relay", on: [2] },
      out: { use: "collect", from: "timer" },
    },
    { origin: 0, keeps: ["input", "out"] },
  );
  await world.finish(run);
  expect(run.arrivals.get("out")[0].at / MILLISECOND - 2_321).toBeLessThan(3);
});
