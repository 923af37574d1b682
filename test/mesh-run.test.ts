import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { end, eventually, meshIn, TALLY } from "./support/mesh.ts";
import { lacksSharedData, sharedData } from "./support/needs.ts";

const WORKER = ["--tag", "worker", "--operators", "."];

/** The peer that a run last said holds a node. */
function holderOf(run, node, peers) {
  const [, id] = [...run.output.stderr.matchAll(new RegExp(`${node}: \\w+ \\w+ peer (\\w+)`, "g"))].at(-1);
  return peers.find((peer) => peer.id === id);
}

describe.skipIf(lacksSharedData())("the TUM fusion on four peers", () => {
  test("gives the 792 pairs while its peer is killed, and the one that the others joined by", async () => {
    const log = (name) => ({ use: "log-in", with: { path: sharedData(`tum/${name}.txt`) } });
    const both = { from: ["rgb", "depth"], window: "20ms", match: "unique", where: "worker" };
    const nodes = { rgb: log("rgb"), depth: log("depth"), both, out: { use: "log-out", from: "both" } };
    const mesh = meshIn({ "flow.json": { nodes } });
    const seed = await mesh.peer();
    const workers = await Promise.all([mesh.peer(WORKER, seed), mesh.peer(WORKER, seed)]);
    const run = await mesh.run(["flow.json", "--pace", "6"], seed);
    await eventually(() => expect(run.values().length).toBeGreaterThan(30));
    await end(seed, "SIGKILL");
    await eventually(() => expect(run.values().length).toBeGreaterThan(150));
    await end(holderOf(run, "both", workers), "SIGKILL");

    const { status, stderr } = await run.exited;
    expect(status, stderr).toBe(0);
    expect(stderr).toContain("both: Moved to peer");
    const imagesIn = (text) => text.match(/(rgb|depth)\/[\d.]+png/g).join(" ");
    const published = readFileSync(sharedData("tum/associations.txt"), "utf8").trim().split("\n");
    expect(run.values().map((value) => imagesIn(JSON.stringify(value)))).toEqual(published.map(imagesIn));
    expect(published).toHaveLength(792);
  });
});

test("the stage runs across three peers, and survives losing the one that detects shapes", async () => {
  const stage = parse(readFileSync(join(import.meta.dirname, "../examples/stage/flow.yaml"), "utf8"));
  stage.nodes.shape.where = "worker";
  stage.nodes.camera.with = { width: 320, height: 240, fps: 15 };
  stage.nodes.monitor.with.port = 0;
  stage.nodes.out = { use: "log-out", from: "target" };
  const mesh = meshIn({ "flow.json": stage });
  const first = await mesh.peer(WORKER);
  const workers = [first, await mesh.peer(WORKER, first)];
  const run = await mesh.run(["flow.json", "--stats", "stats.json"], first);
  await eventually(() => expect(run.values().length).toBeGreaterThan(20));
  await end(holderOf(run, "shape", workers), "SIGKILL");
  await run.waitFor("stderr", /shape: Moved to peer/);
  const before = run.values().length;
  await eventually(() => expect(run.values().length).toBeGreaterThan(before + 30));

  const { status, stderr } = await end(run, "SIGINT");
  expect(status, stderr).toBe(0);
  const { nodes } = JSON.parse(readFileSync(join(mesh.cwd, "stats.json"), "utf8"));
  expect(nodes.target.fusion.inputs.shape.received, stderr).toBe(nodes.camera.ports.out);
  expect(nodes.monitor.received).toBeGreaterThan(before);
});

test("a node waits for a fit peer, says what is missing, and is handed over by one that is told to stop", async () => {
  const nodes = {
    tick: { use: "timer", with: { every: "20ms" } },
    tally: { use: "./tally.mjs", from: "tick", where: "worker", routing: { scheme: "pinned", hold: "1min" } },
    out: { use: "log-out", from: "tally" },
  };
  const mesh = meshIn({ "flow.json": { nodes }, "tally.mjs": TALLY });
  const unfit = await mesh.peer(["--tag", "worker"]);
  const run = await mesh.run(["flow.json"], unfit);
  expect(run.output.stderr).toContain('this peer: it lacks the tag "worker"');
  expect(run.output.stderr).toContain(
    `peer ${unfit.id}: it offers no module with the same content as "./tally.mjs"`,
  );

  const first = await mesh.peer(WORKER, unfit);
  await eventually(() => expect(run.values().length).toBeGreaterThan(0));
  const second = await mesh.peer(WORKER, first);
  await second.waitFor("stderr", /has begun/);
  expect((await end(first)).status).toBe(0);
  await eventually(() => expect(run.values().at(-1).pid).toBe(second.child.pid));

  await mesh.succeed(["stop", "flow"], unfit);
  expect((await run.exited).status).toBe(0);
  const counts = run.values().map(({ value, count }) => [value, count]);
  expect(counts).toEqual(counts.map((_, index) => [index, index + 1]));
  await second.waitFor("stderr", /has ended/);
});

