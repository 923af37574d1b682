import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, jsonLines, tutti } from "./support/command.ts";

const ROUND = `const asleep = new Int32Array(new SharedArrayBuffer(4));
export default (value, { params }) => {
  Atomics.wait(asleep, 0, 0, params.ms);
  return value * params.share;
};`;

function show(changes = {}) {
  const behaviors = { fine: { with: { ms: 40, share: 1 } }, coarse: { with: { ms: 0, share: 0.75 } } };
  const nodes = {
    rows: { use: "log-in", with: { path: "rows.csv", value: "level", unit: "ms" } },
    round: { use: "./round.mjs", from: "rows", behaviors },
    out: { use: "log-out", from: "round" },
    ...changes,
  };
  const rows = `time,level\n${[1, 2, 3, 4, 5].map((row) => `${row * 100},${row * 4}\n`).join("")}`;
  const cwd = folderWith({
    "show.json": { goal: { atMost: { delay: 30 } }, nodes },
    "round.mjs": ROUND,
    "rows.csv": rows,
  });
  const run = (command, ...args) => tutti([command, "show.json", ...args], { cwd });
  const plan = async (...args) => {
    const { stdout, stderr } = await run("plan", "--json", ...args);
    return { ...JSON.parse(stdout), stderr };
  };
  return { cwd, run, plan, file: join(cwd, "show.profile.json") };
}

test("plan and run use what profile measured, until the operator changes", async () => {
  const { cwd, run, plan } = show();
  const { status, stdout, stderr } = await run("profile");
  expect(status, stderr).toBe(0);
  expect(stdout).toMatch(/round +coarse +\d+ +0\.750/);

  const planned = await plan();
  expect(planned).toMatchObject({
    behaviors: { round: "coarse" },
    outcome: { precision: 0.75, frequency: 10 },
  });
  expect(planned.expectedDelayMs).toBeLessThan(30);
  expect(jsonLines((await run("run")).stdout).map(({ value }) => value)).toEqual([3, 6, 9, 12, 15]);
  expect((await plan("--no-profile")).behaviors).toEqual({ round: "fine" });

  writeFileSync(join(cwd, "round.mjs"), "export default (value) => value;");
  expect(await plan()).toMatchObject({
    behaviors: { round: "fine" },
    stderr: expect.stringContaining("since: round."),
  });
});

test("nothing that acts on the world is run", async () => {
  const { cwd, run } = show({
    out: { use: "log-out", from: "round", with: { path: "out.jsonl" } },
    motor: { use: "./motor.mjs", from: "round" },
  });
  writeFileSync(join(cwd, "out.jsonl"), "last night");
  writeFileSync(
    join(cwd, "motor.mjs"),
    'import fs from "node:fs"; export default () => fs.writeFileSync("moved", "");',
  );
  expect((await run("profile")).stdout).toContain("Kept off, and so not measured: out, motor.");
  expect([readFileSync(join(cwd, "out.jsonl"), "utf8"), existsSync(join(cwd, "moved"))]).toEqual([
    "last night",
    false,
  ]);
});

test("standard input is profiled by way of a recording", async () => {
  const { cwd, run } = show({ rows: { use: "log-in", with: { path: "-", value: "level", unit: "ms" } } });
  expect(await run("profile")).toMatchObject({ status: 2, stderr: expect.stringContaining("tutti record") });
  await tutti(["record", "show.json", "rows.mcap"], { cwd, input: readFileSync(join(cwd, "rows.csv")) });
  expect(
    JSON.parse((await run("profile", "--recording", "rows.mcap", "--json")).stdout).plan.behaviors,
  ).toEqual({
    round: "coarse",
  });
});

test.each([
  ["cut short", '{"version":1,"profiles":[{"mach', "is damaged"],
  ["of the wrong shape", '{"version":1,"profiles":[{"machine":4}]}', "is damaged at profiles.0.machine"],
  ["from a later Tutti", '{"version":2}', "has version 2"],
])("a profile that is %s is reported and left in place", async (_, text, complaint) => {
  const { run, file } = show();
  writeFileSync(file, text);
  const stderr = expect.stringContaining(`show.profile.json: This profile ${complaint}`);
  expect(await Promise.all([run("run"), run("profile")])).toMatchObject([
    { status: 0, stderr },
    { status: 2, stderr },
  ]);
  expect(readFileSync(file, "utf8")).toBe(text);
});

test("another machine's profile is kept and not used, however the file was saved", async () => {
  const { run, plan, file } = show();
  writeFileSync(file, "");
  await run("profile", "--force");
  const saved = JSON.parse(readFileSync(file, "utf8"));
  saved.profiles[0].machine = "the one in the booth";
  writeFileSync(file, `\ufeff${JSON.stringify(saved, null, 1).replaceAll("\n", "\r\n")}`, "utf16le");
  expect(await plan()).toMatchObject({
    behaviors: { round: "fine" },
    stderr: expect.stringContaining("another machine"),
  });
  await run("profile");
  expect(JSON.parse(readFileSync(file, "utf8")).profiles).toMatchObject([saved.profiles[0], {}]);
});

test("a paced run learns its costs with no profile, unless told not to, and one that is not paced keeps its plan", async () => {
  const { cwd, run } = show();
  writeFileSync(
    join(cwd, "rows.csv"),
    `time,level\n${Array.from({ length: 25 }, (_, row) => `${row * 60},4\n`).join("")}`,
  );
  const [paced, fixed, flatOut] = await Promise.all([
    run("run", "--pace", "1"),
    run("run", "--pace", "1", "--no-adapt"),
    run("run"),
  ]);
  const values = ({ stdout }) => jsonLines(stdout).map(({ value }) => value);
  expect(paced.stderr).toMatch(/Running round coarse, because /);
  expect(values(paced)).toHaveLength(25);
  expect(values(paced)).toContain(3);
  expect([values(fixed), values(flatOut)]).toEqual([Array(25).fill(4), Array(25).fill(4)]);
});
