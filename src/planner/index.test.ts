import { runInNewContext } from "node:vm";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { outcomeOf, randomWorkflow } from "../../test/support/planner-cases.ts";
import { explain, frontier, plan } from "./index.ts";

const STAGE = {
  camera: { behaviors: { only: { precision: 0.9, frequency: 30, delay: 5 } } },
  dancer: {
    from: "camera",
    behaviors: { fine: { delay: 24, frequency: { gain: 0.5 } }, coarse: { precision: 0.5, delay: 3 } },
  },
};

function everyOutcome(nodes) {
  const plans = Object.entries(nodes).reduce(
    (partial, [name, { pin, behaviors }]) =>
      partial.flatMap((chosen) =>
        (pin ? [pin] : Object.keys(behaviors)).map((behavior) => ({ ...chosen, [name]: behavior })),
      ),
    [{}],
  );
  return plans.map((behaviors) => outcomeOf({ nodes }, behaviors));
}

test.each(["delay", "resource"])("the frontier against %s is every undominated plan", (against) => {
  let longest = 0;
  for (let seed = 0; seed < 45; seed++) {
    const { nodes } = randomWorkflow(["chain", "tree", "dag"][seed % 3], seed, 5);
    const rounded = (outcome) =>
      [outcome[against], outcome.precision].map((value) => Number(value.toPrecision(9)));
    const expected = [];
    for (const point of everyOutcome(nodes)
      .map(rounded)
      .sort((a, b) => a[0] - b[0] || b[1] - a[1])) {
      if (point[1] > (expected.at(-1)?.[1] ?? -1)) expected.push(point);
    }
    const { complete, points } = frontier({ nodes }, { against });
    expect({ seed, complete, points: points.map(({ outcome }) => rounded(outcome)) }).toEqual({
      seed,
      complete: true,
      points: expected,
    });
    longest = Math.max(longest, points.length);
  }
  expect(longest).toBeGreaterThan(4);
});

test("a limit binds only if the objective would be better without it", () => {
  const workflow = { nodes: STAGE, goal: { atMost: { delay: "20ms", size: 100 } } };
  expect(explain(workflow, plan(workflow)).limits).toMatchObject([
    { measure: "delay", value: 8, binds: true, objectiveWithout: 0.9 },
    { measure: "size", binds: false },
  ]);
});

test.each([
  [{ atMost: { delay: 4 } }, "camera", 8],
  [{ atLeast: { precision: 0.95 } }, "camera", 0.9],
  [{ atLeast: { precision: 0.9, frequency: 20 } }, "dancer", 30],
  [{ atLeast: { precision: 0.9 }, atMost: { delay: 25 } }, "dancer", 8],
])("%j is held back by %s, and its nearest goal can be met", (goal, bottleneck, bestAlone) => {
  const workflow = { nodes: STAGE, goal };
  const { limits, nearestGoal } = explain(workflow, plan(workflow));
  expect(limits.filter(({ met }) => !met)).toMatchObject([{ bottleneck, bestAlone }]);
  expect(plan({ nodes: STAGE, goal: nearestGoal }).status).toBe("optimal");
});

test("it bundles for browsers, and runs with only the language's own globals", () => {
  const options = { bundle: true, platform: "browser", globalName: "planner", write: false };
  const [bundle] = buildSync({ entryPoints: ["src/planner/index.ts"], ...options }).outputFiles;
  const workflow = JSON.stringify({ nodes: STAGE, goal: { atMost: { delay: 20 } } });
  expect(runInNewContext(`${bundle.text}; planner.plan(${workflow}).behaviors.dancer`)).toBe("coarse");
});
