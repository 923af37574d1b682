import { isDeepStrictEqual } from "node:util";
import { describe, expect, test } from "vitest";
import { randomInteger } from "../src/core/random.ts";
import { MATCH_RULES } from "../src/workflow/definition.ts";
import { bruteForce } from "./support/fusion-oracle.ts";
import { randomCase, randomSteps, rig } from "./support/fusion-rig.ts";

const CASES = Number(process.env.FUSION_CASES ?? 400);

function* cases(match) {
  for (let seed = 1; seed <= CASES; seed++) yield { seed, ...randomCase(seed, match) };
}

// `expect` alone is too slow for this many comparisons.
function same(actual, expected, seed) {
  if (!isDeepStrictEqual(actual, expected)) expect(actual, `seed ${seed}`).toStrictEqual(expected);
}

const byKey = (results) => results.toSorted((a, b) => String(a.key).localeCompare(String(b.key)));

function checkBooks({ fusion, results, events }, { seed, streams, settings }) {
  const { inputs, fused, unmatched } = fusion.counts;
  same(
    inputs.map(({ received, used, unused, held, late }) => [received, used + unused, held, late]),
    streams.map(({ length }) => [length, length, 0, 0]),
    seed,
  );
  same([fused + unmatched, inputs[settings.lead].unused], [results.length, unmatched], seed);
  same(events.indexOf("end"), events.length - 1, seed);
  let progress = -Infinity;
  for (const event of events.slice(0, -1)) {
    same((event.advance ?? event.time) >= progress, true, seed);
    progress = event.advance ?? progress;
  }
}

describe.each(MATCH_RULES)("%s", (match) => {
  test("equals brute force on recorded input, however it is read", () => {
    let fused = 0;
    for (const scenario of cases(match)) {
      const run = rig(scenario);
      run.play(randomSteps(scenario));
      same(run.results, bruteForce(scenario), scenario.seed);
      same(run.fusion.counts.cutShort, 0, scenario.seed);
      checkBooks(run, scenario);
      fused += run.fusion.counts.fused;
    }
    expect(fused).toBeGreaterThan(2 * CASES);
  });

  test("gives the recorded result on live input, in any interleaving and out of order", () => {
    let cutShort = 0;
    for (const scenario of cases(match)) {
      const run = rig(scenario, { live: true });
      run.play(randomSteps(scenario, { shuffled: true }));
      checkBooks(run, scenario);
      if (run.fusion.counts.cutShort > 0) cutShort++;
      else same(byKey(run.results), byKey(bruteForce(scenario)), scenario.seed);
    }
    // Only the four windows that `unique` looks ahead can cut in while the clock stands still.
    expect(cutShort).toBeLessThanOrEqual(match === "unique" ? CASES / 50 : 0);
  });

  test("equals brute force on long streams, recorded and live", () => {
    for (let seed = 1; seed <= CASES / 100; seed++) {
      const scenario = { seed, ...randomCase(seed, match, { long: true }) };
      const expected = bruteForce(scenario);
      for (const live of [false, true]) {
        const run = rig(scenario, { live });
        run.play(randomSteps(scenario, { shuffled: live }));
        checkBooks(run, scenario);
        if (!live || run.fusion.counts.cutShort === 0) same(byKey(run.results), byKey(expected), seed);
      }
    }
  });

  test("loses no lead object to late arrivals, deadlines and rewinds", () => {
    for (const scenario of cases(match)) {
      const { random, streams, settings, seed } = scenario;
      const run = rig(scenario, { live: true });
      for (const step of randomSteps(scenario, { shuffled: true })) {
        const [inlet, chance] = [run.fusion.inlets[step.input], random()];
        if (chance < 0.05) inlet.rewind(randomInteger(random, -3, 12));
        else if (chance < 0.1) inlet.advance(randomInteger(random, 0, 80));
        else if (chance < 0.3) run.play([{ sleep: randomInteger(random, 1, 6_000_000) }]);
        run.play([step]);
      }
      const name = scenario.inputs[settings.lead].name;
      const leads = new Set(run.results.map(({ value }) => value[name] ?? value));
      same(leads, new Set(streams[settings.lead].map(({ value }) => value)), seed);
      for (const { received, used, unused } of run.fusion.counts.inputs) same(used + unused, received, seed);
      same([run.events.at(-1), run.clock.step()], ["end", false], seed);
    }
  });

  test("names the progress that it waits for", () => {
    for (const scenario of cases(match)) {
      const run = rig(scenario, { live: true });
      for (const step of randomSteps(scenario, { shuffled: true })) {
        const [needed, before] = [run.fusion.neededProgress(), run.results.length];
        same(needed < Infinity, run.fusion.counts.inputs[scenario.settings.lead].held > 0, scenario.seed);
        run.play([step]);
        if (step.advance < needed) same(run.results.length, before, scenario.seed);
      }
    }
  });

  test.each(["recorded", "live"])("goes on alike from a snapshot of %s input, deadlines and all", (kind) => {
    for (const scenario of cases(match)) {
      const { random, seed } = scenario;
      const live = kind === "live";
      const steps = randomSteps(scenario, { shuffled: live }).flatMap((step) =>
        random() < 0.3 ? [{ sleep: [100_000, 100_000, 4_000_000][seed % 3] }, step] : step,
      );
      const isRewound = live && seed % 4 === 0;
      if (isRewound)
        for (const input of [0, 1]) steps.splice(random() * steps.length, 0, { input, rewind: 2 });
      const first = rig(scenario, { live });
      first.play(steps.splice(0, randomInteger(random, 0, steps.length)));
      const second = rig(scenario, { live, start: 987_654_321 });
      second.fusion.restore(JSON.parse(JSON.stringify(first.fusion.snapshot())));
      const alreadyOut = first.events.length;
      for (const step of steps) {
        first.play([step]);
        second.play([step]);
        same(second.events.length, first.events.length - alreadyOut, seed);
      }
      same(second.events, first.events.slice(alreadyOut), seed);
      same(second.fusion.counts, first.fusion.counts, seed);
      if (!isRewound) checkBooks(first, scenario);
    }
  });
});