test("all four routings deliver, and a node's warnings reach the run", async () => {
  const schemes = ["pinned", "spread", "dans-ttl", "dans-basic"];
  const nodes = { tick: { use: "timer", with: { every: "50ms" } } };
  for (const routing of schemes)
    nodes[routing] = { use: "./label.mjs", with: { routing }, from: "tick", where: "worker", routing };
  const mesh = meshIn({
    "flow.json": { nodes: { ...nodes, out: { use: "log-out", from: schemes } } },
    "label.mjs": `export default { stateless: true, process(tick, { params }) {
      if (tick === 5) throw new Error("not 5");
      return { tick, ...params };
    } };`,
  });
  const first = await mesh.peer(WORKER);
  await mesh.peer(WORKER, first);
  const run = await mesh.run(["flow.json"], first);
  const ticksBy = (scheme) => run.values().flatMap(({ tick, routing }) => (routing === scheme ? [tick] : []));
  for (const scheme of schemes) await eventually(() => expect(ticksBy(scheme).length).toBeGreaterThan(20));
  const { status, stderr } = await end(run, "SIGINT");
  expect(status, stderr).toBe(0);
  expect(stderr).toMatch(/warning: pinned: .*not 5/);
  const all = [...Array(Number(/^tick +(\d+)/m.exec(stderr)[1])).keys()].filter((tick) => tick !== 5);
  expect([ticksBy("pinned"), ticksBy("spread")]).toEqual([all, all]);
  // DANS promises neither order nor delivery.
  for (const scheme of schemes.slice(2)) expect(new Set(ticksBy(scheme)).size).toBe(ticksBy(scheme).length);
});

test("a module under spread is shared by both peers of its pool", async () => {
  const mesh = meshIn({
    "flow.json": {
      nodes: {
        tick: { use: "timer", with: { live: false, count: 200 } },
        slow: { use: "./slow.mjs", from: "tick", where: "worker", routing: "spread" },
        out: { use: "log-out", from: "slow" },
      },
    },
    "slow.mjs": `export default { stateless: true, process() {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
      return { pid: process.pid };
    } };`,
  });
  const first = await mesh.peer(WORKER);
  const second = await mesh.peer(WORKER, first);
  const run = await mesh.run(["flow.json"], first);
  expect((await run.exited).status).toBe(0);
  for (const { child } of [first, second])
    expect(run.values().filter(({ pid }) => pid === child.pid).length).toBeGreaterThan(30);
});

test("a run that is ended while a node has no peer says that not all was delivered", async () => {
  const nodes = { tick: { use: "timer" }, out: { use: "log-out", from: "tick", where: "nowhere" } };
  const run = await meshIn({ "flow.json": { nodes } }).run(["flow.json"]);
  const { status, stderr } = await end(run, "SIGINT");
  expect([status, stderr]).toEqual([
    1,
    expect.stringContaining("Ended before all was known to be delivered: no peer runs out."),
  ]);
});

test("a mesh of one runs a workflow, and --state carries it over a restart", async () => {
  const nodes = {
    tick: { use: "timer", with: { every: "1ms", count: 3 } },
    tally: { use: "./tally.mjs", from: "tick" },
    out: { use: "log-out", from: "tally" },
  };
  const mesh = meshIn({ "flow.json": { nodes }, "tally.mjs": TALLY });
  for (const expected of [
    [1, 2, 3],
    [4, 5, 6],
  ]) {
    const run = await mesh.run(["flow.json", "--state", "state"]);
    expect((await run.exited).status).toBe(0);
    expect(run.values().map(({ count }) => count)).toEqual(expected);
  }
});
