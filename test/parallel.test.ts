import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { randomInteger, seededRandom } from "../src/core/random.ts";
import { folderWith, tutti } from "./support/command.ts";
import { end, eventually, meshIn } from "./support/mesh.ts";
import { RIGS, rigOn } from "./support/rigs.ts";

vi.mock("node:worker_threads", async (original) => {
  const { withBuiltWorkers } = await import("./support/built-workers.ts");
  return withBuiltWorkers(await original());
});

function readings(count, seed = 1) {
  const random = seededRandom(seed);
  return Array.from({ length: count }, () => ({
    room: `room ${randomInteger(random, 1, 9)}`,
    level: randomInteger(random, 0, 999),
  }));
}

const FILES = {
  "rooms.jsonl": readings(400)
    .map((reading, row) => `${JSON.stringify({ time: 1_700_000_000_000 + 10 * (row >> 1), ...reading })}\n`)
    .join(""),
  // Each result depends on all of its key's past, so one call lost, repeated or out of place shows.
  "settle.js": `const mix = (sum = 0, number) => (31 * sum + number) % 1_000_003;
    export default {
      ports: () => ({ odd: "any" }),
      async process({ level }, { state, time, setTimer, emit }) {
        state.sum = mix(state.sum, level);
        setTimer(time + (level % 60) * 1000);
        if (level % 2) emit(state.sum, "odd");
        return level % 5 ? { level: state.sum } : undefined;
      },
      onTimer: ({ state }) => ({ level: (state.sum = mix(state.sum, 1)) }),
      onEnd: ({ state }) => ({ level: -state.sum }),
    };`,
  "sum.js": `import { threadId } from "node:worker_threads";
    export default {
      params: { factor: { type: "number", summary: "Multiplies.", default: 1, adjustable: true } },
      process({ level }, { state, key, params }) {
        if (level === "crash") process.exit(1);
        if (level === "class") state.at = new URL("http://localhost/");
        state.sum = (state.sum ?? 0) + level * params.factor;
        return { key, sum: state.sum, thread: process.pid + " " + threadId };
      },
    };`,
};
const IN = { use: "input", key: "room" };
const LOG = { use: "log-in", with: { path: "rooms.jsonl", unit: "ms" }, key: "room" };
const far = (use, from, parallel) => ({ use, from, where: "far", parallel });

function sumsOf(all) {
  const sums = {};
  return all.map(({ room, level }) => {
    sums[room] = (sums[room] ?? 0) + level;
    return { key: room, sum: sums[room] };
  });
}

const withoutThreads = (values) => values.map(({ thread, ...rest }) => rest);
const threadsIn = (values) => new Set(values.map(({ thread }) => thread));

describe.each(RIGS)("on %s", (name) => {
  test("state goes with its keys as edits and a restart change the number of copies", async () => {
    const rig = await rigOn(name, FILES);
    const state = join(rig.cwd, "state");
    const withCopies = (count) => rig.build({ nodes: { in: IN, sum: far("./sum.js", "in", count) } });
    const input = readings(200);
    const values = [];
    let pushed = 0;
    for (const [first, ...later] of [
      [undefined, 4, 2],
      [3, undefined],
    ]) {
      const run = await rig.start(await withCopies(first), { state });
      run.subscribe("sum", (value) => values.push(value));
      for (const count of [first, ...later]) {
        const before = pushed;
        const pushSome = () => {
          for (const reading of input.slice(pushed, pushed + 20)) run.input("in").push(reading);
          pushed += 20;
        };
        // These are under way during the edit.
        pushSome();
        if (count !== first) await run.revise(await withCopies(count));
        pushSome();
        await eventually(() => expect(values).toHaveLength(pushed));
        expect(threadsIn(values.slice(before + 20)).size).toBeGreaterThanOrEqual(count ?? 1);
      }
      const { nodes } = await run.stop();
      expect(Object.keys(nodes)).toEqual(["in", "sum"]);
      expect(nodes.sum.dropped).toEqual({});
    }
    expect(withoutThreads(values)).toEqual(sumsOf(input));
  });
});

describe("on one machine", () => {
  async function started() {
    const rig = await rigOn("one process", FILES);
    const run = await rig.start(
      await rig.build({
        nodes: {
          in: IN,
          knob: { use: "input" },
          sum: { use: "./sum.js", from: "in", parallel: 2 },
          order: { use: "control", from: "knob", with: { set: "sum.factor" } },
        },
      }),
    );
    const push = (room, level) => run.input("in").push({ room, level });
    return { run, push, values: run.collect("sum") };
  }

  test("an order reaches each copy, and a copy that crashes loses one object and no state", async () => {
    const { run, push, values } = await started();
    for (const room of "ab") push(room, 1);
    await eventually(() => expect(values).toHaveLength(2));
    run.input("knob").push(10);
    push("a", "crash");
    for (const room of "abab") push(room, 1);
    const { sum } = (await run.stop()).nodes;
    expect(values.map(({ key, sum }) => key + sum)).toEqual(["a1", "b1", "a11", "b11", "a21", "b21"]);
    expect(sum).toMatchObject({ received: 7, emitted: 6, queued: 0, dropped: { crashed: 1 } });
  });

  test("state that would change on its way to a copy ends the run, and is named", async () => {
    const { run, push } = await started();
    push("a", "class");
    await expect(run.finished).rejects.toThrow("must be plain data, but state.at is an instance of URL");
  });
});

