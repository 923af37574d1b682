import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { folderWith, jsonLines, startTutti, tutti } from "./support/command.ts";
import { lacks, lacksProgram, lacksSharedData, sharedData } from "./support/needs.ts";

const RUN = ["run", "flow.json"];

function copyFlow(input, output = {}, files = {}) {
  const nodes = { log: { use: "log-in", with: input }, out: { use: "log-out", from: "log", with: output } };
  return folderWith({ "flow.json": { nodes }, ...files });
}

const countingLog = (rows) =>
  `time_ms,row\n${Array.from({ length: rows }, (_, row) => `${row},${row}\n`).join("")}`;

describe("recorded logs", () => {
  it.each(["in.csv", "-"])(
    "gives the stably sorted rows of a large log out of order, from %s",
    async (path) => {
      const rows = Array.from({ length: 45_000 }, (_, row) => ({ time: (row * 7_919) % 9_973, row }));
      const log = `time_us,row,pad\n${rows.map(({ time, row }) => `${time},${row},${"x".repeat(200)}\n`).join("")}`;
      const cwd = copyFlow({ path, value: "row" }, {}, { "in.csv": log });
      const { status, stdout } = await tutti(RUN, { cwd, input: path === "-" ? log : "" });
      const sorted = rows
        .sort((a, b) => a.time - b.time)
        .map(({ time, row }) => `{"time":${time},"value":${row}}\n`);
      expect([status, stdout === sorted.join("")]).toEqual([0, true]);
    },
  );

  it("reports and counts a bad row, and goes on", async () => {
    const cwd = copyFlow({ path: "in.csv" }, {}, { "in.csv": "time,v\n0.5,1\n1.5\n2.5,3\n" });
    const { status, stdout, stderr } = await tutti(RUN, { cwd });
    expect([status, jsonLines(stdout).length]).toEqual([0, 2]);
    expect(stderr).toMatch(/in\.csv:3: The row has 1 field, not 2[\s\S]*unreadable/);
  });

  it("stops at a mistake with status 2, and leaves the last output alone", async () => {
    const files = { "in.csv": "date,v\n03/04/2025,1\n", "out.csv": "kept" };
    const cwd = copyFlow({ path: "in.csv" }, { path: "out.csv" }, files);
    const { status, stderr } = await tutti(RUN, { cwd });
    expect([status, readFileSync(join(cwd, "out.csv"), "utf8")]).toEqual([2, "kept"]);
    expect(stderr).toMatch(/in\.csv:2:1: .*\n.*`format`/);
  });

  it("says why it waits for standard input to end, and stops on Ctrl-C meanwhile", async () => {
    const run = startTutti(RUN, { cwd: copyFlow({ path: "-" }) });
    await run.waitFor("stderr", /live: true/);
    run.child.kill("SIGINT");
    expect(await run.exited).toMatchObject({ status: 0, stdout: "" });
  });
});

describe("live logs", () => {
  it.each([
    ["JSON Lines", '{"v":1}\n', { v: 1 }],
    ["a table with a header", "name,v\nhall,1\n", { name: "hall", v: 1 }],
    ["bare numbers", "1 2\n", { c1: 1, c2: 2 }],
  ])("passes on the first row of %s at once, stamped on arrival", async (_, text, value) => {
    const run = startTutti(RUN, { cwd: copyFlow({ path: "-", live: true }) });
    const before = Date.now() * 1000;
    run.child.stdin.write(text);
    await run.waitFor("stdout", /\n/);
    run.child.stdin.end();
    const { status, stdout } = await run.exited;
    expect([status, jsonLines(stdout)]).toEqual([
      0,
      [{ time: expect.toSatisfy((time) => time > before), value }],
    ]);
  });

  it("delivers all of a burst", async () => {
    const cwd = copyFlow({ path: "-", live: true, value: "row" }, { path: "out.jsonl" });
    await tutti(RUN, { cwd, input: countingLog(100_000) });
    expect(jsonLines(readFileSync(join(cwd, "out.jsonl"), "utf8"))).toHaveLength(100_000);
  });

  it.skipIf(lacksProgram("mkfifo"))(
    "keeps the rows' own times from a named pipe, and stops on Ctrl-C while that is silent",
    async () => {
      const cwd = copyFlow({ path: "pipe", live: true, time: "t", value: "v" });
      execFileSync("mkfifo", [join(cwd, "pipe")]);
      const run = startTutti(RUN, { cwd });
      const pipe = await open(join(cwd, "pipe"), "w");
      await pipe.write("t,v\n0.25,7\n");
      await run.waitFor("stdout", /\n/);
      run.child.kill("SIGINT");
      const { status, stdout } = await run.exited;
      await pipe.close();
      expect([status, jsonLines(stdout)]).toEqual([0, [{ time: 250_000, value: 7 }]]);
    },
  );

  it.skipIf(lacksSharedData()).each([
    ["aws-pings.csv", 21],
    ["variants.csv", 41],
  ])("reads %s, which has no times", async (name, rows) => {
    const { status, stdout } = await tutti(RUN, { cwd: copyFlow({ path: sharedData(name), live: true }) });
    expect([status, jsonLines(stdout).length]).toEqual([0, rows]);
  });
});

