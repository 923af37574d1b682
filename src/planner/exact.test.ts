import { describe, expect, test } from "vitest";
import { outcomeOf, randomGoal, randomWorkflow, SHAPES } from "../../test/support/planner-cases.ts";
import { checkWorkflow } from "../workflow/check.ts";
import { planWorkflow } from "./plan.ts";

/** Set PLANNER_CASES for a longer run, and PLANNER_NODES for larger graphs. */
const CASES = Number(process.env.PLANNER_CASES ?? 200);
const MOST_NODES = Number(process.env.PLANNER_NODES ?? 7);

const isClose = (a, b) => Math.abs(a - b) <= 1e-8 * Math.max(Math.abs(a), Math.abs(b)) + 1e-20;

function scoreOf({ limits, outcome }, goal) {
  const misses = limits.map(({ met, value, bound }) => (met ? 0 : Math.abs(value - bound) / (bound || 1)));
  const miss = misses.reduce((a, b) => a + b, 0);
  return [miss, outcome[goal.minimize ?? goal.maximize ?? "precision"], outcome.resource];
}

function* casesOf(shape, count) {
  for (let seed = 1; seed <= count; seed++) {
    const { nodes } = randomWorkflow(shape, seed, MOST_NODES);
    const checked = (goal) => checkWorkflow({ nodes, goal }, { findOperator: () => "elsewhere" });
    try {
      if (shape === "loop")
        planWorkflow(checked({ minimize: "size", atMost: { frequency: 1 }, at: Object.keys(nodes) }), {
          budget: 0,
        });
      const goal = randomGoal({ nodes }, seed);
      const workflow = checked(goal);
      const plan = (options) => planWorkflow(workflow, options);
      yield { seed, nodes, goal, plan, truth: plan({ method: "exhaustive", budget: Infinity }) };
    } catch (error) {
      if (!/no fixed point/.test(error.message)) throw error;
    }
  }
}

describe.each(SHAPES)("on generated graphs: %s", (shape) => {
  test("exact equals exhaustive, and both follow the cost model", { timeout: 600 * CASES }, () => {
    const statuses = { optimal: 0, infeasible: 0 };
    const wrong = [];
    for (const { seed, nodes, goal, plan, truth } of casesOf(shape, CASES)) {
      const exact = plan({});
      const [found, best] = [scoreOf(exact, goal), scoreOf(truth, goal)];
      const modelled = outcomeOf({ nodes, goal }, exact.behaviors);
      if (exact.status !== truth.status || !found.every((value, index) => isClose(value, best[index]))) {
        wrong.push({ seed, goal, found, best });
      } else if (
        !Object.entries(modelled).every(([measure, value]) => isClose(value, exact.outcome[measure]))
      ) {
        wrong.push({ seed, modelled, outcome: exact.outcome });
      }
      statuses[exact.status]++;
    }
    expect(wrong.slice(0, 3)).toEqual([]);
    expect(statuses.optimal).toBeGreaterThan(CASES / 3);
    expect(statuses.infeasible).toBeGreaterThan(CASES / 10);
  });

  test("a search cut short claims nothing that is false", { timeout: 600 * CASES }, () => {
    let gaps = 0;
    for (const { seed, goal, plan, truth } of casesOf(shape, CASES / 2)) {
      for (const budget of [0, 300, 1_500]) {
        const cut = plan({ budget });
        const [value, best] = [scoreOf(cut, goal)[1], scoreOf(truth, goal)[1]];
        if (cut.status === "infeasible") expect(truth.status, `seed ${seed}`).toBe("infeasible");
        if (cut.gap === null) continue;
        expect(truth.status, `seed ${seed}`).toBe("optimal");
        const loss = isClose(value, best) ? 0 : Math.abs(value - best) / Math.max(value, best);
        expect(loss, `seed ${seed}`).toBeLessThanOrEqual(cut.gap + 1e-9);
        if (loss > 0) gaps++;
      }
    }
    expect(gaps).toBeGreaterThan(0);
  });
});
