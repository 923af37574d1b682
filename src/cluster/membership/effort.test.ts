import { expect, test } from "vitest";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import { Effort } from "./effort.ts";

test("a long turn counts only when it comes again, and is then forgotten in time", () => {
  let time = 0;
  const effort = new Effort({ now: () => time });
  const turnOf = (span) => {
    effort.measure(() => {
      time += span;
    });
    return effort.longestTurn;
  };
  expect(turnOf(20 * MILLISECOND)).toBe(20 * MILLISECOND);
  expect(turnOf(4 * SECOND)).toBe(20 * MILLISECOND);
  expect(turnOf(2 * SECOND)).toBe(2 * SECOND);
  time += 31 * SECOND;
  expect(turnOf(3 * SECOND)).toBe(0);
});
