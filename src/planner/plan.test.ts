import { describe, expect, test } from "vitest";
import { randomWorkflow } from "../../test/support/planner-cases.ts";
import { seededRandom } from "../core/random.ts";
import { checkWorkflow } from "../workflow/check.ts";
import { MOST_NODES } from "./model.ts";
import { planWorkflow } from "./plan.ts";
import { qualityAfter } from "./quality.ts";

const checked = (nodes, goal) => checkWorkflow({ nodes, goal }, { findOperator: () => "elsewhere" });
const plan = (nodes, goal, options) => planWorkflow(checked(nodes, goal), options);
const only = (rules, more = {}) => ({ behaviors: { only: rules }, ...more });

function chainOf(count, behaviorsOf) {
  const nodeAt = (index) => ({
    from: index > 0 ? `n${index - 1}` : undefined,
    behaviors: behaviorsOf(index),
  });
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [`n${index}`, nodeAt(index)]));
}

function paperChain(count, seed, mostGain = 2) {
  const random = seededRandom(seed);
  const cost = () => ({ perInput: 1 + 9 * random(), perOutput: 1 + 9 * random(), fixed: 1 + 9 * random() });
  const size = () => ({ gain: 0.2 + (mostGain - 0.2) * random() });
  const behavior = () => ({ precision: 0.5 + random() / 2, size: size(), resource: cost(), delay: cost() });
  return chainOf(count, () => ({ a: behavior(), b: behavior(), c: behavior(), d: behavior() }));
}

describe("the cost model", () => {
  test("a shared node's resource counts once, and delay follows the slower path", () => {
    const { outcome, criticalPath } = plan({
      camera: only({ size: 100, frequency: 30, resource: 2, delay: 1 }),
      fast: only({ precision: 0.5, size: { gain: 0.5 }, delay: { perOutput: 0.1 } }, { from: "camera" }),
      slow: only(
        { size: 10, frequency: { gain: 0.5 }, delay: { perInput: 0.2 }, resource: 4 },
        { from: "camera" },
      ),
      both: only({ resource: { perInput: 0.1 } }, { from: ["fast", "slow"], window: 10, lead: "slow" }),
    });
    const load = expect.closeTo((2 * 30 + 4 * 30 + 6 * 15) / 1000, 12);
    expect(outcome).toEqual({ precision: 0.75, delay: 21, resource: 12, size: 60, frequency: 15, load });
    expect(criticalPath).toEqual(["camera", "slow", "both"]);
  });

  test("a curve's end segments extend, but not below zero", () => {
    const curve = [
      [10, 5],
      [20, 25],
      [30, 26],
    ];
    const delayAt = (size) =>
      plan({ a: only({ size }), b: only({ delay: { curve } }, { from: "a" }) }).outcome.delay;
    expect([0, 9, 15, 20, 50].map(delayAt)).toEqual([0, 3, 15, 25, 28]);
  });

  test("a limit is inclusive, in spite of rounding", () => {
    const nodes = { a: only({ delay: 0.1 }), b: only({ delay: 0.2 }, { from: "a" }) };
    expect(plan(nodes, { atMost: { delay: 0.3 } }).status).toBe("optimal");
    expect(plan(nodes, { atMost: { delay: 0.2999999 } }).status).toBe("infeasible");
  });

  test("a header's quality takes the same step", () => {
    const camera = qualityAfter({ precision: 0.8, size: 100, delay: 2 }, [], 0);
    const wrist = qualityAfter({ precision: 0.4, size: 12, resource: 1 }, [], 0);
    const rules = { precision: { combine: "lead" }, delay: { perInput: 0.5 }, resource: 3 };
    expect(qualityAfter(rules, [camera, wrist], 1)).toEqual({
      precision: 0.4,
      size: 112,
      delayMs: 58,
      resource: 4,
    });
  });

  test("only the sizes and rates that the goal depends on are asked for", () => {
    const nodes = {
      camera: {},
      clock: {},
      find: only({ size: 8, delay: { perInput: 1 }, resource: 1 }, { from: "camera" }),
      both: { from: ["find", "clock"], window: 10 },
    };
    const asked = (goal) => plan(nodes, goal).unmeasured.map(({ node, measure }) => `${node} ${measure}`);
    expect(asked(undefined)).toEqual([]);
    expect(asked({ atMost: { delay: 5 } })).toEqual(["camera size"]);
    expect(asked({ minimize: "load" })).toEqual(["camera frequency"]);
    expect(asked({ minimize: "size" })).toEqual(["clock size"]);
  });
});

