import { describe, expect, test } from "vitest";
import { rig } from "../../../test/support/adaptation-rig.ts";

const LADDER = { fine: 20, medium: 9, coarse: 3, rough: 1 };
const PRECISIONS = { fine: 1, medium: 0.9, coarse: 0.7, rough: 0.4 };
const ruled = (name) => ({ precision: PRECISIONS[name], delay: LADDER[name] });
const SEEDS = [1, 2, 3, 4, 5, 6];

describe.each([
  ["true rules", ruled],
  ["rules from a machine ten times as fast", (name) => ({ ...ruled(name), delay: LADDER[name] / 10 })],
  ["no rules", () => ({})],
])("with %s", (_, rules) => {
  const options = { nodes: { detect: { ms: LADDER, rules } }, delay: 30, noise: 0.1 };

  test.each(SEEDS)(
    "meets the goal 0.5 s after a step, and is at its best 5 s after recovery (%i)",
    async (seed) => {
      const run = await rig({ ...options, seed });
      run.pass(10);
      expect(run.plan()).toEqual({ detect: "fine" });
      run.world.slowdown = 4;
      run.pass(0.5);
      expect(run.pass(1.5).late).toBe(0);
      // Where the first slow calls were uneven, it tries the best behavior once more.
      expect(run.pass(28).late).toBeLessThan(12);
      expect(run.plan()).toEqual({ detect: "coarse" });
      run.world.slowdown = 1;
      expect(run.pass(5).late).toBe(0);
      expect(run.plan()).toEqual({ detect: "fine" });
      expect(await run.lost()).toBe(0);
    },
  );

  test.each(SEEDS)(
    "stops trying a better plan on a machine that is slow from the start (%i)",
    async (seed) => {
      const run = await rig({ ...options, noise: 0.2, seed });
      run.world.slowdown = 4;
      run.pass(15);
      expect(run.pass(100).changes).toBeLessThanOrEqual(2);
    },
  );

  test.each([1, 1.35, 2, 4])(
    "changes plan at most twice in ten noisy minutes at %f times the cost",
    async (slowdown) => {
      const run = await rig({ ...options, noise: 0.2, seed: 7 });
      run.world.slowdown = slowdown;
      run.pass(15);
      const { changes, late, results } = run.pass(600);
      expect(changes).toBeLessThanOrEqual(2);
      expect(late / results).toBeLessThan(0.015);
    },
  );

  test("leaves a plan that is quick enough for one object but not for the rate", async () => {
    const run = await rig(options);
    run.pass(5);
    run.world.hertz = 60;
    run.pass(0.5);
    expect(run.pass(10).late).toBe(0);
    expect(run.plan()).toEqual({ detect: "medium" });
    run.world.hertz = 30;
    run.pass(5);
    expect(run.plan()).toEqual({ detect: "fine" });
  });
});

test("says why it switches", async () => {
  const run = await rig({ nodes: { detect: { ms: LADDER, rules: ruled } }, delay: 30 });
  run.pass(2);
  run.world.slowdown = 4;
  run.pass(3);
  run.world.slowdown = 1;
  run.pass(5);
  expect(run.reasons()).toEqual([
    "as planned",
    expect.stringMatching(/^because results took \d+ms, over the goal of 30ms \(detect took 80ms a call\)$/),
    "because the measured costs allow more precision",
  ]);
});

test("steps up where the rules were too gloomy", async () => {
  const rules = (name) => ({ ...ruled(name), delay: 5 * LADDER[name] });
  const run = await rig({ nodes: { detect: { ms: LADDER, rules } }, delay: 30 });
  expect(run.plan()).toEqual({ detect: "coarse" });
  run.pass(3);
  expect(run.plan()).toEqual({ detect: "fine" });
});

test("counts the time of siblings on one thread, and cheapens the one that loses least", async () => {
  const sibling = (loss) => ({
    ms: { fine: 12, coarse: 2 },
    from: "source",
    rules: (name) => (name === "fine" ? { precision: 1, delay: 12 } : { precision: 1 - loss, delay: 2 }),
  });
  const run = await rig({ nodes: { left: sibling(0.4), right: sibling(0.1) }, delay: 20 });
  expect(run.plan()).toEqual({ left: "fine", right: "fine" });
  run.pass(1);
  expect(run.pass(20).late).toBe(0);
  expect(run.plan()).toEqual({ left: "fine", right: "coarse" });
});

