import { join } from "node:path";
import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { folderWith } from "../../../../test/support/command.ts";
import { connectorContext } from "../../../../test/support/connector.ts";
import { MistakeError } from "../../../core/errors.ts";
import { logIn } from "../log-in.ts";
import { LiveReader } from "./live.ts";

/** What each chunk gives at once, and then the end of the input. */
async function feed(chunks, settings = {}) {
  const bad = [];
  const reader = new LiveReader(
    "log",
    { live: true, ...settings },
    { note() {}, warn() {}, unreadable: (_, line) => bad.push(line) },
  );
  const given = [];
  for (const chunk of [...chunks.map((text) => Buffer.from(text)), undefined])
    given.push(await reader.take(chunk));
  return {
    values: given.map((rows) => rows.map(({ value }) => value)),
    times: given.flat().map(({ time }) => time),
    bad,
  };
}

it.each([
  [["Booting sensor\r\n", "a,b\r", "\n1,", "2\r", "\n"], [[], [], [], [{ a: 1, b: 2 }], [], []], []],
  [["a,b,c\n", "1,2\n", "1,2,3\n"], [[], [], [{ a: 1, b: 2, c: 3 }], []], [2]],
  [["a,b\n", "1,2,3\n", "4,5\n"], [[], [], [{ a: 4, b: 5 }], []], [2]],
  [["a,b\n1,2\n", '3,"4\n', "5,6\n"], [[{ a: 1, b: 2 }], [], [{ a: 5, b: 6 }], []], [3]],
  [['"v":1}\n', '{"v":2}\n'], [[], [{ v: 2 }], []], [1]],
  [['[{"x":1},{"x":2}]\n'], [[[{ x: 1 }, { x: 2 }]], []], []],
  [["go\n", "stop\n"], [[], [{ c1: "go" }, { c1: "stop" }], []], []],
  [["level\n", "5"], [[], [], [{ level: 5 }]], []],
])("gives each row of %j as soon as it can", async (chunks, values, bad) => {
  expect(await feed(chunks)).toMatchObject({ values, bad });
});

it("waits for a second row to show the unit, but not for ever", async () => {
  expect((await feed(["t\n0\n", "0.5\n"], { time: ["t"] })).times).toEqual([0, 500_000]);
  await expect(new LiveReader("log", { time: ["t"] }, {}).take(Buffer.from("t\n1\n2\n3\n"))).rejects.toThrow(
    "`unit`",
  );
});

it("pauses while the workflow is full", async () => {
  const path = join(folderWith({ log: "1\n2\n" }), "log");
  const emit = vi.fn(() => false);
  const resumes = [];
  const ready = () => new Promise((resolve) => resumes.push(resolve));
  const { context, told } = connectorContext({ path: [path], live: true }, { emit, ready });
  await logIn.listen(context);
  for (const count of [1, 2]) {
    await vi.waitFor(() => expect(resumes).toHaveLength(1), 20_000);
    expect([emit.mock.calls.length, told.ended]).toEqual([count, false]);
    resumes.pop()();
  }
  await vi.waitFor(() => expect(told.ended).toBe(true), 20_000);
});

it("reads any text, or says what is wrong with it", async () => {
  const pieces = [
    ...'\n\n\n\r,,;\t "#%-.é{}[]:\0',
    "1",
    "0.5",
    "1,5",
    "time",
    "2025-01-02",
    "03/04/2025",
    "10:00",
    '{"time":',
    "sep=;",
  ];
  const texts = fc
    .array(fc.constantFrom(...pieces), { maxLength: 25, size: "max" })
    .map((chosen) => chosen.join(""));
  await fc.assert(
    fc.asyncProperty(
      texts,
      texts,
      fc.constantFrom(undefined, ["1"], ["time"]),
      async (first, second, time) => {
        const result = await feed([first, second], { time }).catch((error) => error);
        if (result instanceof Error) expect(result).toBeInstanceOf(MistakeError);
        else
          expect(result.times.every((stamp) => stamp === undefined || Number.isSafeInteger(stamp))).toBe(
            true,
          );
      },
    ),
    { seed: 1, numRuns: 3_000 },
  );
});

