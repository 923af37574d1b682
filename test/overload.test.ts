import { setImmediate as nextTurn } from "node:timers/promises";
import { buildWorkflow, defineOperator, startWorkflow } from "tuttiflow";
import { describe, expect, test } from "vitest";
import { startTest, takes, valuesOf } from "./support/runs.ts";

async function flood(queue, value = (index) => index) {
  const run = await startTest({ s: { use: "input" }, slow: { use: takes(10), from: "s", queue } });
  let longestQueue = 0;
  for (let index = 0; index < 100; index++) {
    run.input("s").push(value(index));
    longestQueue = Math.max(longestQueue, run.stats().nodes.slow.queued);
    await run.advance("1ms");
  }
  await run.advance("2s");
  const { slow } = (await run.stop()).nodes;
  return { values: valuesOf(run, "slow"), slow, longestQueue };
}

describe("a live sensor ten times faster than its reader", () => {
  test("drop-oldest keeps the newest", async () => {
    const { values, slow, longestQueue } = await flood({ size: 2 });
    expect(values).toEqual([0, 8, 18, 28, 38, 48, 58, 68, 78, 88, 98, 99]);
    expect(slow).toMatchObject({ received: 100, emitted: 12, dropped: { overflow: 88 } });
    expect(longestQueue).toBe(3);
  });

  test("drop-newest keeps the oldest", async () => {
    const { values, slow } = await flood({ size: 2, overflow: "drop-newest" });
    expect(values).toEqual([0, 1, 2, 10, 20, 30, 40, 50, 60, 70, 80, 90]);
    expect(slow.dropped).toEqual({ overflow: 88 });
  });

  test("maxAge bounds the wait", async () => {
    const { values, slow } = await flood({ maxAge: "5ms" });
    expect(values).toEqual([0, 5, 15, 25, 35, 45, 55, 65, 75, 85, 95]);
    expect(slow.dropped).toEqual({ "too-old": 89 });
  });

  test("large objects are bounded by bytes", async () => {
    const frame = new Uint8Array(8 * 2 ** 20);
    expect((await flood(undefined, () => frame)).longestQueue).toBe(5);
  });

  test("block asks the sensor to pause, and loses nothing", async () => {
    const run = await startTest({
      s: { use: "input" },
      slow: { use: takes(10), from: "s", queue: { size: 2, overflow: "block" } },
    });
    const input = run.input("s");
    const answers = [1, 2, 3].map((value) => input.push(value));
    expect(answers).toEqual([true, true, false]);
    await Promise.all([input.ready(), run.advance("30ms")]);
    expect(valuesOf(run, "slow")).toEqual([1, 2, 3]);
    await run.stop();
  });

  test("a sensor that will not pause for block is bounded too", async () => {
    const run = await startTest({
      s: { use: "input", queue: { size: 5 } },
      slow: { use: takes(10), from: "s", queue: { size: 2, overflow: "block" } },
    });
    for (let index = 0; index < 100; index++) run.input("s").push(index);
    const { nodes } = await run.abort();
    expect(nodes.s.dropped).toEqual({ blocked: 92 });
    expect(nodes.slow.dropped).toEqual({ stopped: 8 });
  });

  test("a slow synchronous reader follows its queue's policy as well", async () => {
    const spin = (value) => {
      for (const until = performance.now() + 6; performance.now() < until; );
      return value;
    };
    const run = await startWorkflow(
      await buildWorkflow({
        nodes: { s: { use: "input" }, slow: { use: spin, from: "s", queue: { size: 2 } } },
      }),
      { onEvent: () => {} },
    );
    const values = [];
    run.subscribe("slow", (value) => values.push(value));
    for (let index = 0; index < 50; index++) run.input("s").push(index);
    expect((await run.stop()).nodes.slow.dropped).toEqual({ overflow: 47 });
    expect(values).toEqual([0, 48, 49]);
  });
});

describe("recorded input read faster than it is taken", () => {
  function rows(total, onRead) {
    return defineOperator({
      role: "sensor",
      *read() {
        for (let index = 0; index < total; index++) {
          onRead();
          yield { times: [index], values: [index] };
        }
      },
    });
  }

  test("slows the reader and drops nothing, whatever the queue's policy", async () => {
    let ahead = 0;
    let furthestAhead = 0;
    const write = (value) => {
      furthestAhead = Math.max(furthestAhead, ahead--);
      return nextTurn(value);
    };
    const run = await startTest({
      s: { use: rows(2000, () => ahead++) },
      out: { use: write, from: "s", queue: { size: 10, maxAge: 1, overflow: "drop-newest" } },
    });
    const { emitted, dropped } = (await run.finished).nodes.out;
    expect({ emitted, dropped }).toEqual({ emitted: 2000, dropped: {} });
    expect(furthestAhead).toBeLessThanOrEqual(12);
  });

  test("a slow reader of `results` does the same", async () => {
    let read = 0;
    const run = await startWorkflow(
      await buildWorkflow({ nodes: { s: { use: rows(20_000, () => read++) } } }),
    );
    let next = 0;
    let furthestAhead = 0;
    for await (const { value } of run.results("s")) {
      expect(value).toBe(next++);
      furthestAhead = Math.max(furthestAhead, read - next);
      if (next % 100 === 0) await nextTurn();
    }
    expect(next).toBe(20_000);
    expect(furthestAhead).toBeLessThanOrEqual(4_100);
  });
});
