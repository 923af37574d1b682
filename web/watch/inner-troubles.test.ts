import { expect, test } from "vitest";
import { troublesWithin } from "./inner-troubles.ts";

test("a sub-workflow has the troubles of the nodes within it, at any depth, and of no others", () => {
  const nodes = {
    "front/n": {},
    "front/crowd": { trouble: { status: "failing" } },
    "front/desk/out": { trouble: { status: "offline", reason: "No answer." } },
    "front-2/crowd": { trouble: { status: "failing" } },
  };
  expect(troublesWithin({ nodes }, "front")).toEqual([
    { status: "failing", reason: "front/crowd" },
    { status: "offline", reason: "front/desk/out: No answer." },
  ]);
  expect(troublesWithin(undefined, "front")).toEqual([]);
});
