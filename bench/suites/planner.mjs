// Whether plans are proven optimal within one video frame.
import { checkTarget, figure, median, printTable } from "../measure.mjs";
import { checked, seeds, timePlanning, withinDelay } from "../planner/planner.mjs";
import { generate } from "../planner/workflows.mjs";

const FRAME_MS = 33;
const WORKFLOWS = 11;
const BUDGET = 20_000_000;
const GRAPHS = [
  ["Chain, 50 × 4", "chain", 50],
  ["Tree, 30 × 4", "tree", 30],
  ["DAG with 5 more edges than a tree, 30 × 4", "shared", 30],
  ["Wide DAG, 30 × 4", "wide", 30],
  ["Deep DAG, 30 × 4", "deep", 30],
];
const WEIGHTS = [
  ["the paper's weights", {}],
  ["precision costs more", { costly: true }],
  ["precision costs more, fixed costs", { costly: true, flat: true }],
];

function measure(workflows, options) {
  for (const workflow of workflows) timePlanning(workflow, { budget: 1_000_000 }, 1);
  const runs = workflows.map((workflow) => timePlanning(workflow, options, 1));
  const times = runs.map(({ plan, ms }) => (plan.status === "optimal" ? ms : Infinity));
  const unproven = times.filter((ms) => ms === Infinity).length;
  const slowest = unproven > 0 ? `${unproven} unproven` : figure(Math.max(...times));
  return { ms: median(times), cell: `${figure(median(times))} (${slowest})` };
}

const results = GRAPHS.map(([, shape, count]) =>
  WEIGHTS.map(([, weights]) => {
    const definitions = seeds(WORKFLOWS).map((seed) => generate({ shape, count, seed, ...weights }));
    return measure(
      definitions.map((nodes) => checked(nodes, withinDelay(nodes))),
      { budget: BUDGET },
    );
  }),
);
console.log(
  `Best precision within 1.5 times the least delay: median (and most) ms over ${WORKFLOWS} workflows\n`,
);
printTable([
  ["Graph", ...WEIGHTS.map(([name]) => name)],
  ...GRAPHS.map(([name], row) => [name, ...results[row].map(({ cell }) => cell)]),
]);

const longChains = seeds(5).map((seed) => generate({ count: 1000, seed }));
const long = [{ minimize: "resource" }, { minimize: "delay" }, { maximize: "precision" }].map((goal) => ({
  name: Object.entries(goal)[0].join(" "),
  ...measure(
    longChains.map((nodes) => checked(nodes, goal)),
    {},
  ),
}));
printTable([["Chain, 1,000 × 4", "median (and most) ms"], ...long.map(({ name, cell }) => [name, cell])]);

for (const [row, [graph]] of GRAPHS.entries()) {
  for (const [column, [weights]] of WEIGHTS.entries())
    checkTarget(`ms, ${graph}, ${weights}`, results[row][column].ms, { atMost: FRAME_MS });
}
for (const { name, ms } of long) checkTarget(`ms, chain of 1,000 × 4, ${name}`, ms, { atMost: 100 });
