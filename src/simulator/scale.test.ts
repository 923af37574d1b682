import { expect, test } from "vitest";
import { measureScale } from "./scale.ts";

test("five times the peers cost an object no more messages, and a peer little more state or upkeep", () => {
  const [small, large] = [measureScale(200, 1), measureScale(1_000, 1)];
  expect([small.delivered, large.delivered]).toEqual([1, 1]);
  expect(large.messagesPerObject).toBeLessThan(1.2 * small.messagesPerObject);
  for (const figure of ["state", "upkeep"]) {
    expect(large[figure].mean).toBeLessThan(1.35 * small[figure].mean);
    expect(large[figure].most).toBeLessThan(2 * small[figure].most);
  }
});
