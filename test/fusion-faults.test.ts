import { describe, expect, test } from "vitest";
import { MILLISECOND, SECOND } from "../src/core/time.ts";
import { LONGEST_CHAIN, MOST_HELD_OBJECTS } from "../src/fusion/limits.ts";
import { MATCH_RULES } from "../src/workflow/definition.ts";
import { headerAt, inputsNamed, rig } from "./support/fusion-rig.ts";

/** Inlets `a`, `b`, … that take milliseconds. An object's value is its time unless given. */
function setUp(inputs, { window = 10, wait, ...settings } = {}, options = {}) {
  const scaled = { ...settings, window: window * MILLISECOND, wait: wait && wait * MILLISECOND };
  const run = rig({ inputs: inputsNamed(inputs), settings: scaled }, options);
  const micros = (time) => Math.round(time * MILLISECOND);
  const inlets = run.fusion.inlets.map((inlet) => ({
    push: (time, value = time, key = undefined) => inlet.push(value, headerAt(micros(time), key)),
    advance: (time) => inlet.advance(micros(time)),
    rewind: (time) => inlet.rewind(micros(time)),
    end: inlet.end,
  }));
  const [a, b, c] = inlets;
  return {
    ...run,
    ...{ a, b, c, inlets, counts: run.fusion.counts },
    values: () => run.results.map(({ port, value }) => (port === "out" ? value : { unmatched: value })),
    sleepUntil: (time) => run.clock.advanceTo(micros(time)),
    advanceAll: (time) => inlets.map((inlet) => inlet.advance(time)),
    endAll: () => inlets.map((inlet) => inlet.end()),
  };
}

const TWO = { a: {}, b: {} };
const LIVE = { live: true };
const heldEntries = ({ fusion }) => fusion.snapshot().sides.map(({ entries }) => entries.length);

function fuseLogs(first, second, settings = {}) {
  const run = setUp(TWO, settings);
  for (const time of first) run.a.push(time);
  for (const time of second) run.b.push(time);
  run.endAll();
  return run;
}

describe("recorded input", () => {
  test("a lead object with no partner leaves by `unmatched`", () => {
    const { values, warnings } = fuseLogs([0, 100, 200], [0, 200]);
    expect(values()).toEqual([{ a: 0, b: 0 }, { unmatched: 100 }, { a: 200, b: 200 }]);
    expect(warnings).toEqual([]);
  });

  test("objects exactly a window apart do not match", () => {
    expect(fuseLogs([0, 100], [10, 109.999]).values()).toEqual([{ unmatched: 0 }, { a: 100, b: 109.999 }]);
  });

  test.each([
    ["nearest", [11, 11, undefined]],
    ["unique", [11, 8, undefined]],
    ["all", [8, 11, 8, 11, 20, undefined]],
    ["latest", [8, 11, undefined]],
    ["interpolate", [10, 14, undefined]],
    ["between", [[8], [11], []]],
  ])("the manual's example of %s", (match, partners) => {
    const { values } = fuseLogs([10, 14, 30], [8, 11, 20], { match, window: 7 });
    expect(values().map(({ b }) => b)).toEqual(partners);
  });

  test("equal times keep their order", () => {
    const { a, b, endAll, values } = setUp(TWO, { match: "unique" });
    for (const inlet of [a, b])
      for (const [index, time] of [100, 100, 133].entries()) inlet.push(time, index);
    endAll();
    expect(values()).toEqual([0, 1, 2].map((index) => ({ a: index, b: index })));
  });

  test("`interpolate` blends numbers at any depth, and takes all else from the earlier object", () => {
    const { a, b, endAll, values } = setUp(TWO, { match: "interpolate" });
    const data = Uint8Array.of(1);
    b.push(0, { at: [0, 8], pose: { yaw: 4, name: "first" }, gap: 1, data, only: 7 });
    b.push(4, { at: [4, 0], pose: { yaw: 0, name: "second" }, gap: null, data: Uint8Array.of(9), extra: 1 });
    a.push(1);
    endAll();
    expect(values()[0].b).toEqual({ at: [1, 6], pose: { yaw: 3, name: "first" }, gap: 1, data, only: 7 });
  });

  test("`unique` follows a long chain of rivals to its end", () => {
    // The gaps shrink by 1 µs each, so the last pair decides whether the first lead object gets a partner.
    const times = [0];
    for (let gap = 9_999; gap > 1; gap--) times.push(times.at(-1) + gap / MILLISECOND);
    const [leads, others] = [0, 1].map((parity) => times.filter((_, index) => index % 2 === parity));
    const { values, counts } = fuseLogs(leads, others, { match: "unique" });
    expect(values()).toEqual([{ unmatched: 0 }, ...others.map((b, index) => ({ a: leads[index + 1], b }))]);
    expect(counts.cutShort).toBe(0);
  });

  test("`unique` says so when a chain passes its limit", () => {
    const { inlets, endAll, warnings, counts } = setUp(TWO, { match: "unique", window: 1_000 });
    for (let index = 0, time = 0; index < 2 * LONGEST_CHAIN + 9; time += 900 - index++ / MILLISECOND) {
      inlets[index % 2].push(time);
    }
    endAll();
    expect(warnings).toEqual([expect.stringContaining("chain of over 100,000 lead objects")]);
    expect(counts.cutShort).toBeGreaterThan(0);
    expect(counts.fused + counts.unmatched).toBe(LONGEST_CHAIN + 5);
  });

  test.each(["nearest", "unique"])("%s copes with twelve inputs that all lie in one window", (match) => {
    const names = [..."abcdefghijkl"];
    const run = setUp(Object.fromEntries(names.map((name) => [name, {}])), { match, window: 1e6 });
    for (const [place, inlet] of run.inlets.entries()) {
      for (let index = 0; index < 200; index++) inlet.push(index * 100 + place, index);
    }
    run.endAll();
    expect(run.values().map((value) => [...new Set(Object.values(value))])).toEqual(
      Array.from({ length: 200 }, (_, index) => [index]),
    );
  });
});

