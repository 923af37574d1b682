import { expect, test } from "vitest";
import { randomInteger, seededRandom } from "../../core/random.ts";
import { checkWorkflow } from "../../workflow/check.ts";
import { Evaluation } from "../evaluation.ts";
import { Choices } from "../graph/choices.ts";
import { modelOf } from "../model.ts";
import { everyChoice } from "../placement/demand.ts";
import { planWorkflow } from "../plan.ts";
import { narrowGraphOf } from "./graph.ts";
import { RelativeLoss } from "./relative-loss.ts";

const CASES = Number(process.env.PLANNER_CASES ?? 150);

/** Each node reads up to three of the four before it. Half have round weights, so that ties are common. */
function deepNodes(seed, count, isFixed) {
  const random = seededRandom(seed);
  const whole = (least, most) => randomInteger(random, least, most);
  const weight = () => (seed % 2 ? whole(1, 4) / 4 : 0.05 + 0.95 * random());
  const inputs = Array.from({ length: count }, () => new Set());
  for (let node = 1; node < count; node++)
    for (let edges = whole(0, 6) ? whole(1, 3) : 0; edges > 0; edges--)
      inputs[node].add(whole(Math.max(0, node - 4), node - 1));
  for (let node = 0; node < count - 1; node++)
    if (!inputs.some((set) => set.has(node)))
      inputs[whole(node + 1, Math.min(count - 1, node + 3))].add(node);
  const nodes = inputs.map((set, node) => {
    const sums = set.size > 1 && whole(0, 4) === 0;
    const behaviors = Array.from({ length: whole(1, 3) }, (_, rank) => {
      const gain = weight();
      return [
        `b${rank}`,
        {
          precision: sums ? { gain: gain / 4, combine: "sum" } : gain,
          size: { gain: 2 * weight() },
          delay: { fixed: 8 * gain + 4 * weight(), perInput: isFixed ? 0 : weight() },
          resource: { fixed: weight(), perInput: weight() },
        },
      ];
    });
    const from = set.size > 0 ? { from: [...set].map((input) => `n${input}`) } : {};
    return [`n${node}`, { ...from, behaviors: Object.fromEntries(behaviors) }];
  });
  return Object.fromEntries(nodes);
}

const checked = (nodes, goal) => checkWorkflow({ nodes, goal }, { findOperator: () => "elsewhere" });

/** From a limit that no plan meets, through the least delay itself, to that of the most precise plan. */
function withinDelay(nodes, along) {
  const [least, most] = [{ minimize: "delay" }, {}].map((goal) => planWorkflow(checked(nodes, goal)).outcome);
  return checked(nodes, { atMost: { delay: least.delay + along * (most.delay - least.delay) } });
}

test.each([
  ["fixed delays", true],
  ["delays that grow with size", false],
])("exact equals exhaustive on deep graphs with %s", { timeout: 600 * CASES }, (_, isFixed) => {
  let narrow = 0;
  for (let seed = 1; seed <= CASES; seed++) {
    const workflow = withinDelay(
      deepNodes(seed, 5 + (seed % 8), isFixed),
      [-0.01, 0, 0.25, 0.5, 0.75][seed % 5],
    );
    const [exact, truth] = ["exact", "exhaustive"].map((method) => planWorkflow(workflow, { method }));
    expect(exact.status, `seed ${seed}`).toBe(truth.status);
    for (const measure of ["precision", "resource"])
      expect(exact.outcome[measure] / truth.outcome[measure], `${measure}, seed ${seed}`).toBeCloseTo(1, 9);
    if (narrowGraphOf(modelOf(workflow))) narrow++;
  }
  expect(narrow).toBeGreaterThan(0.9 * CASES);
});

test("no plan has more precision than its relative losses allow, whatever the reference", () => {
  for (let seed = 1; seed <= CASES / 2; seed++) {
    const model = modelOf(checked(deepNodes(seed, 9, true)));
    const [choices, values, random] = [new Choices(model), new Evaluation(model), seededRandom(seed)];
    const bound = new RelativeLoss(choices, narrowGraphOf(model));
    const reference = Int32Array.from(
      model.domains,
      ({ length }, node) => choices.first[node] + randomInteger(random, 0, length - 1),
    );
    bound.narrow(1e-200, reference);
    let highest = 0;
    for (const choice of everyChoice(model.domains)) {
      const { precision } = values.sweep(choice.map((option, node) => [model.domains[node][option]])).outcome;
      const loss = choice.reduce((sum, option, node) => sum + bound.loss[choices.first[node] + option], 0);
      highest = Math.max(highest, precision / (bound.most * Math.exp(-loss)));
    }
    // The reference itself meets the bound.
    expect(highest, `seed ${seed}`).toBeCloseTo(1, 11);
  }
});

test("the two searches agree on graphs too large to try in full, and both prove their plans", () => {
  for (let seed = 1; seed <= CASES / 10; seed++) {
    const nodes = deepNodes(seed, 30, true);
    const workflow = withinDelay(nodes, 0.4);
    // A second limit, which never binds, leaves the graph to branch and bound.
    const limited = checked(nodes, { atMost: { ...workflow.goal.atMost, resource: 1e100 } });
    const [byCuts, byBranching] = [workflow, limited].map((each) => planWorkflow(each, { budget: 2e7 }));
    expect([byCuts.status, byBranching.status], `seed ${seed}`).toEqual(["optimal", "optimal"]);
    expect(byCuts.outcome.precision / byBranching.outcome.precision, `seed ${seed}`).toBeCloseTo(1, 9);
  }
});
