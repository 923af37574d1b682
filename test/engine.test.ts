import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { buildWorkflow, defineOperator, startWorkflow } from "tuttiflow";
import { describe, expect, test } from "vitest";
import { recorded, rowsOf, runToEnd, startTest, takes, valuesOf, warningsOf } from "./support/runs.ts";

const counting = (length) => Array.from({ length }, (_, index) => [index, index]);

function runningTotal(value, { state }) {
  state.total = (state.total ?? 0) + (value.n ?? value);
  return state.total;
}

const alarm = (ms) =>
  defineOperator({
    process: (_value, context) => context.setTimer(context.time + ms * 1000),
    onTimer: ({ key }) => key ?? "silent",
  });

describe("operators", () => {
  test("a result keeps its time, undefined emits nothing, and null is a value", async () => {
    const run = await runToEnd({
      s: { use: recorded(counting(4)) },
      f: { use: (n) => (n === 1 ? undefined : n === 2 ? null : n * 10), from: "s" },
    });
    expect(rowsOf(run, "f")).toEqual([
      [0, 0],
      [2, null],
      [3, 30],
    ]);
    expect(run.stats().nodes.f).toMatchObject({ received: 4, emitted: 3, filtered: 1, queued: 0 });
  });

  test.each([
    ["throws", (n) => (n === 1 ? n.no.member : n)],
    ["rejects", async (n) => (n === 1 ? n.no.member : n)],
    ["names a port that it lacks", (n, { emit }) => emit(n, n === 1 ? "member" : undefined)],
  ])("one that %s loses that object alone, and is reported", async (_how, use) => {
    const run = await runToEnd({ s: { use: recorded(counting(3)) }, f: { use, from: "s" } });
    expect(valuesOf(run, "f")).toEqual([0, 2]);
    expect(run.stats().nodes.f).toMatchObject({ dropped: { error: 1 }, filtered: 0 });
    expect(warningsOf(run)).toEqual([expect.stringMatching(/^f: The operator threw: .*member/)]);
  });

  test("a fault on every object is counted in full and said briefly", async () => {
    const run = await runToEnd({
      s: { use: recorded(counting(1000)) },
      f: { use: (n) => Promise.reject(new Error(`no ${n}`)), from: "s" },
    });
    expect(run.stats().nodes.f.dropped).toEqual({ error: 1000 });
    expect(warningsOf(run)).toHaveLength(20);
  });

  test("reasons without end are counted together past the first hundred", async () => {
    const run = await runToEnd({
      s: { use: recorded(counting(1000)) },
      f: { use: (n, { drop }) => drop(`bad ${n % 500}`), from: "s" },
    });
    const { dropped } = run.stats().nodes.f;
    expect(Object.keys(dropped)).toHaveLength(101);
    expect(dropped).toMatchObject({ "bad 0": 2, "bad 99": 2, other: 800 });
  });

  test("an emit after the call has ended is counted", async () => {
    const contexts = [];
    const run = await runToEnd({
      s: { use: recorded(counting(1)) },
      f: { use: (_n, context) => void contexts.push(context), from: "s" },
    });
    contexts[0].emit("late");
    expect(valuesOf(run, "f")).toEqual([]);
    expect(run.stats().nodes.f.dropped).toEqual({ "emitted-late": 1 });
  });

  test("keys travel downstream, and state is kept apart for each", async () => {
    const rows = [
      [0, { room: "a", n: 1 }],
      [1, { room: 7, n: 10 }],
      [2, { room: "a", n: 2 }],
      [3, { room: "7", n: 20 }],
    ];
    const run = await runToEnd({
      s: { use: recorded(rows), key: "room" },
      pass: { from: "s" },
      total: { use: runningTotal, from: "pass" },
    });
    expect(run.outputs("total").map(({ key, value }) => [key, value])).toEqual([
      ["a", 1],
      ["7", 10],
      ["a", 3],
      ["7", 30],
    ]);
  });

  test("the keys used longest ago are forgotten at the bound, and the user is told", async () => {
    const run = await startWorkflow(
      await buildWorkflow({
        nodes: {
          s: { use: "input", with: { live: false }, key: "id" },
          total: { use: runningTotal, from: "s" },
        },
      }),
      { onEvent: (event) => events.push(event.message) },
    );
    const events = [];
    const input = run.input("s");
    for (let id = 0; id < 250_001; id++) {
      input.push({ id, n: 1 }, id);
      if (id % 100_000 === 0) input.push({ id: "busy", n: 1 }, id);
    }
    const totals = [];
    run.subscribe("total", (total) => totals.push(total));
    for (const id of [1, "busy"]) input.push({ id, n: 1 }, 300_000);
    await run.stop();
    expect(totals).toEqual([1, 4]);
    expect(events).toContainEqual(expect.stringContaining("over 250000 keys"));
  });

  test("what opens is closed, also when another node cannot open", async () => {
    const log = [];
    const good = defineOperator({
      open: () => "socket",
      process: () => {},
      close: (resource) => void log.push(resource),
    });
    const bad = defineOperator({ open: () => Promise.reject(new Error("no device")), process: () => {} });
    await expect(
      startTest({ s: { use: "input" }, good: { use: good, from: "s" }, bad: { use: bad, from: "s" } }),
    ).rejects.toThrow("bad: no device");
    expect(log).toEqual(["socket"]);
  });

  test("a recorded sensor whose times fall ends the run, after what came before has drained", async () => {
    const run = await startTest({
      s: {
        use: recorded([
          [5, "a"],
          [4, "b"],
        ]),
      },
      f: { use: async (v) => v, from: "s" },
    });
    await expect(run.finished).rejects.toThrow("s: It gave the time 4000 after 5000");
    expect(valuesOf(run, "f")).toEqual(["a"]);
  });
});