describe("live input", () => {
  test.each(["nearest", "unique"])("%s sends each pair at once, and the last at the end", (match) => {
    const { a, b, advanceAll, endAll, values, fusion } = setUp(TWO, { match }, LIVE);
    for (const [index, time] of [0, 1_000, 2_000].entries()) {
      a.push(time);
      advanceAll(time);
      b.push(time + 1);
      expect(fusion.neededProgress()).toBe((time + 1) * MILLISECOND);
      advanceAll(time + 2);
      expect(values().slice(index)).toEqual([{ a: time, b: time + 1 }]);
    }
    a.push(3_000);
    b.push(3_001);
    endAll();
    expect(values().slice(3)).toEqual([{ a: 3_000, b: 3_001 }]);
  });

  test("a key that waits does not hold up another", () => {
    const { a, b, advanceAll, values } = setUp(TWO, {}, LIVE);
    a.push(0, "hall", "hall");
    a.push(1, "stage", "stage");
    b.push(1, "lit", "stage");
    advanceAll(2);
    expect(values()).toEqual([{ a: "stage", b: "lit" }]);
  });

  test("`wait` ends the wait for a stalled input, 10 s by default", () => {
    for (const wait of [undefined, 40]) {
      const { a, b, sleepUntil, values, counts } = setUp(TWO, { wait }, LIVE);
      b.push(-3);
      a.push(0);
      a.advance(1);
      sleepUntil((wait ?? 10_000) - 0.001);
      expect(values()).toEqual([]);
      sleepUntil(wait ?? 10_000);
      expect([values(), counts.cutShort]).toEqual([[{ a: 0, b: -3 }], 1]);
    }
  });

  test("cutting one lead object short does not decide for a later one", () => {
    const { a, b, sleepUntil, endAll, values } = setUp(TWO, { match: "unique", wait: 100 }, LIVE);
    a.push(0);
    b.push(3);
    sleepUntil(50);
    a.push(5);
    sleepUntil(100);
    b.push(5);
    endAll();
    expect(values()).toEqual([{ unmatched: 0 }, { a: 5, b: 5 }]);
  });

  test("an optional input that dies costs 250 ms once, and is waited for when it is back", () => {
    const { a, b, sleepUntil, values, counts } = setUp({ a: {}, b: { optional: true } }, {}, LIVE);
    const lead = (time) => {
      sleepUntil(time);
      a.push(time);
      a.advance(time);
    };
    lead(0);
    lead(100);
    sleepUntil(249);
    expect(values()).toEqual([]);
    sleepUntil(250);
    lead(300);
    expect(values()).toEqual([0, 100, 300].map((time) => ({ a: time, b: null })));
    b.push(380);
    lead(400);
    b.push(401);
    b.advance(401);
    expect([values().slice(3), counts.cutShort]).toEqual([[{ a: 400, b: 401 }], 3]);
  });

  test("an optional input is also back once its progress keeps up", () => {
    const { a, b, sleepUntil, values } = setUp({ a: {}, b: { optional: true } }, {}, LIVE);
    a.push(0);
    a.advance(0);
    sleepUntil(300);
    a.push(300);
    a.advance(300);
    b.advance(320);
    a.push(400);
    a.advance(400);
    b.push(402);
    b.advance(402);
    expect(values().map((value) => value.b)).toEqual([null, null, 402]);
  });

  test("a late lead object is counted, and still finds its partner", () => {
    const { a, b, advanceAll, values, counts } = setUp(TWO, {}, LIVE);
    b.push(100);
    advanceAll(500);
    a.push(101);
    expect([values(), counts.inputs[0].late]).toEqual([[{ a: 101, b: 100 }], 1]);
  });

  test("a rewind settles what waits, forgets the future and is passed on", () => {
    const { a, b, advanceAll, endAll, values, events, counts } = setUp(TWO, {}, LIVE);
    b.push(4_998);
    b.push(6_000);
    a.push(5_000);
    advanceAll(5_000);
    a.rewind(100);
    b.rewind(101);
    a.push(100);
    b.push(101);
    advanceAll(200);
    expect(events.filter(({ rewind }) => rewind)).toEqual([{ rewind: 100_000 }]);
    expect(events.at(-1)).toEqual({ advance: 200_000 });
    a.push(6_000);
    endAll();
    expect(values()).toEqual([{ a: 5_000, b: 4_998 }, { a: 100, b: 101 }, { unmatched: 6_000 }]);
    expect(counts.inputs.map(({ late }) => late)).toEqual([0, 0]);
  });

  test.each([0, 1])("clocks that jump back together lose no pair, with input %i telling first", (first) => {
    const { inlets, advanceAll, sleepUntil, values, counts } = setUp(TWO, {}, LIVE);
    advanceAll(60_000);
    for (const inlet of [inlets[first], inlets[1 - first]]) {
      inlet.advance(60_001);
      inlet.rewind(0);
      for (const time of [0, 100]) inlet.push(time);
      inlet.advance(200);
      sleepUntil(500);
    }
    expect([values(), counts.cutShort]).toEqual([[0, 100].map((time) => ({ a: time, b: time })), 0]);
  });

  test("an input that does not follow a jump is believed again after a second", () => {
    const { a, advanceAll, sleepUntil, values, counts } = setUp(TWO, {}, LIVE);
    advanceAll(60_000);
    a.rewind(0);
    a.push(0);
    sleepUntil(999);
    expect(values()).toEqual([]);
    sleepUntil(1_000);
    expect([values(), counts.cutShort]).toEqual([[{ unmatched: 0 }], 0]);
  });

  test("`close` leaves no timer behind", () => {
    const { a, fusion, clock } = setUp(TWO, {}, LIVE);
    a.push(0);
    fusion.close();
    expect(clock.step()).toBe(false);
  });

  test("a snapshot of another fusion is refused", () => {
    const { fusion } = setUp(TWO, {}, LIVE);
    expect(() => fusion.restore(setUp({ a: {}, c: {} }).fusion.snapshot())).toThrow(
      "recorded inputs a, c, not live inputs a, b",
    );
    expect(() => fusion.restore(null)).toThrow("not a fusion's saved state");
  });
});