describe("feedback", () => {
  const loop = (rules, sensor = { size: 10, precision: 0.8, delay: 1 }) => ({
    sensor: only(sensor),
    mix: { from: { now: "sensor", before: { node: "track", feedback: true } }, window: 10 },
    track: only({ delay: 5, ...rules }, { from: "mix" }),
    out: { from: "track" },
  });

  test("adds no delay, and settles at the fixed point", () => {
    const { outcome } = plan(loop({ size: { gain: 0.5 }, precision: 0.5 }));
    expect(outcome).toMatchObject({
      delay: 6,
      size: expect.closeTo(10, 10),
      precision: expect.closeTo(0.8 / 3, 10),
    });
    expect(plan(loop({ size: { gain: 0.999 } })).outcome.size).toBeCloseTo(9990, 5);
  });

  test.each([1, 1.01, 1e200])("with a gain of %d has no fixed point", (gain) => {
    expect(() => plan(loop({ size: { gain } }))).toThrow(/"mix" has no fixed point: its size/);
  });

  test("needs no size rule where nothing speaks of size, or in a run whose goal does not", () => {
    expect(plan(loop({}, {})).status).toBe("optimal");
    expect(plan(loop({}), undefined, { tolerateLoops: true }).outcome.size).toBe(10);
    expect(() => plan(loop({}), { minimize: "size" }, { tolerateLoops: true })).toThrow(/no fixed point/);
  });
});

describe("qstream", () => {
  const lossOf = (nodes, measure) =>
    plan(nodes, { minimize: measure }, { method: "qstream" }).outcome[measure] /
      plan(nodes, { minimize: measure }).outcome[measure] -
    1;

  test.each([{ maximize: "precision" }, { minimize: "size" }, { maximize: "size" }])(
    "is optimal for %j",
    (goal) => {
      const nodes = paperChain(7, 1);
      const { status, behaviors } = plan(nodes, goal, { method: "qstream" });
      expect({ status, behaviors }).toEqual({
        status: "optimal",
        behaviors: plan(nodes, goal, { method: "exhaustive" }).behaviors,
      });
    },
  );

  test.each([
    ["resource", 2],
    ["delay", 2],
    ["resource", 1],
  ])("routes %s near the best, with gains up to %d", (measure, mostGain) => {
    const losses = Array.from({ length: 20 }, (_, seed) => lossOf(paperChain(10, seed, mostGain), measure));
    expect(Math.min(...losses)).toBeGreaterThan(-1e-9);
    expect(losses.reduce((a, b) => a + b) / losses.length).toBeLessThan(mostGain > 1 ? 0.03 : 0.3);
  });

  test("Figure 10 takes every size as 1, and so can miss, with no gap to say so", () => {
    const nodes = chainOf(
      3,
      (index) =>
        [
          { only: { size: 0.1 } },
          { only: {} },
          { scaled: { resource: { perInput: 10 } }, flat: { resource: 5 } },
        ][index],
    );
    nodes.n3 = { from: "n2" };
    const found = plan(nodes, { minimize: "resource" }, { method: "qstream" });
    expect(found).toMatchObject({ status: "feasible", gap: null, outcome: { resource: 5 } });
    expect(plan(nodes, { minimize: "resource" }).outcome.resource).toBe(1);
  });

  test("refuses what the paper does not cover", () => {
    const options = { method: "qstream" };
    expect(() => plan({ a: {}, b: {}, c: { from: ["a", "b"] } }, {}, options)).toThrow(
      /only chains, and node "b"/,
    );
    expect(() => plan(paperChain(2, 1), { atMost: { delay: 9 } }, options)).toThrow(/within limits/);
  });
});

