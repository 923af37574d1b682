// Opens what the first release stored. When a test here fails, mend the product: the samples never change.
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { arch, availableParallelism, cpus, platform } from "node:os";
import { join } from "node:path";
import { loadWorkflow, testWorkflow } from "tuttiflow";
import { describe, expect, test } from "vitest";
import { BUILT_INS } from "../../src/connectors/built-ins.ts";
import { readMeshKey } from "../../src/platform/mesh/key-file.ts";
import { decodeMemory } from "../../src/platform/mesh/peer-memory.ts";
import { freePort } from "../devices/support.ts";
import { jsonLines, startTutti, tutti } from "../support/command.ts";
import { eventually } from "../support/mesh.ts";
import { tell } from "./samples/0.1.0/state/story.mjs";
import { copyOf, SAMPLES } from "./samples.ts";

const SAMPLE_MACHINE = "2 × AMD EPYC, linux x64";
/** Spelled out, because profiles are found by this text. */
const THIS_MACHINE = `${availableParallelism()} × ${cpus()[0]?.model.trim() ?? "unknown"}, ${platform()} ${arch()}`;
const SAMPLE_MEMBER = "127.0.0.1:38351";
const PEER = [
  "peer",
  "--key",
  "show.key",
  "--state",
  "saved",
  "--operators",
  "operators",
  "--allow",
  "write:out",
];

test("the samples are byte for byte as they were written", () => {
  const files = readdirSync(SAMPLES, { recursive: true }).filter(
    (file) => /^\d/.test(file) && statSync(join(SAMPLES, file)).isFile(),
  );
  const sums = files.map(
    (file) =>
      `${createHash("sha256")
        .update(readFileSync(join(SAMPLES, file)))
        .digest("hex")}  ${file}`,
  );
  expect(sums.sort()).toEqual(readFileSync(join(SAMPLES, "SHA256SUMS"), "utf8").trim().split("\n").sort());
});

describe.each(["every-key.yaml", "every-key.json"])("the workflow %s", (file) => {
  const env = { UNIT: "ms" };

  test("gives the same results", async () => {
    const { pathOf, read } = copyOf("workflow");
    const workflow = await loadWorkflow(pathOf(file), { env });
    const run = await testWorkflow(workflow);
    await run.finished;
    const results = workflow.nodes.flatMap(({ name }) =>
      run.outputs(name).map((output) => ({ node: name, ...output })),
    );
    expect(workflow.name).toBe("every key");
    expect(results).toEqual(jsonLines(read("results.jsonl")));
  });

  test("gives the same plan", async () => {
    const { status, stdout } = await tutti(["plan", file, "--json"], { cwd: copyOf("workflow").cwd, env });
    const { behaviors, outcome, limits } = JSON.parse(stdout);
    expect(status).toBe(0);
    expect(behaviors).toEqual({ lead: "only", looped: "only", ruled: "fit", pinned: "double" });
    const [resource, load] = [expect.closeTo(3.524, 9), expect.closeTo(0.03524, 9)];
    expect(outcome).toEqual({ precision: 0.75, delay: 9, resource, size: 50, frequency: 5, load });
    expect(
      Object.fromEntries(limits.map(({ kind, measure, bound }) => [`${measure} ${kind}`, bound])),
    ).toEqual({
      ...{ "delay atMost": 60, "size atMost": 2 ** 20, "resource atMost": 100, "load atMost": 4 },
      ...{ "precision atLeast": 0.1, "frequency atLeast": 1 },
    });
  });

  test("means the same by the keys that show in no result", async () => {
    const { nodes } = await loadWorkflow(copyOf("workflow").pathOf(file), { env });
    const search = { range: "incremental", step: "exponential", reuse: true, prune: 250, search: 600e6 };
    expect(Object.fromEntries(nodes.map((node) => [node.name, node]))).toMatchObject({
      nearest: { fusion: { wait: 1.5e6 } },
      all: { routing: { scheme: "dans-ttl", options: search } },
      unique: { routing: { scheme: "pinned", options: { hold: 3_600e6 } } },
      latest: { routing: { scheme: "spread" } },
      looped: { inputs: [{}, { optional: true, match: "latest", window: 5_000 }, { feedback: true }] },
      ruled: {
        ...{ thread: "worker", concurrency: 2, where: "booth" },
        queue: { size: 7, bytes: 65_536, maxAge: 3_600e6, overflow: "block" },
        needs: { memory: 2 ** 31, cores: 1, bandwidth: 12.5e6 },
      },
      pinned: { thread: "main", routing: { scheme: "dans-basic" }, queue: { overflow: "drop-newest" } },
      merged: { queue: { overflow: "drop-oldest" } },
    });
  });
});

