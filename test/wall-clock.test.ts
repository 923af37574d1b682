import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { VirtualClock } from "../src/core/virtual-clock.ts";
import { buildWorkflow } from "../src/platform/load-workflow.ts";
import { startRun } from "../src/platform/run.ts";
import { folderWith, jsonLines, startTutti, wholeJsonLines } from "./support/command.ts";
import { end, eventually, meshIn } from "./support/mesh.ts";
import { lacks } from "./support/needs.ts";

const HOUR = 3_600e6;

const FAKETIME = (process.platform === "linux" ? readdirSync("/usr/lib") : [])
  .map((folder) => `/usr/lib/${folder}/faketime/libfaketimeMT.so.1`)
  .find((path) => existsSync(path));

/** A wall clock for one process, so many hours from the true one. This machine's own is never set. */
function wallClock(hours) {
  const file = join(folderWith(), "offset");
  const set = (to) => {
    writeFileSync(`${file}.new`, `${to < 0 ? "" : "+"}${to}h`);
    renameSync(`${file}.new`, file);
  };
  set(hours);
  const env = { FAKETIME_TIMESTAMP_FILE: file, FAKETIME_NO_CACHE: "1", FAKETIME_DONT_FAKE_MONOTONIC: "1" };
  return { set, env: { ...env, LD_PRELOAD: FAKETIME, FAKETIME_FORCE_MONOTONIC_FIX: "0" } };
}

const FILES = {
  // A device that stamps its own readings by the machine's wall clock.
  "device.js": `export default { role: "sensor", timing: () => "stamped", listen({ emit, onClose }) {
    const timer = setInterval(() => emit(0, Date.now() * 1000), 20);
    onClose(() => clearInterval(timer));
  } };`,
  "times.js": "export default (value, { time, wallTime }) => ({ value, time, wallTime });",
};
const tick = (more) => ({ use: "timer", with: { every: "50ms" }, ...more });

const rowsOf = ({ output: { stdout } }) => wholeJsonLines(stdout);
const hoursOff = (time) => Math.round((time - Date.now() * 1000) / HOUR) + 0;

/** Waits for some more rows, all of which are so many hours from the true time. */
async function expectHoursOff(process, hours) {
  const seen = rowsOf(process).length;
  await eventually(() => {
    const rows = rowsOf(process).slice(seen).slice(-10);
    expect(rows.map(({ time }) => hoursOff(time))).toEqual(Array(10).fill(hours));
    expect(rows.map(({ value }) => hoursOff(value.wallTime))).toEqual(Array(10).fill(hours));
  });
}

/** Each tick has been fused once, no timer has gone off, and the objects' own time has neither leapt nor gone back. */
function expectUndisturbed(rows) {
  const counts = rows.map(({ value }) => value.value.a);
  expect(counts).toEqual(counts.map((_, index) => counts[0] + index));
  const gaps = rows.slice(1).map(({ value }, index) => value.time - rows[index].value.time);
  expect(Math.min(...gaps)).toBeGreaterThan(0);
  expect(Math.max(...gaps)).toBeLessThan(HOUR / 60);
}

