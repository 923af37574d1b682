// The stage example through three kinds of trouble, beside fixed policies and an oracle. PHASE_SECONDS shortens it.
// A run at full length redraws docs/images/adaptation-*.svg.
import { writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { contend, score } from "../adapt/score.mjs";
import { everyPlan, loadStage, pinned, planAt } from "../adapt/stage.mjs";
import { checkTarget, percentile, printTable } from "../measure.mjs";
import { planWorkflow, plotSvg } from "../planner/planner.mjs";

const FULL_PHASE_SECONDS = 30;
const seconds = Number(process.env.PHASE_SECONDS ?? FULL_PHASE_SECONDS);
const TROUBLES = { "4× cost": { cost: 4 }, competitor: { competing: true }, "2× rate": { fps: 60 } };
const CONDITIONS = { calm: {}, ...TROUBLES };
const NAMES = ["calm", ...Object.keys(TROUBLES).flatMap((trouble) => [trouble, "calm"])];
const phases = NAMES.map((name) => ({ seconds, ...CONDITIONS[name] }));
/** Less than is asked of adaptation, so that a chance miss in a short trial does not weaken the oracle. */
const ORACLES_SHARE = 0.98;

const workflow = await loadStage();
const goalMs = workflow.goal.atMost.delay;
const sum = (items, term) => items.reduce((total, item) => total + term(item), 0);

/** The plans that no other beats in both precision and load, best first. */
function ladder() {
  const plans = everyPlan(workflow)
    .map((plan) => ({ plan, ...planWorkflow(pinned(workflow, plan)).outcome }))
    .sort((a, b) => b.precision - a.precision || a.load - b.load);
  return plans.filter(({ load }, index) => plans.slice(0, index).every((better) => load < better.load));
}

/** The best plan that is on time under a condition, found by running plans under it. */
async function oracle(core, condition) {
  const plans = ladder();
  const trial = [{ ...condition, seconds: Math.max(1.5, seconds / 6) }];
  let [least, most] = [0, plans.length - 1];
  for (let index = 0; least < most; index = (least + most) >> 1) {
    const seen = await contend(core, { plan: plans[index].plan, phases: trial, warmUpMs: 1_000 });
    const [{ onTime, due }] = score(seen, trial, goalMs);
    if (onTime >= ORACLES_SHARE * due) most = index;
    else least = index + 1;
  }
  return plans[least];
}

const [best, lowest] = [planAt(workflow, 0), planAt(workflow, -1)];
const inPairs = async (jobs) => {
  const seen = {};
  for (let index = 0; index < jobs.length; index += 2) {
    const pair = jobs.slice(index, index + 2);
    const outcomes = await Promise.all(pair.map(([, job], core) => job(core)));
    for (const [core, [name]] of pair.entries()) seen[name] = outcomes[core];
  }
  return seen;
};
const policies = {
  adaptive: {},
  "fixed lowest": { plan: lowest },
  "fixed best": { plan: best },
  "newest frame only": { plan: best, newestOnly: true },
};
const runs = await inPairs(
  Object.entries(policies).map(([name, policy]) => [name, (core) => contend(core, { ...policy, phases })]),
);
const oracles = await inPairs(
  Object.entries(CONDITIONS).map(([name, condition]) => [name, (core) => oracle(core, condition)]),
);

const scores = Object.entries(runs).map(([name, seen]) => [name, score(seen, phases, goalMs)]);
const onTime = (some) => (100 * sum(some, (phase) => phase.onTime)) / sum(some, ({ due }) => due);
const precision = (some) => sum(some, (phase) => phase.precision) / some.length;
const cell = (some) => `${onTime(some).toFixed(1)}%, ${precision(some).toFixed(3)}`;
const ideal = NAMES.map((name) => oracles[name]);
console.log(`Results within ${goalMs} ms, and their mean precision, in phases of ${seconds} s:\n`);
printTable([
  ["Policy", ...NAMES, "all"],
  ...scores.map(([name, each]) => [name, ...each.map((phase) => cell([phase])), cell(each)]),
  ["oracle", ...[...ideal.map((plan) => plan.precision), precision(ideal)].map((share) => share.toFixed(3))],
]);
for (const { at, behaviors, reason } of runs.adaptive.plans)
  console.log(`${at.toFixed(1).padStart(6)} s  ${Object.values(behaviors).join(" ")}, ${reason}`);

const folder = seconds === FULL_PHASE_SECONDS ? join(import.meta.dirname, "../../docs/images") : tmpdir();
const bySecond = (results, summary) =>
  Array.from({ length: NAMES.length * seconds }, (_, second) => {
    const own = results.filter(({ at }) => Math.floor(at) === second);
    return [second + 0.5, own.length > 0 ? summary(own) : Number.NaN];
  });
const draw = (name, y, summary, reference) => {
  const series = Object.entries(runs).map(([name, { results }]) => ({
    name,
    points: bySecond(results, summary),
  }));
  const title = `Trouble from ${Object.keys(TROUBLES)
    .map((trouble) => `${NAMES.indexOf(trouble) * seconds} s (${trouble})`)
    .join(", ")}`;
  const file = join(folder, `adaptation-${name}.svg`);
  writeFileSync(file, plotSvg({ title, x: { label: "seconds" }, y, series: [...series, reference] }));
  console.log(`Wrote ${file}.`);
};
const length = NAMES.length * seconds;
console.log();
draw(
  "delay",
  { label: "95th percentile of delay, ms", log: true },
  (results) =>
    percentile(
      results.map(({ delay }) => delay),
      0.95,
    ),
  {
    name: "goal",
    style: "dashed",
    points: [
      [0, goalMs],
      [length, goalMs],
    ],
  },
);
draw("precision", { label: "mean precision" }, precision, {
  name: "oracle",
  style: "dashed",
  points: ideal.flatMap((plan, phase) => [phase, phase + 1].map((edge) => [edge * seconds, plan.precision])),
});

const [[, adaptive]] = scores;
checkTarget("results on time, %", onTime(adaptive), { atLeast: 99 });
checkTarget("precision, % of the oracle's", (100 * precision(adaptive)) / precision(ideal), { atLeast: 95 });
