// Whether plans are proven optimal within one video frame.
import { median, seeds, sized } from "../measure.mjs";
import { checked, timePlanning, withinDelay } from "../planner/planner.mjs";
import { generate } from "../planner/workflows.mjs";
import { figure, target } from "../report.mjs";

const FRAME_MS = 33;
const WORKFLOWS = sized(11, 1);
const ROUNDS = sized(3, 1);
const BUDGET = 20_000_000;
const GRAPHS = [
  ["Chain, 50 × 4", "chain", 50],
  ["Tree, 30 × 4", "tree", 30],
  ["DAG with 5 more edges than a tree, 30 × 4", "shared", 30],
  ["Wide DAG, 30 × 4", "wide", 30],
  ["Deep DAG, 30 × 4", "deep", 30],
];
const WEIGHTS = [
  ["The paper's weights", {}],
  ["Precision costs more", { costly: true }],
  ["The same, with fixed costs", { costly: true, flat: true }],
];

function measure(workflows, options) {
  for (const workflow of workflows) timePlanning(workflow, { budget: 1_000_000 }, 1);
  const runs = workflows.map((workflow) => timePlanning(workflow, options, ROUNDS));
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

const longChains = seeds(sized(5, 1)).map((seed) => generate({ count: 1000, seed }));
const long = [{ minimize: "resource" }, { minimize: "delay" }, { maximize: "precision" }].map((goal) => ({
  name: Object.entries(goal)[0].join(" "),
  ...measure(
    longChains.map((nodes) => checked(nodes, goal)),
    {},
  ),
}));
const slowest = (some) => Math.max(...some.map(({ ms }) => ms));

export default {
  parts: [
    [
      ["Graph", ...WEIGHTS.map(([name]) => name)],
      ...GRAPHS.map(([name], row) => [name, ...results[row].map(({ cell }) => cell)]),
    ],
    [["Chain, 1,000 × 4", "Median (and most), ms"], ...long.map(({ name, cell }) => [name, cell])],
  ],
  targets: [
    ...GRAPHS.map(([name], row) =>
      target(`${name}: slowest median`, slowest(results[row]), { atMost: FRAME_MS }, " ms"),
    ),
    target("Chain, 1,000 × 4: slowest median", slowest(long), { atMost: 100 }, " ms"),
  ],
};
