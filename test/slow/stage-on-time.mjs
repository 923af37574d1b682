// Runs the stage through the troubles of the `adapt` benchmark, on one core, and asks for 99% on time in each run.
// Usage: node test/slow/stage-on-time.mjs [RUNS] [SECONDS_A_PHASE]. It needs a build, `taskset` and a quiet machine.
// Shorter phases are harder, since each step makes some results late however long it lasts.
import { contend, score } from "../../bench/adapt/score.mjs";
import { loadStage } from "../../bench/adapt/stage.mjs";
import { checkTarget, mean, seeds, sum } from "../../bench/measure.mjs";

const [runs = 1, seconds = 15] = process.argv.slice(2).map(Number);
const troubles = [{ cost: 4 }, { competing: true }, { fps: 60 }];
const phases = [{}, ...troubles.flatMap((trouble) => [trouble, {}])].map((phase) => ({ ...phase, seconds }));
const goalMs = (await loadStage()).goal.atMost.delay;

for (const run of seeds(runs)) {
  const scores = score(await contend(0, { phases }), phases, goalMs);
  const late = scores.map(({ due, onTime }) => due - onTime);
  console.log(
    `Late in each phase: ${late.join(", ")}. Mean precision: ${mean(scores, (each) => each.precision).toFixed(3)}.`,
  );
  checkTarget(
    `Run ${run}, on time`,
    100 - (100 * sum(late)) / sum(scores, ({ due }) => due),
    { atLeast: 99 },
    "%",
  );
}