const flowWith = (more) =>
  JSON.stringify({
    nodes: {
      log: LOG,
      settle: { use: "./settle.js", from: "log", ...more },
      mean: { use: "aggregate", from: "settle", with: { path: "level", window: "200ms" }, ...more },
      all: { from: ["settle", "settle.odd", "mean"] },
      out: { use: "./print.js", from: "all" },
    },
  });
const FLOWS = {
  ...FILES,
  "print.js": `export default {
    role: "actuator",
    process: (value, { header: { id, time, key } }) => void process.stdout.write(JSON.stringify({ id, time, key, value }) + "\\n"),
  };`,
  "one.json": flowWith({}),
  "four.json": flowWith({ parallel: 4, where: "far" }),
};

test("four copies print the bytes of one, on threads and on real peers whose owner is killed", async () => {
  const mesh = meshIn(FLOWS);
  const { cwd } = mesh;
  const one = await tutti(["run", "one.json"], { cwd });
  expect(one.stdout.split("\n").length, one.stderr).toBeGreaterThan(700);
  expect((await tutti(["run", "four.json"], { cwd })).stdout).toBe(one.stdout);

  const flags = ["--tag", "far", "--operators", "."];
  const seed = await mesh.peer(flags);
  const peers = [seed, ...(await Promise.all([1, 2].map(() => mesh.peer(flags, seed))))];
  const run = await mesh.run(["four.json", "--pace", "0.5"], seed);
  await eventually(() => expect(run.values().length).toBeGreaterThan(50));
  const owner = peers.find(({ output }) => /settle/.test(output.stderr));
  await end(owner, "SIGKILL");
  const { status, stdout, stderr } = await run.exited;
  expect(status, stderr).toBe(0);
  expect(stderr).toContain("settle: Moved to");
  expect(stdout).toBe(one.stdout);
}, 240_000);

test("frames pass through a dozen copies as through one, and need no key where there is no state", async () => {
  const flow = (more) => `nodes:
    camera: { use: stage-camera, with: { width: 160, height: 120, live: false, duration: 1s } }
    small: { use: resize, from: camera, with: { width: 120 }${more} }
    moving: { use: motion, from: small }
    out: { use: log-out, from: moving }`;
  const cwd = folderWith({ "one.yaml": flow(""), "twelve.yaml": flow(", parallel: 12") });
  const one = await tutti(["run", "one.yaml"], { cwd });
  const twelve = await tutti(["run", "twelve.yaml"], { cwd });
  expect(one.stdout.split("\n").length).toBeGreaterThan(20);
  expect(twelve.stdout).toBe(one.stdout);
  expect(twelve.stderr).not.toMatch(/warning/i);
});

test("check refuses what cannot have copies, and says where", async () => {
  const cwd = folderWith({
    ...FILES,
    "flow.yaml": `nodes:
  tick: { use: timer, parallel: 2 }
  bare: { from: tick, parallel: 2 }
  main: { use: ./sum.js, from: tick, parallel: 2, thread: main }
  both: { use: ./sum.js, from: tick, parallel: 2, concurrency: 2 }
  wide: { use: ./sum.js, from: tick, parallel: 2, routing: spread }
  many: { use: ./sum.js, from: tick, parallel: 65 }
  none: { use: ./sum.js, from: tick, parallel: 0 }
  out: { use: log-out, from: tick, parallel: 2 }`,
    "keyless.yaml":
      "nodes:\n  tick: { use: timer }\n  sum: { use: ./sum.js, from: tick, key: key, parallel: 2 }",
  });
  const { status, stderr } = await tutti(["check", "flow.yaml"], { cwd });
  expect(status).not.toBe(0);
  for (const said of [
    /:2:23.*sensor/,
    /:3:23.*no operator/,
    /:4:38.*thread: main/,
    /:5:38.*concurrency/,
    /:6:38.*spread/,
    /:7:48.*64/,
    /:8:48/,
    /:9:36.*actuator/,
  ])
    expect(stderr).toMatch(said);
  const keyless = await tutti(["check", "keyless.yaml"], { cwd });
  expect(keyless.status).toBe(0);
  expect(keyless.stderr).toMatch(/:3:47.*no key, so only one of its 2 copies/);
});
