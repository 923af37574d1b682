import fc from "fast-check";
import { buildWorkflow, testWorkflow } from "tuttiflow";
import { describe, expect, test } from "vitest";

const timed = (outputs) => outputs.map(({ time, value }) => [time / 1000, value]);

async function start(use, params, source = { use: "input" }) {
  return testWorkflow(
    await buildWorkflow({ nodes: { source, node: { use, from: "source", with: params } } }),
  );
}

/** Plays `[milliseconds, value]` rows through one operator, as recorded input. */
async function play(use, params, rows, key) {
  const run = await start(use, params, { use: "input", with: { live: false }, key });
  for (const [ms, value] of rows) run.input("source").push(value, ms * 1000);
  await run.stop();
  return run;
}

async function rowsFrom(...args) {
  return timed((await play(...args)).outputs("node"));
}

async function valuesFrom(use, params, values) {
  const rows = await rowsFrom(use, params, [...values.entries()]);
  return rows.map(([, value]) => value);
}

async function generate(use, params, span = "1min") {
  const run = await testWorkflow(await buildWorkflow({ nodes: { node: { use, with: params } } }));
  await run.advance(span);
  await run.finished;
  return timed(run.outputs("node"));
}

describe("generators", () => {
  test.each([false, true])("a timer ends at its count or its duration (live: %s)", async (live) => {
    const ticks = [
      [0, 0],
      [250, 1],
      [500, 2],
    ];
    expect(await generate("timer", { every: 250, count: 3, live })).toEqual(ticks);
    expect(await generate("timer", { every: 250, duration: 750, live })).toEqual(ticks);
    expect(await generate("timer", { count: 0, live })).toEqual([]);
  });

  test("a live timer lasts its whole duration", async () => {
    const run = await start("timeout", { after: 300 }, { use: "timer", with: { duration: 500 } });
    await run.advance("1s");
    expect(timed(run.outputs("node.silent"))).toEqual([[300, null]]);
  });

  test.each([
    ["sine", [10, 12, 10, 8]],
    ["square", [12, 12, 8, 8]],
    ["triangle", [10, 12, 10, 8]],
    ["saw", [8, 9, 10, 11]],
    ["constant", [12, 12, 12, 12]],
  ])("the shape %s", async (shape, levels) => {
    const rows = await generate("signal", { shape, rate: 4, amplitude: 2, offset: 10, count: 4 });
    expect(rows).toEqual(levels.map((level, index) => [index * 250, expect.closeTo(level, 9)]));
  });

  test("noise has its deviation and follows its seed, live or recorded, and times do not drift", async () => {
    const params = { amplitude: 0, noise: 2, rate: 300, count: 3001 };
    const rows = await generate("signal", { ...params, live: false });
    expect(Math.sqrt(rows.reduce((sum, [, value]) => sum + value * value, 0) / rows.length)).toBeCloseTo(
      2,
      1,
    );
    expect(rows.at(-1)[0]).toBe(10_000);
    expect(await generate("signal", { ...params, count: 50 })).toEqual(rows.slice(0, 50));
    expect(await generate("signal", { ...params, count: 50, seed: 2 })).not.toEqual(rows.slice(0, 50));
  });
});