describe.skipIf(lacks("libfaketime", FAKETIME))(
  "the wall clock steps by an hour",
  { timeout: 120_000 },
  () => {
    const nodesWith = (b, where) => ({
      a: tick(),
      b,
      pair: { from: ["a", "b"], window: "10s" },
      times: { use: "./times.js", from: "pair", thread: "worker", where },
      quiet: { use: "timeout", from: "a", with: { after: "10min", value: "silent" } },
      alarm: { use: "log-out", from: "quiet", with: { path: "alarm.jsonl" } },
      out: { use: "log-out", from: "times" },
    });
    const alarms = (cwd) =>
      jsonLines(readFileSync(join(cwd, "alarm.jsonl"), "utf8")).filter(({ value }) => value === "silent");

    test("on one machine, forth and back", async () => {
      const cwd = folderWith({ ...FILES, "flow.yaml": { nodes: nodesWith({ use: "./device.js" }) } });
      const clock = wallClock(-1);
      const run = startTutti(["run"], { cwd, env: clock.env });
      await expectHoursOff(run, -1);
      for (const hours of [0, -2]) {
        clock.set(hours);
        await expectHoursOff(run, hours);
      }
      const rows = rowsOf(run);
      expect((await end(run)).status).toBe(0);
      expectUndisturbed(rows);
      expect(alarms(cwd)).toEqual([]);
    });

    test("in a mesh, whose stamps follow the peer that keeps the time", async () => {
      const mesh = meshIn({ ...FILES, "flow.yaml": { nodes: nodesWith(tick({ where: "far" }), "far") } });
      const [near, far] = [wallClock(-1), wallClock(-3)];
      const peer = await mesh.peer(["--tag", "far", "--operators", "."], undefined, { env: far.env });
      const run = await mesh.run(["flow.yaml"], peer, { env: near.env });
      await expectHoursOff(run, -1);
      far.set(0);
      await expectHoursOff(run, -1);
      near.set(0);
      await expectHoursOff(run, 0);
      const { peers } = JSON.parse((await mesh.succeed(["status", "--json"], peer)).stdout);
      expect(peers.map(({ clockOffsetMs }) => Math.abs(clockOffsetMs) < 60_000)).toEqual([true, true]);
      const rows = rowsOf(run);
      expect((await end(run)).status).toBe(0);
      expectUndisturbed(rows);
      expect(alarms(mesh.cwd)).toEqual([]);
    });
  },
);

describe("with a mocked date and uptime", () => {
  afterEach(() => {
    vi.restoreAllMocks();
    vi.doUnmock("node:os");
    vi.doUnmock("node:worker_threads");
  });

  async function machine() {
    const moved = { wall: 0, uptime: 0 };
    const { now } = Date;
    vi.resetModules();
    vi.spyOn(Date, "now").mockImplementation(() => now() + moved.wall / 1000);
    const uptime = () => performance.now() / 1000 + moved.uptime / 1e6;
    vi.doMock("node:os", async (original) => ({ ...(await original()), uptime }));
    vi.doMock("node:worker_threads", () => ({ getEnvironmentData() {}, setEnvironmentData() {} }));
    return { moved, clock: (await import("../src/platform/real-clock.ts")).realClock };
  }

  test("a sleep is time that has passed, and a step is not", async () => {
    const { moved, clock } = await machine();
    const start = clock.now();
    const rung = vi.fn();
    clock.at(start + HOUR / 2, rung);
    const hours = () => [clock.now() - start, clock.wallOffset()].map((span) => Math.round(span / HOUR));
    moved.wall += 2 * HOUR;
    await eventually(() => expect(hours()).toEqual([0, 2]));
    expect(rung).not.toHaveBeenCalled();
    moved.wall += HOUR;
    moved.uptime += HOUR;
    await eventually(() => expect(rung).toHaveBeenCalledOnce());
    expect(hours()).toEqual([1, 2]);
  });
});

test("windows end on the wall clock's minute, and a sensor's own zero is left alone", async () => {
  const clock = Object.assign(new VirtualClock(10 * HOUR), { wallOffset: () => HOUR + 20e6 });
  const own = { role: "sensor", timing: () => "stamped", listen: ({ emit }) => void emit(1, 5) };
  const workflow = await buildWorkflow({
    nodes: {
      own: { use: own },
      tick: { use: "timer", with: { every: "1s" } },
      stamp: { use: "map", from: "tick", with: { expression: "time" } },
      count: { use: "aggregate", from: "tick", with: { window: "1min", compute: ["count"] } },
    },
  });
  const run = await startRun(workflow, { clock });
  const seen = { own: [], stamp: [], count: [] };
  for (const [node, rows] of Object.entries(seen))
    run.subscribe(node, (value, time) => rows.push([value, time]));
  clock.advanceTo(10 * HOUR + 110e6);
  expect(seen.own).toEqual([[1, 5]]);
  expect(seen.stamp[0]).toEqual([11 * HOUR + 20e6, 11 * HOUR + 20e6]);
  expect(seen.count.map(([, time]) => time)).toEqual([11 * HOUR + 60e6, 11 * HOUR + 120e6]);
  await run.abort();
});
