import { expect, test } from "vitest";
import { folderWith, jsonLines, tutti } from "./support/command.ts";
import { recorded, rowsOf, runToEnd } from "./support/runs.ts";

const HOUR = 3_600_000;

/** Gives `aggregate` an object each quarter of an hour, and returns `[end, result]` for each whole window. */
async function windowsFrom(start, hours, params) {
  const rows = Array.from({ length: hours * 4 + 1 }, (_, index) => [
    Date.parse(start) + (index * HOUR) / 4,
    1,
  ]);
  const run = await runToEnd({
    in: { use: recorded(rows, 100) },
    node: { use: "aggregate", from: "in", with: { compute: "count", ...params } },
  });
  return rowsOf(run, "node")
    .slice(0, -1)
    .map(([time, value]) => [new Date(time).toISOString().slice(0, 16), value]);
}

test("a log is summed by the days of its own zone", async () => {
  const zone = "America/Sao_Paulo";
  const nodes = {
    meter: { use: "log-in", with: { path: "meter.csv", zone } },
    daily: { use: "aggregate", from: "meter", with: { path: "kwh", window: "1d", zone, compute: "sum" } },
    out: { use: "log-out", from: "daily" },
  };
  const meter = "time,kwh\n2024-05-06 08:00,1\n2024-05-06 22:30,1\n2024-05-07 08:00,5\n2024-05-07 22:30,5\n";
  const { stdout } = await tutti(["run"], {
    cwd: folderWith({ "flow.yaml": { nodes }, "meter.csv": meter }),
  });
  expect(jsonLines(stdout).map(({ value }) => value)).toEqual([2, 10]);
});

test.each([
  "Europe/Berlin",
  // Its clocks skipped midnight, and went back from it.
  "America/Sao_Paulo",
  // Its clocks showed midnight twice.
  "America/Havana",
  "Australia/Lord_Howe",
])("each day of 2018 in %s has the objects of its date, at their true rate", async (zone) => {
  const { format } = new Intl.DateTimeFormat("en", { timeZone: zone });
  const start = "2018-01-01T00:00Z";
  const counts = new Map();
  for (let quarter = 0; quarter <= 365 * 96; quarter++) {
    const date = format(Date.parse(start) + (quarter * HOUR) / 4);
    counts.set(date, (counts.get(date) ?? 0) + 1);
  }
  const days = await windowsFrom(start, 365 * 24, { window: "1d", zone, compute: ["count", "rate"] });
  expect(days.map(([, { count }]) => count)).toEqual([...counts.values()].slice(0, -1));
  expect(days.slice(1).filter(([, { count }]) => count !== 96)).toHaveLength(2);
  for (const [, { rate }] of days.slice(1)) expect(rate).toBeCloseTo(1 / 900, 12);
});

test("overlapping days, hours in a repeated hour, and fixed offsets", async () => {
  const zone = "Europe/Berlin";
  expect(await windowsFrom("2024-10-25T22:00Z", 97, { window: "2d", every: "1d", zone })).toEqual([
    ["2024-10-26T22:00", 96],
    ["2024-10-27T23:00", 196],
    ["2024-10-28T23:00", 196],
    ["2024-10-29T23:00", 192],
  ]);
  expect(await windowsFrom("2024-10-26T23:00Z", 4, { window: "1h", zone })).toEqual(
    [0, 1, 2, 3].map((hour) => [`2024-10-27T0${hour}:00`, 4]),
  );
  expect(await windowsFrom("2024-01-01T00:00Z", 24, { window: "1d", zone: "+05:30" })).toEqual([
    ["2024-01-01T18:30", 74],
  ]);
});

test.each([
  ["Z", "2024-01-02T00:00"],
  ["utc", "2024-01-02T00:00"],
  ["GMT-3", undefined],
  ["GMT-03", "2024-01-01T03:00"],
  ["+0100", "2024-01-01T23:00"],
  ["+24:00", undefined],
])("the zone %s means here what it does for a log", async (zone, end) => {
  const windows = windowsFrom("2024-01-01T00:00Z", 24, { window: "1d", zone });
  if (end) expect((await windows)[0][0]).toBe(end);
  else await expect(windows).rejects.toThrow(/not a time zone/);
});

test.each([
  [{ window: "1d", zone: "Mars/Olympus" }, /not a time zone/],
  [{ window: "1d", zone: "UTC", sliding: true }, /sliding window/],
  [{ window: "1d", every: "7h", zone: "UTC" }, /whole number/],
])("%j is refused", async (params, message) => {
  await expect(windowsFrom("2024-01-01", 0, params)).rejects.toThrow(message);
});
