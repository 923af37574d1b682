import { expect, test } from "vitest";
import { Troubles } from "./troubles.ts";

const IDLE = { role: "filter", received: 0, emitted: 0, ports: {}, filtered: 0, dropped: {}, queued: 0 };

/** Looks at a node once a second, and gives its trouble at each look. */
function statuses(seconds, statsAt) {
  const troubles = new Troubles();
  return Array.from({ length: seconds }, (_, second) => {
    const stats = { ...IDLE, ...statsAt(second) };
    return troubles.look([["node", stats]], second * 1_000).get("node")?.status;
  });
}

function fusionWith(fused, unmatched) {
  return { fusion: { fused, unmatched, cutShort: 0, inputs: {} } };
}

test("an operator fails while it throws on everything, and not for throwing often", () => {
  expect(statuses(4, (s) => ({ received: 10 * s, dropped: { error: 9 * s } }))).toEqual(
    Array(4).fill(undefined),
  );
  const errors = [0, 0, 10, 20, 20];
  expect(statuses(5, (s) => ({ received: 10 * s, dropped: { error: errors[s] } }))).toEqual([
    undefined,
    undefined,
    "failing",
    "failing",
    undefined,
  ]);
});

test("a fusion matches nothing after 3 s of misses, or after ten of its usual intervals", () => {
  expect(statuses(9, (s) => fusionWith(0, 10 * s)).indexOf("matches nothing")).toBe(3);
  // It matches every 2 s until the 10th, and so is given 20 s.
  const rare = statuses(40, (s) => fusionWith(Math.min(5, Math.floor(s / 2)), 10 * s));
  expect(rare.indexOf("matches nothing")).toBe(30);
  // With no lead objects there is nothing to miss.
  expect(statuses(9, () => fusionWith(0, 0))).toEqual(Array(9).fill(undefined));
});
