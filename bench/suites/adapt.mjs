// The stage example through three kinds of trouble, beside fixed policies and an oracle.
import { oraclePrecision } from "../adapt/oracle.mjs";
import { contend, score } from "../adapt/score.mjs";
import { loadStage, planAt } from "../adapt/stage.mjs";
import { inLanes, mean, percentile, sized, sum } from "../measure.mjs";
import { need, works } from "../programs.mjs";
import { figure, target } from "../report.mjs";

const PHASE_SECONDS = sized(30, 2);
const CORES = sized([0, 1], [0]);
const TROUBLES = { "4× cost": { cost: 4 }, competitor: { competing: true }, "2× rate": { fps: 60 } };
const CONDITIONS = { calm: {}, ...TROUBLES };
const NAMES = ["calm", ...Object.keys(TROUBLES).flatMap((trouble) => [trouble, "calm"])];
const PHASES = NAMES.map((name) => ({ seconds: PHASE_SECONDS, ...CONDITIONS[name] }));

need("util-linux", works("taskset", "--version"));
const workflow = await loadStage();
const goalMs = workflow.goal.atMost.delay;
const policies = Object.entries({
  adaptive: {},
  "fixed lowest": { plan: planAt(workflow, -1) },
  "fixed best": { plan: planAt(workflow, 0) },
  "newest frame only": { plan: planAt(workflow, 0), newestOnly: true },
});

const runs = await inLanes(CORES, policies, async (core, [name, policy]) => {
  const seen = await contend(core, { ...policy, phases: PHASES });
  return { name, ...seen, scores: score(seen, PHASES, goalMs) };
});
const oracles = new Map(
  await inLanes(CORES, Object.entries(CONDITIONS), async (core, [name, condition]) => [
    name,
    await oraclePrecision(workflow, core, condition),
  ]),
);
const ideal = NAMES.map((name) => oracles.get(name));

const onTime = (scores) => (100 * sum(scores, (phase) => phase.onTime)) / sum(scores, ({ due }) => due);
const precision = (items) => mean(items, (item) => item.precision);
const cell = (scores) => `${onTime(scores).toFixed(1)}%, ${precision(scores).toFixed(3)}`;
const lateDelay = (results) =>
  percentile(
    results.map(({ delay }) => delay),
    0.95,
  );

/** A line for each policy, with a point for each second, and a dashed one that holds a level in each phase. */
function overTime(title, y, summary, name, levels) {
  const series = runs.map(({ name, results }) => ({
    name,
    points: Array.from({ length: NAMES.length * PHASE_SECONDS }, (_, second) => {
      const own = results.filter(({ at }) => Math.floor(at) === second);
      return [second + 0.5, own.length > 0 ? summary(own) : Number.NaN];
    }),
  }));
  const points = levels.flatMap((level, phase) =>
    [phase, phase + 1].map((edge) => [edge * PHASE_SECONDS, level]),
  );
  const starts = Object.keys(TROUBLES).map(
    (trouble) => `${trouble} at ${NAMES.indexOf(trouble) * PHASE_SECONDS} s`,
  );
  return {
    title: `${title}, with ${starts.join(", ")}`,
    x: { label: "seconds" },
    y,
    series: [...series, { name, style: "dashed", points }],
  };
}

const [adaptive, , fixedBest] = runs;
const changes = adaptive.plans.filter(({ at }) => at > 0).length;
const goals = NAMES.map(() => goalMs);

export default {
  parts: [
    `The share of results within ${goalMs} ms, and their mean precision. The adaptive run changed plan ${changes} times.`,
    [
      ["Policy", ...NAMES, "all"],
      ...runs.map(({ name, scores }) => [name, ...scores.map((phase) => cell([phase])), cell(scores)]),
      ["oracle", ...[...ideal, mean(ideal)].map((share) => share.toFixed(3))],
    ],
    {
      image: "adaptation-delay",
      plot: overTime("Delay", { label: "95th percentile of delay, ms", log: true }, lateDelay, "goal", goals),
    },
    {
      image: "adaptation-precision",
      plot: overTime("Precision", { label: "mean precision" }, precision, "oracle", ideal),
    },
  ],
  targets: [
    target("Results on time", onTime(adaptive.scores), { atLeast: 99 }, "%"),
    target(
      "Precision, against the oracle's",
      (100 * precision(adaptive.scores)) / mean(ideal),
      { atLeast: 95 },
      "%",
    ),
  ],
  headline: [
    `Holding a ${goalMs} ms goal as costs and rates jump`,
    `${figure(onTime(adaptive.scores))}% of results on time, against ${figure(onTime(fixedBest.scores))}% for the best plan held fixed`,
  ],
};
