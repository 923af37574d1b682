import { buildWorkflow } from "tuttiflow";
import { plan } from "tuttiflow/planner";
import { describe, expect, test } from "vitest";
import { randomInteger, seededRandom } from "../src/core/random.ts";
import { Combine } from "../src/fusion/combine.ts";
import { inputsNamed, rig } from "./support/fusion-rig.ts";
import { startTest, valuesOf } from "./support/runs.ts";

/** The rules in words, with nothing held: each member is found by a search of its whole stream. */
function model({ inputs, settings: { initial }, streams }) {
  const results = [];
  const all = streams.flat();
  for (const time of [...new Set(all.map((object) => object.time))].sort((a, b) => a - b)) {
    const now = streams
      .flatMap((stream, n) => (inputs[n].feedback ? [] : stream))
      .filter((o) => o.time === time);
    const seen = streams.flatMap((stream, n) =>
      stream.filter((o) => (inputs[n].feedback ? o.time < time : o.time <= time)),
    );
    const keysOf = (objects) => [...new Set(objects.flatMap(({ key }) => key ?? []))];
    const isForAll = now.some(({ key }) => key === undefined);
    const keys = isForAll ? keysOf(seen) : keysOf(now);
    for (const key of isForAll && keys.length === 0 ? [undefined] : keys) {
      const members = inputs.map(({ name, optional, feedback }, n) => {
        const newest = streams[n].findLast((o) => seen.includes(o) && (o.key === undefined || o.key === key));
        return [name, newest ? newest.value : (initial[name] ?? (optional || feedback ? null : undefined))];
      });
      if (members.every(([, value]) => value !== undefined))
        results.push({ time, key, value: Object.fromEntries(members) });
    }
  }
  return sorted(results);
}

const sorted = (results) =>
  results
    .map(({ time, key, value }) => ({ time, key, value }))
    .sort((a, b) => a.time - b.time || String(a.key).localeCompare(String(b.key)));

function randomCase(seed, { loops = true } = {}) {
  const random = seededRandom(seed);
  const pick = (choices) => choices[randomInteger(random, 0, choices.length - 1)];
  const names = ["a", "b", "c", "d"].slice(0, pick([2, 3, 4]));
  const own = (n) => pick([{}, {}, {}, { optional: true }, { feedback: loops && n > 0 }]);
  const keySets = pick([[[undefined]], [["x", "y"]], [[undefined], ["x", "y"], ["x", "y", "z", undefined]]]);
  const span = pick([3, 10, 60]);
  const streams = names.map((name) => {
    const keys = pick(keySets);
    return Array.from({ length: randomInteger(random, 0, 15) }, () => randomInteger(random, 0, span) * 1_000)
      .sort((a, b) => a - b)
      .map((time, index) => ({ time, key: pick(keys), value: name + index }));
  });
  const initial = Object.fromEntries(names.filter(() => random() < 0.3).map((name) => [name, `${name}?`]));
  const inputs = inputsNamed(Object.fromEntries(names.map((name, n) => [name, own(n)])));
  return { inputs, settings: { match: "combine", window: 0, initial }, streams, random };
}

/** The streams shuffled together, with progress here and there. */
function stepsOf({ streams, random }) {
  const queues = streams.map((stream, input) => [
    ...stream.flatMap((object) => [
      ...(random() < 0.6 ? [{ input, advance: object.time }] : []),
      { input, object },
    ]),
    { input },
  ]);
  const steps = [];
  for (let open = queues; open.length > 0; open = open.filter((queue) => queue.length > 0))
    steps.push(open[randomInteger(random, 0, open.length - 1)].shift());
  return steps;
}

const combineRig = (example, options) => rig(example, { Kind: Combine, ...options });