// The soonest is taken from brute force: a result is certain once no one further object could change it.
test.each(["nearest", "all", "latest", "interpolate", "between"])(
  "%s sends a live result as soon as nothing could change it",
  (match) => {
    let waits = 0;
    for (const scenario of cases(match)) {
      const { inputs, settings, seed } = scenario;
      if (inputs.length > 2 || settings.window > 7) continue;
      const streams = scenario.streams.map((stream) => stream.slice(0, 8));
      const run = rig(scenario, { live: true });
      const seen = [[], []];
      const progress = [-Infinity, -Infinity];
      const other = 1 - settings.lead;
      for (const step of randomSteps({ ...scenario, streams })) {
        run.play([step]);
        if (step.object) seen[step.input].push(step.object);
        else progress[step.input] = Math.max(progress[step.input], step.advance ?? Infinity);
        const isOut = (lead) =>
          run.results.some(({ value }) => (value[inputs[settings.lead].name] ?? value) === lead.value);
        const waiting = seen[settings.lead].filter((lead) => !isOut(lead));
        for (const lead of waiting.filter((o) => waiting.find(({ key }) => key === o.key) === o)) {
          if (lead.time > Math.min(...progress)) continue;
          const resultWith = (...extra) => {
            const stream = [...seen[other], ...extra].sort((a, b) => a.time - b.time);
            return bruteForce({ inputs, settings, streams: [[lead], [lead]].with(other, stream) });
          };
          const newcomer = { time: progress[other], key: undefined, value: { id: "new", x: 5 } };
          same(isDeepStrictEqual(resultWith(), resultWith(newcomer)), false, seed);
          waits++;
        }
      }
    }
    expect(waits).toBeGreaterThan(5);
  },
);
