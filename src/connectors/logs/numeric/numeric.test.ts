// Lines of plain numbers take a quicker way in and out, which must give what the ordinary way does.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { folderWith } from "../../../../test/support/command.ts";
import { connectorContext } from "../../../../test/support/connector.ts";
import { read } from "../../../../test/support/logs.ts";
import { logOut } from "../log-out.ts";
import { exactMicros, numberOrDigits, plainNumber } from "../read/numbers.ts";
import * as jobs from "./jobs.ts";
import * as running from "./run-job.ts";

const { doJob, takeSlot } = jobs;
const slot = takeSlot();
const digits = (maxLength) =>
  fc.string({ unit: fc.constantFrom(..."0001234567899"), minLength: 1, maxLength, size: "max" });
const optional = (text) => fc.oneof(fc.constant(""), text);
const decimals = fc
  .tuple(
    optional(fc.constant("-")),
    fc.oneof(digits(3), digits(22)),
    optional(fc.oneof(digits(6), digits(22)).map((part) => `.${part}`)),
    optional(fc.tuple(fc.constantFrom("e", "E-", "e+"), digits(3)).map((parts) => parts.join(""))),
  )
  .map((parts) => parts.join(""));

it("reads a number and its time exactly as the parser does, or leaves the line to it", () => {
  let taken = 0;
  fc.assert(
    fc.property(decimals, fc.constantFrom(6, 3, 0, -3, -3), fc.constantFrom(0, 1), (cell, shift, columns) => {
      const end = Buffer.from(slot.text.buffer).write(`${cell}\n`);
      const form = {
        columns,
        timeColumn: shift < 0 && columns > 0 ? -1 : 0,
        delimiter: 0x2c,
        point: 0x2e,
        shift,
      };
      if (doJob({ form, start: 0, end }, slot).rows === 0) return;
      taken++;
      if (form.timeColumn === 0) expect(slot.times[0]).toBe(exactMicros(cell, 0, cell.length, shift));
      if (columns > 0) expect(slot.cells[0]).toBe(numberOrDigits(plainNumber(cell)));
    }),
    { seed: 1, numRuns: 8_000 },
  );
  expect(taken).toBeGreaterThan(3_000);
});

it("writes each number as String does", () => {
  const scaled = fc.tuple(fc.maxSafeInteger(), fc.nat(16), fc.nat(8));
  const numbers = fc.oneof(
    fc.double(),
    scaled.map(([whole, length, places]) => (whole % 10 ** length) / 10 ** places),
    fc.tuple(fc.nat(9e7), fc.constantFrom(-1, 0)).map(([high, off]) => high * 1e8 + off),
  );
  const cells = fc.sample(numbers, { seed: 1, numRuns: 15_000 });
  slot.cells.set(cells);
  const { end } = doJob({ rows: cells.length, pieces: ["°", "\n"], missing: "none" }, slot);
  const written = Buffer.from(slot.text.subarray(0, end)).toString().split("\n").slice(0, -1);
  expect(written).toEqual(cells.map((cell) => `°${Number.isFinite(cell) ? cell : "none"}`));
});

/** Gives what `work` gives with the quick way and without it, and checks that the quick way did take rows. */
async function bothWays(work) {
  const runJob = vi.spyOn(running, "runJob").mockImplementation(doJob);
  const quick = await work();
  expect(runJob.mock.results.reduce((rows, { value }) => rows + value.rows, 0)).toBeGreaterThan(500);
  vi.spyOn(jobs, "canDoJobs").mockReturnValue(false);
  const ordinary = await work();
  vi.restoreAllMocks();
  return [quick, ordinary].map((result) =>
    JSON.stringify(result)
      .replace(/tutti-\w+/g, "")
      .split("},"),
  );
}

const ROWS = Array.from(
  { length: 3_600 },
  (_, row) => `${(row / 8).toFixed(3)},${(row % 97) - 40}.25,${row % 5 ? row : ""},1e-3`,
);
const tableWith = (odd = []) =>
  `time,a,b,c\n${[...ROWS.slice(0, 2_000), ...odd, ...ROWS.slice(2_000)].join("\n")}\n`;
const TABLE = tableWith();

it.each([
  ["commas", TABLE, {}],
  ["CRLF and spaces after commas", TABLE.replaceAll("\n", "\r\n").replaceAll(",", ", "), {}],
  ["decimal commas", TABLE.replaceAll(",", ";").replaceAll(".", ","), { offset: -5 }],
  ["spaces", TABLE.replaceAll(",,", ",0,").replaceAll(",", " "), { value: "a" }],
  ["a delimiter ending each line", TABLE.replaceAll("\n", ",\n"), {}],
  ["a rate, and lines to skip", TABLE, { rate: 7, skip: 1 }],
  ["times that fall", TABLE, { time: "a", unit: "ms" }],
  ["no last line end", TABLE.trimEnd(), { order: "file" }],
  ...[
    "# 250,1,2,3",
    "250,1,2",
    "250,007,2,3",
    ",,,",
    '250,"1\n250,1,2,3\n",2,3',
    "250,1\r250,1,2,3",
    "1,1,2,3",
  ].map((odd) => [JSON.stringify(odd), tableWith([odd]), {}]),
  ["gzip", gzipSync(TABLE.repeat(5), { level: 0 }), { value: "b", order: "file" }],
])("reads a table with %s alike both ways", async (_, content, params) => {
  const [quick, ordinary] = await bothWays(() => read(content, params));
  expect(quick).toEqual(ordinary);
});

const pair = (row) => ({
  'a"°': { x: row / 8, y: row % 7 ? -row / 3 : null },
  b: row % 11 ? row : Number.NaN,
});
const ODD_VALUES = [
  { b: 1, 'a"°': { x: 1, y: 2 } },
  { ...pair(1), late: 1 },
  { ...pair(1), b: "text" },
  { b: 1 },
  5,
];

it.each(["out.csv", "out.jsonl"])("writes %s alike both ways, also where the shape changes", async (name) => {
  const [quick, ordinary] = await bothWays(async () => {
    const path = join(folderWith(), name);
    const resource = await logOut.open(connectorContext({ path }).context);
    for (let row = 1; row <= 26_000; row++) {
      const value = row % 5_000 === 0 ? ODD_VALUES[row / 5_000 - 1] : pair(row);
      await logOut.process(value, { resource, wallTime: 17e14 + row, key: undefined });
    }
    await logOut.close(resource, true);
    return readFileSync(path, "utf8");
  });
  expect(quick.join() === ordinary.join()).toBe(true);
});
