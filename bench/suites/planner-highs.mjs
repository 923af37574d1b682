// Exact planning beside the HiGHS solver, on the same chains.
import { checkTarget, median, printTable } from "../measure.mjs";
import { solveWithHighs } from "../planner/highs.mjs";
import { checked, seeds, timePlanning, withinDelay } from "../planner/planner.mjs";
import { generate } from "../planner/workflows.mjs";

const TIME_LIMIT_S = 4;
const CASES = [
  {
    name: "least resource, 50 × 4",
    count: 50,
    chains: 11,
    goalOf: () => ({ minimize: "resource" }),
    target: 1000,
  },
  { name: "best precision within a delay, 20 × 4", count: 20, chains: 7, goalOf: withinDelay, target: 500 },
];

const rows = CASES.map(({ name, count, chains, goalOf, target }) => {
  const problems = seeds(chains).map((seed) => {
    const nodes = generate({ count, seed });
    const goal = goalOf(nodes);
    return { nodes, goal, workflow: checked(nodes, goal) };
  });
  for (const { workflow } of problems) timePlanning(workflow, {}, 30);
  solveWithHighs(problems[0].nodes, problems[0].goal, 0.5);
  const results = problems.map(({ nodes, goal, workflow }) => {
    const { plan, ms } = timePlanning(workflow, {}, 31);
    const highs = solveWithHighs(nodes, goal, TIME_LIMIT_S);
    const measure = goal.minimize ?? goal.maximize;
    const isWithin = highs.outcome && highs.outcome.delay <= (goal.atMost?.delay ?? Infinity);
    const loss = isWithin
      ? (goal.minimize ? 1 : -1) * (highs.outcome[measure] / plan.outcome[measure] - 1)
      : 1;
    if (plan.status !== "optimal" || loss < -1e-9) throw new Error(`The plan for ${name} is not the best`);
    return { ms, highs, loss };
  });
  const [ours, theirs] = [median(results.map(({ ms }) => ms)), median(results.map(({ highs }) => highs.ms))];
  const share = (test) => `${results.filter(test).length} of ${chains}`;
  const cells = [
    name,
    ours,
    theirs,
    theirs / ours,
    share(({ highs }) => highs.timedOut),
    share(({ loss }) => loss > 1e-4),
  ];
  return { name, target, ratio: theirs / ours, cells };
});

printTable([
  [
    "Goal and chain",
    "Tutti, ms",
    "HiGHS, ms",
    "Ratio",
    `HiGHS stopped at ${TIME_LIMIT_S} s`,
    "HiGHS's plan is worse",
  ],
  ...rows.map(({ cells }) => cells),
]);
for (const { name, ratio, target } of rows)
  checkTarget(`times faster than HiGHS: ${name}`, ratio, { atLeast: target });
