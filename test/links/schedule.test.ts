import { getPosition } from "suncalc";
import { buildWorkflow, startWorkflow, testWorkflow } from "tuttiflow";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { eventually } from "../devices/support.ts";
import { folderWith, jsonLines, tutti } from "../support/command.ts";

const BERLIN = { zone: "Europe/Berlin", latitude: 52.52, longitude: 13.405 };
const TROMSO = { zone: "Europe/Oslo", latitude: 69.65, longitude: 18.96 };
const HOUR = 3_600_000;

const build = (params) => buildWorkflow({ nodes: { it: { use: "schedule", with: params } } });
const utc = (ms) => new Date(ms).toISOString().slice(5, 16).replace("T", " ");

/** `[milliseconds, value]` for all that it gives as recorded input. */
async function listed(params, start, hours) {
  const run = await startWorkflow(await build({ ...params, live: false, start, duration: `${hours}h` }));
  const found = [];
  run.subscribe("it", (value, time) => found.push([time / 1_000, value]));
  await run.finished;
  return found;
}

const timesOf = async (...question) => (await listed(...question)).map(([time]) => utc(time));

/** Starts live at an instant, on a test's clock. */
async function startAt(params, startMs) {
  const start = `${new Date(startMs).toISOString().slice(0, 19)}Z`;
  const run = await testWorkflow(await build({ ...params, start }));
  onTestFinished(() => run.abort());
  const found = () => run.outputs("it").map(({ time, value }) => [startMs + time / 1_000, value]);
  return { run, found };
}

describe("when the clocks change", () => {
  test("a time that is skipped comes as the gap ends, and one that is repeated comes once", async () => {
    const params = { ...BERLIN, at: "02:30" };
    expect(await timesOf(params, "2026-03-28", 71)).toEqual(["03-28 01:30", "03-29 01:00", "03-30 00:30"]);
    expect(await timesOf(params, "2026-10-24", 73)).toEqual(["10-24 00:30", "10-25 00:30", "10-26 01:30"]);
  });

  test.each([
    ["Europe/Berlin", "2026-03-28T22:00Z"],
    ["Europe/Berlin", "2026-10-24T22:00Z"],
    ["America/New_York", "2026-11-01T03:00Z"],
    ["America/Santiago", "2026-09-06T01:00Z"],
    ["Australia/Lord_Howe", "2026-04-04T12:00Z"],
  ])("a pattern of all hours keeps its pace in %s from %s", async (zone, start) => {
    const times = (await listed({ zone, at: "*/15 * * * *" }, start, 6)).map(([time]) => time);
    expect(times).toEqual(Array.from({ length: 24 }, (_, step) => Date.parse(start) + (step * HOUR) / 4));
  });

  test.each(["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"])(
    "a time of day in %s comes once on each day of a year, as soon as the wall clock has reached it",
    async (timeZone) => {
      const wall = new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "short" });
      for (const at of ["00:15", "01:45", "02:15", "23:30"]) {
        const found = await listed({ zone: timeZone, at }, "2026-01-01", 365 * 24);
        expect(found).toHaveLength(365);
        for (const [day, [time]] of found.entries()) {
          const wanted = `${new Date(Date.UTC(2026, 0, 1 + day)).toISOString().slice(0, 10)} ${at}`;
          const reached = [time - HOUR, time - HOUR / 2, time - 1, time].map(
            (ms) => wall.format(ms) >= wanted,
          );
          expect(reached, wanted).toEqual([false, false, false, true]);
        }
      }
    },
  );
});

test("days of the week, cron patterns and several times", async () => {
  const at = ["fri-mon 08:00", "Tue, Thursday 8:00:30", "0 12 29 2 *", "0 8 * * wed"];
  const found = await listed({ zone: "+01:00", at }, "2028-02-26", 7 * 24);
  expect(found.map(([, value]) => at.indexOf(value))).toEqual([0, 0, 0, 1, 2, 3, 1, 0]);
  expect(found[3][0]).toBe(Date.parse("2028-02-29T07:00:30Z"));
});

