import { buildWorkflow, defineOperator, startWorkflow } from "tuttiflow";
import { describe, expect, test } from "vitest";
import { recorded, rowsOf, runToEnd, startTest, takes, valuesOf, warningsOf } from "./support/runs.ts";

const stamped = { use: "input", with: { stamped: true } };
const pair = { from: ["a", "b"], window: "10ms" };

/** Gives both inputs their stamps, in milliseconds, one pair every 33 ms. */
async function feed(stampsOfA, stampsOfB) {
  const run = await startTest({ a: stamped, b: stamped, pair });
  for (const [index, stamp] of stampsOfA.entries()) {
    run.input("a").push(stamp, stamp * 1000);
    run.input("b").push(stampsOfB[index], stampsOfB[index] * 1000);
    await run.advance("33ms");
  }
  await run.stop();
  return run;
}

test("each live pair leaves at once, and not a period later", async () => {
  const run = await startTest({ a: { use: "input" }, b: { use: "input" }, pair });
  for (let second = 1; second <= 3; second++) {
    run.input("a").push(second);
    await run.advance("1ms");
    run.input("b").push(second);
    await run.advance("1us");
    expect(valuesOf(run, "pair")).toHaveLength(second);
    await run.advance("1s");
  }
  await run.stop();
});

test("a silent sensor's progress follows the clock, behind it by its lateness", async () => {
  const run = await startTest({ a: stamped, b: stamped, pair });
  run.input("b").push("long before", 5_000_000);
  await run.advance("500ms");
  run.input("a").push("alone", 5_500_000);
  await run.advance("109ms");
  expect(valuesOf(run, "pair.unmatched")).toEqual([]);
  await run.advance("2ms");
  expect(valuesOf(run, "pair.unmatched")).toEqual(["alone"]);
  await run.stop();
});

test("a slow detector delays a result, and does not alter it", async () => {
  const run = await startTest({
    a: { use: "input" },
    camera: { use: "input" },
    b: { use: takes(2000), from: "camera" },
    pair,
  });
  run.input("a").push("step");
  run.input("camera").push("dancer");
  await run.advance("2001ms");
  expect(valuesOf(run, "pair")).toEqual([{ a: "step", b: "dancer" }]);
  await run.stop();
});

describe("a sensor's own clock", () => {
  test("stamps out of order within the lateness are fused in their places", async () => {
    const run = await feed([100, 166, 133, 200], [100, 133, 166, 200]);
    expect(valuesOf(run, "pair")).toEqual([100, 133, 166, 200].map((stamp) => ({ a: stamp, b: stamp })));
  });

  test.each([99_999, -99_999])("a stray stamp of %i is counted and set aside", async (stray) => {
    const run = await feed([100, 133, stray, 166, 200], [100, 133, 150, 166, 200]);
    expect(valuesOf(run, "pair").map(({ a }) => a)).toEqual([100, 133, 166, 200]);
    expect(run.stats().nodes.a).toMatchObject({ received: 5, emitted: 4, dropped: { stray: 1 } });
  });

  test.each([
    ["forth", [100, 133, 90_000, 90_033, 90_066, 90_100]],
    ["back", [90_000, 90_033, 100, 133, 166, 200]],
  ])("a lasting jump %s is a reset", async (_way, stamps) => {
    const run = await feed(stamps, stamps);
    expect(valuesOf(run, "pair")).toEqual(stamps.map((stamp) => ({ a: stamp, b: stamp })));
  });

  test("a sensor whose times are all 0 is named, live or recorded", async () => {
    const stuck = expect.stringMatching(/^a: Its clock does not advance/);
    expect(warningsOf(await feed([0, 0, 0], [0, 33, 66]))).toContainEqual(stuck);
    expect(
      warningsOf(
        await runToEnd({
          a: {
            use: recorded([
              [0, 1],
              [0, 2],
              [0, 3],
            ]),
          },
        }),
      ),
    ).toEqual([stuck]);
  });
});

describe("recorded input by the clock", () => {
  const rows = [
    [7000, "x"],
    [7100, "y"],
    [7300, "z"],
  ];

  test("paced, it keeps its times", async () => {
    const run = await startTest({ s: { use: recorded(rows) } }, { pace: 2 });
    await run.advance("149ms");
    expect(rowsOf(run, "s")).toEqual(rows.slice(0, 2));
    await run.advance("1ms");
    expect(rowsOf(run, "s")).toEqual(rows);
    await run.finished;
  });

  test("beside a live sensor, its times start now", async () => {
    const run = await startTest({ a: { use: recorded(rows) }, b: { use: "input" }, pair });
    await run.advance("102ms");
    run.input("b").push("live");
    await run.advance("1s");
    expect(rowsOf(run, "a")).toEqual([
      [0, "x"],
      [100, "y"],
      [300, "z"],
    ]);
    expect(valuesOf(run, "pair")).toEqual([{ a: "y", b: "live" }]);
    await run.stop();
  });
});

test("stamped objects that wait unread, while an operator keeps the thread, do not turn late", async () => {
  const sensor = defineOperator({
    role: "sensor",
    timing: () => "stamped",
    listen({ emit, end }) {
      const rest = () => {
        for (const ms of [20, 40, 60]) emit(ms, ms * 1000);
        end();
      };
      // The rest come a turn later, as from a socket. A timer could take a millisecond more, which is silence.
      setTimeout(() => {
        setImmediate(() => setImmediate(rest));
        emit(0, 0);
      }, 50);
    },
  });
  const detector = (ms) => {
    if (ms === 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
    return ms;
  };
  const nodes = { a: { use: sensor }, b: { use: detector, from: "a" }, pair: { ...pair, lead: "b" } };
  const run = await startWorkflow(await buildWorkflow({ nodes }));
  expect((await run.finished).nodes.pair.fusion).toMatchObject({ fused: 4, unmatched: 0 });
});

test("a stamped sensor that a full queue has paused does not turn late", async () => {
  const b = { use: takes(300), from: "a", queue: { size: 1, overflow: "block" } };
  const run = await startTest({ a: stamped, b, pair });
  for (const ms of [0, 20, 40, 60, 80]) {
    let ready = run.input("a").push(ms, ms * 1000);
    void run
      .input("a")
      .ready()
      .then(() => {
        ready = true;
      });
    while (!ready) await run.advance("10ms");
  }
  await run.advance("2s");
  expect(valuesOf(run, "pair").map(({ b }) => b)).toEqual([0, 20, 40, 60, 80]);
  await run.stop();
});