describe("async operators", () => {
  test("calls overlap up to `concurrency`, and results keep their order", async () => {
    const run = await startTest({
      s: {
        use: recorded([
          [0, 30],
          [1, 10],
          [2, 0],
          [3, 5],
        ]),
      },
      f: { use: (ms, context) => (ms === 0 ? ms : takes(ms)(ms, context)), from: "s", concurrency: 4 },
    });
    await run.advance("29ms");
    expect(valuesOf(run, "f")).toEqual([]);
    await run.advance("1ms");
    expect(valuesOf(run, "f")).toEqual([30, 10, 0, 5]);
    await run.finished;
  });

  test("a 3 s call beside a 50 Hz path leaves that path its pace", async () => {
    const run = await startTest({
      s: { use: "timer", with: { every: "20ms" } },
      slow: { use: takes(3000), from: "s", queue: { size: 1 } },
      quick: { use: (_value, { clock, time }) => clock.now() - time, from: "s" },
    });
    await run.advance("3990ms");
    expect(valuesOf(run, "quick")).toEqual(Array(200).fill(0));
    expect(valuesOf(run, "slow")).toHaveLength(1);
    await run.abort();
  });
});

describe("timers", () => {
  test("fire in the silences of recorded input, for as long as any sensor goes on", async () => {
    const run = await runToEnd({
      door: {
        use: recorded([
          [0, 1],
          [5, 1],
          [15, 1],
          [100, 1],
        ]),
      },
      other: {
        use: recorded([
          [0, 1],
          [110, 1],
        ]),
      },
      quiet: { use: alarm(10), from: "door" },
      long: { use: alarm(50), from: "door" },
    });
    expect(rowsOf(run, "quiet").map(([time]) => time)).toEqual([15, 25, 110]);
    expect(rowsOf(run, "long").map(([time]) => time)).toEqual([65]);
  });

  test("fire for each key of a silent live sensor, on time", async () => {
    const run = await startTest({ s: { use: "input", key: "room" }, quiet: { use: alarm(100), from: "s" } });
    run.input("s").push({ room: "hall" });
    await run.advance("30ms");
    run.input("s").push({ room: "loft" });
    await run.advance("99ms");
    expect(rowsOf(run, "quiet")).toEqual([[100, "hall"]]);
    await run.advance("1ms");
    expect(rowsOf(run, "quiet")).toEqual([
      [100, "hall"],
      [130, "loft"],
    ]);
    await run.stop();
  });
});

