import { expect, test } from "vitest";
import { MILLISECOND } from "../../core/time.ts";
import { Delays } from "./delays.ts";

/** Two ends at 20 Hz, whose results come 20 ms apart. The second is always on time. */
function after(delaysMs) {
  const delays = new Delays();
  delays.limitMs = 60;
  for (const [frame, delayMs] of delaysMs.entries()) {
    delays.add(0, delayMs, 32, 50 * frame * MILLISECOND);
    delays.add(1, 35, 32, (50 * frame + 20) * MILLISECOND);
  }
  return delays;
}

test("one stall counts once, though another end is on time while its backlog drains", () => {
  expect(after([35, 150, 132, 114, 96, 78, 35])).toMatchObject({
    lateTwice: false,
    oftenLate: false,
    staysLate: false,
  });
  expect(after([35, 70, 35, 70, 35]).lateTwice).toBe(true);
});

test("an end that stays late is seen beside one that is on time", () => {
  expect(after([35, 70, 70, 70, 70, 70]).staysLate).toBe(true);
});

test.each([
  [30, true],
  [60, false],
])("one late result in %i frames, of two results each, is too often: %s", (gap, isOften) => {
  const delaysMs = Array.from({ length: 200 }, (_, frame) => (frame % gap === 10 ? 70 : 35));
  expect(after(delaysMs).oftenLate).toBe(isOften);
});
