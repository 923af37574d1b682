// Exact planning beside the HiGHS solver, on the same chains.
import { median, seeds, sized } from "../measure.mjs";
import { solveWithHighs } from "../planner/highs.mjs";
import { checked, planWorkflow, timePlanning, withinDelay } from "../planner/planner.mjs";
import { generate } from "../planner/workflows.mjs";
import { versionOf } from "../programs.mjs";
import { ratio } from "../report.mjs";

const CHAINS = sized(9, 1);
const TIME_LIMIT_S = 2;
const CASES = [
  { name: "Least resource, 50 × 4", count: 50, goalOf: () => ({ minimize: "resource" }), atLeast: 1000 },
  { name: "Best precision in a delay, 20 × 4", count: 20, goalOf: withinDelay, atLeast: 500 },
];

/** A byte costs at least 1 here, so no good plan has a size above the limit, or above a known plan's cost. */
function sizeCapOf({ goal, workflow }) {
  return goal.atMost?.delay ?? planWorkflow(workflow, { method: "qstream" }).outcome.resource;
}

function runHighs({ nodes, goal }, plan, sizeCap) {
  const { ms, outcome, timedOut } = solveWithHighs(nodes, goal, TIME_LIMIT_S, sizeCap);
  const measure = goal.minimize ?? goal.maximize;
  const isWithin = outcome && outcome.delay <= (goal.atMost?.delay ?? Infinity);
  const loss = isWithin ? (goal.minimize ? 1 : -1) * (outcome[measure] / plan.outcome[measure] - 1) : 1;
  if (plan.status !== "optimal" || loss < -1e-9) throw new Error("A plan that should be optimal is not");
  return { ms, timedOut, isWorse: loss > 1e-4 };
}

const rows = [];
const ratios = CASES.map(({ name, count, goalOf }) => {
  const problems = seeds(CHAINS).map((seed) => {
    const nodes = generate({ count, seed });
    const goal = goalOf(nodes);
    return { nodes, goal, workflow: checked(nodes, goal) };
  });
  for (const { workflow } of problems) timePlanning(workflow, {}, 100);
  solveWithHighs(problems[0].nodes, problems[0].goal, 0.5);
  const results = problems.map((problem) => {
    const { plan, ms } = timePlanning(problem.workflow, {}, 51);
    return { ms, plain: runHighs(problem, plan), capped: runHighs(problem, plan, sizeCapOf(problem)) };
  });
  const ours = median(results.map(({ ms }) => ms));
  const byModel = ["plain", "capped"].map((model) => {
    const runs = results.map((result) => result[model]);
    const theirs = median(runs.map(({ ms }) => ms));
    const counts = ["timedOut", "isWorse"].map(
      (flag) => `${runs.filter((run) => run[flag]).length} of ${CHAINS}`,
    );
    const finished = median(runs.filter(({ timedOut }) => !timedOut).map(({ ms }) => ms));
    rows.push([name, model, ours, theirs, theirs / ours, finished, ...counts]);
    return theirs / ours;
  });
  return Math.min(...byModel);
});

const heading = [
  "Goal and chain",
  "HiGHS's model",
  "Tutti, ms",
  `HiGHS ${versionOf("highs")}, ms`,
  "Times as fast",
  "HiGHS where it finished, ms",
  `Stopped at ${TIME_LIMIT_S} s`,
  "Worse plan",
];

export default {
  parts: [[heading, ...rows]],
  targets: CASES.map(({ name, atLeast }, index) => ratio(`${name}: speed`, ratios[index], { atLeast })),
};