describe.each([false, true])("live: %s", (live) => {
  test("2,000 random cases equal the model, through a snapshot at a random step", () => {
    let results = 0;
    for (let seed = 0; seed < 2_000; seed++) {
      const example = randomCase(seed);
      const steps = stepsOf(example);
      const cut = randomInteger(example.random, 0, steps.length);
      const [before, after] = [combineRig(example, { live }), combineRig(example, { live })];
      before.play(steps.slice(0, cut));
      after.fusion.restore(JSON.parse(JSON.stringify(before.fusion.snapshot())));
      after.play(steps.slice(cut));
      const events = [...before.events, ...after.events];
      expect(sorted([...before.results, ...after.results]), `seed ${seed}`).toEqual(model(example));
      const times = events.slice(0, -1).map((event) => event.advance ?? event.time);
      expect([times, events.at(-1)], `seed ${seed}`).toEqual([times.toSorted((a, b) => a - b), "end"]);
      for (const { received, used, unused, held } of after.fusion.counts.inputs)
        expect([used + unused, held], `seed ${seed}`).toEqual([received, 0]);
      results += after.fusion.counts.fused;
    }
    expect(results).toBeGreaterThan(15_000);
  });

  test("a whole run equals the model", async () => {
    for (let seed = 0; seed < 40; seed++) {
      const example = randomCase(seed, { loops: false });
      const { inputs, streams, settings } = example;
      const nodes = Object.fromEntries(
        inputs.map(({ name }) => [name, { use: "input", with: { live }, key: "key" }]),
      );
      const from = Object.fromEntries(inputs.map(({ name, optional }) => [name, { node: name, optional }]));
      const run = await startTest({ ...nodes, all: { from, match: "combine", initial: settings.initial } });
      const objects = streams.flatMap((stream, n) =>
        stream.map((object) => ({ ...object, name: inputs[n].name })),
      );
      let now = 0;
      for (const { name, time, key, value } of objects.sort((a, b) => a.time - b.time)) {
        if (live && time > now) await run.advance((time - now) / 1_000);
        now = time;
        run.input(name).push({ key, value }, live ? undefined : time);
      }
      await run.stop();
      const bare = (value) => Object.fromEntries(Object.entries(value).map(([n, v]) => [n, v?.value ?? v]));
      const results = run.outputs("all").map((result) => ({ ...result, value: bare(result.value) }));
      expect(sorted(results), `seed ${seed}`).toEqual(model(example));
    }
  });
});

test("a live diamond with an async side never shows half an update, and answers at once", async () => {
  const run = await startTest({
    x: { use: "input" },
    silent: { use: "input" },
    twice: { use: async (x) => 2 * x, from: "x" },
    all: { from: ["x", "twice", "silent"], match: "combine", initial: { silent: 0 } },
  });
  for (const x of [1, 2, 3]) {
    run.input("x").push(x);
    await run.advance("1us");
    expect(valuesOf(run, "all").at(-1)).toEqual({ x, twice: 2 * x, silent: 0 });
  }
  expect(valuesOf(run, "all")).toHaveLength(3);
  await run.stop();
});

test.each([false, true])("a loop counts without spinning (live: %s)", async (live) => {
  const run = await startTest({
    press: { use: "input", with: { live } },
    total: {
      use: "map",
      from: { press: "press", before: { node: "total", feedback: true } },
      match: "combine",
      initial: { before: 10 },
      with: { expression: "before + press" },
    },
  });
  for (const n of [1, 2, 3]) {
    run.input("press").push(n, live ? undefined : n);
    await run.advance("1h");
  }
  await run.stop();
  expect(valuesOf(run, "total")).toEqual([11, 13, 16]);
});

test("a plan takes its rate for the sum of its inputs', and a window's for its lead's", () => {
  const at = (frequency) => ({ behaviors: { only: { frequency } } });
  const { nodes } = plan({
    nodes: {
      slow: at(2),
      fast: at(30),
      held: { from: ["slow", "fast"], match: "combine" },
      led: { from: ["slow", "fast"], window: "1s" },
    },
  });
  expect(Object.fromEntries(nodes.map(({ name, frequency }) => [name, frequency]))).toMatchObject({
    held: 32,
    led: 2,
  });
});

