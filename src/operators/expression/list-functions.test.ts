import { expect, test } from "vitest";
import { checkExpression, compileExpression } from "./compile.ts";

const people = [{ id: "c", x: 3 }, { id: "a", x: 1 }, { id: "lost" }, { id: "b", x: 3 }];
const VALUE = { people, limit: 2, count: 7, none: [], samples: Float32Array.of(1, -2) };
const evaluate = (source, value = VALUE) =>
  compileExpression(source)(value, { time: 0, key: "k", note() {} });

test.each([
  ["map(people, p => p.x)", [3, 1, null, 3]],
  ["map(filter(people, p => p.x > limit), p => p.id)", ["c", "b"]],
  ["find(people, p => p.x == 3).id", "c"],
  ["find(people, p => p.x == 9)", null],
  [
    "[any(people, p => p.x < 2), all(people, p => p.x), any(none, p => 1), all(none, p => 0)]",
    [true, false, false, true],
  ],
  ["count(people, p => p.x < limit) + count", 8],
  ["map(sortBy(people, p => p.x), p => p.id)", ["a", "c", "b", "lost"]],
  ["map(sortBy(people, p => p.id), p => p.id)", ["a", "b", "c", "lost"]],
  ["sortBy(['10', 9], n => n)", [9, "10"]],
  ["[minBy(people, p => p.x).id, maxBy(people, p => p.x).id, maxBy(people, p => p.y)]", ["a", "c", null]],
  [
    "map(samples, (s, i) => { s, i })",
    [
      { s: 1, i: 0 },
      { s: -2, i: 1 },
    ],
  ],
  ["map(people, p => count(people, q => q.x < p.x))", [1, 0, 0, 1]],
  [
    "map([[1, 2]], key => [map(key, key => key * 2), key])",
    [
      [
        [2, 4],
        [1, 2],
      ],
    ],
  ],
  ["[map([1], limit => limit), limit]", [[1], 2]],
  ["count(missing, p => true)", null],
])("%s", (source, expected) => {
  expect(evaluate(source)).toEqual(expected);
  expect(people[0].id).toBe("c");
});

test.each([
  ["count(people)", 'Expected ","'],
  ["count(people, x > 1)", 'Expected "=>"'],
  ["map(people, null => 1)", "a name for each item"],
  ["people.map(p => p)", "cannot be called"],
  ["abs(p => p)", 'found "=>"'],
])("%s is a mistake", (source, message) => {
  expect(checkExpression(source, "expression")[0].message).toContain(message);
});

test("what is no list, or is too much work, costs that object alone", () => {
  expect(() => evaluate("map(limit, n => n)")).toThrow('"map" takes a list, but got a number');
  const pairs = compileExpression("count(value, a => any(value, b => a > b))");
  expect(() => pairs(new Array(2_000).fill(0), {})).toThrow("1,000,000 items");
  expect(pairs([1, 2], {})).toBe(1);
});
