// The planner of behaviors and places: beside brute force, against the clock, and beside other ways to place.
import { mean, median, seeds, sized, timed } from "../measure.mjs";
import { firstRelease, planned, roundRobin, source, videoEdge } from "../planner/placement-rivals.mjs";
import { simulable, simulate } from "../planner/placement-runs.mjs";
import { target } from "../report.mjs";

const { bruteForce, costOf, flowOf, planOnMachines, randomCase, recheck } = source;

/** Sinks bring the count to about that of the tasks. */
function venue(seed, tasks, machines) {
  const sensors = Math.ceil(tasks / 12);
  return randomCase(seed, { sensors, filters: Math.round(0.68 * tasks), machines, depth: 4, venue: true });
}

const timings = [
  [100, 16, sized(9, 1)],
  [sized(1_000, 200), sized(160, 32), 1],
].map(([tasks, machines, rounds]) => {
  const runs = seeds(rounds).map((seed) => {
    const { workflow, site } = venue(seed, tasks, machines);
    const { ms, result } = timed(() => planOnMachines(workflow, site));
    return { ms, tasks: workflow.nodes.length, isMet: result.status === "feasible" };
  });
  const times = runs.map(({ ms }) => ms);
  const met = `${runs.filter(({ isMet }) => isMet).length} of ${rounds}`;
  return [median(runs.map((run) => run.tasks)), machines, times[0], median(times), met];
});

const small = seeds(sized(500, 20)).map((seed) => {
  const example = randomCase(seed, { filters: 3 + (seed % 3), machines: 2 + (seed % 2) });
  const { precision, isMet } = recheck(example, planOnMachines(example.workflow, example.site));
  return { best: bruteForce(example), found: isMet ? precision : undefined };
});
const feasible = small.filter(({ best }) => best !== undefined);
const losses = feasible.map(({ best, found = 0 }) => 100 * Math.max(0, 1 - found / best));

const CONTENDERS = {
  Tutti: planned,
  "Tutti 0.1.0's placement": firstRelease,
  "Round robin": roundRobin,
  "Greedy, after VideoEdge": videoEdge,
};
const SIZES = [
  [10, 3],
  [20, 5],
  [40, 8],
];
const examples = SIZES.flatMap(([tasks, machines]) =>
  seeds(sized(10, 1)).map((seed) => venue(seed, tasks, machines)),
);
const scores = Object.values(CONTENDERS).map((contender) =>
  examples.map((example) => {
    const { ranks, places } = contender(example);
    const flow = flowOf(example, ranks);
    return costOf(example, flow, places).isMet ? flow.precision : 0;
  }),
);
const [ours] = scores;
const rows = Object.keys(CONTENDERS).map((name, index) => {
  const own = scores[index];
  const met = [...own.keys()].filter((at) => own[at] > 0);
  const count = (test) => own.filter((score, at) => test(score, ours[at])).length;
  return [
    name,
    met.length,
    mean(own),
    mean(met, (at) => own[at]) / mean(met, (at) => ours[at]),
    count((score, our) => score < our - 1e-9),
    count((score, our) => score > our + 1e-9),
  ];
});

const meshes = seeds(sized(12, 1)).map(simulable);
const runs = [];
for (const [name, contender] of [...Object.entries(CONTENDERS), ["Tutti, adapting with no rules"]]) {
  const outcomes = [];
  for (const example of meshes) outcomes.push(await simulate(example, contender?.(example)));
  runs.push([
    name,
    mean(outcomes, ({ onTime }) => 100 * onTime),
    mean(outcomes, ({ precision }) => precision),
  ]);
}

export default {
  parts: [
    `Of ${small.length} small cases, ${feasible.length} have a plan that meets the goal.`,
    [["Tasks", "Machines", "First plan, ms", "Median, ms", "Goal met"], ...timings],
    `On ${examples.length} meshes of 3 to 8 machines. A plan that misses the goal counts as precision 0.`,
    [["Planner", "Goal met", "Mean precision", "Against Tutti, where it is met", "Worse", "Better"], ...rows],
    `Run by the engine on ${meshes.length} simulated meshes of 3 or 4 peers. A late result counts as precision 0, and the worst end is taken.`,
    [["Planner", "On time, %", "Precision within the goal"], ...runs],
  ],
  targets: [
    target("Mean loss against brute force", mean(losses), { atMost: 1 }, "%"),
    target("Worst loss against brute force", Math.max(...losses), { atMost: 5 }, "%"),
    target("Goals missed that can be met", feasible.filter(({ found }) => !found).length, { atMost: 0 }),
    target("100 tasks on 16 machines", timings[0][3], { atMost: 100 }, " ms"),
    ...rows
      .slice(1)
      .map(([name, , precision]) =>
        target(`Precision against: ${name}`, rows[0][2] / precision, { atLeast: 1.001 }, "×"),
      ),
    target(
      "The same in runs, against the best of them",
      runs[0][2] / Math.max(...runs.slice(1, -1).map((run) => run[2])),
      { atLeast: 1.001 },
      "×",
    ),
  ],
};
