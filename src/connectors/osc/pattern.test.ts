import fc from "fast-check";
import { expect, it } from "vitest";
import { compilePattern } from "./pattern.ts";

it.each([
  ["/d/*/x", ["/d/1/x"], ["/d/1/xy", "/d/1/2/x"]],
  ["/a?", ["/ab"], ["/a", "/a/", "/abc"]],
  ["/[a-c9]", ["/b", "/9"], ["/d", "/-"]],
  ["/[!a-c]", ["/d"], ["/a", "//"]],
  ["/[a-]", ["/a", "/-"], ["/b"]],
  ["/{on,one}e", ["/one", "/onee"], ["/on"]],
  ["//x", ["/x", "/a/b/x"], ["/ax"]],
  ["/a.(b)+", ["/a.(b)+"], ["/axb"]],
])("matches %s", (pattern, matching, others) => {
  expect([...matching, ...others].filter(compilePattern(pattern))).toEqual(matching);
});

it.each(["/[a", "/{a,b"])("refuses %s", (pattern) => expect(compilePattern(pattern)).toBeUndefined());

it("agrees with a regular expression", () => {
  const PIECES = {
    a: "a",
    b: "b",
    "/b": "/b",
    "*": "[^/]*",
    "?": "[^/]",
    "[!a]": "[^a/]",
    "{a,ab,}": "(a|ab|)",
    "//a": "(/.*)?/a",
  };
  const pieces = fc.array(fc.constantFrom(...Object.keys(PIECES)), { maxLength: 5 });
  const addresses = fc.string({ unit: fc.constantFrom("a", "b", "/"), maxLength: 6 });
  fc.assert(
    fc.property(pieces, addresses, (chosen, address) => {
      const expression = new RegExp(`^${chosen.map((piece) => PIECES[piece]).join("")}$`);
      return compilePattern(chosen.join(""))(address) === expression.test(address);
    }),
    { seed: 1, numRuns: 20_000 },
  );
});

it.each(["*a", "{a,aa,}", "//a"])("ends on %s repeated, which would take a backtracker for ever", (piece) => {
  const address = piece === "//a" ? "/a".repeat(500) : "a".repeat(1000);
  expect(compilePattern(`${piece.repeat(140)}b`)(address)).toBe(false);
});
