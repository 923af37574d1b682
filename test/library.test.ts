import { buildWorkflow, MistakeError, startWorkflow } from "tuttiflow";
import { expect, test } from "vitest";
import { recorded, startTest, takes, valuesOf } from "./support/runs.ts";

test("results carry their headers, with what the behaviors made of them", async () => {
  const run = await startTest({
    camera: { use: "input", key: "who", behaviors: { only: { precision: 0.8, resource: 1 } } },
    detect: { use: takes(7), from: "camera", behaviors: { only: { precision: 0.5, resource: 3 } } },
    floor: { use: "input" },
    both: { from: ["detect", "floor"], window: 10 },
  });
  const results = run.results("both");
  run.input("camera").push({ who: "Ada" });
  run.input("floor").push(new Uint8Array(100));
  await run.advance("7ms");
  const { value: result } = await results.next();
  expect(result).toMatchObject({ time: 0, key: "Ada", source: "camera", size: 103, delay: 7, resource: 4 });
  expect(result.precision).toBeCloseTo(0.7);
  expect(result.memberPrecision).toEqual({ detect: 0.4, floor: 1 });
  expect(result.trace.map(({ node, leftAt }) => [node, leftAt])).toEqual([
    ["floor", 0],
    ["camera", 0],
    ["detect", 7000],
    ["both", 7000],
  ]);
  await run.stop();
});

test("only a sample of objects is traced", async () => {
  const run = await startTest({ s: { use: "timer", with: { every: "10ms", count: 100 } } });
  const results = run.results("s");
  await run.advance("2s");
  let traced = 0;
  for await (const { trace } of results) if (trace) traced++;
  expect(traced).toBe(4);
});

test("leaving a loop over results lets the run go on", async () => {
  const rows = Array.from({ length: 10_000 }, (_, index) => [index, index]);
  const run = await startWorkflow(await buildWorkflow({ nodes: { s: { use: recorded(rows, 1000) } } }));
  for await (const { value } of run.results("s")) if (value === 5) break;
  expect((await run.finished).nodes.s.emitted).toBe(10_000);
});

test("input that is not live refuses times that fall, and the run ends with it", async () => {
  const run = await startTest({ s: { use: "input", with: { live: false } } });
  const input = run.input("s");
  for (const time of [5, 5, 4, undefined, Number.NaN, 6]) input.push(`at ${time}`, time);
  input.end();
  expect((await run.finished).nodes.s.dropped).toEqual({ "out-of-order": 2, "bad-time": 1 });
  expect(valuesOf(run, "s")).toEqual(["at 5", "at 5", "at 6"]);
  expect(() => input.push(1, 7)).toThrow("has ended");
});

test("a listener that throws fails the run", async () => {
  const run = await startTest({ s: { use: recorded([[0, 1]]) } });
  run.subscribe("s", () => JSON.parse("{"));
  await expect(run.finished).rejects.toThrow("A listener to s threw");
});

test("wrong names are mistakes with suggestions", async () => {
  const run = await startTest({ door: { use: "input" }, lamp: { from: "door" } });
  expect(() => run.input("dor")).toThrow('Did you mean "door"?');
  expect(() => run.input("lamp")).toThrow("use: input");
  expect(() => run.subscribe("lamp.uot", () => {})).toThrow(MistakeError);
  await run.stop();
  await expect(startTest({ idea: {} })).rejects.toThrow("can be planned but not run");
});