describe("the sun", () => {
  // From PyEphem 4.2.1, for the sun's centre at 0.833° and 6° below the horizon.
  test.each([
    ["sunrise", { latitude: 52.52, longitude: 13.405, zone: "Europe/Berlin" }, "2026-03-29T04:48:04Z"],
    ["sunset", { latitude: 52.52, longitude: 13.405, zone: "Europe/Berlin" }, "2026-10-25T15:50:25Z"],
    ["dusk", { latitude: -33.87, longitude: 151.21, zone: "UTC" }, "2026-01-10T09:38:24Z"],
    ["dawn", { latitude: 21.31, longitude: -157.86, zone: "UTC" }, "2026-07-04T15:29:27Z"],
    ["sunset", { latitude: 69.65, longitude: 18.96, zone: "UTC" }, "2026-05-10T21:02:07Z"],
  ])("%s at %j is at %s", async (at, place, expected) => {
    const [[time]] = await listed({ ...place, at }, expected.slice(0, 10), 24);
    expect(Math.abs(time - Date.parse(expected))).toBeLessThan(20_000);
  });

  test("an offset moves the time", async () => {
    const found = await listed(
      { ...BERLIN, at: ["sunset", "sunset - 30min", "sunset+1.5h"] },
      "2026-01-10",
      24,
    );
    expect(found.map(([time]) => (time - found[1][0]) / 60_000)).toEqual([-30, 0, 90]);
  });

  test.each([
    ["Tromsø", TROMSO],
    ["Svalbard", { latitude: 78.22, longitude: 15.65 }],
    ["McMurdo", { latitude: -77.85, longitude: 166.67 }],
    ["the South Pole", { latitude: -90, longitude: 0 }],
  ])("in %s, it is night just while the sun is down, all year", async (_, place) => {
    const spans = await listed({ ...place, between: ["sunset", "sunrise"] }, "2026-01-01T00:00Z", 365 * 24);
    const values = { sunset: true, sunrise: false };
    expect(await listed({ ...place, values }, "2026-01-01T00:00Z", 365 * 24)).toEqual(spans);
    for (let time = Date.UTC(2026, 0, 1); time < Date.UTC(2027, 0, 1); time += HOUR / 2) {
      const height = getPosition(new Date(time), place.latitude, place.longitude).altitude + 0.349;
      if (Math.abs(height) > 0.01 && spans.findLast(([since]) => since <= time)[1] !== height < 0)
        throw new Error(`wrong at ${utc(time)}`);
    }
    expect(spans.length).toBeGreaterThanOrEqual(3);
  });

  test("under the midnight sun no lamp comes on, and the next sunset is found", async () => {
    const lamps = [
      ["sunset-30min", "sunrise+30min"],
      ["sunset", "23:00"],
      ["sunset", "06:00"],
      ["22:00", "sunrise"],
    ];
    for (const between of lamps)
      expect((await listed({ ...TROMSO, between }, "2026-06-20", 72)).map(([, on]) => on)).toEqual([false]);
    expect((await timesOf({ ...TROMSO, at: "sunset" }, "2026-06-20", 40 * 24))[0]).toMatch(/^07-2[56]/);
  });

  test("in the polar night, the evening starts at solar noon", async () => {
    const found = await timesOf({ ...TROMSO, between: ["sunset", "23:00"] }, "2026-12-21", 24);
    expect(found).toEqual(["12-20 23:00", "12-21 10:42", "12-21 22:00"]);
  });

  test.each([
    [["sunset", "20:00"], "2026-06-20", [false]],
    [["sunset", "20:00"], "2026-12-20", [false, true, false]],
    [["06:30", "sunrise"], "2026-06-20", [false]],
    [["06:30", "sunrise"], "2026-12-20", [false, true, false]],
    [["sunset", "01:00"], "2026-06-20", [true, false, true]],
    [["sunrise", "00:00"], "2026-06-20", [false, true]],
    [["sunset-1h", "sunset+1h"], "2026-06-20", [false, true, false]],
    [["sunset+4h", "sunrise-4h"], "2026-06-20", [false]],
    [["fri 22:00", "06:00"], "2026-06-20", [true, false]],
  ])("between %j on %s gives %j", async (between, day, expected) => {
    expect((await listed({ ...BERLIN, between }, day, 24)).map(([, on]) => on)).toEqual(expected);
  });
});

