import { target } from "./report.mjs";

/** Gives `smoke` under `npm run bench -- --smoke`, which only tries that a suite works. */
export function sized(full, smoke) {
  return process.env.TUTTI_BENCH_SMOKE ? smoke : full;
}

/** The whole numbers from 1 to `count`. */
export function seeds(count) {
  return Array.from({ length: count }, (_, index) => index + 1);
}

export function sum(items, term = (item) => item) {
  return items.reduce((total, item) => total + term(item), 0);
}

export function mean(items, term) {
  return sum(items, term) / items.length;
}

export function percentile(samples, share) {
  const sorted = [...samples].sort((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(share * sorted.length))];
}

export function median(samples) {
  return percentile(samples, 0.5);
}

export function percentWithin(samples, limit) {
  return (100 * samples.filter((sample) => sample <= limit).length) / samples.length;
}

export function timed(work) {
  const start = performance.now();
  const result = work();
  return { ms: performance.now() - start, result };
}

/**
 * Gives the median of each contender's figure. They take turns, so that a slow spell of the machine falls on
 * all alike, and a first round only warms them up.
 */
export async function inTurns(contenders, rounds) {
  const figures = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round <= sized(rounds, 1); round++) {
    for (const [name, measure] of Object.entries(contenders)) {
      const figure = await measure();
      if (round > 0) figures[name].push(figure);
    }
  }
  return Object.fromEntries(Object.entries(figures).map(([name, samples]) => [name, median(samples)]));
}

/** Gives each job to the first lane that is free, and the outcomes in the jobs' order. */
export async function inLanes(lanes, jobs, work) {
  const outcomes = [];
  const waiting = jobs.entries();
  await Promise.all(
    lanes.map(async (lane) => {
      for (const [index, job] of waiting) outcomes[index] = await work(lane, job);
    }),
  );
  return outcomes;
}

/** For scripts that print as they go and write no page. A miss fails the run. */
export function checkTarget(...claim) {
  const { what, measured, wanted, isMet } = target(...claim);
  console.log(`${isMet ? "met   " : "MISSED"} ${what}: ${measured} (${wanted})`);
  if (!isMet) process.exitCode = 1;
}