describe("memory", () => {
  const ignore = { fused: () => {}, unmatched: () => {}, advance: () => {} };

  test.each([0, 1])("a million recorded objects on A, then one on B, with input %i as the lead", (lead) => {
    const run = setUp(TWO, { lead }, ignore);
    run.b.advance(1e6);
    for (let time = 0; time < 1e6; time++) {
      run.a.push(time);
      if (time % 500 === 0) run.a.advance(time);
    }
    expect(heldEntries(run)[0]).toBeLessThanOrEqual(500);
    run.b.push(1e6);
    run.endAll();
    expect(run.counts).toMatchObject({ fused: lead === 0 ? 9 : 1, cutShort: 0 });
  });

  test.each([0, 1])("a flood on live A while B is stalled, with input %i as the lead", (lead) => {
    const run = setUp(TWO, { lead }, { ...ignore, live: true });
    const excess = 200_000 - MOST_HELD_OBJECTS;
    for (let time = 0; time < 200_000; time++) run.a.push(time);
    expect(heldEntries(run)).toEqual([MOST_HELD_OBJECTS, 0]);
    expect(run.counts.inputs[0]).toMatchObject({ [lead === 0 ? "unused" : "overflowed"]: excess });
    expect(run.counts.cutShort).toBe(lead === 0 ? excess : 0);
    expect(run.warnings).toEqual([expect.stringContaining('"a" has filled its bound of 65,536 objects')]);
    run.b.push(200_000);
    run.endAll();
    expect(run.counts.fused).toBe(lead === 0 ? 9 : 1);
  });

  test("a fast input beside a quiet lead does not count as overflowing", () => {
    const run = setUp(TWO, {}, { ...ignore, live: true });
    for (let index = 0; index < 70_000; index++) {
      run.b.push(index / 100);
      if (index % 100 === 0) run.advanceAll(index / 100);
    }
    expect([run.counts.inputs[1].overflowed, run.warnings]).toEqual([0, []]);
    expect(heldEntries(run)[1]).toBe(MOST_HELD_OBJECTS);
  });

  test("live frames are bounded by their bytes", () => {
    const run = setUp(TWO, {}, LIVE);
    const frame = { width: 4_096, height: 2_048, format: "gray8", data: new Uint8Array(2 ** 23) };
    for (let time = 0; time < 100; time++) run.b.push(time, frame);
    expect(run.counts.inputs[1]).toMatchObject({ held: 63, overflowed: 37 });
  });

  test("`latest` holds little of a wide window, and keeps the newest of a quiet key", () => {
    const run = setUp(TWO, { match: "latest", window: 3_600_000 }, LIVE);
    run.b.push(0, "quiet", "cellar");
    for (let time = 0; time < 100_000; time++) {
      run.b.push(time, time, "stage");
      run.advanceAll(time);
    }
    expect(heldEntries(run)[1]).toBeLessThan(1_100);
    run.a.push(100_000, "now", "cellar");
    run.endAll();
    expect(run.values()).toEqual([{ a: "now", b: "quiet" }]);
  });

  test.each(MATCH_RULES)("%s forgets keys that are never seen again", (match) => {
    const run = setUp(TWO, { match }, { ...ignore, live: true });
    for (let index = 0; index < 5_000; index++) {
      for (const inlet of run.inlets) inlet.push(index * 20, 0, `visitor ${index}`);
      run.advanceAll(index * 20);
    }
    expect(run.counts.fused).toBeGreaterThanOrEqual(4_999);
    expect(JSON.stringify(run.fusion.snapshot()).split("visitor").length).toBeLessThan(500);
  });
});

