import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { folderWith, tutti } from "./support/command.ts";

async function simulate(args, cwd) {
  const { status, stdout, stderr } = await tutti(["simulate", ...args, "--json"], { cwd });
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

function log(rows, offsetMs) {
  const lines = Array.from({ length: rows }, (_, row) => `${40 * row + offsetMs},${row}`);
  return `time (ms),level\n${lines.join("\n")}\n`;
}

/** Four seconds of two logs, fused on a peer tagged `box` by an operator that keeps a count. */
function stage({ both = {}, nodes = {}, files = {} } = {}) {
  return folderWith({
    "a.csv": log(100, 0),
    "b.csv": log(100, 5),
    "count.mjs": "export default (value, { state }) => (state.count = (state.count ?? 0) + 1);",
    "flow.yaml": {
      nodes: {
        a: { use: "log-in", with: { path: "a.csv" } },
        b: { use: "log-in", with: { path: "b.csv" } },
        both: { use: "./count.mjs", from: ["a", "b"], window: "20ms", where: "box", ...both },
        out: { use: "log-out", from: "both", with: { path: "out.jsonl" } },
        ...nodes,
      },
    },
    ...files,
  });
}

const WHOLE = { expected: 100, delivered: 100, share: 1, altered: 0, extra: 0, outOfOrder: 0 };

describe("tutti simulate FLOW", () => {
  test("delivers everything through a crash, loss and skew, alike each time, and writes nothing", async () => {
    const folder = stage();
    const args = ["--fault", "crash:both@2s", "--fault", "loss:5%", "--fault", "skew:3s"];
    const [report, again] = await Promise.all([simulate(args, folder), simulate(args, folder)]);
    expect(report).toMatchObject({ finished: true, objects: 200, share: 1, actuators: { out: WHOLE } });
    expect(report.events.map(({ what }) => what).join("\n")).toMatch(
      /peer [12] crashed\nboth moved to peer [12]/,
    );
    expect(report.peers.filter(({ alive }) => !alive)).toHaveLength(1);
    expect(again).toEqual(report);
    expect(existsSync(join(folder, "out.jsonl"))).toBe(false);
  });

  test("says what is lost when the only peer that fits dies", async () => {
    const { status, stdout } = await tutti(["simulate", "--tag", "box=3", "--fault", "crash:3@2s"], {
      cwd: stage(),
    });
    expect(status).toBe(0);
    expect(Number(/out +(\d+) of 100/.exec(stdout)[1])).toBeCloseTo(50, -1);
    expect(stdout).toContain("both had no peer to run on");
  });

  test("takes delay from a table of round trips, and load from a behavior's cost", async () => {
    const folder = stage({
      both: { behaviors: { only: { resource: 10 } } },
      files: { "pings.csv": ",here,there\nhere,1,200\nthere,200,1\n" },
    });
    const report = await simulate(["--peers", "2", "--topology", "pings.csv"], folder);
    expect(report.actuators.out).toMatchObject(WHOLE);
    expect(report.actuators.out.delayMs.p50).toBeGreaterThan(210);
    expect(report.actuators.out.delayMs.p50).toBeLessThan(350);
    expect(report.peers.map(({ load }) => Math.round(load * report.elapsedMs))).toEqual([0, 1_000]);
  });

  test.each(["dans-ttl", "dans-basic", { scheme: "dans-ttl", reuse: true }])(
    "gives one process's output under %j, for three inputs",
    async (routing) => {
      const folder = stage({
        files: {
          "c.csv": log(100, 9),
          "sum.mjs": "export default ({ a, b, c }) => a.level + b.level * c.level;",
        },
        nodes: {
          c: { use: "log-in", with: { path: "c.csv" } },
          both: {
            use: "./sum.mjs",
            from: ["a", "b", "c"],
            window: "20ms",
            match: "all",
            where: "box",
            routing,
          },
        },
      });
      const report = await simulate(["--tag", "box=1,2,3"], folder);
      expect(report).toMatchObject({ finished: true, actuators: { out: WHOLE } });
      expect(report.messages.byType["dans.object"]).toBeGreaterThan(0);
    },
  );

  test("waits for an async operator, and plays a timer in virtual time", async () => {
    const folder = folderWith({
      "slow.mjs": "export default (value) => new Promise((done) => setTimeout(done, 5, value));",
      "flow.yaml": {
        nodes: {
          tick: { use: "timer", with: { every: "1s" } },
          slow: { use: "./slow.mjs", from: "tick", where: "box" },
          out: { use: "log-out", from: "slow" },
        },
      },
    });
    const { actuators } = await simulate(["--duration", "20s"], folder);
    expect(actuators.out).toMatchObject({ expected: 20, delivered: 20, altered: 0 });
    expect(actuators.out.delayMs.max).toBeLessThan(1_000);
  });

  test("needs a recording for a sensor that listens to the world, and takes one", async () => {
    const folder = stage();
    expect((await tutti(["record", "flow.yaml", "take.mcap"], { cwd: folder })).status).toBe(0);
    const live = stage({ nodes: { b: { use: "osc-in", with: { port: 9000 } } } });
    const refused = await tutti(["simulate"], { cwd: live });
    expect(refused).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('"b" listens to the real world'),
    });
    const report = await simulate(["--recording", join(folder, "take.mcap")], live);
    expect(report.actuators.out).toMatchObject(WHOLE);
  });

  test.each([
    [["--fault", "crash:bith"], 'Did you mean "both"?'],
    [["--topology", "wan"], 'Give "lan", "transit-stub" or a CSV file'],
    [["--tag", "gpu=1"], 'No node has "where: gpu".'],
    [["--peers", "0"], "from 1 to 10000"],
    [["--nodes", "8"], "--nodes belongs to the paper's experiment."],
    [["--paper", "--window", "1700"], "--window belongs to one cell"],
    [["--paper", "--scheme", "dans-ttl", "--option", "resue"], 'Did you mean "reuse"?'],
  ])("refuses %j", async (args, message) => {
    const result = await tutti(["simulate", ...args], { cwd: stage() });
    expect(result).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
  });
});

describe("tutti simulate --paper", () => {
  test("runs one cell", async () => {
    const cell = "--scheme dans-ttl --nodes 1024 --window 1700 --lookups free --pairs 20 --seed 7";
    expect(await simulate(["--paper", ...cell.split(" ")])).toMatchObject({
      opr: 1,
      duplicates: 0,
      messagesPerPair: expect.any(Number),
      delayMs: { p50: expect.any(Number), p99: expect.any(Number) },
    });
  });

  test("says that it cannot write its figures before it starts", async () => {
    const cwd = folderWith({ taken: "" });
    const result = await tutti(["simulate", "--paper", "--out", "taken"], { cwd });
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining("cannot be written here") });
  });
});
