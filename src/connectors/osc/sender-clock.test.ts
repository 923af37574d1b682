import { expect, test } from "vitest";
import { SenderClock } from "./sender-clock.ts";

const [MS, LATENESS, START] = [1_000, 100_000, 1.8e15];

/** Sends a packet every `every`. Gives each one's corrected time less the moment at which it was sent. */
function errors({ tagAt, delayOf = () => MS, count = 400, every = 25 * MS }) {
  const clock = new SenderClock();
  const seen = { errors: [], findings: 0 };
  let arrival = 0;
  for (let index = 0; index < count; index++) {
    const elapsed = index * every;
    const tag = Math.round(tagAt(elapsed));
    arrival = Math.max(arrival, START + elapsed + delayOf(index));
    if (clock.observe(tag, arrival, LATENESS)) seen.findings++;
    seen.errors.push(tag + clock.shift - START - elapsed);
  }
  return seen;
}

const jitter = (index) => MS + ((index * 7_919) % 40) * MS;
const worst = (numbers) => Math.max(...numbers.map(Math.abs));
const steps = (numbers) => numbers.slice(1).map((number, index) => number - numbers[index]);

test.each([-400 * MS, -2_000 * MS, 3_600_000 * MS, -START])(
  "an offset of %d µs is removed, and jitter stays out",
  (offset) => {
    const seen = errors({ tagAt: (elapsed) => START + elapsed + offset, delayOf: jitter });
    expect(worst(seen.errors)).toBeLessThan(10 * MS);
    expect(worst(steps(seen.errors))).toBeLessThanOrEqual(25);
    expect(seen.findings).toBe(1);
  },
);

test.each([
  [0.9995, 5 * MS],
  [1.0005, 5 * MS],
  [0.96, 52 * MS],
  [1.04, 52 * MS],
])("a clock that runs at %d of the true rate is followed", (rate, bound) => {
  const seen = errors({ tagAt: (elapsed) => elapsed * rate, count: 40_000 });
  expect(worst(seen.errors)).toBeLessThan(bound);
  expect(seen.findings).toBe(1);
});

test("a clock that starts right and falls behind is never more than the lateness off", () => {
  const seen = errors({ tagAt: (elapsed) => START + elapsed * 0.999, count: 20_000 });
  expect(worst(seen.errors)).toBeLessThanOrEqual(LATENESS);
  expect(Math.abs(seen.errors.at(-1))).toBeLessThan(5 * MS);
});

test.each([
  ["right", 0, 25 * MS],
  ["right, and seldom heard", 0, 10_000 * MS],
  ["wrong", -START, 25 * MS],
])("a stall of the network does not move a clock that is %s", (_, offset, every) => {
  const delayOf = (index) => (index === 100 ? 900 * MS : 0);
  const seen = errors({ tagAt: (elapsed) => START + elapsed + offset, delayOf, every });
  expect(worst(seen.errors)).toBeLessThanOrEqual(offset ? MS : 0);
});

test("a right clock whose first packets were held up is trusted once they are through", () => {
  const seen = errors({ tagAt: (elapsed) => START + elapsed, delayOf: (index) => (index ? MS : 330 * MS) });
  expect(worst(seen.errors.slice(14))).toBe(0);
});

test.each([
  ["restarts", (elapsed) => (elapsed < 5e6 ? elapsed + 9e9 : elapsed - 5e6), 0],
  ["learns the time", (elapsed) => (elapsed < 5e6 ? elapsed : START + elapsed), 0],
  ["is set back by 2 s", (elapsed) => START + elapsed - (elapsed < 5e6 ? 0 : 2e6), 0],
  ["stops for 80 ms, twice", (elapsed) => elapsed - (elapsed < 5e6 ? 0 : elapsed < 5.02e6 ? 8e4 : 16e4), 13],
])("a device that %s is followed", (_, tagAt, packetsToNotice) => {
  expect(worst(errors({ tagAt }).errors.slice(200 + packetsToNotice))).toBeLessThan(2 * MS);
});

test("tags a few seconds ahead schedule, among tags for now", () => {
  const seen = errors({ tagAt: (elapsed) => START + elapsed + (elapsed % 1e5 ? 0 : 5e6) });
  expect([new Set(seen.errors), seen.findings]).toEqual([new Set([0, 5e6]), 0]);
});