describe("when nothing matches", () => {
  const times = (start, step) => Array.from({ length: 30 }, (_, index) => start + index * step);

  test.each([1e3, 1e6, 1e9])("times %d times too large suggest the unit", (factor) => {
    const [warning] = fuseLogs(times(5, 0.01), times(5 * factor, 0.01 * factor)).warnings;
    expect(warning).toContain('"a" has 30 objects from 0.005 s to 0.00529 s; "b" has 30 objects from');
    expect(warning).toContain(`"b" are about ${factor.toLocaleString("en")} times those of "a"`);
  });

  test("clocks 5 s apart suggest the offset", () => {
    const start = 1_700_000_000_000;
    expect(fuseLogs(times(start, 100), times(start + 5_000, 100)).warnings).toEqual([
      'Nothing from "b" matched "a": "a" has 30 objects from 1700000000 s to 1700000002.9 s; ' +
        '"b" has 30 objects from 1700000005 s to 1700000007.9 s. ' +
        'The clock of "b" seems to be 5s ahead of that of "a": an `offset` of -5s would line them up.',
    ]);
  });

  test("overlapping times suggest the window", () => {
    expect(fuseLogs(times(0, 100), times(50, 100)).warnings[0]).toContain("window (10ms) may be too narrow");
  });

  test("an empty input is named", () => {
    expect(fuseLogs(times(0, 100), []).warnings[0]).toContain('"b" has no objects');
  });

  test("a rare event beside a busy lead is no cause for a warning", () => {
    const busy = Array.from({ length: 5_000 }, (_, index) => index * 100);
    expect(fuseLogs(busy, [700]).warnings).toEqual([]);
  });

  test("live input is told once, early", () => {
    const { a, b, warnings } = setUp(TWO, {}, LIVE);
    for (const time of times(0, 100)) {
      for (const [inlet, shift] of [
        [a, 0],
        [b, 5_000],
      ]) {
        inlet.push(time + shift);
        inlet.advance(time + shift);
      }
    }
    expect(warnings).toEqual([expect.stringMatching(/"a" has 1\d objects.*5s ahead of that of "a"/)]);
  });
});

describe.each([false, true])("a synchronous loop (live: %s)", (live) => {
  test("gives each lead object the result before it, without deep recursion", () => {
    const sums = [];
    const loop = () => run.fusion.inlets[1];
    const run = setUp(
      { a: {}, sum: { feedback: true } },
      { window: SECOND },
      {
        live,
        fused: ({ a, sum }, header) => {
          sums.push(a + (sum ?? 0));
          loop().push(sums.at(-1), header);
        },
        advance: (time) => loop().advance(time),
        rewind: (time) => loop().rewind(time),
      },
    );
    for (let time = 0; time < 30_000; time++) run.a.push(time, 1);
    run.a.push(29_999, 5);
    run.a.advance(30_000);
    expect(sums.slice(-3)).toEqual([29_999, 30_000, 30_004]);
    run.a.rewind(0);
    run.a.push(0, 1);
    run.a.end();
    expect([sums.at(-1), run.events, run.counts.cutShort]).toEqual([1, ["end"], 0]);
  });
});
