// The planner from source, so that checking a definition can be left out of the time, as it is in `planningMs`.
import { loadSource } from "../load-source.mjs";
import { median, timed } from "../measure.mjs";

export const { checkWorkflow, planWorkflow, randomInteger, seededRandom } = await loadSource(
  "src/planner/plan.ts",
  "src/workflow/check.ts",
  "src/core/random.ts",
);

export function checked(nodes, goal) {
  return checkWorkflow({ nodes, goal }, { findOperator: () => "elsewhere" });
}

/** The goal of the best precision within 1.5 times the least delay. */
export function withinDelay(nodes) {
  const { delay } = planWorkflow(checked(nodes, { minimize: "delay" })).outcome;
  return { maximize: "precision", atMost: { delay: 1.5 * delay } };
}

/** Plans `rounds` times, and gives the plan with its median time. */
export function timePlanning(workflow, options, rounds) {
  const runs = Array.from({ length: rounds }, () => timed(() => planWorkflow(workflow, options)));
  return { plan: runs[0].result, ms: median(runs.map(({ ms }) => ms)) };
}
