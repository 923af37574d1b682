import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { buildWorkflow, createMeshKey, joinMesh } from "tuttiflow";
import { expect, onTestFinished, test } from "vitest";
import { freePort } from "./devices/support.ts";
import { serve } from "./links/support.ts";
import { folderWith } from "./support/command.ts";
import { end, eventually, meshIn, TALLY } from "./support/mesh.ts";

const HOST = ["--operators", "operators", "--allow", "device:stdout"];
const NODES = {
  tick: { use: "timer", with: { every: "20ms" } },
  tally: { use: "./operators/tally.mjs", from: "tick" },
  out: { use: "log-out", from: "tally" },
};
const FILES = { "show.json": { nodes: NODES }, "operators/tally.mjs": TALLY };

const freeAddress = async () => `127.0.0.1:${await freePort()}`;

async function goesOn(peer) {
  const seen = peer.values().length;
  await eventually(() => expect(peer.values().length).toBeGreaterThan(seen + 5));
}

test("a deployed workflow outlives its deployer, reaches a late joiner, and stays stopped", async () => {
  const mesh = meshIn(FILES);
  const keeper = await mesh.peer();
  const { stderr } = await mesh.succeed(["deploy", "show.json"], keeper);
  expect(stderr).toMatch(
    /out: No peer can run it\.\n.*--allow device:stdout.*\n.*starts when a fit peer joins/,
  );

  const late = await mesh.peer([...HOST, "--state", "state", "--tag", "late"], keeper);
  await goesOn(late);
  const { peers, workflows } = JSON.parse((await mesh.succeed(["status", "--json"], keeper)).stdout);
  const { id, tags, roundTripMs, clockOffsetMs } = peers.find(({ address }) => address === late.address);
  expect([peers.length, tags]).toEqual([2, ["late"]]);
  expect(Math.abs(clockOffsetMs)).toBeLessThan(roundTripMs + 50);
  expect(workflows).toMatchObject([{ name: "show", phase: "running", nodes: { out: { peer: id } } }]);
  expect(workflows[0].nodes.out.lost).toEqual({});

  await end(late, "SIGKILL");
  await mesh.succeed(["stop", "show"], keeper);
  const back = await mesh.peer([...HOST, "--state", "state"], keeper);
  expect((await mesh.succeed(["status"], back)).stdout).toMatch(/round trip.*No workflows/s);
  expect(back.output).toEqual({ stdout: "", stderr: expect.not.stringContaining("begun") });
});

test("a repeated deploy replaces the version, and a bad one leaves the old running", async () => {
  const mesh = meshIn(FILES);
  const { port } = await serve(createServer());
  const peer = await mesh.peer([...HOST, "--allow", `net:127.0.0.1:${port}`]);
  const deploy = (nodes) => {
    writeFileSync(join(mesh.cwd, "show.json"), JSON.stringify({ nodes: { ...NODES, ...nodes } }));
    return mesh.command(["deploy", "show.json"], peer);
  };
  expect((await deploy({})).status).toBe(0);
  await goesOn(peer);
  expect((await deploy({ out: { use: "log-out", from: "tick" } })).status).toBe(0);
  await eventually(() => expect(peer.values().at(-1)).toBeTypeOf("number"));

  const misspelt = await deploy({ tick: { use: "timr" } });
  expect(misspelt).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/show.json:1:\d+: Unknown operator/),
  });
  const refused = await deploy({ out: { use: "log-out", from: "tally", with: { path: "out.jsonl" } } });
  expect(refused).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/--allow write:.*goes on running/s),
  });
  expect(peer.output.stderr.match(/has begun|has taken over/g)).toEqual(["has begun", "has taken over"]);

  const failing = await deploy({ screen: { use: "monitor", from: "tally", with: { port } } });
  expect(failing).toMatchObject({ status: 1, stderr: expect.stringMatching(/screen: .*in use.*put back/s) });
  await goesOn(peer);
  expect(peer.values().at(-1)).toBeTypeOf("number");
});

test("stop waits for a backlog that takes over ten seconds, even if its peer dies meanwhile", async () => {
  const slow = { use: "./operators/slow.mjs", from: "tick", where: "worker" };
  const mesh = meshIn({
    "show.json": {
      nodes: {
        tick: { use: "timer", with: { every: "20ms" }, where: "home" },
        slow,
        sent: { use: "log-out", from: "tick" },
        out: { use: "log-out", from: "slow" },
      },
    },
    "operators/slow.mjs": `export default async (tick) => {
      if (tick < 26) await new Promise((done) => setTimeout(done, 500));
      return { tick, pid: process.pid };
    };`,
  });
  const home = await mesh.peer([...HOST, "--tag", "home"]);
  const workers = await Promise.all(
    [1, 2].map(() => mesh.peer(["--operators", "operators", "--tag", "worker"], home)),
  );
  const results = () => home.values().filter((value) => typeof value === "object");
  await mesh.succeed(["deploy", "show.json"], home);
  const stopping = mesh.succeed(["stop", "show"], home);
  await eventually(() => expect(results().length).toBeGreaterThan(20));
  await end(
    workers.find(({ child }) => child.pid === results().at(-1).pid),
    "SIGKILL",
  );
  await stopping;
  expect(home.output.stderr).not.toContain("warning");
  const sent = home.values().filter((value) => typeof value === "number");
  await eventually(() => expect(results().map(({ tick }) => tick)).toEqual(sent));
});

