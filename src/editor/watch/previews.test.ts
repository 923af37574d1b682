import fc from "fast-check";
import { expect, test } from "vitest";
import { previewOf, thinned } from "./previews.ts";
import { briefNumber, showValue } from "./show-value.ts";

const shown = (value) => showValue(JSON.parse(JSON.stringify(previewOf(value, (text) => text))));

test("a number reads back as itself, and a brief one is its own first digits", () => {
  const property = fc.property(fc.double({ noNaN: true }), (number) => {
    expect(Number(shown(number)) === number).toBe(true);
    const [start, end = ""] = briefNumber(number).split("…");
    expect(String(number).startsWith(start) && String(number).endsWith(end)).toBe(true);
  });
  fc.assert(property, { seed: 1 });
});

test("what is not text has no quotes, and what is left out is said", () => {
  expect(shown([Number.NaN, "NaN", 12n, new Set([1])])).toBe('[NaN, "NaN", 12, [1]]');
  expect(shown(new Uint8Array(70))).toMatch(/0, … 6 more]$/);
  expect(shown({ ...Array(70).fill(0) })).toMatch(/63: 0, …: 6 more}$/);
});

test("thinning keeps each of two addresses that take turns, and the newest", () => {
  const objects = Array.from({ length: 200 }, (_, n) => ({ value: { address: `/${n % 2}`, n }, header: {} }));
  const kept = thinned(objects, 20).map(({ value }) => value);
  expect(kept.filter(({ address }) => address === "/0")).toHaveLength(10);
  expect(kept.slice(-2).map(({ n }) => n)).toEqual([198, 199]);
});