describe("the saved state", () => {
  /** By node, what comes of the story's second part. */
  async function secondPart({ isResumed = false, isToldWhole = false }) {
    const { pathOf } = copyOf("state");
    const workflow = await loadWorkflow(pathOf("flow.yaml"));
    const run = await testWorkflow(workflow, { state: isResumed ? pathOf("saved") : undefined });
    if (isToldWhole) tell(run, 0);
    tell(run, 1);
    for (const name of ["reading", "points", "sound"]) run.input(name).end();
    await run.finished;
    expect(run.events.filter(({ type }) => type === "warning")).toEqual([]);
    const outputsOf = (name) => run.outputs(name).filter(({ time }) => time > 2_900_000);
    return Object.fromEntries(workflow.nodes.slice(3).map(({ name }) => [name, outputsOf(name)]));
  }

  test("lets each node carry on as if it had never stopped", async () => {
    const [resumed, fresh] = [await secondPart({ isResumed: true }), await secondPart({})];
    expect(resumed).toEqual(await secondPart({ isToldWhole: true }));
    for (const name of Object.keys(resumed))
      expect(resumed[name], `${name} needs its state`).not.toEqual(fresh[name]);
  });

  test("is that of every built-in filter that has any", () => {
    const flows = readdirSync(SAMPLES, { recursive: true }).filter((file) =>
      file.endsWith(join("state", "flow.yaml")),
    );
    const text = flows.map((file) => readFileSync(join(SAMPLES, file), "utf8")).join();
    const stateful = [...BUILT_INS].filter(
      ([, { role = "filter", stateless }]) => role === "filter" && !stateless,
    );
    // What these two remember is not in `context.state`, and is not saved.
    expect(stateful.map(([name]) => name).filter((name) => !text.includes(`use: ${name}`))).toEqual([
      "motion",
      "subprocess",
    ]);
  });
});

describe("the recording", () => {
  const TIMES = [-1_000, 0, 1_000, 2_000, 3_000, 4_000, 5_000];

  test("replays every value, time and port, under its plan", async () => {
    const { status, stdout } = await tutti(["replay", "flow.yaml", "rehearsal.mcap"], {
      cwd: copyOf("recording").cwd,
    });
    expect(status).toBe(0);
    expect(jsonLines(stdout)).toEqual([
      ...TIMES.map((time) => ({ time, value: { same: true, plan: "recorded" } })),
      { time: 1305031102175304, value: "aside" },
    ]);
  });

  test("reaches a subprocess in the same framing, and comes back whole", async () => {
    const { cwd, read } = copyOf("recording");
    const env = { NODE: process.execPath };
    const { stdout, stderr } = await tutti(["replay", "subprocess.yaml", "rehearsal.mcap"], { cwd, env });
    // Programs are told to ignore members that they do not know.
    expect(jsonLines(read("heard.jsonl"))).toMatchObject(jsonLines(read("framing.jsonl")));
    expect(jsonLines(stdout)).toEqual(TIMES.map((time) => ({ time, value: { same: true } })));
    expect(stderr).toContain("It is no sample.");
  });
});

describe("the profile", () => {
  test("gives the plan its measured costs", async () => {
    const { cwd, read, edit } = copyOf("profile");
    edit("flow.profile.json", SAMPLE_MACHINE, THIS_MACHINE);
    const [{ nodes, delay }] = JSON.parse(read("flow.profile.json")).profiles;
    const pins = ["--set", "blobs.pin=medium", "--set", "count.pin=none"];
    const { stdout, stderr } = await tutti(["plan", "--json", ...pins], { cwd });
    expect(stderr).toBe("Using the costs in flow.profile.json.\n");
    const plan = JSON.parse(stdout);
    const lineAt = ({ gain, perInput, fixed }, x) => expect.closeTo((gain ?? perInput) * x + fixed, 9);
    let before = { size: 1, frequency: 1 };
    for (const [index, { name, behaviors }] of nodes.entries()) {
      const planned = plan.nodes[index];
      const measured = behaviors.find((behavior) => behavior.name === planned.behavior);
      expect(planned).toMatchObject({
        ...{
          name,
          size: lineAt(measured.size, before.size),
          frequency: lineAt(measured.frequency, before.frequency),
        },
        ...(index > 0 && {
          ownDelay: lineAt(measured.delay, before.size),
          resource: lineAt(measured.resource, before.size),
        }),
      });
      before = planned;
    }
    expect(plan.nodes[2].precision / plan.nodes[1].precision).toBeCloseTo(0.5, 9);
    const workMs = plan.nodes.slice(1).reduce((sum, { ownDelay }) => sum + ownDelay, 0);
    expect(plan.expectedDelayMs).toBeCloseTo(delay.gain * workMs + delay.fixed, 6);
  });

  test("is kept whole when another machine adds its own", async () => {
    const { cwd, read, edit } = copyOf("profile");
    edit("flow.profile.json", SAMPLE_MACHINE, "another machine");
    const [stored] = JSON.parse(read("flow.profile.json")).profiles;
    expect((await tutti(["profile", "--each", "100ms"], { cwd })).status).toBe(0);
    expect(JSON.parse(read("flow.profile.json")).profiles).toMatchObject([stored, { machine: THIS_MACHINE }]);
  });
});

