import { expect, test } from "vitest";
import { rows, simulatedMesh, upTo } from "../../../test/support/simulated-mesh.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import { lan } from "../topology.ts";

const MEGABYTE = 2 ** 20;
/** Text costs the simulator nothing to copy. */
const PIXELS = "x".repeat(MEGABYTE);

function frames(count) {
  return rows(count, { value: (number) => ({ number, pixels: PIXELS }) });
}

test("over a link that is too slow, the backlog is bounded, `maxAge` holds, and each loss is counted", async () => {
  const world = simulatedMesh(2, { topology: { ...lan(), bandwidth: 20 * MEGABYTE } });
  const run = world.start(
    { input: { live: frames(600) }, out: { use: "collect", from: "input", on: [1], queue: { maxAge: 100 } } },
    { origin: 0, keeps: ["input"] },
  );
  await world.until(13 * SECOND);
  expect(world.peers[0].backlog(world.peers[1].id)).toBeLessThan(10 * MEGABYTE);
  expect(await world.finish(run)).toBe(true);
  expect(Math.max(...run.arrivals.get("out").map(({ delayMs }) => delayMs))).toBeLessThan(700);
  expect(run.values().length).toBeGreaterThan(200);
  expect(run.losses()).toEqual({ expired: 600 - run.values().length });
});

test("a frozen receiver is sent no more than a window", async () => {
  const world = simulatedMesh(2);
  world.start(
    { input: { live: frames(300) }, out: { use: "collect", from: "input", on: [1] } },
    { origin: 0, keeps: ["input"] },
  );
  world.at(SECOND, () => world.peers[1].freeze(60 * SECOND));
  await world.until(9 * SECOND);
  expect(world.peers[0].load.bytesSent).toBeLessThan(10 * MEGABYTE);
});

test("frames that wait for a stateless operator stay out of its checkpoints, and survive a crash", async () => {
  const world = simulatedMesh(3);
  const process = async ({ number }, { clock }) => {
    await new Promise((resolve) => clock.at(clock.now() + 40 * MILLISECOND, resolve));
    return number;
  };
  const run = world.start(
    {
      input: { recorded: frames(150) },
      detect: { use: { stateless: true, process }, concurrency: 2, from: "input", on: [1, 2] },
      out: { use: "collect", from: "detect" },
    },
    { origin: 0, keeps: ["input", "out"] },
  );
  world.at(1.5 * SECOND, () => run.ownerOf("detect").crash());
  expect(await world.finish(run)).toBe(true);
  expect(run.values()).toEqual(upTo(150));
  expect(world.peers[1].load.bytesSent + world.peers[2].load.bytesSent).toBeLessThan(MEGABYTE);
});

test("timers still fire on time after a live sensor's peer has died", async () => {
  const world = simulatedMesh(3);
  const use = { process: (_value, { time, setTimer }) => setTimer(time + SECOND), onTimer: () => "silent" };
  const run = world.start(
    {
      input: { live: rows(1_000), on: [1] },
      watchdog: { use, from: "input", on: [2], routing: { scheme: "pinned", hold: "3s" } },
      out: { use: "collect", from: "watchdog" },
    },
    { origin: 0, keeps: ["out"] },
  );
  world.at(3 * SECOND, () => world.peers[1].crash());
  await world.until(8 * SECOND);
  expect(run.values()).toEqual(["silent"]);
  expect(run.arrivals.get("out")[0].at / SECOND).toBeCloseTo(3 + 1, 1);
});

test("a large checkpoint crosses a slow link once, when it is stored and when it is recalled", async () => {
  const world = simulatedMesh(3, { topology: { ...lan(), bandwidth: 5 * MEGABYTE } });
  const process = (number, { state }) => {
    state.model = "x".repeat(10 * MEGABYTE);
    return number;
  };
  const run = world.start(
    {
      input: { live: rows(2, { period: 30 * SECOND }) },
      learn: { use: { process }, from: "input", on: [1, 2] },
      out: { use: "collect", from: "learn" },
    },
    { origin: 0, keeps: ["input", "out"] },
  );
  await world.until(15 * SECOND);
  expect(run.ownerOf("learn").load.bytesSent / MEGABYTE).toBeCloseTo(10, 0);
  run.ownerOf("learn").crash();
  await world.until(30 * SECOND);
  expect(world.peers[0].load.bytesSent / MEGABYTE).toBeCloseTo(10, 0);
  expect(await world.finish(run)).toBe(true);
  expect(run.values()).toEqual([1, 2]);
});

test("objects that must be sent again have a whole `hold`, however long ago they first left", async () => {
  const world = simulatedMesh(3);
  // While this waits, no checkpoint before it is safe, and so the sensor's peer keeps every frame.
  const wait = async (number, { clock }) => {
    await new Promise((resolve) => clock.at(9 * SECOND, resolve));
    return number;
  };
  const run = world.start(
    {
      input: { live: frames(30) },
      detect: {
        use: { process: ({ number }) => number },
        from: "input",
        on: [1, 2],
        routing: { scheme: "pinned", hold: "3s" },
      },
      wait: { use: { stateless: true, process: wait }, from: "detect", on: [0] },
      out: { use: "collect", from: "wait" },
    },
    { origin: 0, keeps: ["input", "out"] },
  );
  world.at(7 * SECOND, () => run.ownerOf("detect").crash());
  expect(await world.finish(run)).toBe(true);
  expect([run.values(), run.losses()]).toEqual([upTo(30), {}]);
});

test("a sender's own stall does not use up `hold`", async () => {
  const world = simulatedMesh(2);
  const run = world.start(
    {
      input: { live: rows(200, { period: 100 * MILLISECOND }) },
      out: { use: "collect", from: "input", on: [1] },
    },
    { origin: 0, keeps: ["input"] },
  );
  world.at(3 * SECOND + 100, () => world.peers[0].freeze(12 * SECOND));
  expect(await world.finish(run)).toBe(true);
  expect([run.values(), run.losses()]).toEqual([upTo(200), {}]);
});

test.each([
  [{ overflow: "block" }, 512],
  [{ overflow: "block", size: 8 }, 8],
  [{ size: 1_000 }, 1_000],
])("a movable node's queue of %j holds %i objects, also after an edit", async (queue, size) => {
  const world = simulatedMesh(2);
  const run = world.start(
    { input: { live: rows(100) }, out: { use: "collect", from: "input", on: [1], queue } },
    { origin: 0, keeps: ["input"] },
  );
  await world.until(2 * SECOND);
  const task = run.shares.get(world.peers[1]).run.tasks.find("out");
  expect(task.queue.settings.size).toBe(size);
  task.revise(run.workflow.nodes[1], task.behavior);
  expect(task.queue.settings.size).toBe(size);
});