test("with --state, a whole mesh comes back: its members, its workflow and the nodes' state", async () => {
  const mesh = meshIn(FILES);
  const addresses = [await freeAddress(), await freeAddress()];
  const start = (index, seed) =>
    mesh.peer([...HOST, "--listen", addresses[index], "--state", `state${index}`], seed);
  const peers = [await start(0)];
  peers.push(await start(1, peers[0]));
  await mesh.succeed(["deploy", "show.json"], peers[0]);
  const counted = (among) => among.flatMap((peer) => peer.values().map(({ count }) => count));
  await eventually(() => expect(Math.max(...counted(peers))).toBeGreaterThan(100));
  await eventually(() =>
    peers.map((_, index) => readFileSync(join(mesh.cwd, `state${index}/deployed/show.state`))),
  );
  await Promise.all(peers.map((peer) => end(peer, "SIGKILL")));

  const again = await Promise.all([start(0), start(1)]);
  await eventually(() => expect(counted(again).length).toBeGreaterThan(0));
  expect(Math.min(...counted(again))).toBeGreaterThan(1);
  expect(JSON.parse((await mesh.succeed(["status", "--json"], again[1])).stdout).peers).toHaveLength(2);
});

test("a peer reads only the variables that it grants, and their values stay with it", async () => {
  const out = { use: "log-out", from: "tick", with: { path: "${PLACE}/out.jsonl" } };
  const tick = { use: "timer", with: { live: false, count: 3 } };
  const mesh = meshIn({ "flow.json": { nodes: { tick, out } }, "hidden-place/.keep": "" });
  const env = { PLACE: "hidden-place" };
  const silent = await mesh.peer(["--allow", "write:."], undefined, { env });
  const barred = await mesh.peer(["--allow", "env:PLACE"], silent, { env });
  const { stderr } = await mesh.succeed(["deploy", "flow.json"], silent);
  expect(stderr).toContain(`${silent.id}: it does not allow this (--allow env:PLACE)`);
  expect(stderr).toContain(`${barred.id}: it does not allow this (--allow write:${mesh.cwd}/***/out.jsonl)`);

  const fit = await mesh.peer(["--allow", "env:PLACE", "--allow", "write:.", "--state", "state"], silent, {
    env,
  });
  await eventually(async () =>
    expect((await mesh.succeed(["status"], fit)).stdout).toContain("flow: finished"),
  );
  expect(readFileSync(join(mesh.cwd, "hidden-place/out.jsonl"), "utf8").trim().split("\n")).toHaveLength(3);
  expect(stderr + readFileSync(join(mesh.cwd, "state/mesh.cbor"))).not.toContain("hidden-place");
});

test("the library runs, deploys and stops, and a program's own functions stay with it", async () => {
  const key = join(folderWith(), "key");
  await createMeshKey(key);
  const far = await joinMesh({ key, tags: ["far"] });
  const near = await joinMesh({ key, join: far.addresses });
  onTestFinished(() => Promise.all([near.leave(), far.leave()]));
  const seen = [];
  const tick = { use: "timer", with: { live: false, count: 4 } };
  const passed = { from: "tick", where: "far" };
  const note = { use: (value) => void seen.push(value), from: "passed" };
  const run = await near.run(await buildWorkflow({ nodes: { tick, passed, note } }));
  expect((await run.finished).nodes.passed.emitted).toBe(4);
  expect(seen).toEqual([0, 1, 2, 3]);

  await expect(near.deploy(await buildWorkflow({ nodes: { tick, passed, note } }))).rejects.toThrow(
    "Put it in a file",
  );
  const { nodes } = await near.deploy(
    await buildWorkflow({ name: "beat", nodes: { tick: NODES.tick, passed } }),
  );
  expect(nodes.passed.peer).toBe(far.id);
  for (const start of ["run", "deploy"])
    await expect(near[start]({ nodes: { tick } })).rejects.toThrow("not a checked workflow");
  await expect(far.stop("bat")).rejects.toThrow('Did you mean "beat"?');
  await far.stop("beat");
  expect((await near.status()).workflows).toEqual([]);
});