describe("at scale", () => {
  test("labels on a chain agree with branching on the same chain", () => {
    for (let seed = 0; seed < 8; seed++) {
      const nodes = paperChain(14, seed);
      const goal = { atMost: { delay: 1.5 * plan(nodes, { minimize: "delay" }).outcome.delay } };
      // A second actuator makes it no tree, and changes no outcome.
      const forked = plan({ ...nodes, left: { from: "n13" }, right: { from: "n13" } }, goal);
      expect(plan(nodes, goal)).toMatchObject({ status: "optimal", behaviors: forked.behaviors });
    }
  });

  test("a chain of 1,000 nodes is proven with little work, even though its worst plan overflows", () => {
    const nodes = paperChain(1000, 1, 5);
    nodes.n999.behaviors.e = { size: { gain: 1e300 }, resource: { perOutput: 1e300 } };
    expect(plan(nodes, { minimize: "resource" }, { budget: 5_000_000 }).status).toBe("optimal");
  });

  test("a search that spends its budget gives the same plan each time, and a true gap", () => {
    const nodes = paperChain(50, 3);
    const goal = { atMost: { delay: 1.5 * plan(nodes, { minimize: "delay" }).outcome.delay } };
    const whole = plan(nodes, goal);
    const budget = 0.9 * whole.work;
    const cut = plan(nodes, goal, { budget });
    expect(cut).toEqual(plan(nodes, goal, { budget }));
    expect(cut.status).toBe("feasible");
    expect(cut.gap).toBeLessThan(0.5);
    expect(1 - cut.outcome.precision / whole.outcome.precision).toBeLessThanOrEqual(cut.gap);
  });

  test("with no budget, a goal that no plan tried meets is not called infeasible", () => {
    const behaviors = { fine: { delay: 9 }, coarse: { precision: 0.5, delay: 1 } };
    const nodes = { a: { behaviors }, b: { from: "a" }, c: { from: "a" } };
    expect(plan(nodes, { atMost: { delay: 2 } }, { budget: 0 }).status).toBe("unknown");
  });
});

describe("bad input", () => {
  const withRules = (rules) => {
    const workflow = checked(randomWorkflow("chain", 1).nodes);
    const [first, ...rest] = workflow.nodes;
    const behaviors = [
      { name: "odd", params: {}, rules, location: { file: "flow.yaml", line: 7, column: 5 } },
    ];
    return { ...workflow, nodes: [{ ...first, pin: undefined, behaviors }, ...rest] };
  };

  test.each([
    { delay: -1 },
    { precision: Number.NaN },
    { size: { gain: Infinity } },
    { resource: { perInput: "2" } },
    {
      delay: {
        curve: [
          [0, 2],
          [1, 1],
        ],
      },
    },
    { frequency: { combine: "median" } },
  ])("%o from a program is a located mistake", (rules) => {
    expect(() => planWorkflow(withRules(rules))).toThrow(/^flow\.yaml:7:5: In behavior "odd" of node "n0"/);
  });

  test.each(["exact", "qstream", "exhaustive"])("overflow is a mistake for %s", (method) => {
    const huge = (gain) => ({ size: { gain }, resource: { perInput: 1 } });
    const nodes = chainOf(4, () => ({ a: huge(1e200), b: huge(2e200) }));
    expect(() => plan(nodes, { minimize: "resource" }, { method })).toThrow(/size overflows at node "n1"/);
  });

  test("too many nodes, or too many plans to try, are refused", () => {
    const workflow = checked(paperChain(13, 1));
    expect(() => planWorkflow(workflow, { method: "exhaustive" })).toThrow(/"n12".*too many/);
    const nodes = new Array(MOST_NODES + 1).fill(workflow.nodes[0]);
    expect(() => planWorkflow({ ...workflow, nodes })).toThrow(/size limit at node "n0"/);
  });
});
