import fc from "fast-check";
import { buildWorkflow, testWorkflow } from "tuttiflow";
import { describe, expect, test } from "vitest";
import { folderWith, tutti } from "./support/command.ts";
import { rowsOf, valuesOf, warningsOf } from "./support/runs.ts";

async function start(use, params, { source = {}, key, state, more } = {}) {
  const nodes = { in: { use: "input", with: source, key }, node: { use, from: "in", with: params }, ...more };
  return testWorkflow(await buildWorkflow({ nodes }), { state });
}

/** Plays `[milliseconds, value]` rows live, and lets a further minute pass. */
async function play(use, params, rows, options) {
  const run = await start(use, params, options);
  let now = 0;
  for (const [ms, value] of rows) {
    await run.advance(ms - now);
    now = ms;
    run.input("in").push(value);
  }
  await run.advance("1min");
  await run.stop();
  return run;
}

const rowsFrom = async (...args) => rowsOf(await play(...args), "node");
const valuesFrom = async (use, params, values) =>
  valuesOf(await play(use, params, [...values.entries()]), "node");
/** Pairs up a flat list of times and values. */
const at = (...flat) => flat.flatMap((time, index) => (index % 2 ? [] : [[time, flat[index + 1]]]));

describe("ramp", () => {
  test("passes the first value, and steps exactly to a later one", async () => {
    expect(await rowsFrom("ramp", { time: 110 }, at(0, 0, 1003, 110))).toEqual(
      at(0, 0, 1028, 25, 1053, 50, 1078, 75, 1103, 100, 1113, 110),
    );
  });

  test("a value in mid-fade starts from where the fade is, between two steps too", async () => {
    expect(await rowsFrom("ramp", { time: 100 }, at(0, 0, 1000, 100, 1060, 0))).toEqual(
      at(0, 0, 1025, 25, 1050, 50, 1085, 45, 1110, 30, 1135, 15, 1160, 0),
    );
  });

  test("a repeated value and a null leave a fade alone", async () => {
    expect(
      await rowsFrom("ramp", { time: 50 }, at(0, false, 100, true, 110, 1, 120, null, 900, "1")),
    ).toEqual(at(0, 0, 125, 0.5, 150, 1));
  });

  test("a fader that moves faster than the steps still gives results", async () => {
    const moves = Array.from({ length: 100 }, (_, index) => [index * 10, index]);
    const rows = await rowsFrom("ramp", { time: 100 }, moves);
    expect(Math.max(...rows.slice(1).map(([time], index) => time - rows[index][0]))).toBeLessThan(50);
    expect(rows.at(-1)).toEqual([1090, 99]);
  });

  test("members rise and fall in their own times, and what cannot fade changes at once", async () => {
    const first = { levels: [0, 100], color: "#000", gobo: "star", gone: 1 };
    const second = { levels: [100, 0], color: "#FF8800", gobo: "ring", fresh: 5 };
    const look = (levels, color) => ({ levels, color, gobo: "ring", fresh: 5 });
    expect(await rowsFrom("ramp", { up: 100, down: 200, every: 50 }, at(0, first, 1000, second))).toEqual([
      [0, first],
      [1000, look([0, 100], "#000000")],
      [1050, look([50, 75], "#804400")],
      [1100, look([100, 50], "#FF8800")],
      [1150, look([100, 25], "#FF8800")],
      [1200, second],
    ]);
  });

  test("a time of zero is a jump", async () => {
    expect(await rowsFrom("ramp", { up: 0, down: 50 }, at(0, 0, 10, 8, 20, 0))).toEqual(
      at(0, 0, 10, 8, 45, 4, 70, 0),
    );
  });

  test.each([
    ["ease-in", [4, 16, 36]],
    ["ease-out", [28, 48, 60]],
    ["ease-in-out", [10, 32, 54]],
  ])("the curve %s", async (curve, middle) => {
    expect(await valuesFrom("ramp", { time: 100, curve }, [0, 64])).toEqual([0, ...middle, 64]);
  });

  test("every result lies on a brute-force model's line", async () => {
    const moves = fc.array(fc.tuple(fc.integer({ min: 1, max: 150 }), fc.nat(4)), {
      minLength: 1,
      maxLength: 12,
    });
    const property = fc.asyncProperty(moves, async (gaps) => {
      let now = 0;
      const rows = gaps.map(([gap, level]) => {
        now += gap;
        return [now, level];
      });
      const levels = [];
      let [level, target, slope, left] = [rows[0][1], rows[0][1], 0, 0];
      for (let ms = 0; ms <= now + 100; ms++) {
        if (left-- > 0) level += slope;
        levels.push(level);
        const next = rows.find(([time]) => time === ms)?.[1] ?? target;
        if (next !== target) [target, slope, left] = [next, (next - level) / 90, 90];
      }
      const results = await rowsFrom("ramp", { time: 90 }, rows);
      for (const [ms, value] of results) expect(value).toBeCloseTo(levels[ms], 9);
      expect(results.at(-1)[1]).toBe(target);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test("text that is no level is dropped and named", async () => {
    const run = await play("ramp", { time: 50 }, at(0, "orange"));
    expect([valuesOf(run, "node"), warningsOf(run)]).toEqual([[], [expect.stringContaining('"orange"')]]);
  });

  test("carries on through a clock that jumps back", async () => {
    const run = await start("ramp", { time: "10s", every: "1s" }, { source: { stamped: true } });
    for (let tenth = 0; tenth < 150; tenth++) {
      run.input("in").push(tenth === 0 ? 0 : 10, (tenth < 45 ? 3600e6 : 0) + tenth * 1e5);
      await run.advance(100);
    }
    expect(valuesOf(run, "node")).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
    await run.stop();
  });
});

describe("cues", () => {
  const list = [
    { name: "dawn", look: { wash: 100, head: { pan: 10 } } },
    { name: "day", look: { head: { tilt: 20 }, color: "#ff0000" } },
    { name: 2.5, look: { wash: 0 } },
  ];
  const dawn = { wash: 100, head: { pan: 10, tilt: 0 }, color: "#000000" };
  const day = { wash: 100, head: { pan: 10, tilt: 20 }, color: "#ff0000" };
  const last = { ...day, wash: 0 };

  test("a cue has one look, however it is reached", async () => {
    const orders = ["back", "go", false, true, " GO ", "go", "back", "back", { cue: 2.5 }, { cue: "day" }];
    const run = await play("cues", { list }, [...orders.entries()]);
    expect(valuesOf(run, "node")).toEqual([dawn, day, last, day, dawn, last, day]);
    expect(valuesOf(run, "node.cue")).toEqual(["dawn", "day", "2.5", "day", "dawn", "2.5", "day"]);
    expect(warningsOf(run)[0]).toBe("node: There is no cue to go back to.");
  });

  test.each([
    [{ cue: "dusk" }, /no cue "dusk"/],
    [{ cue: "day", fade: "soon" }, /must be a duration/],
    ["og", /Expected "go".*og/],
  ])("the order %j is dropped", async (order, message) => {
    const run = await play("cues", { list }, at(0, order));
    expect([valuesOf(run, "node"), warningsOf(run)]).toEqual([[], [expect.stringMatching(message)]]);
  });

  const timed = [
    { look: 100, fade: 100, follow: 30 },
    { look: 0, wait: 20, fade: 50 },
    { look: 40, wait: 40, fade: 25 },
  ];

  test("waits, fades from dark, and follows on", async () => {
    const run = await play("cues", { list: timed }, at(1000, "go"));
    expect(rowsOf(run, "node")).toEqual(at(1025, 25, 1050, 50, 1075, 75, 1100, 100, 1175, 50, 1200, 0));
    expect(rowsOf(run, "node.cue")).toEqual(at(1000, "1", 1130, "2"));
    expect(rowsOf(run, "node.done")).toEqual(at(1100, "1", 1200, "2"));
  });

  test("a GO cancels a follow, and the old fade runs on through the new cue's wait", async () => {
    expect(await rowsFrom("cues", { list: timed }, at(0, "go", 40, "go"))).toEqual(
      at(25, 25, 50, 50, 85, 30, 110, 0),
    );
  });

  test("back does not follow on, stop holds the level, and a jump may bring its own fade", async () => {
    const orders = at(0, { cue: 2, fade: 0 }, 100, "back", 1000, { cue: 2 }, 1030, "stop");
    expect(await rowsFrom("cues", { list: timed }, orders)).toEqual(
      at(0, 0, 125, 25, 150, 50, 175, 75, 200, 100, 1030, 80),
    );
  });

  test("a chase loops until it is stopped, and a cue that moves nothing still takes its time", async () => {
    const chase = [
      { look: 1, follow: 10 },
      { fade: 30, follow: 0 },
      { look: 2, follow: 10, next: 1 },
    ];
    expect(await rowsFrom("cues", { list: chase }, at(0, "go", 65, "stop"))).toEqual(
      at(0, 1, 10, 1, 40, 2, 50, 1, 60, 1),
    );
  });

  test("an edit to the list keeps the place", async () => {
    const state = folderWith();
    await play("cues", { list }, at(0, "go", 1, "go"), { state });
    const edited = [{ name: "preset" }, ...list.slice(0, 2), { name: "new", look: { wash: 7 } }];
    const run = await play("cues", { list: edited }, at(5, "go"), { state });
    expect([valuesOf(run, "node"), warningsOf(run)]).toEqual([[{ ...day, wash: 7 }], []]);
  });
});

describe("states", () => {
  const states = {
    empty: { value: 0, when: { lit: "motion" } },
    lit: { value: 1, when: { lit: "motion" }, after: 100, next: "dim" },
    dim: { value: 0.2, when: { lit: "motion" }, after: 50, next: "empty" },
    alarm: null,
  };

  test("moves by expressions and timeouts, and a move to itself restarts the timeout", async () => {
    const [still, moving] = [{ motion: false }, { motion: true }];
    const run = await play("states", { states }, at(0, still, 10, moving, 60, moving, 90, still));
    expect(rowsOf(run, "node")).toEqual(at(0, 0, 10, 1, 160, 0.2, 210, 0));
    expect(valuesOf(run, "node.state")).toEqual(["empty", "lit", "dim", "empty"]);
  });

  test("`always` comes first, and cancels a timeout", async () => {
    const params = { states, initial: "dim", always: { alarm: "smoke" } };
    expect(await rowsFrom("states", params, at(0, {}, 10, { motion: true, smoke: true }))).toEqual(
      at(0, 0.2, 10, "alarm"),
    );
  });
});

const IN_AND_OUT = { when: "value == '+'", down: "value == '-'", reset: "value == '0'" };

test.each([
  ["count", {}, [0, false, "a"], [1, 2, 3]],
  ["count", { ...IN_AND_OUT, min: 0, max: 2 }, [..."-+++x-0"], [0, 1, 2, 2, 1, 0]],
  ["count", { ...IN_AND_OUT, min: 1, max: 3, wrap: true }, [..."+++-0"], [2, 3, 1, 3, 1]],
  ["count", { step: 0.1, initial: 0.1 }, [1, 1], [0.2, 0.3]],
  ["toggle", {}, [1, 1, 0], [true, false, true]],
  ["toggle", { when: "value", initial: true }, [1, 0, 1, 0], [false, true]],
  [
    "latch",
    { set: "value > 5", reset: "value % 10 == 0" },
    [1, 7, 2, 8, 10, 3, 6],
    [false, true, false, true],
  ],
])("%s with %j", async (use, params, values, expected) => {
  expect(await valuesFrom(use, params, values)).toEqual(expected);
});

test("debounce passes what has held, once", async () => {
  const bouncing = at(0, 0, 100, 1, 105, 0, 110, 1, 120, 1, 200, 0, 210, 1, 300, 1);
  expect(await rowsFrom("debounce", { time: 20 }, bouncing)).toEqual(at(20, 0, 130, 1));
  const motion = at(0, true, 10, false, 50, true, 60, false, 70, false);
  expect(await rowsFrom("debounce", { up: 0, down: 100 }, motion)).toEqual(at(0, true, 160, false));
  expect(await rowsFrom("debounce", { time: 20, path: "a" }, at(0, { a: 1 }, 5, { a: 1, b: 2 }))).toEqual(
    at(20, { a: 1, b: 2 }),
  );
});

test("delay keeps order and spacing, and counts what it cannot hold", async () => {
  expect(await rowsFrom("delay", { time: 100 }, at(0, "a", 0, null, 30, "b", 100, "c"))).toEqual(
    at(100, "a", 100, null, 130, "b", 200, "c"),
  );
  const large = new Uint8Array(200e6);
  const run = await play("delay", { time: 100 }, at(0, large, 1, large, 2, large, 100, large));
  expect(rowsOf(run, "node").map(([time]) => time)).toEqual([100, 101, 200]);
  expect(warningsOf(run)).toEqual([expect.stringContaining("512 MB")]);
});

test.each([
  ["ramp", { time: "1s" }, [0, 5], [0, 5]],
  ["cues", { list: [{ look: 5, fade: "1s", follow: 0 }, { look: 6 }] }, ["go"], [5]],
  ["delay", { time: "1s" }, [1, 2], [1, 2]],
  ["debounce", { time: "1s" }, [1], []],
])("%s, when its input ends early", async (use, params, values, expected) => {
  const run = await start(use, params, { source: { live: false } });
  for (const [index, value] of values.entries()) run.input("in").push(value, index);
  await run.stop();
  expect(valuesOf(run, "node")).toEqual(expected);
});

const CHASE = [
  { name: "a", look: { x: 1, color: "#102030" }, fade: 120, follow: 30 },
  { name: "b", look: { y: 1 }, wait: 35, up: 60, down: 90, curve: "ease-in" },
  { name: "c", look: { x: 0, color: "#ffffff" }, fade: 200 },
];
const MACHINE = { a: { when: { b: "v > 1" } }, b: { when: { b: "v == 3" }, after: 80, next: "a" } };
const NUMBERS = [0, 1, 2, 3];

describe.each([
  ["ramp", { path: "v", up: 130, down: 70 }, NUMBERS],
  ["cues", { path: "v", list: CHASE }, ["go", "go", "back", "stop", { cue: "c" }]],
  ["states", { states: MACHINE }, NUMBERS],
  ["count", { down: "v == 0" }, NUMBERS],
  ["toggle", { when: "v" }, NUMBERS],
  ["latch", { set: "v == 3", reset: "v == 0" }, NUMBERS],
  ["debounce", { path: "v", time: 40 }, NUMBERS],
  ["delay", { time: 150 }, NUMBERS],
  [
    "zones",
    { zones: { a: { x: 0, y: 0, radius: 1 } }, linger: 60, settle: 30 },
    [[], [{ x: 0, y: 0, id: 1 }], [{ x: 0, y: 0, id: 2 }]],
  ],
])("%s", (use, params, values) => {
  const ofKey = (outputs, wanted) =>
    outputs.filter(({ key }) => key === wanted).map(({ time, value }) => [time, value]);

  /** A last object, of a key of its own, lets recorded time pass. */
  async function replay(rows, state) {
    const run = await start(use, params, { source: { live: false }, key: "room", state });
    for (const [ms, value] of rows) run.input("in").push(value, ms * 1000);
    await run.stop();
    return run.outputs("node");
  }

  test("gives each key the same live, replayed, alone, and resumed from saved state", async () => {
    const event = fc.tuple(
      fc.integer({ min: 0, max: 90 }),
      fc.constantFrom("p", "q"),
      fc.constantFrom(...values),
    );
    let results = 0;
    const property = fc.asyncProperty(fc.array(event, { minLength: 8, maxLength: 16 }), async (events) => {
      let now = 0;
      const rows = events.map(([gap, room, v]) => {
        now += gap;
        return [now, { room, v }];
      });
      const end = [now + 5000, { room: "end", v: values[0] }];
      const live = (await play(use, params, rows, { key: "room" })).outputs("node");
      const replayed = await replay([...rows, end]);
      const state = folderWith();
      const resumed = [
        ...(await replay(rows.slice(0, 5), state)),
        ...(await replay([...rows.slice(5), end], state)),
      ];
      const alone = await replay([...rows.filter(([, { room }]) => room === "p"), end]);
      expect(ofKey(alone, "p")).toEqual(ofKey(live, "p"));
      for (const key of ["p", "q"]) {
        expect(ofKey(replayed, key)).toEqual(ofKey(live, key));
        expect(ofKey(resumed, key)).toEqual(ofKey(live, key));
      }
      results += live.length;
    });
    await fc.assert(property, { seed: 2, numRuns: 8 });
    expect(results).toBeGreaterThan(16);
  });
});

test("a fade whose peer crashes half-way arrives whole", async () => {
  const list = [
    { look: { x: 1 }, fade: "3s", follow: "100ms" },
    { look: { x: 0 }, fade: "500ms", next: 1 },
  ];
  const nodes = {
    tick: { use: "timer", with: { every: "100ms", count: 80, live: false } },
    go: { use: "map", from: "tick", with: { expression: "value % 40 == 0" } },
    show: { use: "cues", from: "go", with: { list }, where: "desk" },
    soft: { use: "ramp", from: "show", with: { time: "200ms" }, where: "desk" },
    out: { use: "log-out", from: "soft" },
  };
  const { stdout } = await tutti(["simulate", "flow.yaml", "--fault", "crash:show@1.51s", "--json"], {
    cwd: folderWith({ "flow.yaml": { nodes } }),
  });
  const { actuators, peers } = JSON.parse(stdout);
  expect(peers.filter(({ alive }) => !alive)).toHaveLength(1);
  expect(actuators.out).toMatchObject({ expected: 302, delivered: 302, altered: 0, extra: 0, outOfOrder: 0 });
});

test.each([
  ["ramp", {}, /"time", or both/],
  ["ramp", { up: 1 }, /"time", or both/],
  ["ramp", { time: 1, down: 1 }, /Both "time" and "down"/],
  ["ramp", { time: 1, every: 0 }, /above zero/],
  ["cues", { list: [] }, /from 1 to/],
  ["cues", { list: ["dawn"] }, /must be a map/],
  ["cues", { list: [{ fdae: 1 }] }, /Unknown setting "fdae"/],
  ["cues", { list: [{ fade: "-1s" }] }, /must be a duration/],
  ["cues", { list: [{ name: 2 }, {}] }, /Two cues are named "2"/],
  ["cues", { list: [{ next: "x" }] }, /no cue "x"/],
  ["cues", { list: [{ look: { color: null } }] }, /level is empty/],
  ["cues", { list: [{ look: ["#ff88"] }] }, /not a colour/],
  ["cues", { list: [{ follow: 0 }, { follow: 0 }, { follow: 0, next: 2 }] }, /"2" is in a loop/],
  ["states", { states: {} }, /no states/],
  ["states", { states: { 1: {} } }, /cannot be the name/],
  ["states", { states: { a: { when: { b: "x" } } } }, /no state "b"/],
  ["states", { states: { a: { when: "x" } } }, /must be a map/],
  ["states", { states: { a: { when: { a: "x >" } } } }, /Expected a value/],
  ["states", { states: { a: { after: 5 } } }, /both "after" and "next"/],
  ["states", { states: { a: { after: 0, next: "a" } } }, /above zero/],
  ["states", { states: { a: {} }, initial: "b" }, /no state "b"/],
  ["count", { wrap: true }, /no "max"/],
  ["count", { max: 1, initial: 2 }, /outside the limits/],
  ["latch", { reset: "(" }, /Expected a value/],
])("%s refuses %j", async (use, params, message) => {
  await expect(start(use, params)).rejects.toThrow(message);
});

test("a mistake in a cue is shown at its line", async () => {
  const flow = `nodes:
  go: { use: timer }
  show:
    use: cues
    from: go
    with:
      list:
        - { name: a }
        - { name: b, fade: slow }
`;
  const { stderr } = await tutti(["check"], { cwd: folderWith({ "flow.yaml": flow }) });
  expect(stderr).toContain("flow.yaml:9:28");
});
