import { createSocket } from "node:dgram";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { folderWith, jsonLines, startTutti, tutti } from "../support/command.ts";
import { eventually, feed, startFlow } from "./support.ts";

const command = ["record", "flow.json", "take.mcap"];
const replayIn = (cwd, ...flags) => tutti(["replay", "flow.json", "take.mcap", ...flags], { cwd });

const ROWS = ["t,level", ...Array.from({ length: 20_000 }, (_, index) => `${index - 5},${index}`)].join("\n");
const LOG_NODES = {
  rows: { use: "log-in", with: { path: "rows.csv", time: "t", unit: "ms" } },
  out: { use: "log-out", from: "rows" },
};

async function recordRows() {
  const run = startFlow(LOG_NODES, { files: { "rows.csv": ROWS }, command });
  const { stdout } = await run.exited;
  return { folder: run.folder, file: join(run.folder, "take.mcap"), stdout };
}

test("replays of a live run repeat it byte for byte, to the timeout in its closing silence", async () => {
  const nodes = {
    feed: { ...feed, key: "room" },
    quiet: { use: "timeout", from: "feed", with: { after: "200ms", value: "silence" } },
    out: { use: "log-out", from: "quiet" },
  };
  const run = startFlow(nodes, { command });
  run.send({ room: "hall", level: 0.1 }, { room: "hall", level: null });
  await run.waitFor("stdout", /silence.*\n/);
  const live = await run.interrupt();
  expect([live.status, run.values().length]).toEqual([0, 3]);
  for (const _ of [1, 2])
    expect(await replayIn(run.folder)).toMatchObject({ status: 0, stdout: live.stdout });
});

test("a replay uses the recorded plan, unless the workflow pins another", async () => {
  const flow = (atMost, pin) => ({
    goal: { maximize: "precision", atMost },
    nodes: {
      rows: LOG_NODES.rows,
      work: {
        use: "map",
        from: "rows",
        pin,
        with: { expression: "0" },
        behaviors: {
          fine: { with: { expression: "'fine'" }, precision: 0.9, resource: 5 },
          coarse: { with: { expression: "'coarse'" }, precision: 0.5, resource: 0.1 },
        },
      },
      out: { use: "log-out", from: "work" },
    },
  });
  // The load is over the limit only once the sensor's rate has been measured.
  const cwd = folderWith({ "flow.json": flow({ load: 1 }), "rows.csv": ROWS });
  const behaviorsIn = ({ stdout }) => [...new Set(jsonLines(stdout).map(({ value }) => value))];
  expect(behaviorsIn(await tutti(command, { cwd }))).toEqual(["coarse"]);
  writeFileSync(join(cwd, "flow.json"), JSON.stringify(flow({ load: 100 })));
  expect(behaviorsIn(await replayIn(cwd))).toEqual(["coarse"]);
  writeFileSync(join(cwd, "flow.json"), JSON.stringify(flow({ load: 100 }, "fine")));
  const pinned = await replayIn(cwd);
  expect(behaviorsIn(pinned)).toEqual(["fine"]);
  expect(pinned.stderr).toMatch(/work was recorded with the behavior coarse, and is now pinned to fine/);
});

test("lights stay off unless armed, and the environment stays out of the file", async () => {
  const socket = createSocket("udp4").bind(0, "127.0.0.1");
  const levels = [];
  socket.on("message", (packet) => levels.push(packet[18]));
  onTestFinished(() => void socket.close());
  await once(socket, "listening");
  const flow = (level) => ({
    nodes: {
      rows: { use: "log-in", with: { path: "${SECRET}.csv", time: "t", unit: "s" } },
      level: { use: "map", from: "rows", with: { expression: `${level}` } },
      lamp: { use: "artnet-out", from: "level", with: { port: socket.address().port } },
    },
  });
  const cwd = folderWith({
    "1.json": flow(1),
    "2.json": flow(2),
    "3.json": flow(3),
    "hunter2.csv": "t\n1\n",
  });
  const options = { cwd, env: { SECRET: "hunter2" } };
  await tutti(["record", "1.json", "take.mcap"], options);
  expect((await tutti(["replay", "2.json", "take.mcap"], options)).stderr).toMatch(/Kept off: lamp/);
  await tutti(["replay", "3.json", "take.mcap", "--arm"], options);
  await eventually(() => expect([...new Set(levels)]).toEqual([1, 3]));
  expect(readFileSync(join(cwd, "take.mcap"), "latin1")).not.toMatch(/hunter2/);
});

