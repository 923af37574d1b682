import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { buildWorkflow, testWorkflow } from "tuttiflow";
import { expect, test, vi } from "vitest";
import { folderWith, jsonLines, startTutti, tutti } from "./support/command.ts";
import { rowsOf, valuesOf, warningsOf } from "./support/runs.ts";

const ARGS = ["run", "--state", "state"];

function project(source, thread = "main") {
  const nodes = {
    in: { use: "log-in", with: { path: "-", live: true }, key: "room" },
    f: { use: "./f.mjs", from: "in", thread },
    out: { use: "log-out", from: "f" },
  };
  return folderWith({ "flow.yaml": { nodes }, "f.mjs": source });
}

const counter = (thread) =>
  project("export default (_v, { state }) => (state.n = (state.n ?? 0) + 1);", thread);

async function feed(cwd, ...rooms) {
  const { stdout, ...rest } = await tutti(ARGS, {
    cwd,
    input: rooms.map((room) => `{"room":"${room}"}\n`).join(""),
  });
  return { values: jsonLines(stdout).map(({ value }) => value), ...rest };
}

async function start(state, nodes) {
  return testWorkflow(await buildWorkflow({ nodes: { in: { use: "input" }, ...nodes } }), { state });
}

test.each(["main", "worker"])("each key's state survives a restart, on the %s thread", async (thread) => {
  const cwd = counter(thread);
  expect((await feed(cwd, "a", "b", "a")).values).toEqual([1, 1, 2]);
  expect((await feed(cwd, "b", "a", "c")).values).toEqual([2, 3, 1]);
});

test("timers and open windows carry on after a stop, and are not flushed by it", async () => {
  const state = folderWith();
  const nodes = {
    sum: { use: "aggregate", from: "in", with: { window: "1h", compute: "sum" } },
    quiet: { use: "timeout", from: "in", with: { after: "10min", value: "gone" } },
  };
  const first = await start(state, nodes);
  first.input("in").push(5);
  await first.stop();
  expect(valuesOf(first, "sum")).toEqual([]);

  const second = await start(state, nodes);
  await second.advance("30min");
  expect(rowsOf(second, "quiet")).toEqual([[600_000, "gone"]]);
  second.input("in").push(2);
  await second.advance("30min");
  expect(valuesOf(second, "sum")).toEqual([7]);
  await second.stop();
});

test("every kind of plain data comes back as it was", async () => {
  const state = folderWith();
  const data = {
    list: [1.5, -Infinity, null, undefined],
    bytes: Float32Array.of(1, 2),
    map: new Map([[1, "é"]]),
    set: new Set([2]),
    big: 2n ** 70n,
  };
  const nodes = { f: { use: (value, context) => (context.state.kept ??= value), from: "in" } };
  for (const value of [data, "ignored"]) {
    const run = await start(state, nodes);
    run.input("in").push(value);
    await run.stop();
    expect(valuesOf(run, "f")).toEqual([data]);
  }
});

test("a node that was set up differently starts afresh, and says so", async () => {
  const state = folderWith();
  const sums = [];
  for (const window of ["1h", "2h"]) {
    const run = await start(state, {
      sum: { use: "aggregate", from: "in", with: { window, compute: "sum" } },
    });
    run.input("in").push(5);
    if (window === "2h") await run.advance("2h");
    await run.stop();
    sums.push(...valuesOf(run, "sum"), ...warningsOf(run));
  }
  expect(sums).toEqual([5, expect.stringContaining("starts afresh")]);
});

test("a kill at any moment leaves state that opens, whole", async () => {
  // The state is large, so that some kills fall within a write.
  const cwd = project(`export default (_v, { state }) => {
    const before = state.cells ?? new Uint32Array(500_000);
    state.cells = new Uint32Array(500_000).fill(before[0] + 1);
    return before[0] === before.at(-1) ? before[0] : "torn";
  };`);
  const saved = () => readdirSync(join(cwd, "state")).join();
  const resumedFrom = [];
  for (let round = 0; round < 6; round++) {
    const { child, exited, waitFor } = startTutti(ARGS, { cwd });
    const feeding = setInterval(() => child.stdin.write('{"room":"a"}\n'), 10);
    resumedFrom.push(JSON.parse((await waitFor("stdout", /.*\n/))[0]).value);
    await vi.waitFor(() => expect(saved()).toMatch(round === 0 ? /\.state$/ : /\.draft/), {
      timeout: 30_000,
      interval: 1,
    });
    if (round % 2 === 0) await sleep(round * 10);
    child.kill("SIGKILL");
    clearInterval(feeding);
    await exited;
  }
  expect(resumedFrom[0]).toBe(0);
  expect(resumedFrom[1]).toBeGreaterThan(0);
  expect(resumedFrom).toEqual(resumedFrom.map(Number).sort((a, b) => a - b));
  await feed(cwd, "a");
  expect(saved()).toBe("flow.state");
});

test.each([
  ["cut short", (bytes) => bytes.subarray(0, -3), /damaged/],
  [
    "with a bit flipped",
    (bytes) => bytes.map((byte, index) => (index === bytes.length - 5 ? byte ^ 1 : byte)),
    /damaged/,
  ],
  ["emptied", () => Buffer.alloc(0), /damaged/],
  ["from a later release", () => Buffer.from("tutti-state 3 other\n"), /version 3/],
])("a file %s is reported and left in place", async (_how, damage, message) => {
  const cwd = counter();
  const file = join(cwd, "state/flow.state");
  await feed(cwd, "a");
  const damaged = damage(readFileSync(file));
  writeFileSync(file, damaged);
  const { status, stderr, values } = await feed(cwd, "a");
  expect({ status, values }).toEqual({ status: 2, values: [] });
  expect(stderr).toMatch(/^state\/flow\.state: /);
  expect(stderr).toMatch(message);
  expect(readFileSync(file)).toEqual(damaged);
});
