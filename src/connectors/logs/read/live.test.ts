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
    { note() {}, unreadable: (line) => bad.push(line) },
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
  expect((await feed(["t\n0\n", "0.5\n"], { time: "t" })).times).toEqual([0, 500_000]);
  await expect(new LiveReader("log", { time: "t" }, {}).take(Buffer.from("t\n1\n2\n3\n"))).rejects.toThrow(
    "`unit`",
  );
});

it("pauses while the workflow is full", async () => {
  const path = join(folderWith({ log: "1\n2\n" }), "log");
  const emit = vi.fn(() => false);
  const resumes = [];
  const ready = () => new Promise((resolve) => resumes.push(resolve));
  const { context, told } = connectorContext({ path, live: true }, { emit, ready });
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
    fc.asyncProperty(texts, texts, fc.constantFrom(undefined, "1", "time"), async (first, second, time) => {
      const result = await feed([first, second], { time }).catch((error) => error);
      if (result instanceof Error) expect(result).toBeInstanceOf(MistakeError);
      else
        expect(result.times.every((stamp) => stamp === undefined || Number.isSafeInteger(stamp))).toBe(true);
    }),
    { seed: 1, numRuns: 3_000 },
  );
});