describe("a peer's folder", () => {
  test("holds the same key, members and deployments", async () => {
    const { pathOf, read } = copyOf("mesh");
    const key = await readMeshKey(pathOf("show.key"), () => {});
    expect(Buffer.from(key).toString("hex")).toBe(read("show.key").trim().split(" ")[2]);
    expect(decodeMemory(read("saved/mesh.cbor", null), "mesh.cbor")).toMatchObject({
      members: [SAMPLE_MEMBER],
      entries: [
        { name: "show", serial: 1798209241923799, version: "a0334770e320", phase: "running" },
        { name: "ended", serial: 1798209250439268, version: "d1bd6e8f54de", phase: "stopped" },
      ],
    });
  });

  test("brings the peer back to its member, and its workflow back to where it was", async () => {
    const { cwd, pathOf, read, edit } = copyOf("mesh");
    const member = startTutti(["peer", "--key", "show.key"], { cwd });
    const [, address] = await member.waitFor("stderr", /ready on (\S+:\d{5})/);
    edit("saved/mesh.cbor", SAMPLE_MEMBER, address);
    mkdirSync(pathOf("out"));
    startTutti(PEER, { cwd });
    await eventually(() =>
      expect(
        read("out/tally.jsonl")
          .split("\n", 2)
          .map((line) => JSON.parse(line).value),
      ).toEqual([
        ["fine", 948],
        ["fine", 949],
      ]),
    );
    await member.waitFor("stderr", /show: Version a0334770e320 has begun/);
  });
});

describe("a later version is refused, and left as it is", () => {
  const STATE = ["tutti-state 1", "tutti-state 3"];
  test.each([
    ["workflow", "every-key.yaml", ["version: 1", "version: 2"], ["run", "every-key.yaml"]],
    ["state", "saved/saved%20state.state", STATE, ["run", "--state", "saved"]],
    [
      "recording",
      "rehearsal.mcap",
      ["version\x01\0\0\x001", "version\x01\0\0\x003"],
      ["replay", "flow.yaml", "rehearsal.mcap"],
    ],
    ["profile", "flow.profile.json", ['"version": 1', '"version": 2'], ["profile"]],
    ["mesh", "show.key", ["key 1", "key 2"], PEER],
    ["mesh", "saved/mesh.cbor", ["version\x01", "version\x02"], PEER],
  ])("%s: %s", async (sample, file, [from, to], args) => {
    const { cwd, read, edit } = copyOf(sample);
    if (sample === "mesh") edit("saved/mesh.cbor", SAMPLE_MEMBER, `127.0.0.1:${await freePort()}`);
    edit(file, from, to);
    const before = read(file, "hex");
    const { status, stderr } = await tutti(args, { cwd });
    const later = ["recording", "state"].includes(sample) ? 3 : 2;
    expect(stderr).toMatch(
      new RegExp(`(version|format)( is)? ${later}\\b.* reads.* 1\\b.*upgrade Tutti`, "is"),
    );
    expect(stderr).toContain(file);
    expect([status, read(file, "hex")]).toEqual([2, before]);
  });

  test("mesh: a deployed workflow's state", async () => {
    const { cwd, read, edit } = copyOf("mesh");
    edit("saved/mesh.cbor", SAMPLE_MEMBER, `127.0.0.1:${await freePort()}`);
    edit("saved/deployed/show.state", ...STATE);
    const before = read("saved/deployed/show.state", "hex");
    const peer = startTutti(PEER, { cwd });
    await peer.waitFor("stderr", /show\.state: The saved state has version 3.*is ready/s);
    peer.child.kill("SIGTERM");
    await peer.exited;
    expect(read("saved/deployed/show.state", "hex")).toBe(before);
  });

  test("a subprocess's framing", async () => {
    const { cwd, edit } = copyOf("recording");
    edit("subprocess.yaml", "version: 1", "version: 2");
    const env = { NODE: process.execPath };
    const { status, stderr } = await tutti(["replay", "subprocess.yaml", "rehearsal.mcap"], { cwd, env });
    expect([status, stderr]).toEqual([1, expect.stringContaining('{"tutti":1}')]);
  });
});
