import { expect, test } from "vitest";
import { rows, simulatedMesh, upTo } from "../../../test/support/simulated-mesh.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import { lan } from "../topology.ts";

const LADDER = { fine: 32, medium: 14, coarse: 6 };
const BEHAVIORS = Object.fromEntries(Object.entries(LADDER).map(([name, ms]) => [name, { with: { ms } }]));
const DETECT = {
  process(_, { state, params }) {
    state.count = (state.count ?? 0) + 1;
    return { count: state.count, ms: params.ms };
  },
};

function mesh(size, options = {}) {
  return simulatedMesh(size, { cost: (_, { ms = 0 }) => ms * MILLISECOND, ...options });
}

/** A 20 Hz source on peer 0, and detectors that each have an actuator there. */
function show(
  world,
  { detectors, seconds, goalMs = 60, name = "flow", from = 2, value = undefined, ...more },
) {
  const count = seconds * 20;
  const outs = upTo(detectors).map((number) => `out${number}`);
  const nodes = {
    input: { live: rows(count, { period: 50 * MILLISECOND, start: from * SECOND, value }), on: [0] },
  };
  for (const out of outs) {
    nodes[`${out}-detect`] = { use: DETECT, from: "input", behaviors: BEHAVIORS, ...more.detect };
    nodes[out] = { use: "collect", from: `${out}-detect`, on: [0] };
  }
  const origin = more.isDeployed ? {} : { origin: 0, keeps: ["input", ...outs] };
  const run = world.start(nodes, { name, goal: { atMost: { delay: goalMs } }, ...origin });
  return {
    run,
    between(start, end) {
      const all = outs.flatMap((out) => run.arrivals.get(out));
      const some = all.filter(({ at }) => at >= start * SECOND && at < end * SECOND);
      const late = some.filter(({ delayMs }) => delayMs > goalMs).length;
      return { ms: [...new Set(some.map(({ value }) => value.ms))].sort((a, b) => a - b), late };
    },
    expectWhole() {
      for (const out of outs) expect(run.values(out).map((each) => each.count)).toEqual(upTo(count));
    },
  };
}

test.each([false, true])(
  "two more peers give three detectors their best, and after one dies nothing moves (deployed: %s)",
  async (isDeployed) => {
    const world = mesh(1);
    const { run, between, expectWhole } = show(world, { detectors: 3, seconds: 65, isDeployed });
    await world.until(12 * SECOND);
    expect(between(8, 12).ms).not.toContain(32);
    run.startOn([world.network.join(), world.network.join()]);
    await world.until(30 * SECOND);
    expect(between(22, 30)).toEqual({ ms: [32], late: 0 });
    expect(world.moves()).toHaveLength(2);
    expect(world.events("note")[0].message).toBe(
      "It moves to another peer, which allows more precision now that a peer has joined.",
    );
    world.peers[2].crash();
    await world.finish(run);
    expect(between(35, 70).late).toBe(0);
    expect(between(35, 70).ms[0]).toBeLessThan(32);
    expect(world.moves().filter(({ at }) => at > 45 * SECOND)).toEqual([]);
    expectWhole();
  },
);

test("a plan that is the best moves nothing, and `where` keeps a node from peers that would help", async () => {
  for (const options of [{ detectors: 1 }, { detectors: 3, detect: { on: [0] } }]) {
    const world = mesh(3);
    await world.finish(show(world, { ...options, seconds: 15 }).run);
    expect(world.moves()).toEqual([]);
  }
});

test("a node stays where its input is too large for the link", async () => {
  const frame = new Uint8Array(6e6);
  const world = mesh(3, { topology: lan() });
  const { run, between } = show(world, { detectors: 3, seconds: 12, value: () => frame });
  await world.finish(run);
  expect([world.moves(), between(6, 20).late]).toEqual([[], 0]);
});

test("a workflow gives way to a newcomer on its peer, and both use a second peer", async () => {
  const world = mesh(1);
  const first = show(world, { detectors: 1, seconds: 50, name: "first" });
  const second = show(world, { detectors: 1, seconds: 42, name: "second", from: 10 });
  await world.until(25 * SECOND);
  expect(first.between(6, 10)).toEqual({ ms: [32], late: 0 });
  expect([first.between(20, 25), second.between(20, 25)]).toEqual([
    { ms: [14], late: 0 },
    { ms: [14], late: 0 },
  ]);
  const joined = [world.network.join()];
  for (const { run } of [first, second]) run.startOn(joined);
  await world.finish(first.run);
  await world.finish(second.run);
  for (const each of [first, second]) {
    expect(each.between(42, 50)).toEqual({ ms: [32], late: 0 });
    each.expectWhole();
  }
});

test("a workflow with a loose goal keeps its calls short enough for one with a tight goal", async () => {
  const world = mesh(1);
  const loose = show(world, { detectors: 1, seconds: 20, name: "loose", goalMs: 200 });
  const light = { behaviors: { only: { with: { ms: 2 } } } };
  const tight = show(world, { detectors: 1, seconds: 20, name: "tight", goalMs: 25, detect: light });
  await world.finish(loose.run);
  expect([loose.between(10, 20), tight.between(10, 20).late]).toEqual([{ ms: [14], late: 0 }, 0]);
});