test("asks the planner where the plans are too many to try", async () => {
  const step = (index) => ({
    ms: { fine: 2, coarse: 0.2 },
    rules: (name) =>
      name === "fine" ? { precision: 1, delay: 2 } : { precision: 0.99 - index / 100, delay: 0.2 },
  });
  const nodes = Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`step${index}`, step(index)]));
  const run = await rig({ nodes, delay: 40, hertz: 10 });
  run.pass(3);
  run.world.slowdown = 3;
  run.pass(1);
  expect(run.pass(10).late).toBe(0);
  expect(Object.values(run.plan())).toEqual([...Array(7).fill("coarse"), ...Array(5).fill("fine")]);
});

test("ignores one stall, and comes back soon after several", async () => {
  const run = await rig({ nodes: { detect: { ms: LADDER, rules: ruled } }, delay: 30 });
  run.pass(3);
  run.world.stalls.push(25);
  expect(run.pass(3).changes).toBe(0);
  run.world.stalls.push(90, 40, 150);
  expect(run.pass(5).changes).toBeGreaterThanOrEqual(2);
  expect(run.plan()).toEqual({ detect: "fine" });
});

test("comes back from trouble that the cheap behavior does not feel", async () => {
  const ms = { fine: 20, coarse: 3 };
  const run = await rig({ nodes: { detect: { ms, rules: ruled } }, delay: 30 });
  run.pass(3);
  ms.fine = 50;
  expect(run.pass(10).changes).toBeLessThanOrEqual(5);
  ms.fine = 20;
  run.pass(10);
  expect(run.plan()).toEqual({ detect: "fine" });
});

test("takes frames that a sensor misses for late results", async () => {
  const run = await rig({ nodes: { detect: { ms: LADDER, rules: ruled } }, delay: 30 });
  for (let miss = 0; miss < 4; miss++) {
    run.pass(0.3);
    run.controller.tasks.find("source").log.drop("behind");
  }
  run.pass(0.3);
  expect(run.plan()).toEqual({ detect: "medium" });
});

test("holds a limit on load", async () => {
  const run = await rig({ nodes: { detect: { ms: LADDER } }, goal: { atMost: { load: 0.2 } } });
  run.pass(15);
  expect(run.plan()).toEqual({ detect: "coarse" });
});

describe("shedding", () => {
  const overloaded = async (queue) => {
    const run = await rig({
      nodes: { detect: { ms: { fine: 30, coarse: 10 }, queue } },
      delay: 60,
      hertz: 25,
    });
    run.pass(2);
    run.world.hertz = 150;
    run.pass(2);
    return run;
  };

  test("begins only under the cheapest plan, keeps results on time, and ends with the overload", async () => {
    const run = await overloaded();
    expect(run.plan()).toEqual({ detect: "coarse" });
    const { late, results } = run.pass(3);
    expect([late, results > 280]).toEqual([0, true]);
    run.world.hertz = 25;
    run.pass(1);
    const { shed } = run.dropped();
    expect(shed).toBeGreaterThan(150);
    run.pass(5);
    expect([run.dropped(), run.plan()]).toEqual([{ shed }, { detect: "fine" }]);
  });

  test("spares the backlog from a stall, which clears by itself", async () => {
    const run = await rig({ nodes: { detect: { ms: { only: 10 } } }, delay: 60, hertz: 50 });
    run.pass(2);
    run.world.stalls.push(3_000);
    run.pass(10);
    expect(await run.lost()).toBe(0);
  });

  test("never touches a queue that blocks", async () => {
    expect(await (await overloaded({ overflow: "block" })).lost()).toBe(0);
  });
});

test.each([
  ["it is turned off", { adapt: false, delay: 30 }],
  ["there is no goal", {}],
])("keeps one plan when %s", async (_, options) => {
  const run = await rig({ nodes: { detect: { ms: LADDER, rules: ruled } }, ...options });
  run.world.slowdown = 4;
  expect(run.pass(3).changes).toBe(0);
});

test("keeps what it has learnt over an order, and obeys a pin", async () => {
  const run = await rig({ nodes: { detect: { ms: LADDER, rules: ruled } }, delay: 30, hertz: 5 });
  run.world.slowdown = 4;
  run.pass(5);
  run.controller.planning.obey({ atMost: { delay: 50 } }, "desk");
  expect(run.plan()).toEqual({ detect: "medium" });
  run.controller.planning.obey({ pin: { detect: "fine" } }, "desk");
  run.pass(5);
  expect(run.plan()).toEqual({ detect: "fine" });
  expect(run.controller.planning.plan.behaviors).toEqual({ detect: "fine" });
});
