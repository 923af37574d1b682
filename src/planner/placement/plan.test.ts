import { expect, test } from "vitest";
import { bruteForce, randomCase, recheck } from "../../../test/support/placement-cases.ts";
import { planOnMachines } from "./plan.ts";
import { roomBeside } from "./site.ts";

const small = (seed) => randomCase(seed, { filters: 3 + (seed % 2), machines: 2 + (seed % 3) });

test("small cases get the plan that brute force finds, or a proof that there is none", () => {
  const statuses = new Set();
  for (let seed = 1; seed <= 60; seed++) {
    const example = small(seed);
    const plan = planOnMachines(example.workflow, example.site);
    const [best, plain] = [bruteForce(example), recheck(example, plan)];
    statuses.add(plan.status);
    expect([seed, plan.status, plain.isMet]).toEqual([
      seed,
      best ? "optimal" : "infeasible",
      best !== undefined,
    ]);
    expect(plan.outcome.delay).toBeCloseTo(plain.delayMs, 9);
    expect(plan.utilization).toBeCloseTo(plain.utilization, 9);
    if (best) expect(plain.precision).toBeCloseTo(best, 5);
  }
  expect(statuses.size).toBe(2);
});

test("the least delay above a precision is the limit within which that precision is just reached", () => {
  let compared = 0;
  for (let seed = 1; seed <= 20; seed++) {
    const example = small(seed);
    const goal = { minimize: "delay", atLeast: { precision: 0.8 } };
    const { status, outcome } = planOnMachines({ ...example.workflow, goal }, example.site);
    if (status !== "optimal") continue;
    compared++;
    expect(bruteForce({ ...example, limitMs: outcome.delay * 1.001 })).toBeGreaterThanOrEqual(0.8);
    expect(bruteForce({ ...example, limitMs: outcome.delay * 0.999 }) ?? 0).toBeLessThan(0.8);
  }
  expect(compared).toBeGreaterThan(10);
});

test("a large case meets its goal by the plain model, within the budget, and the same way each time", () => {
  const example = randomCase(2, { sensors: 8, filters: 68, machines: 16, depth: 4, venue: true });
  const plan = planOnMachines(example.workflow, example.site, 200_000);
  expect([plan.status, recheck(example, plan).isMet]).toEqual(["feasible", true]);
  expect(plan.work).toBeLessThan(220_000);
  expect(planOnMachines(example.workflow, example.site, 200_000)).toEqual(plan);
});

test.each([
  ["nobody", [], 1],
  ["one that takes little", [0.17], 0.8],
  ["one that takes it all", [0.85], 0.5],
  ["two that take it all", [0.4, 0.45], 1 / 3],
])("beside %s, a workflow has its share of a thread", (_, loads, share) => {
  expect(roomBeside(loads.map((load) => ({ load, turnMs: 0, limitMs: Infinity }))).share).toBeCloseTo(share);
});