describe("values", () => {
  test.each([
    [
      "pick",
      { path: "blobs[0].x" },
      [{ blobs: [{ x: 1 }] }, { blobs: [] }, { blobs: null }, {}],
      [1, null, null],
    ],
    ["pick", { fields: ["a", "b.c"] }, [{ a: 1, b: { c: 2 }, d: 3 }], [{ a: 1, "b.c": 2 }]],
    ["map", { expression: "value * 2" }, [1, null, "x", 2], [2, null, 4]],
    ["filter", { expression: "t > 1" }, [{ t: 1 }, { t: 2 }, { t: null }], [{ t: 2 }]],
    [
      "scale",
      { from: [-1, 1], to: [0, 10] },
      [0, 2, null, [1, null], true, "0.5", "x"],
      [5, 15, null, [10, null], 10, 7.5],
    ],
    ["scale", { to: [255, 0], clamp: true, round: true, path: "a" }, [{ a: 0.5 }, { a: 2 }], [128, 0]],
    ["clamp", { min: 0, max: 1 }, [-1, 0.5, 2, null, Number.NaN], [0, 0.5, 1, null, null]],
    ["smooth", { alpha: 0.5 }, [0, 8, null, 8], [0, 4, null, 6]],
    [
      "smooth",
      { alpha: 0.5 },
      [
        [0, 4],
        [8, 0],
      ],
      [
        [0, 4],
        [4, 2],
      ],
    ],
    ["threshold", { above: 5, hysteresis: 2 }, [5, 6, 4, null, 3, 4], [false, true, true, false, false]],
    ["threshold", { below: 5, hysteresis: 2 }, [5, 4, 6, 7, 6], [false, true, true, false, false]],
    [
      "on-change",
      {},
      [null, null, { a: [1] }, { a: [1] }, { a: [2] }, 0, false],
      [null, { a: [1] }, { a: [2] }, 0, false],
    ],
    [
      "on-change",
      { path: "t", by: 1 },
      [{ t: 0 }, { t: 0.6 }, { t: 1.2 }, { t: 1.3 }],
      [{ t: 0 }, { t: 1.2 }],
    ],
  ])("%s %j", async (use, params, values, expected) => {
    expect(await valuesFrom(use, params, values)).toEqual(expected);
  });

  test("a wrong path or type is counted, with a hint", async () => {
    const run = await play("scale", { path: "a.temp" }, [
      [0, { a: { tmp: 1 } }],
      [1, { a: { temp: {} } }],
    ]);
    expect(JSON.stringify(run.events)).toMatch(/Did you mean \\"tmp\\"/);
    expect(JSON.stringify(run.stats())).toMatch(/"missing":1,"not-a-number":1/);
  });

  test("smoothing by time does not depend on the rate", async () => {
    for (const step of [1, 20, 100]) {
      const rows = Array.from({ length: 100 / step + 1 }, (_, index) => [index * step, Math.min(index, 1)]);
      expect((await rowsFrom("smooth", { time: 100 }, rows)).at(-1)[1]).toBeCloseTo(1 - Math.exp(-1), 9);
    }
  });

  test.each([
    [false, [[9], [3], [0]]],
    [true, [[9], [3, 9], [0]]],
  ])("route (all: %s)", async (all, expected) => {
    const run = await play("route", { routes: { big: "value > 5", some: "value > 0" }, all }, [
      ...[0, 3, 9].entries(),
    ]);
    expect(
      ["node.big", "node.some", "node"].map((port) => run.outputs(port).map(({ value }) => value)),
    ).toEqual(expected);
  });
});

describe("time", () => {
  const at = (...times) => times.map((time) => [time, time]);

  test("cooldown counts from the last object that passed, for each key", async () => {
    expect(await rowsFrom("cooldown", { duration: 100 }, at(0, 60, 99, 100, 150))).toEqual(at(0, 100));
    const rows = [
      [0, { room: "a" }],
      [1, { room: "b" }],
      [2, { room: "a" }],
    ];
    expect(await rowsFrom("cooldown", { duration: 100 }, rows, "room")).toEqual(rows.slice(0, 2));
  });

  test("throttle delivers the newest value, in silence and at the end", async () => {
    expect(await rowsFrom("throttle", { every: 100 }, at(0, 10, 20, 150, 500, 510))).toEqual([
      [0, 0],
      [100, 20],
      [200, 150],
      [500, 500],
      [510, 510],
    ]);
  });

  test("timeout speaks once for each silence", async () => {
    const run = await play("timeout", { after: 100, value: "off" }, at(0, 50, 500));
    expect(timed(run.outputs("node"))).toEqual([...at(0, 50), [150, "off"], [500, 500]]);
    expect(timed(run.outputs("node.silent"))).toEqual([[150, "off"]]);
  });

  test("a live window closes while its input is silent", async () => {
    const run = await start("aggregate", { window: 100, compute: "count" });
    run.input("source").push("knock");
    await run.advance(101);
    expect(timed(run.outputs("node"))).toEqual([[100, 1]]);
    await run.stop();
    expect(run.outputs("node")).toHaveLength(1);
  });

  test.each([
    ["cooldown", { duration: 200 }],
    ["throttle", { every: 200 }],
    ["aggregate", { window: 200 }],
    ["aggregate", { window: 400, every: 200 }],
    ["aggregate", { window: 200, sliding: true }],
    ["smooth", { time: 10 }],
  ])("%s %j goes on after the clock jumps back", async (use, params) => {
    const run = await start(use, params, { use: "input", with: { stamped: true } });
    for (let step = 0; step < 60; step++) {
      run.input("source").push(step < 20 ? 1000 : 1, (step < 20 ? 3_600_000_000 : 0) + step * 100_000);
      await run.advance(100);
    }
    const recent = run.outputs("node").filter(({ time }) => time >= 4_000_000 && time < 5_000_000);
    expect(recent.length).toBeGreaterThanOrEqual(5);
    for (const { value } of recent) expect(value).toBeCloseTo(1, 9);
    await run.stop();
  });
});