const byLine = (...lines) => lines.map((line) => `${line}\r\n`);
const BOOT = [
  "ets Jul 29 2019 12:21:46",
  "",
  "rst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)",
  "configsip: 0, SPIWP:0xee",
  "clk_drv:0x00,q_drv:0x00,d_drv:0x00",
  "mode:DIO, clock div:1",
  "load:0x3fff0030,len:1184",
  "load:0x40078000,len:13232",
  "load:0x40080400,len:3028",
  "entry 0x400805e4",
];

it.each([
  [["21.5,40,7", "21.6,41,8"], { c1: 21.5, c2: 40, c3: 7 }],
  [["21.5,40", "21.6,41"], { c1: 21.5, c2: 40 }],
  [["21.5", "21.6"], { c1: 21.5 }],
  [["temp,hum", "21.5,40", "21.6,41"], { temp: 21.5, hum: 40 }],
  [["temp:21.5,hum:40", "temp:21.6,hum:41"], { temp: 21.5, hum: 40 }],
  [["temp:21.5", "temp:21.6"], { temp: 21.5 }],
  [['{"temp":21.5}', '{"temp":21.6}'], { temp: 21.5 }],
])("reads %j with or without a board's boot text, by the line or at once", async (rows, first) => {
  for (const lines of [byLine(...rows), byLine(...BOOT, ...rows)]) {
    for (const chunks of [lines, [lines.join("")]]) {
      const values = (await feed(chunks)).values.flat();
      expect([values.length, values[0]], chunks.join("|")).toEqual([2, first]);
    }
  }
});

it("reports the boot text of a restart, and keeps the form", async () => {
  const rows = Array(10).fill("1.5,2");
  const { values, bad } = await feed(byLine(...rows, ...BOOT, "3.5,4"));
  expect([values.flat().length, values.flat().at(-1), bad.length]).toEqual([11, { c1: 3.5, c2: 4 }, 9]);
});

it("judges afresh when what it took for rows was a greeting", async () => {
  const { values, bad } = await feed(byLine("115200", "1,2,3", "4,5,6", "7,8,9", "oops"));
  expect([
    values
      .flat()
      .slice(1)
      .map(({ c3 }) => c3),
    bad,
  ]).toEqual([[3, 6, 9], [5]]);
});

it("gives each fix with the sentence that ends it, once one has shown which that is", async () => {
  const { values } = await feed(
    byLine(
      "$GPGLL,5000.1000,N,00800.2000,E,101559.00,A,A*6E",
      "$GPZDA,101559.00,20,03,2024,00,00*6A",
      "$GPGLL,5000.1000,N,00800.2000,E,101600.00,A,A*61",
      "$GPZDA,101600.00,20,03,2024,00,00*65",
    ),
    { time: ["time"] },
  );
  expect(values.map((fixes) => fixes.map(({ time }) => time))).toEqual([
    [],
    [],
    ["2024-03-20T10:15:59.000Z"],
    ["2024-03-20T10:16:00.000Z"],
    [],
  ]);
});

it("counts live rows at `rate`, and carries their clock past midnight", async () => {
  expect((await feed(byLine("5", "3"), { rate: 4 })).times).toEqual([0, 250_000]);
  expect((await feed(byLine("23:59:59 5", "00:00:00 3"), { time: ["1"] })).times).toEqual([
    86_399e6, 86_400e6,
  ]);
});

it("passes over boot text whose lines have as many commas as each other", async () => {
  const boot = [
    "ets Jan 8 2013,rst cause:2, boot mode:(3)",
    "load 0x4010f000, len 1384, room 16",
    "tail 8",
    "chksum 0x2d",
  ];
  expect((await feed(byLine(...boot, "1.5,2"))).values.flat()).toEqual([{ c1: 1.5, c2: 2 }]);
});