describe("merges and loops", () => {
  test("recorded inputs merge by time and then in input order, however slow a branch is", async () => {
    const run = await runToEnd({
      a: {
        use: recorded([
          [0, "a0"],
          [2, "a2"],
          [2, "a2 again"],
        ]),
      },
      b: {
        use: recorded([
          [0, "b0"],
          [1, "b1"],
          [2, "b2"],
        ]),
      },
      slow: { use: (value) => nextTurn(value), from: "b" },
      all: { from: ["slow", "a"] },
    });
    expect(valuesOf(run, "all")).toEqual(["b0", "a0", "b1", "b2", "a2", "a2 again"]);
  });

  test.each([
    ["synchronous", (value) => value],
    ["async", (value) => nextTurn(value)],
  ])("a loop that is %s gives a fusion its previous result", async (_kind, use) => {
    const run = await runToEnd({
      s: { use: recorded(counting(600), 500) },
      sum: {
        use: ({ n, last }) => n + (last ?? 0),
        from: { n: "s", last: { node: "back", feedback: true } },
        window: "1s",
      },
      back: { use, from: "sum" },
    });
    expect(valuesOf(run, "back")).toEqual(counting(600).map(([n]) => (n * (n + 1)) / 2));
  });

  test("a loop through a merge turns once for each object", async () => {
    const run = await runToEnd({
      s: {
        use: recorded([
          [0, 1],
          [1, 2],
          [2, 3],
        ]),
      },
      m: { from: { s: "s", back: { node: "echo", feedback: true } } },
      echo: { use: async (n) => (n > 0 ? -n : undefined), from: "m" },
    });
    expect(rowsOf(run, "m")).toEqual([
      [0, 1],
      [1, -1],
      [1, 2],
      [2, -2],
      [2, 3],
    ]);
    expect(run.stats().nodes.m.dropped).toEqual({ "loop-ended": 1 });
  });
});

test("recorded results and ids do not depend on batching, queue sizes or which nodes are async", async () => {
  const stream = fc.array(fc.tuple(fc.nat(60), fc.record({ k: fc.nat(1), n: fc.nat(9) })), { maxLength: 25 });
  const twice = (value, { emit }) => void [value, value].map((copy) => emit(copy));
  const outcome = async (a, b, match, { batch, size, lazy }) => {
    const maybeLate = (index, use) =>
      lazy[index] ? (value, context) => nextTurn().then(() => use(value, context)) : use;
    const sorted = (rows) => ({
      use: recorded(
        rows.toSorted(([x], [y]) => x - y),
        batch,
      ),
      key: "k",
    });
    const run = await startWorkflow(
      await buildWorkflow({
        nodes: {
          a: sorted(a),
          b: sorted(b),
          twice: { use: maybeLate(0, twice), from: "a", queue: { size } },
          total: { use: maybeLate(1, runningTotal), from: "b", queue: { size } },
          both: { use: maybeLate(2, twice), from: ["twice", "total"], window: 8, match, queue: { size } },
          quiet: { use: alarm(5), from: "both" },
          all: { from: { both: "both", missed: "both.unmatched", quiet: "quiet", a: "a" } },
        },
      }),
      { onEvent: () => {} },
    );
    const results = [];
    for await (const { id, time, key, value } of run.results("all")) results.push({ id, time, key, value });
    return results;
  };
  const variation = fc.record({
    batch: fc.integer({ min: 1, max: 5 }),
    size: fc.integer({ min: 1, max: 4 }),
    lazy: fc.array(fc.boolean(), { minLength: 3, maxLength: 3 }),
  });
  const match = fc.constantFrom("nearest", "all", "unique", "latest", "interpolate", "between");
  await fc.assert(
    fc.asyncProperty(stream, stream, match, variation, async (a, b, rule, varied) => {
      const plain = await outcome(a, b, rule, { batch: 100, size: 4096, lazy: [] });
      expect(await outcome(a, b, rule, varied)).toEqual(plain);
      expect(new Set(plain.map(({ id }) => id)).size).toBe(plain.length);
      expect(plain.map(({ time }) => time)).toEqual(plain.map(({ time }) => time).sort((x, y) => x - y));
    }),
    { seed: 2, numRuns: 150 },
  );
});