describe("inputs that misbehave", () => {
  const PAIR = { inputs: inputsNamed({ a: {}, b: {} }), settings: { match: "combine", initial: { b: 0 } } };
  const at = (input, time, value, key) => ({ input, object: { time, value, key } });
  const both = (advance) => [0, 1].map((input) => ({ input, advance }));
  const SECOND = 1_000_000;

  test("a stalled one is waited for once, for a second, and again when it has caught up", () => {
    const { play, results, warnings, fusion } = combineRig(PAIR, { live: true });
    play([at(0, 10, 1), { input: 0, advance: 11 }, { sleep: SECOND - 1 }]);
    expect(results).toEqual([]);
    play([{ sleep: 1 }, at(0, SECOND, 2), { input: 0, advance: SECOND + 1 }]);
    expect([results.length, fusion.counts.cutShort]).toEqual([2, 2]);
    expect(warnings).toEqual([expect.stringContaining('"b" is more than 1s behind')]);
    play([{ input: 1, advance: SECOND + 1 }, at(0, SECOND + 5, 3), { input: 0, advance: SECOND + 6 }]);
    expect(results).toHaveLength(2);
  });

  test("late objects count in order, and never replace a newer value", () => {
    const { play, results } = combineRig(PAIR, { live: true });
    play([at(0, 50, "new"), ...both(100), at(0, 40, "old"), at(1, 60, "on"), at(1, 70, "off"), ...both(200)]);
    expect(results.map(({ value }) => Object.values(value).join())).toEqual(["new,0", "new,on", "new,off"]);
    expect(results[1].time).toBeGreaterThanOrEqual(100);
  });

  test("values outlast a clock that jumps back", () => {
    const { play, results } = combineRig(PAIR, { live: true });
    play([at(0, 900, 1), at(1, 900, 2), ...both(901), { input: 0, rewind: 5 }, { input: 1, rewind: 5 }]);
    play([at(0, 6, 3), ...both(7)]);
    expect(results.at(-1)).toMatchObject({ time: 6, value: { a: 3, b: 2 } });
  });

  test("a flood of keys is bounded and counted", () => {
    const { play, fusion, warnings } = combineRig(
      { ...PAIR, settings: { match: "combine" } },
      { live: true },
    );
    for (let n = 0; n < 70_000; n++) play([at(0, n, n, `k${n}`), ...both(n + 1)]);
    expect(fusion.counts.inputs[0]).toMatchObject({ held: 65_536, overflowed: 70_000 - 65_536 });
    expect(warnings).toEqual([
      expect.stringContaining('no value has come from "b"'),
      expect.stringContaining("65,536 keys"),
    ]);
  });

  test.each([
    ["combine", { Kind: Combine }, { match: "combine" }],
    ["latest", {}, { match: "latest", window: 1_000 }],
  ])("what %s holds outlasts the end, and suits other inputs", (_, options, settings) => {
    const before = rig({ inputs: PAIR.inputs, settings }, options);
    before.play([
      at(1, 1, "x1", "x"),
      at(1, 2, "y", "y"),
      at(1, 3, "x2", "x"),
      ...both(9),
      { input: 0 },
      { input: 1 },
    ]);
    const after = rig({ inputs: inputsNamed({ c: {}, b: {} }), settings }, options);
    after.fusion.adoptHeldValues(JSON.parse(JSON.stringify(before.fusion.heldValues())));
    after.play([at(0, 20, 1, "x"), at(0, 21, 2, "y"), ...both(30)]);
    expect(after.results.map(({ value }) => value)).toEqual([
      { c: 1, b: "x2" },
      { c: 2, b: "y" },
    ]);
  });
});

test.each([
  [{ window: "1s" }, 'takes no "window"'],
  [{ lead: "a" }, 'takes no "lead"'],
  [{ wait: 5 }, 'takes no "wait"'],
  [{ from: { a: "a", b: { node: "b", match: "latest" } } }, 'takes no "match"'],
  [{ from: "a" }, "two or more"],
  [{ initial: { c: 1 } }, 'Unknown input "c"'],
  [{ match: "latest", window: 5, initial: { b: 1 } }, 'needs "match: combine"'],
  [{ routing: "spread" }, "holds values"],
])("%j is a mistake", async (settings, message) => {
  const nodes = { a: {}, b: {}, all: { from: ["a", "b"], match: "combine", ...settings } };
  await expect(buildWorkflow({ nodes })).rejects.toThrow(message);
});
