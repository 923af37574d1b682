// Operators that exit, hang, loop, leak or crash, in real processes: on one machine, and on peers.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFailed, test } from "vitest";
import { folderWith, jsonLines, startTutti, tutti, valuesSoFar } from "./support/command.ts";
import { end, eventually, meshIn } from "./support/mesh.ts";

/** So that a leak reaches its limit soon. */
const SMALL_HEAP = { NODE_OPTIONS: "--max-old-space-size=192" };
const LOOP = "for (;;);";
const HANG = "return new Promise(() => {});";
const LEAK = "hoard.push(Buffer.alloc(8e6, 1));";

/** Counts its calls in its state, and does `fault` where `when` holds. */
const operator = (fault, when = "n === 3", kind = "") => `const hoard = [];
export default ${kind} ({ n }, { state }) => {
  if (${when}) { ${fault} }
  return { n, calls: (state.calls = (state.calls ?? 0) + 1), pid: process.pid };
};`;

const rows = (from, to) =>
  Array.from({ length: to - from + 1 }, (_, index) => `{"time":${from + index},"n":${from + index}}\n`).join(
    "",
  );

/** Two branches from standard input: one through `bad.mjs`, and one through `good.mjs`. */
function project(bad, keys = {}, live = true) {
  const nodes = {
    rows: { use: "log-in", with: { path: "-", live, unit: "ms" } },
    bad: { use: "./bad.mjs", from: "rows", ...keys },
    good: { use: "./good.mjs", from: "rows" },
    out: { use: "log-out", from: ["bad", "good"] },
  };
  const files = {
    "flow.json": { nodes },
    "bad.mjs": bad,
    "good.mjs": "export default ({ n }) => ({ good: n });",
  };
  return folderWith(files);
}

const ofBad = (text) => valuesSoFar(text).filter((value) => "n" in value);
const ofGood = (text) => valuesSoFar(text).flatMap(({ good }) => good ?? []);
const summaryIn = (stderr) => jsonLines(stderr).find(({ type }) => type === "summary").nodes;

