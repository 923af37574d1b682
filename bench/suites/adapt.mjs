// The stage example through three kinds of trouble, five times over, beside fixed policies and an oracle.
import { oraclePrecision } from "../adapt/oracle.mjs";
import { contend, score } from "../adapt/score.mjs";
import { loadStage, planAt } from "../adapt/stage.mjs";
import { inLanes, mean, percentile, seeds, sized, sum } from "../measure.mjs";
import { need, works } from "../programs.mjs";
import { figure, target } from "../report.mjs";

const PHASE_SECONDS = sized(30, 2);
/** A fixed plan learns nothing, so it shows how it fares in less time. */
const FIXED_PHASE_SECONDS = sized(7, 1);
const RUNS = sized(5, 1);
const CORES = sized([0, 1], [0]);
const TROUBLES = { "4× cost": { cost: 4 }, competitor: { competing: true }, "2× rate": { fps: 60 } };
const CONDITIONS = { calm: {}, ...TROUBLES };
const NAMES = ["calm", ...Object.keys(TROUBLES).flatMap((trouble) => [trouble, "calm"])];

need("util-linux", works("taskset", "--version"));
const workflow = await loadStage();
const goalMs = workflow.goal.atMost.delay;
const FIXED = {
  "fixed lowest": { plan: planAt(workflow, -1) },
  "fixed best": { plan: planAt(workflow, 0) },
  "newest frame only": { plan: planAt(workflow, 0), newestOnly: true },
};

function contest(name, policy, seconds) {
  const phases = NAMES.map((condition) => ({ seconds, ...CONDITIONS[condition] }));
  return async (core) => {
    const seen = await contend(core, { ...policy, phases });
    return { name, seconds, ...seen, scores: score(seen, phases, goalMs) };
  };
}

// The long runs come first, so that the short ones fill the core that the last of them leaves free.
const jobs = [
  ...seeds(RUNS).map((run) => contest(`adaptive, run ${run}`, {}, PHASE_SECONDS)),
  ...Object.entries(FIXED).map(([name, policy]) => contest(name, policy, FIXED_PHASE_SECONDS)),
  ...Object.values(CONDITIONS).map((condition) => (core) => oraclePrecision(workflow, core, condition)),
];
const outcomes = await inLanes(CORES, jobs, (core, job) => job(core));
const adaptive = outcomes.splice(0, RUNS);
const fixed = outcomes.splice(0, Object.keys(FIXED).length);
const ideal = NAMES.map((name) => outcomes[Object.keys(CONDITIONS).indexOf(name)]);

const onTime = (scores) => (100 * sum(scores, (phase) => phase.onTime)) / sum(scores, ({ due }) => due);
const precision = (items) => mean(items, (item) => item.precision);
const cell = (scores) => `${onTime(scores).toFixed(1)}%, ${precision(scores).toFixed(3)}`;
const lateDelay = (results) =>
  percentile(
    results.map(({ delay }) => delay),
    0.95,
  );

const [worst] = adaptive.toSorted((a, b) => onTime(a.scores) - onTime(b.scores));
const steps = (levels) =>
  levels.flatMap((level, phase) => [phase, phase + 1].map((edge) => [edge * PHASE_SECONDS, level]));

/** The worst adaptive run by the second. The fixed policies and the dashed line have a level for each phase. */
function overTime(title, y, summary, name, levels) {
  const bySpan = ({ results }, count, seconds) =>
    Array.from({ length: count }, (_, span) => {
      const own = results.filter(({ at }) => Math.floor(at / seconds) === span);
      return own.length > 0 ? summary(own) : Number.NaN;
    });
  const bySecond = bySpan(worst, NAMES.length * PHASE_SECONDS, 1);
  const series = [
    { name: "adaptive, worst run", points: bySecond.map((level, second) => [second + 0.5, level]) },
    ...fixed.map((run) => ({ name: run.name, points: steps(bySpan(run, NAMES.length, run.seconds)) })),
  ];
  const starts = Object.keys(TROUBLES).map(
    (trouble) => `${trouble} at ${NAMES.indexOf(trouble) * PHASE_SECONDS} s`,
  );
  return {
    title: `${title}, with ${starts.join(", ")}`,
    x: { label: "seconds" },
    y,
    series: [...series, { name, style: "dashed", points: steps(levels) }],
  };
}

const [, fixedBest] = fixed;
const changes = adaptive.map(({ plans }) => plans.filter(({ at }) => at > 0).length).join(", ");
const goals = NAMES.map(() => goalMs);

export default {
  parts: [
    `The share of results within ${goalMs} ms, and their mean precision. The adaptive runs changed plan ${changes} times.`,
    [
      ["Policy", ...NAMES, "all"],
      ...[...adaptive, ...fixed].map(({ name, scores }) => [
        name,
        ...scores.map((phase) => cell([phase])),
        cell(scores),
      ]),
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
    target(`Results on time, in the worst of ${RUNS} runs`, onTime(worst.scores), { atLeast: 99 }, "%"),
    target(
      "Precision, against the oracle's, at its lowest",
      (100 * Math.min(...adaptive.map(({ scores }) => precision(scores)))) / mean(ideal),
      { atLeast: 95 },
      "%",
    ),
  ],
  headline: [
    `Holding a ${goalMs} ms goal as costs and rates jump`,
    `${figure(onTime(worst.scores))}% of results on time in the worst of ${RUNS} runs, against ${figure(onTime(fixedBest.scores))}% for the best plan held fixed`,
  ],
};
