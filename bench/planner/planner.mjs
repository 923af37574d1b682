// The planner from source, so that checking a definition can be left out of the time, as it is in `planningMs`.
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { median } from "../measure.mjs";

const { outputFiles } = buildSync({
  stdin: {
    contents: `export { planWorkflow } from "./planner/plan.ts";
      export { checkWorkflow } from "./workflow/check.ts";
      export { plotSvg } from "./core/plot.ts";
      export { randomInteger, seededRandom } from "./core/random.ts";`,
    resolveDir: fileURLToPath(new URL("../../src", import.meta.url)),
  },
  bundle: true,
  format: "esm",
  write: false,
});
const source = await import(
  `data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString("base64")}`
);

export const { planWorkflow, plotSvg, randomInteger, seededRandom } = source;

export function checked(nodes, goal) {
  return source.checkWorkflow({ nodes, goal }, { findOperator: () => "elsewhere" });
}

export function timed(work) {
  const start = performance.now();
  const result = work();
  return { ms: performance.now() - start, result };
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

export function seeds(count) {
  return Array.from({ length: count }, (_, index) => index + 1);
}
