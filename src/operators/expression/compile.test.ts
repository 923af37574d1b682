import fc from "fast-check";
import { expect, test } from "vitest";
import { checkExpression, compileExpression } from "./compile.ts";

const VALUE = {
  x: 3,
  y: 4,
  gap: null,
  room: "hall",
  args: [[7, 8], 2.5],
  "wind speed": 9,
  température: 21,
  samples: new Float32Array([1, 3]),
  method() {},
};

function evaluate(source, value = VALUE, note = () => {}) {
  return compileExpression(source)(value, { time: 1500, key: "k", note });
}

test.each([
  ["1 + 2 * 3 - 4 / 8", 6.5],
  ["10 - 3 - 2", 5],
  ["2 ** 3 ** 2", 512],
  ["-2 ** 2", -4],
  ["2 ** -1 * 4", 2],
  ["-x * 2 + .5e1", -1],
  ["x < y and not x == y", true],
  ["!x || y", 4],
  ["x > 5 ? 'a' : y > 3 ? 'b' : 'c'", "b"],
  ["x>1?.5:2", 0.5],
  ["args.0.1 + args[1] + args[-1]", 13],
  ["value['wind speed'] + température", 30],
  ["args.length + room.length + length(samples)", 8],
  ["room + '-' + x", "hall-3"],
  ["room in ['hall', 'attic'] && 'al' in room && 'x' in value", true],
  ["{ x, 'a b': [y], time, key }", { x: 3, "a b": [4], time: 1500, key: "k" }],
  ["[1, { a: 2 }] === [1, { a: 2 }]", true],
  ["'3' == 3", false],
  ["hypot(x, y) + mean(samples) + max(args.0, 1, gap)", 15],
  ["round(pi, 2) + clamp(x, 0, 1)", 3.14 + 1],
  ["upper(split('a/b', '/')[1]) + '\\u00e9\\''", "Bé'"],
  ["[number('2.5'), number('on'), text([1])]", [2.5, null, "[1]"]],
  ["[gap + 1, -gap, abs(gap), gap.a.b, gap?.a, 1 / 0, sqrt(-1), sum([]), room + gap]", Array(9).fill(null)],
  ["[gap < 1, gap >= 0, gap == null, gap ?? 5 > 4]", [false, false, true, true]],
])("%s", (source, expected) => {
  expect(evaluate(source)).toEqual(expected);
});

test("only a value's own data can be reached", () => {
  for (const source of [
    "process",
    "globalThis",
    "constructor",
    "value.__proto__",
    "value['constr' + 'uctor']",
    "value[['constructor']]",
    "args.map",
    "room.constructor",
    "samples.buffer",
    "method",
  ]) {
    expect(evaluate(source), source).toBeNull();
  }
  const made = evaluate("{ __proto__: { polluted: 1 } }");
  expect([Object.keys(made), made.polluted]).toEqual([["__proto__"], undefined]);
});

test.each([
  ["x = 3", /Unexpected =, at character 3.*==/],
  ["x +", /Expected a value but found the end, at character 4/],
  ["(x", /Expected "\)"/],
  ["'open", /Close the quotes/],
  ["wind speed", /Expected an operator.*character 6/],
  ["1 < x < 5", /cannot be chained/],
  ["sqr(x)", /Did you mean "sqrt"/],
  ["Math.abs(x)", /Write abs\(…\)/],
  ["constructor('x')", /Unknown function/],
  ["clamp(x)", /Give it 3/],
  ["", /Expected a value/],
  [`${"(".repeat(65)}1${")".repeat(65)}`, /nested more than 64/],
  ["-".repeat(4000), /nested more than 64/],
  ["1+".repeat(3000), /too long/],
])("mistake %#", (source, pattern) => {
  const [{ message, hint }] = checkExpression(source, "expression");
  expect(`${message} ${hint}`).toMatch(pattern);
});

test("the longest chain that is allowed runs", () => {
  expect(evaluate(`${"1+".repeat(2047)}1`)).toBe(2048);
});

test("a wrong type names what came", () => {
  expect(() => evaluate("value > 3", { a: 1, b: 2 })).toThrow('">" takes numbers, but got a record of a, b');
});

test("a misspelt member is pointed out, and a null one is not", () => {
  const notes = [];
  evaluate("[gap, rom]", VALUE, (note) => notes.push(note));
  expect(notes).toEqual([expect.stringMatching(/"rom".*Did you mean "room"/)]);
});

test("arithmetic and logic agree with JavaScript's", () => {
  const { sum } = fc.letrec((tie) => ({
    sum: fc
      .tuple(
        tie("term"),
        fc.array(fc.tuple(fc.constantFrom("+", "-", "*", "&&", "||"), tie("term")), { maxLength: 4 }),
      )
      .map((parts) => parts.flat(2).join(" ")),
    term: fc.oneof(
      { maxDepth: 2 },
      fc.integer({ min: -9, max: 9 }).map(String),
      fc.tuple(tie("sum"), tie("sum"), tie("sum")).map(([a, b, c]) => `(${a} ? ${b} : ${c})`),
    ),
  }));
  fc.assert(
    fc.property(sum, (source) => evaluate(source) === new Function(`return ${source}`)()),
    { seed: 1, numRuns: 300 },
  );
});

test("any text either compiles or is a mistake with a hint", () => {
  const pieces = fc.constantFrom(..."x 1 . , : ? ( ) [ ] { } ' - ! < in not abs é 😀 \\".split(" "), " ");
  fc.assert(
    fc.property(fc.array(pieces), (parts) => checkExpression(parts.join(""), "e").every(({ hint }) => hint)),
    { seed: 1, numRuns: 2000 },
  );
});