test("what was recorded before kill -9 replays, with a word about the cut", async () => {
  const run = startFlow({ feed, out: { use: "log-out", from: "feed" } }, { command });
  run.send(1, 2, "the last");
  await run.waitFor("stdout", /the last.*\n/);
  await eventually(() => expect(readFileSync(join(run.folder, "take.mcap"), "latin1")).toMatch(/the last/));
  run.child.kill("SIGKILL");
  const { stdout } = await run.exited;
  const stderr = expect.stringMatching(/take.mcap was cut off at byte \d+. Replaying the 3 objects/);
  expect(await replayIn(run.folder)).toEqual({ status: 0, stdout, stderr });
});

test("a damaged recording replays up to the damage, and then fails", async () => {
  const { folder, file, stdout } = await recordRows();
  rmSync(join(folder, "rows.csv"));
  expect((await replayIn(folder)).stdout === stdout).toBe(true);
  const bytes = readFileSync(file);
  bytes[bytes.lastIndexOf("zstd", bytes.lastIndexOf("manifest")) + 100] ^= 1;
  writeFileSync(file, bytes);
  const damaged = await replayIn(folder);
  expect([damaged.status, damaged.stderr]).toEqual([2, expect.stringMatching(/take.mcap: damaged at byte/)]);
  expect(damaged.stdout.length > 0 && stdout.startsWith(damaged.stdout)).toBe(true);
});

test("nothing is overwritten unasked, or for a run that does not start", async () => {
  const { folder: cwd, file } = await recordRows();
  const { size } = statSync(file);
  const refusal = (pattern) => ({ status: 2, stderr: expect.stringMatching(pattern) });
  expect(await tutti(command, { cwd })).toMatchObject(refusal(/exists already[\s\S]*--force/));
  expect(await tutti(["record", "flow.json", "stats.json", "--force"], { cwd })).toMatchObject(
    refusal(/not a recording/),
  );
  expect(await replayIn(cwd, "--set", "out.path=take.mcap")).toMatchObject(refusal(/would write over/));
  const failing = ["--force", "--set", "rows.path=missing.csv"];
  expect(await tutti([...command, ...failing], { cwd })).toMatchObject(refusal(/missing.csv/));
  await tutti(["record", "flow.json", "new.mcap", ...failing], { cwd });
  expect([statSync(file).size, existsSync(join(cwd, "new.mcap"))]).toEqual([size, false]);

  writeFileSync(join(cwd, "rows.csv"), "t\n1\n");
  await tutti([...command, "--force"], { cwd });
  expect((await replayIn(cwd)).stdout).toBe('{"time":1000,"value":{"t":1}}\n');

  writeFileSync(join(cwd, "flow.json"), JSON.stringify({ nodes: { other: LOG_NODES.rows } }));
  expect(await replayIn(cwd)).toMatchObject(
    refusal(/flow.json:1:\d+: take.mcap has no sensor named "other"\.\s+It has: rows/),
  );
});

test("a replay starts at a time, and loops on its sensor's beat", async () => {
  const cwd = folderWith({ "flow.json": { nodes: LOG_NODES }, "rows.csv": "t,level\n10,1\n20,2\n30,3\n" });
  await tutti(command, { cwd });
  const played = async (...flags) =>
    jsonLines((await replayIn(cwd, ...flags)).stdout).map(
      ({ time, value }) => `${time / 1000}:${value.level}`,
    );
  expect(await played("--start", "5ms")).toEqual(["20:2", "30:3"]);
  expect(await played("--loop", "2")).toEqual(["10:1", "20:2", "30:3", "40:1", "50:2", "60:3"]);
  expect(await played("--start", "10ms", "--loop", "2")).toEqual(["20:2", "30:3", "40:2", "50:3"]);
  expect(await replayIn(cwd, "--start", "1s")).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/span 20ms, so there is none after 1s/),
  });
  const endless = startTutti(["replay", "flow.json", "take.mcap", "--loop"], { cwd });
  await endless.waitFor("stdout", /"time":1000000,/);
  endless.child.kill("SIGINT");
  expect((await endless.exited).status).toBe(0);
});
