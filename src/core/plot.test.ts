import { expect, test } from "vitest";
import { plotSvg } from "./plot.ts";

const draw = (points, y = {}, name = "runs") =>
  plotSvg({ title: name, x: { label: name }, y: { label: "ms", ...y }, series: [{ name, points }] });
const lineOf = (svg) => svg.match(/<path d="([^"]*)" fill="none" stroke="#0072b2"/)[1];

test("a log axis spaces powers of ten evenly, and leaves out what it cannot show", () => {
  const points = [
    [0, 1],
    [1, 10],
    [2, 100],
    [3, 0],
    [4, Number.NaN],
  ];
  expect(lineOf(draw(points, { log: true }))).toBe("M76 344L384 194L692 44");
});

test("users' text stays text", () => {
  const svg = draw([[1, 1]], {}, '<script>"&\u0000');
  expect(svg).not.toContain("<script");
  expect(svg).toContain("&#60;script&#62;&#34;&#38; <");
});

test.each([
  [[]],
  [[[0, 0]]],
  [
    [
      [5, 1e300],
      [5, 1e-300],
    ],
  ],
])("%j still makes finite coordinates", (points) => {
  for (const log of [false, true]) expect(draw(points, { log })).not.toMatch(/NaN|Infinity|undefined/);
});
