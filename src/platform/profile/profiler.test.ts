import { expect, test } from "vitest";
import { likeness } from "./agreement.ts";
import { errorOf, fitLine, summarise } from "./fit.ts";
import { trialPlans } from "./profiler.ts";

test("trials add up node by node", () => {
  const behaviors = ["a", "b", "c", "d"].map((name) => ({ name }));
  const nodes = Array.from({ length: 10 }, (_, index) => ({ name: `node${index}`, behaviors }));
  expect(trialPlans(nodes, {})).toHaveLength(1 + 10 * 3 + 3);
});

test("a fit finds the line through stalls", () => {
  const points = [100, 400, 1_600].flatMap((bytes) =>
    [1, 1, 1, 1, 50].map((stall) => [bytes, stall * (2 + bytes / 100)]),
  );
  const line = fitLine(summarise(points), false);
  expect(line).toEqual({ gain: expect.closeTo(0.01, 9), fixed: expect.closeTo(2, 9) });
  expect(errorOf(line, points)).toBeCloseTo(0);
});

test.each([
  ["one size, flat", [[100, 5]], false, { gain: 0, fixed: 5 }],
  ["one size, proportional", [[100, 5]], true, { gain: 0.05, fixed: 0 }],
  ["nothing at all", [[0, 0]], true, { gain: 0, fixed: 0 }],
])("a fit of %s", (_, points, isProportional, { gain, fixed }) => {
  expect(fitLine(points, isProportional)).toEqual({
    gain: expect.closeTo(gain, 9),
    fixed: expect.closeTo(fixed, 9),
  });
});

test("a fit has no negative weight", () => {
  expect(
    fitLine(
      [
        [1, 9],
        [9, 1],
      ],
      true,
    ).gain,
  ).toBe(0);
  expect(
    fitLine(
      [
        [5, 1],
        [9, 9],
      ],
      false,
    ).fixed,
  ).toBe(0);
});

test.each([
  [4, 3, 0.75],
  [1, -1, 0],
  [Infinity, 1, 0],
  [{ x: 2, name: "a" }, { x: 2, name: "b" }, 0.5],
  [[1, 2], [1], 0.5],
  [new Uint8Array([10, 10]), new Uint8Array([10, 5]), 0.75],
  [[], [], 1],
])("%o and %o are %f alike", (a, b, expected) => {
  expect(likeness(a, b)).toBe(expected);
});
