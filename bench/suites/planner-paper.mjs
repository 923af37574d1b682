// Section 4 of the qStream paper, with HiGHS in place of LINGO. The plots are those of its Figure 14.
import { mean, median, seeds, sized } from "../measure.mjs";
import { solveWithHighs } from "../planner/highs.mjs";
import { checked, planWorkflow, timePlanning } from "../planner/planner.mjs";
import { generate } from "../planner/workflows.mjs";
import { figure } from "../report.mjs";

const LENGTHS = sized([2, 5, 10, 20, 30, 40, 50], [2, 5, 20]);
const CHAINS = sized(20, 1);
/** The slow methods get the first few chains of each size. */
const SLOW_CHAINS = 3;
const MOST_PLANS = 2 ** 20;
const TIME_LIMIT_S = 1;
const LEAST_RESOURCE = { minimize: "resource" };

/** Nodes choose independently and costs are linear in size, so the mean over all plans needs no enumeration. */
function averageResource(nodes) {
  let [size, total] = [undefined, 0];
  for (const node of Object.values(nodes)) {
    const behaviors = Object.values(node.behaviors);
    const sizes = behaviors.map((rules) => rules.size.gain * (size ?? 1));
    total += mean(
      behaviors.map(
        ({ resource }, which) =>
          resource.perInput * (size ?? 0) + resource.perOutput * sizes[which] + resource.fixed,
      ),
    );
    size = mean(sizes);
  }
  return total;
}

function measureChain(nodes, withSlowMethods, plans) {
  const run = (goal, method, rounds = 5) => timePlanning(checked(nodes, goal), { method }, rounds);
  const [exact, qstream] = [run(LEAST_RESOURCE, "exact"), run(LEAST_RESOURCE, "qstream")];
  const greedy = run({ maximize: "precision" }, "qstream");
  const best = exact.plan.outcome.resource;
  const lossOf = (goal, measure) =>
    run(goal, "qstream", 1).plan.outcome[measure] / run(goal, "exact", 1).plan.outcome[measure] - 1;
  const exhaustive =
    withSlowMethods && plans <= MOST_PLANS ? run(LEAST_RESOURCE, "exhaustive", 1) : undefined;
  const worst = planWorkflow(checked(nodes, { maximize: "resource" }));
  const isWrong = exhaustive && Math.abs(exhaustive.plan.outcome.resource / best - 1) > 1e-9;
  if (
    isWrong ||
    exact.plan.status !== "optimal" ||
    worst.status !== "optimal" ||
    lossOf({}, "precision") < -1e-9
  ) {
    throw new Error("A method that should be optimal is not");
  }
  return {
    exact,
    qstream,
    greedy,
    exhaustive,
    highs: withSlowMethods ? solveWithHighs(nodes, LEAST_RESOURCE, TIME_LIMIT_S) : undefined,
    best,
    average: averageResource(nodes),
    worst: worst.outcome.resource,
    loss: qstream.plan.outcome.resource / best - 1,
    delayLoss: lossOf({ minimize: "delay" }, "delay"),
  };
}

function measureCell(count, behaviors) {
  const chains = seeds(CHAINS).map((seed) =>
    measureChain(generate({ count, behaviors, seed }), seed <= SLOW_CHAINS, behaviors ** count),
  );
  const msOf = (method) => median(chains.flatMap((chain) => chain[method]?.ms ?? []));
  const each = (name) => chains.map((chain) => chain[name]);
  const solved = chains.filter(({ highs }) => highs?.outcome);
  const highsLosses = solved.map(({ highs, best }) => Math.max(0, highs.outcome.resource / best - 1));
  return {
    count,
    behaviors,
    ms: Object.fromEntries(
      ["greedy", "qstream", "exact", "highs", "exhaustive"].map((method) => [method, msOf(method)]),
    ),
    best: mean(each("best")),
    average: mean(each("average")),
    worst: mean(each("worst")),
    losses: each("loss"),
    delayLosses: each("delayLoss"),
    highsLosses,
  };
}

for (const seed of seeds(10)) measureChain(generate({ count: 20, seed }), seed === 1, Infinity);
const cells = [2, 3, 4].flatMap((behaviors) => LENGTHS.map((count) => measureCell(count, behaviors)));

const percent = (share) => figure(Math.round(10_000 * share) / 100);
const spread = (losses) =>
  losses.length > 0 ? `${percent(mean(losses))} (${percent(Math.max(...losses))})` : "no plan";
const timeTable = [
  ["Chain", "qstream, precision", "qstream, resource", "exact", "HiGHS", "exhaustive"],
  ...cells.map(({ count, behaviors, ms }) => [`${count} × ${behaviors}`, ...Object.values(ms)]),
];
const resourceTable = [
  ["Chain", "Best plan", "Average plan", "Worst plan", "qstream, resource", "qstream, delay", "HiGHS"],
  ...cells.map((cell) => [
    `${cell.count} × ${cell.behaviors}`,
    ...[cell.best, cell.average, cell.worst].map((value) => (value < 1e6 ? value : value.toExponential(1))),
    ...[cell.losses, cell.delayLosses, cell.highsLosses].map(spread),
  ]),
];

const series = (name, heightOf, style) => ({
  name,
  style,
  points: cells.filter(({ behaviors }) => behaviors === 4).map((cell) => [cell.count, heightOf(cell)]),
});
const x = { label: "nodes in the chain, with 4 behaviors each" };
const times = [
  series("exact", ({ ms }) => ms.exact),
  series("qstream, resource", ({ ms }) => ms.qstream),
  series("HiGHS", ({ ms }) => ms.highs),
  series("qstream, precision", ({ ms }) => ms.greedy),
  series("exhaustive", ({ ms }) => ms.exhaustive),
];
const resources = [
  series("optimal (exact)", ({ best }) => best),
  series("qstream", ({ best, losses }) => best * (1 + mean(losses)), "dashed"),
  series("HiGHS", ({ best, highsLosses }) => best * (1 + mean(highsLosses)), "points"),
  series("average plan", ({ average }) => average),
  series("worst plan", ({ worst }) => worst),
];

export default {
  parts: [
    {
      image: "planner-times",
      plot: { title: "Time to plan a chain", x, y: { label: "ms", log: true }, series: times },
    },
    "Median ms:",
    timeTable,
    {
      image: "planner-resource",
      plot: { title: "Resource used by the plan", x, y: { label: "resource", log: true }, series: resources },
    },
    "Mean resource, and each method's mean (and most) percent above the optimum:",
    resourceTable,
  ],
  targets: [],
};
