import { expect, test } from "vitest";
import { specialize } from "./specialize.ts";

class Tally {
  total = 0;
  add(amount, times) {
    this.total += amount * times;
    return this.total;
  }
}

test("each owner gets a copy of its own, once, which does what the method does", () => {
  const [first, second] = [new Tally(), new Tally()];
  for (const tally of [first, second]) specialize(tally, "add");
  const copy = first.add;
  specialize(first, "add");
  expect(first.add).toBe(copy);
  expect(new Set([first.add, second.add, Tally.prototype.add]).size).toBe(3);
  expect([first.add(2, 3), first.add(1, 1), second.add(5, 1)]).toEqual([6, 7, 5]);
});
