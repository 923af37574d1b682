import { randomInteger, seededRandom } from "../../src/core/random.ts";
import { VirtualClock } from "../../src/core/virtual-clock.ts";
import { Fusion } from "../../src/fusion/fusion.ts";

const QUALITY = { precision: 1, size: 0, delayMs: 0, resource: 0 };

export function headerAt(time, key) {
  return { id: 0, time, key, source: "test", enteredAt: 0, quality: QUALITY, trace: undefined };
}

export function inputsNamed(options) {
  return Object.entries(options).map(([name, own]) => ({
    name,
    node: name,
    port: "out",
    optional: false,
    feedback: false,
    ...own,
  }));
}

/** A fusion whose output is noted down. `overrides` replace parts of that output. */
export function rig({ inputs, settings }, { live = false, start = 0, Kind = Fusion, ...overrides } = {}) {
  const clock = live ? new VirtualClock(start) : undefined;
  const results = [];
  const events = [];
  const warnings = [];
  const note = (port) => (value, header) => {
    results.push({ port, time: header.time, key: header.key, value });
    events.push(results.at(-1));
  };
  const output = {
    fused: note("out"),
    unmatched: note("unmatched"),
    advance: (time) => events.push({ advance: time }),
    rewind: (time) => events.push({ rewind: time }),
    end: () => events.push("end"),
    warn: (message) => warnings.push(message),
    ...overrides,
  };
  const fusion = new Kind(inputs, { match: "nearest", lead: 0, ...settings }, output, clock);
  const play = (steps) => {
    for (const { input, object, advance, rewind, sleep } of steps) {
      if (sleep) clock?.advanceTo(clock.now() + sleep);
      else if (object) fusion.inlets[input].push(object.value, headerAt(object.time, object.key));
      else if (rewind !== undefined) fusion.inlets[input].rewind(rewind);
      else if (advance !== undefined) fusion.inlets[input].advance(advance);
      else fusion.inlets[input].end();
    }
  };
  return { fusion, clock, results, events, warnings, play };
}

/** Two to four short streams, crowded enough for ties and rivalry. Two `long` ones make buffers sweep. */
export function randomCase(seed, match, { long = false } = {}) {
  const random = seededRandom(seed);
  const pick = (choices) => choices[randomInteger(random, 0, choices.length - 1)];
  const count = long ? 2 : pick([2, 2, 3, 3, 4]);
  const lead = randomInteger(random, 0, count - 1);
  const span = pick([4, 12, 30, 80]) * (long ? 60 : 1);
  const keySets = pick([[[undefined]], [["x", "y"]], [[undefined], ["x", "y"], ["x", "y", "z", undefined]]]);
  const own = () =>
    pick([
      { optional: true },
      { window: randomInteger(random, 1, 12) },
      { match: pick(["nearest", "latest", "interpolate", "between"]), optional: random() < 0.5 },
      { feedback: true },
    ]);
  const names = ["a", "b", "c", "d"].slice(0, count);
  const inputs = inputsNamed(
    Object.fromEntries(names.map((name, index) => [name, index !== lead && random() < 0.2 ? own() : {}])),
  );
  const streams = names.map((name) => {
    const keys = pick(keySets);
    const length = long ? 400 : randomInteger(random, 0, [0, 0, 45, 13, 7][count]);
    return Array.from({ length }, () => randomInteger(random, -3, span))
      .sort((a, b) => a - b)
      .map((time, index) => ({ time, key: pick(keys), value: { id: name + index, x: random() } }));
  });
  return { inputs, settings: { window: pick([1, 2, 4, 7, 15, 100]), match, lead }, streams, random };
}

/** Some true way for the streams to arrive. Objects of equal time keep their order even if `shuffled`. */
export function randomSteps({ streams, random }, { shuffled = false } = {}) {
  const eagerness = random();
  const scripts = streams.map((stream, input) => {
    const delays = new Map(stream.map(({ time }) => [time, shuffled ? random() * 8 : 0]));
    const arrivals = stream.toSorted((a, b) => a.time + delays.get(a.time) - (b.time + delays.get(b.time)));
    const steps = arrivals.flatMap((object, index) => {
      const advance =
        Math.min(...arrivals.slice(index).map(({ time }) => time)) - randomInteger(random, 0, 1);
      return random() < eagerness
        ? [
            { input, advance },
            { input, object },
          ]
        : { input, object };
    });
    return [...steps, { input }];
  });
  const steps = [];
  for (let open = scripts; open.length > 0; open = open.filter((script) => script.length > 0)) {
    steps.push(...open[randomInteger(random, 0, open.length - 1)].splice(0, randomInteger(random, 1, 4)));
  }
  return steps;
}