describe("over a restart", () => {
  test("each time comes once, wherever in the repeated hour the restart falls", async () => {
    const params = { ...BERLIN, at: ["02:00", "02:30", "03:00", "*/20 * * * *"] };
    const start = Date.parse("2026-10-24T23:35Z");
    const whole = await listed(params, "2026-10-24T23:35Z", 3);
    expect(whole).toHaveLength(12);
    for (let minutes = 11; minutes < 180; minutes += 20) {
      const [before, after] = [await startAt(params, start), await startAt(params, start + minutes * 60_000)];
      await before.run.advance(`${minutes}min`);
      await after.run.advance(`${180 - minutes}min`);
      expect([...before.found(), ...after.found()]).toEqual(whole);
    }
  });

  test.each([
    ["2026-01-10T03:00Z", BERLIN, "night"],
    ["2026-01-10T11:00Z", BERLIN, "day"],
    ["2026-06-20T22:45Z", TROMSO, "day"],
    ["2026-12-20T10:45Z", TROMSO, "night"],
  ])("at %s it knows at once whether it is day", async (start, place, expected) => {
    const params = { ...place, values: { sunrise: "day", sunset: "night" } };
    const { run, found } = await startAt(params, Date.parse(start));
    await run.advance("1s");
    expect(found()).toEqual([[Date.parse(start), expected]]);
  });

  test("the value that holds may be from years ago, or from a dense pattern", async () => {
    const values = { "0 0 29 2 *": "leap", "* * * * 1 *": "january" };
    expect((await listed({ zone: "UTC", values }, "2024-12-31", 1))[0][1]).toBe("leap");
    expect((await listed({ zone: "UTC", values }, "2027-12-31", 1))[0][1]).toBe("january");
  });
});

describe("when the machine's clock is set", () => {
  afterEach(() => vi.restoreAllMocks());

  test("what holds is put right, and what was missed is counted and not rung", async () => {
    const soon = new Date(Date.now() + HOUR).toISOString().slice(11, 16);
    const later = new Date(Date.now() + 3 * HOUR).toISOString().slice(11, 16);
    const nodes = {
      lamp: { use: "schedule", with: { zone: "UTC", between: [soon, later] } },
      bell: { use: "schedule", with: { zone: "UTC", at: soon } },
    };
    const run = await startWorkflow(await buildWorkflow({ nodes }), { onEvent() {} });
    onTestFinished(() => run.abort());
    const seen = [];
    for (const node of ["lamp", "bell"]) run.subscribe(node, (value) => seen.push(value));
    await eventually(() => expect(seen).toEqual([false]));
    const { now } = Date;
    vi.spyOn(Date, "now").mockImplementation(() => now() + 2 * HOUR);
    await eventually(() => expect(run.stats().nodes.bell.dropped).toEqual({ missed: 1 }));
    await eventually(() => expect(seen).toEqual([false, true]));
  });
});

test("a recording of it replays", async () => {
  const it = { use: "schedule", with: { at: "* * * * * *", duration: "1.5s" } };
  const cwd = folderWith({ "flow.json": { nodes: { it, out: { use: "log-out", from: "it" } } } });
  const live = await tutti(["record", "flow.json", "take.mcap"], { cwd });
  expect(jsonLines(live.stdout)[0].value).toBe("* * * * * *");
  expect((await tutti(["replay", "flow.json", "take.mcap"], { cwd })).stdout).toBe(live.stdout);
});

test.each([
  [{}, /one of `at`/],
  [{ at: "07:00", between: ["08:00", "09:00"] }, /one of `at`/],
  [{ between: "07:00" }, /two times/],
  [{ at: "24:00" }, /00:00 to 23:59/],
  [{ at: "7pm" }, /no time of day/],
  [{ at: "mo-fr 07:00" }, /"mo" is not a day/],
  [{ at: "sunset" }, /needs a place/],
  [{ ...BERLIN, at: "sunset-30" }, /such as 30min/],
  [{ at: "61 * * * *" }, /minute/],
  [{ at: "0 0 31 2 *" }, /no date matches/],
  [{ at: "07:00", zone: "Europe/Berlim" }, /no time zone/],
  [{ at: "07:00", start: "2026-02-30" }, /not a date/],
  [{ at: "07:00", live: false }, /needs a `start`/],
])("%j is refused", (params, message) => expect(build(params)).rejects.toThrow(message));
