// Runs a generated case on the simulated mesh, with the real engine and protocol.
import { mean } from "../measure.mjs";
import { source } from "./placement-rivals.mjs";

const { randomCase, rows, simulatedMesh } = source;

const BANDWIDTH = 12.5e6;
/** In virtual seconds. Results count after `settled`. */
const SPANS = { planned: { settled: 3, end: 5 }, adapting: { settled: 20, end: 24 } };

/** Simulated peers have no workers, and all have one bandwidth. A fusion's waits would hide the plan's own delay. */
export function simulable(seed) {
  const example = randomCase(seed, {
    sensors: 1,
    filters: 6,
    machines: 3 + (seed % 2),
    depth: 3,
    venue: true,
    joins: 0,
  });
  const machines = example.site.machines.map((machine) => ({ ...machine, cores: 1 }));
  const links = example.site.links.map((row) => row.map(({ ms }) => ({ ms, msPerByte: 1_000 / BANDWIDTH })));
  return { ...example, site: { machines, links } };
}

/** With no `plan`, the run knows only each behavior's precision, and finds its own way. */
export async function simulate({ tasks, site, limitMs }, plan) {
  const { settled, end } = plan ? SPANS.planned : SPANS.adapting;
  const delay = (from, to) => Math.round(1_000 * site.links[from][to].ms);
  const world = simulatedMesh(site.machines.length, {
    topology: { delay, longestDelay: 4_000, bandwidth: BANDWIDTH },
    cost: (_, { ms = 0 }, peer) => Math.round((1_000 * ms) / site.machines[world.peers.indexOf(peer)].speed),
  });
  const use = {
    stateless: true,
    process: (value, { params }) => ({
      precision: value.precision * params.precision,
      data: new Uint8Array(params.bytes),
    }),
  };
  const [{ hertz, bytes }] = tasks[0].options;
  const nodeOf = ({ inputs: [input], options, isSink }, index) => {
    if (isSink) return { use: "collect", from: `n${input}` };
    const value = () => ({ precision: 1, data: new Uint8Array(bytes) });
    if (index === 0) return { live: rows((end - 2) * hertz, { period: Math.round(1e6 / hertz), value }) };
    const behaviors = options.map((option, rank) => [
      `b${rank}`,
      { with: option, precision: option.precision },
    ]);
    const placed = plan && { pin: `b${plan.ranks[index]}`, on: [plan.places[index].machine] };
    return { use, from: `n${input}`, behaviors: Object.fromEntries(behaviors), ...placed };
  };
  const sinks = tasks.flatMap(({ isSink }, index) => (isSink ? `n${index}` : []));
  const run = world.start(
    Object.fromEntries(tasks.map((task, index) => [`n${index}`, nodeOf(task, index)])),
    {
      goal: { atMost: { delay: limitMs } },
      origin: 0,
      keeps: ["n0", ...sinks],
    },
  );
  await world.until((end + 0.5) * 1e6);
  const due = (end - settled) * hertz;
  const timely = sinks.map((sink) =>
    run.arrivals
      .get(sink)
      .filter(({ at, delayMs }) => at - 1_000 * delayMs >= settled * 1e6 - 1_000 && delayMs <= limitMs),
  );
  return {
    onTime: mean(timely, ({ length }) => length / due),
    precision: Math.min(
      ...timely.map((results) => results.reduce((sum, { value }) => sum + value.precision, 0) / due),
    ),
  };
}