describe("output", () => {
  it("slows the reader down for a slow consumer, and drops nothing", async () => {
    const run = startTutti(RUN, {
      cwd: copyFlow({ path: "in.csv", value: "row" }, {}, { "in.csv": countingLog(200_000) }),
    });
    await once(run.child.stdout, "data");
    run.child.stdout.pause();
    await new Promise((resolve) => setTimeout(resolve, 300));
    run.child.stdout.resume();
    const { status, stdout } = await run.exited;
    const rows = jsonLines(stdout);
    expect([status, rows.length, rows.every(({ value }, row) => value === row)]).toEqual([0, 200_000, true]);
  });

  it("ends quietly when its reader leaves", async () => {
    const run = startTutti([...RUN, "--quiet"], {
      cwd: copyFlow({ path: "in.csv" }, {}, { "in.csv": countingLog(200_000) }),
    });
    await once(run.child.stdout, "data");
    run.child.stdout.destroy();
    expect(await run.exited).toMatchObject({ status: 0, stderr: "" });
  });

  it.skipIf(lacks("/dev/full", existsSync("/dev/full"))).each([1, 50_000])(
    "fails when the disk is full, with %i rows",
    async (rows) => {
      const cwd = copyFlow({ path: "in.csv" }, { path: "/dev/full" }, { "in.csv": countingLog(rows) });
      expect(await tutti(RUN, { cwd })).toMatchObject({
        status: 1,
        stderr: expect.stringContaining("the disk is full"),
      });
    },
  );

  it("refuses to write over its own input, even by another name", async () => {
    const cwd = copyFlow({ path: "in.csv" }, { path: "link.csv" }, { "in.csv": countingLog(2) });
    symlinkSync("in.csv", join(cwd, "link.csv"));
    expect(await tutti(RUN, { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("would write over"),
    });
    expect(readFileSync(join(cwd, "in.csv"), "utf8")).toBe(countingLog(2));
  });
});

describe("tutti inspect", () => {
  const LOG = "time_ms;v;room\n0;1,5;a\n20;;b\n10;-2;a\nbad\n30;3;a\n30;3;a\n130;4;a\n";

  it("reports columns, unit, rate, gaps and order", async () => {
    const { status, stdout } = await tutti(["inspect", "-", "--json"], { input: LOG });
    expect([status, JSON.parse(stdout)]).toMatchObject([
      0,
      {
        format: "csv",
        delimiter: ";",
        rows: 6,
        unreadable: { count: 1, first: [{ line: 5 }] },
        columns: [
          { name: "time_ms" },
          { name: "v", type: "number", missing: 1, min: -2, max: 4 },
          { type: "text" },
        ],
        time: {
          column: "time_ms",
          unit: "ms",
          rateHz: expect.closeTo(5 / 0.13),
          medianInterval: 10_000,
          outOfOrder: 1,
          repeatedTimes: 1,
          gaps: { count: 1, longest: [{ after: 30_000, length: 100_000 }] },
        },
      },
    ]);
  });

  it("writes for people, and keeps a log's control characters from the terminal", async () => {
    const { stdout } = await tutti(["inspect", "-"], { input: LOG.replace("room", "\x1b[2J") });
    expect(stdout).toMatch(
      /time_ms, in milliseconds[\s\S]*38\.46 Hz[\s\S]*100ms after 0\.03s[\s\S]*\\u001b\[2J/,
    );
  });

  it("lists the columns of a log whose times need a setting, and takes that setting", async () => {
    const input = "time,v\n5,1\n6,1\n";
    const unknown = await tutti(["inspect", "-"], { input });
    expect(unknown).toMatchObject({
      status: 2,
      stdout: expect.stringMatching(/v +number/),
      stderr: expect.stringContaining("`unit`"),
    });
    expect((await tutti(["inspect", "-", "--unit", "ms"], { input })).stdout).toContain("1000 Hz");
  });
});
