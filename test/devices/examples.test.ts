import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { folderWith, jsonLines, tutti } from "../support/command.ts";
import { lacksProgram } from "../support/needs.ts";

const example = (path) => fileURLToPath(new URL(`../../examples/${path}`, import.meta.url));

async function runExample(name) {
  const { status, stdout, stderr } = await tutti(["run", example(`${name}/flow.yaml`), "--quiet"]);
  expect([status, stderr]).toEqual([0, ""]);
  return jsonLines(stdout);
}

test("the smart room lights and heats only rooms that are in use, with no flicker", async () => {
  const changes = (await runExample("smart-room")).map(({ time, key, value }) =>
    [
      new Date(time / 1000).toISOString().slice(11, 16),
      key,
      value.lamp ? "lit" : "dark",
      value.heater ? "heated" : "unheated",
    ].join(" "),
  );
  expect(changes).toEqual([
    "16:00 kitchen dark unheated",
    "16:00 lounge dark unheated",
    "17:27 lounge lit unheated",
    "18:28 lounge dark unheated",
    "18:30 kitchen lit unheated",
    "19:25 lounge lit heated",
    "19:28 kitchen dark unheated",
    "21:28 lounge dark unheated",
  ]);
});

test("the robot's sightings lie on the walls of its room", async () => {
  const points = await runExample("robot-log");
  const misses = points.map(({ value: { x, y } }) => Math.min(...[x, y, 6 - x, 4 - y].map(Math.abs)));
  expect(points).toHaveLength(42);
  expect(Math.max(...misses)).toBeLessThan(0.003);
});

test("the robot's logs are what their script writes", () => {
  const cwd = folderWith({ "make-logs.mjs": readFileSync(example("robot-log/make-logs.mjs")) });
  execFileSync(process.execPath, ["make-logs.mjs"], { cwd });
  for (const log of ["odometry.csv", "ranges.jsonl"]) {
    expect(readFileSync(join(cwd, log), "utf8")).toBe(readFileSync(example(`robot-log/${log}`), "utf8"));
  }
});

test.skipIf(lacksProgram("python3"))("the Python program follows the torch", async () => {
  const spots = await runExample("python");
  expect(spots).toHaveLength(30);
  for (const { time, value } of spots) {
    expect(value.x).toBeCloseTo(0.5 + 0.25 * Math.cos((2 * Math.PI * time) / 1e6), 2);
    expect(value.y).toBeCloseTo(0.5 + 0.25 * Math.sin((2 * Math.PI * time) / 1e6), 2);
  }
});