describe("on one machine", () => {
  const deadline = "1s";
  const worker = { deadline, thread: "worker" };
  const exitLater = "return new Promise(() => setTimeout(() => process.exit(0)));";

  test.each([
    ["exits", "process.exit(0);", {}, /process\.exit\(0\) \(.*bad\.mjs:3:/, "crashed", 1],
    ["exits from a callback", exitLater, {}, /process\.exit\(0\)/, "crashed", 1],
    ["never settles", HANG, { deadline }, /not settled for 1s/, "stuck", 0],
    ["loops", LOOP, { deadline }, /kept the main thread for 1s/, "stuck", 0],
    ["never settles on a worker", HANG, worker, /not settled for 1s/, "stuck", 0],
    ["loops on a worker", LOOP, worker, /kept its thread for 1s/, "stuck", 0],
  ])(
    "an operator that %s is named, and loses one object and no state",
    async (_, fault, keys, named, reason, code) => {
      const cwd = project(operator(fault), keys);
      const { status, stdout, stderr } = await tutti(["run", "flow.json", "--json"], {
        cwd,
        input: rows(1, 5),
      });
      expect(
        ofBad(stdout).map(({ n, calls }) => [n, calls]),
        stderr,
      ).toEqual([
        [1, 1],
        [2, 2],
        [4, 3],
        [5, 4],
      ]);
      expect(ofGood(stdout)).toEqual([1, 2, 3, 4, 5]);
      expect(jsonLines(stderr)).toContainEqual({
        type: "warning",
        node: "bad",
        message: expect.stringMatching(named),
      });
      expect(summaryIn(stderr).bad).toMatchObject({
        // A worker may have been sent the last objects before its fault.
        status: expect.stringMatching(keys.thread ? /recovered|set aside/ : /recovered/),
        fault: expect.stringMatching(named),
        dropped: { [reason]: 1 },
      });
      expect(status).toBe(code);
    },
  );

  test.each([
    ["on the main thread", {}],
    ["on a worker", { thread: "worker" }],
  ])("one that leaks %s is named, and goes on", async (_, keys) => {
    const cwd = project(operator(LEAK, "true"), keys);
    const { status, stdout, stderr } = await tutti(["run", "flow.json"], {
      cwd,
      input: rows(1, 60),
      env: SMALL_HEAP,
    });
    expect(stderr).toMatch(/warning: bad: It leaks memory/);
    expect(ofBad(stdout).map(({ calls }) => calls)).toEqual(ofGood(stdout));
    expect([status, ofGood(stdout).length]).toEqual([0, 60]);
  });

  test("one that fails every time is tried less and less often, and comes back when it can", async () => {
    const cwd = project(operator("process.exit(2);", "n < 100"));
    const { child, output, exited } = startTutti(["run", "flow.json", "--json"], { cwd });
    child.stdin.write(rows(1, 50));
    await eventually(() => expect(ofGood(output.stdout)).toHaveLength(50));
    let n = 100;
    await eventually(() => {
      child.stdin.write(rows(n, n++));
      expect(ofBad(output.stdout)).not.toEqual([]);
    });
    child.stdin.end();
    const { received, emitted, dropped } = summaryIn((await exited).stderr).bad;
    expect(dropped).toEqual({ crashed: 5, "set-aside": received - emitted - 5 });
  });

  test("a sensor that exits from a timer is started again", async () => {
    const sensor = `let lives = 0;
      export default { role: "sensor", listen({ emit, end }) {
        emit(++lives);
        setTimeout(() => (lives < 3 ? process.exit(0) : end()));
      } };`;
    const nodes = { s: { use: "./s.mjs" }, out: { use: "log-out", from: "s" } };
    const cwd = folderWith({ "flow.json": { nodes }, "s.mjs": sensor });
    const { status, stdout, stderr } = await tutti(["run", "flow.json"], { cwd });
    expect([status, valuesSoFar(stdout)]).toEqual([1, [1, 2, 3]]);
    expect(stderr).toMatch(/warning: s: It called process\.exit\(0\)/);
  });

  test.each([
    ["a loop", LOOP, "", 1],
    ["a loop of promises", "for (;;) await null;", "async", 1],
    [
      "native code",
      `process.getBuiltinModule("node:crypto").pbkdf2Sync("", "", 2e9, 64, "sha512");`,
      "",
      null,
    ],
  ])("Ctrl-C ends a run whose main thread is kept by %s", async (_, fault, kind, code) => {
    const cwd = project(operator(`console.log("begun"); ${fault}`, "n === 3", kind), {}, false);
    const { child, exited, waitFor } = startTutti(["run", "flow.json"], { cwd });
    child.stdin.end(rows(1, 5));
    await waitFor("stderr", /begun/);
    child.kill("SIGINT");
    if (kind === "") await waitFor("stderr", /Ctrl-C again/).then(() => child.kill("SIGINT"));
    const { status, stderr } = await exited;
    expect(stderr).toMatch(/warning: (bad|good): .*main thread.* Interrupted before all was delivered/);
    expect(stderr).not.toMatch(/debugger/);
    expect(status).toBe(code);
  });
});

describe("on peers", { timeout: 180_000 }, () => {
  const HOST = ["--operators", "ops", "--allow", "device:stdout"];
  const COUNT = "export default (_, { state }) => ({ n: (state.n = (state.n ?? 0) + 1) });";
  const FLAG = `process.getBuiltinModule("node:fs").existsSync("go")`;
  const FLAG_ONCE = `${FLAG} && !process.getBuiltinModule("node:fs").rmSync("go")`;
  const flow = (name, nodes) => ({
    name,
    nodes: {
      tick: { use: "timer", with: { every: "50ms" } },
      count: { use: "./ops/count.mjs", from: "tick" },
      ...nodes,
    },
  });
  const out = (from) => ({ use: "log-out", from });

  async function meshOf(count, files, options = {}) {
    const mesh = meshIn({ "ops/count.mjs": COUNT, ...files });
    const first = await mesh.peer(HOST, undefined, options);
    const others = Array.from({ length: count - 1 }, () => mesh.peer(HOST, first, options));
    const peers = [first, ...(await Promise.all(others))];
    const alive = () => peers.filter(({ child }) => child.exitCode === null && child.signalCode === null);
    onTestFailed(() => console.log(peers.map(({ output }) => output.stderr).join("\n")));
    const nodesOf = async (name) => {
      const { workflows } = JSON.parse((await mesh.succeed(["status", "--json"], alive()[0])).stdout);
      return workflows.find((workflow) => workflow.name === name).nodes;
    };
    return { ...mesh, peers, alive, nodesOf, values: () => peers.flatMap((peer) => peer.values()) };
  }

  test("nodes that exit, hang, loop and leak harm no other node, workflow or peer, and status names each", async () => {
    const faults = { exits: "process.exit(0);", hangs: HANG, loops: LOOP, leaks: LEAK };
    const names = Object.keys(faults);
    const nodes = Object.fromEntries(
      names.map((name) => [name, { use: `./ops/${name}.mjs`, from: "count", deadline: "1s" }]),
    );
    const when = (name) => (name === "leaks" ? "n > 40 && n < 70" : "n === 3");
    const mesh = await meshOf(
      2,
      {
        ...Object.fromEntries(names.map((name) => [`ops/${name}.mjs`, operator(faults[name], when(name))])),
        "ops/other.mjs": "export default ({ n }) => ({ other: n });",
        "ops/good.mjs": "export default ({ n }) => ({ good: n });",
        "bad.json": flow("bad", {
          ...nodes,
          good: { use: "./ops/good.mjs", from: "count" },
          out: out("good"),
        }),
        "other.json": flow("other", { other: { use: "./ops/other.mjs", from: "count" }, out: out("other") }),
      },
      { env: SMALL_HEAP },
    );
    for (const file of ["other.json", "bad.json"]) await mesh.succeed(["deploy", file], mesh.peers[0]);
    await eventually(() => expect(mesh.values()).toContainEqual({ good: 90 }));

    const found = await mesh.nodesOf("bad");
    const problems = Object.entries(found).flatMap(([name, node]) =>
      node.problems.map((text) => [name, text]),
    );
    expect(Object.fromEntries(problems)).toEqual({
      exits: expect.stringMatching(/process\.exit\(0\)/),
      hangs: expect.stringMatching(/not settled/),
      loops: expect.stringMatching(/kept its thread/),
      leaks: expect.stringMatching(/leaks memory/),
    });
    expect(names.map((name) => found[name].stats.dropped)).toEqual([
      { crashed: 1 },
      { stuck: 1 },
      { stuck: 1 },
      {},
    ]);
    for (const name of names) expect(found[name].stats.emitted, name).toBeGreaterThan(10);
    expect((await mesh.succeed(["status"], mesh.peers[0])).stdout).toMatch(
      /bad: running with faults in exits, hangs/,
    );
    for (const member of ["good", "other"]) {
      const counts = mesh.values().flatMap((value) => value[member] ?? []);
      expect(counts).toEqual(counts.map((_, index) => index + 1));
    }
    expect(mesh.alive()).toHaveLength(2);
  });

  test("a workflow's modules share their variables, overlap their calls and pass buffers, off the main thread", async () => {
    const mesh = await meshOf(1, {
      "ops/shared.mjs": "export const shared = { overlap: 0, most: 0 };",
      "ops/sensor.mjs": `import { shared } from "./shared.mjs";
        export default { role: "sensor", listen({ emit }) {
          shared.word = "hello";
          for (let n = 0; n < 30; n++) emit(Buffer.from("n" + n));
        } };`,
      "ops/slow.mjs": `import { isMainThread } from "node:worker_threads";
        import { shared } from "./shared.mjs";
        export default async (bytes) => {
          shared.most = Math.max(shared.most, ++shared.overlap);
          await new Promise((resolve) => setTimeout(resolve, shared.most < 3 ? 200 : 0));
          shared.overlap--;
          return [bytes.toString(), shared.word, shared.most, isMainThread];
        };`,
      "flow.json": {
        nodes: {
          s: { use: "./ops/sensor.mjs" },
          slow: { use: "./ops/slow.mjs", from: "s", concurrency: 3 },
          out: out("slow"),
        },
      },
    });
    await mesh.succeed(["deploy", "flow.json"], mesh.peers[0]);
    await eventually(() => expect(mesh.values()).toHaveLength(30));
    expect(mesh.values()).toEqual(mesh.values().map((_, n) => [`n${n}`, "hello", expect.any(Number), false]));
    expect(mesh.values().at(-1)[2]).toBe(3);
  });

  test("a module that is edited on a peer's disk does not run there before it is deployed", async () => {
    const mesh = await meshOf(1, {
      "ops/bad.mjs": operator(LOOP, FLAG_ONCE),
      "flow.json": flow("flow", {
        bad: { use: "./ops/bad.mjs", from: "count", deadline: "500ms" },
        out: out("bad"),
      }),
    });
    await mesh.succeed(["deploy", "flow.json"], mesh.peers[0]);
    for (const name of ["bad", "count"])
      writeFileSync(join(mesh.cwd, `ops/${name}.mjs`), "export default () => ({ n: -1 });");
    writeFileSync(join(mesh.cwd, "go"), "");
    await mesh.peers[0].waitFor("stderr", /thread of its own/);
    const before = mesh.values().length;
    await eventually(() => expect(mesh.values().length).toBeGreaterThan(before + 20));
    expect(mesh.values().filter(({ n }) => n < 0)).toEqual([]);
  });

  test("a node that takes two owners down is quarantined until it is mended", async () => {
    const kill = `process.kill(process.pid, "SIGKILL");`;
    const mesh = await meshOf(3, {
      "ops/bad.mjs": operator(kill, FLAG),
      "ops/good.mjs": "export default ({ n }) => ({ good: n });",
      "flow.json": flow("flow", {
        bad: { use: "./ops/bad.mjs", from: "count" },
        good: { use: "./ops/good.mjs", from: "count" },
        out: out(["bad", "good"]),
      }),
    });
    await mesh.succeed(["deploy", "flow.json"], mesh.peers[0]);
    const callsOn = (peer) => mesh.values().filter(({ pid }) => pid === peer.child.pid).length;
    await eventually(() => expect(mesh.peers.some((peer) => callsOn(peer) > 0)).toBe(true));

    writeFileSync(join(mesh.cwd, "go"), "");
    await eventually(() =>
      expect(
        mesh
          .alive()
          .map(({ output }) => output.stderr)
          .join(),
      ).toMatch(/quarantined/),
    );
    const [survivor, ...rest] = mesh.alive();
    const before = survivor.values().length;
    await eventually(() => expect(survivor.values().length).toBeGreaterThan(before + 5));
    const { bad, good, count } = await mesh.nodesOf("flow");
    expect(rest).toEqual([]);
    expect(bad).toMatchObject({
      stats: { status: "quarantined" },
      problems: [expect.stringMatching(/two peers/)],
    });
    expect(bad.stats.dropped.crashed).toBeGreaterThan(0);
    expect([good.problems, count.problems]).toEqual([[], []]);

    writeFileSync(join(mesh.cwd, "ops/bad.mjs"), operator("", "false"));
    await mesh.succeed(["deploy", "flow.json"], survivor);
    await eventually(() => expect(callsOn(survivor)).toBeGreaterThan(0));
    expect((await mesh.nodesOf("flow")).bad.problems).toEqual([]);
  });

  test("a node whose owners are killed in its calls by chance is not", async () => {
    const mesh = await meshOf(3, {
      "ops/slow.mjs": `export default async ({ n }) => {
        console.log("called");
        while (!${FLAG}) await new Promise((resolve) => setTimeout(resolve, 20));
        return { n, pid: process.pid };
      };`,
      "flow.json": flow("flow", {
        slow: { use: "./ops/slow.mjs", from: "count", deadline: "1h" },
        out: out("slow"),
      }),
    });
    await mesh.succeed(["deploy", "flow.json"], mesh.peers[0]);
    const caller = () =>
      eventually(
        () => mesh.alive().find(({ output }) => /called/.test(output.stderr)) ?? expect.fail("No call."),
      );
    for (let deaths = 0; deaths < 2; deaths++) await end(await caller(), "SIGKILL");
    const survivor = await caller();
    writeFileSync(join(mesh.cwd, "go"), "");
    const isOnPeer = ({ pid }) => pid === survivor.child.pid;
    await eventually(() => expect(survivor.values().some(isOnPeer)).toBe(true));
    const counts = survivor.values().map(({ n }) => n);
    expect(isOnPeer(survivor.values()[0])).toBe(false);
    expect(counts).toEqual(counts.map((_, index) => index + 1));
    expect(survivor.output.stderr).not.toMatch(/quarantined/);
  });
});