describe("aggregate against brute force", () => {
  const compute = ["count", "rate", "sum", "mean", "min", "max", "median", "stddev", "first", "last"];
  const rows = fc
    .array(fc.tuple(fc.integer({ min: -40, max: 80 }), fc.option(fc.integer({ min: -9, max: 9 }))), {
      minLength: 1,
      maxLength: 40,
      size: "max",
    })
    .map((unsorted) => unsorted.sort(([a], [b]) => a - b));
  const span = fc.integer({ min: 1, max: 25 });

  function statistics(held, window) {
    const numbers = held.map(([, value]) => value).filter((value) => value !== null);
    const count = numbers.length;
    const counts = { count, rate: expect.closeTo((count * 1000) / window, 9) };
    if (count === 0) return { ...Object.fromEntries(compute.map((name) => [name, null])), ...counts };
    const sum = numbers.reduce((a, b) => a + b);
    const sorted = numbers.toSorted((a, b) => a - b);
    const variance = numbers.reduce((total, value) => total + (value - sum / count) ** 2, 0) / count;
    const median = (sorted[Math.floor((count - 1) / 2)] + sorted[Math.floor(count / 2)]) / 2;
    const ends = { min: sorted[0], max: sorted.at(-1), first: numbers[0], last: numbers.at(-1) };
    return {
      ...counts,
      ...ends,
      sum,
      mean: sum / count,
      median,
      stddev: expect.closeTo(Math.sqrt(variance), 9),
    };
  }

  test("tumbling and overlapping windows", () =>
    fc.assert(
      fc.asyncProperty(rows, span, span, async (input, a, b) => {
        const [every, window] = [Math.min(a, b), Math.max(a, b)];
        const last = input.at(-1)[0];
        const expected = [];
        for (let end = -50 * every; end - every <= last; end += every) {
          const held = input.filter(([time]) => time >= end - window && time < end);
          if (held.length > 0) expected.push([Math.min(end, last), statistics(held, window)]);
        }
        expect(await rowsFrom("aggregate", { window, every, compute }, input)).toEqual(expected);
      }),
      { seed: 1, numRuns: 150 },
    ));

  test("sliding windows", () =>
    fc.assert(
      fc.asyncProperty(rows, span, async (input, window) => {
        const expected = input.map(([now], index) => [
          now,
          statistics(
            input.slice(0, index + 1).filter(([time]) => now - time < window),
            window,
          ),
        ]);
        expect(await rowsFrom("aggregate", { window, sliding: true, compute }, input)).toEqual(expected);
      }),
      { seed: 1, numRuns: 150 },
    ));

  test("a huge value leaves no trace once it has left the window", async () => {
    const means = await valuesFrom("aggregate", { window: 2, sliding: true }, [1e30, 1, 3]);
    expect(means.at(-1)).toBe(2);
  });
});

test("on-change tells dates, maps and sets apart by what they hold", async () => {
  const values = [0, 0, 1].flatMap((number) => [new Date(number)]);
  values.push(
    ...[1, 1, 2].map((number) => new Set([number])),
    ...[1, 1, 2].map((number) => new Map([["a", number]])),
  );
  expect(await valuesFrom("on-change", {}, values)).toEqual(values.filter((_, index) => index % 3 !== 1));
});

test("a wave goes on from where it was when its frequency is changed", async () => {
  const nodes = {
    wave: { use: "signal", with: { shape: "saw", rate: 8, count: 6 } },
    knob: { use: "input" },
    control: { use: "control", from: "knob", with: { set: "wave.frequency" } },
  };
  const run = await testWorkflow(await buildWorkflow({ nodes }));
  await run.advance("300ms");
  run.input("knob").push(0.5);
  await run.advance("1s");
  expect(run.outputs("wave").map(({ value }) => value)).toEqual([-1, -0.75, -0.5, -0.375, -0.25, -0.125]);
});
