// Each of these must hold on one machine and in a mesh alike.
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { createRecorder } from "../src/connectors/recording/recorder.ts";
import { replaySensors } from "../src/connectors/recording/replay.ts";
import { scanRecording } from "../src/connectors/recording/scan.ts";
import { tapSensors } from "../src/connectors/recording/taps.ts";
import { eventually } from "./support/mesh.ts";
import { RIGS, rigOn } from "./support/rigs.ts";
import { upTo } from "./support/simulated-mesh.ts";

vi.mock("node:worker_threads", async (original) => {
  const { withBuiltWorkers } = await import("./support/built-workers.ts");
  return withBuiltWorkers(await original());
});

const FILES = {
  "count.js": "export default (_, { state }) => (state.count = (state.count ?? 0) + 1);",
  "gain.js": `export default {
    params: {
      factor: { type: "number", summary: "Multiplies.", default: 1, adjustable: true },
      port: { type: "number", summary: "Opens only if it is not 13.", default: 0 },
    },
    open({ params }) { if (params.port === 13) throw new Error("The port is in use"); },
    process: (value, { params }) => value * params.factor,
  };`,
  "window.js": `export default {
    process(value, { state }) { state.sum = (state.sum ?? 0) + value; if (value < 0) return state.sum; },
    onEnd: ({ state }) => "flushed " + state.sum,
  };`,
  "thread.js": `import { isMainThread } from "node:worker_threads";
    export default (value) => ({ sensor: value, filter: isMainThread });`,
  "thread-sensor.js": `import { isMainThread } from "node:worker_threads";
    export default { role: "sensor", listen({ emit, end }) { emit(isMainThread); end(); } };`,
  "camera.js": `export default {
    role: "sensor",
    params: { ms: { type: "number", summary: "The work that each object makes.", default: 0, adjustable: true } },
    listen(context) { const timer = setInterval(() => context.emit(context.params.ms), 100); context.onClose(() => clearInterval(timer)); },
  };`,
  "slow.js": `export default {
    params: { ms: { type: "number", summary: "Its own work.", default: 0, adjustable: true } },
    process: (ms, { params }) => new Promise((resolve) => setTimeout(resolve, ms + params.ms, ms + params.ms)),
  };`,
  "lamp.js": 'export default { role: "actuator", process() {} };',
  "vector.js": "class Vector { x = 1; }; export default () => ({ at: new Vector() });",
};
const IN = { use: "input" };
const far = (use, from, more = {}) => ({ use, from, where: "far", ...more });

describe.each(RIGS)("on %s", (name) => {
  async function started(definition, options = {}) {
    const rig = await rigOn(name, FILES);
    return { rig, run: await rig.start(await rig.build(definition), options) };
  }

  test("input goes in, and subscribe and results give every object of any node", async () => {
    const { run } = await started({
      nodes: {
        in: IN,
        count: far("./count.js", "in"),
        gain: far("./gain.js", "count", { with: { factor: 2 } }),
      },
    });
    const counts = run.collect("count");
    const results = run.results("gain");
    for (const number of upTo(50)) run.input("in").push(number);
    run.input("in").end();
    const doubled = [];
    for await (const { value } of results) doubled.push(value);
    expect(counts).toEqual(upTo(50));
    expect(doubled).toEqual(upTo(50).map((number) => 2 * number));
    expect((await run.finished).nodes).toMatchObject({
      count: { received: 50, emitted: 50 },
      gain: { emitted: 50 },
    });
    expect(Object.keys(run.stats().nodes)).toEqual(["in", "count", "gain"]);
  });

  test("control changes a parameter, and a wrong order is counted", async () => {
    const { run } = await started({
      nodes: {
        in: IN,
        knob: IN,
        gain: far("./gain.js", "in"),
        order: { use: "control", from: "knob", with: { set: "gain.factor" } },
      },
    });
    const values = run.collect("gain");
    run.input("in").push(1);
    await eventually(() => expect(values).toEqual([1]));
    run.input("knob").push(100);
    run.input("knob").push("loud");
    await eventually(() => {
      run.input("in").push(1);
      expect(values.at(-1)).toBe(100);
    });
    expect((await run.stop()).nodes.order.dropped).toEqual({ refused: 1 });
  });

  test("an edit keeps the state of what it leaves, and one that cannot open changes nothing", async () => {
    const first = { in: IN, count: far("./count.js", "in"), gain: far("./gain.js", "count") };
    const { rig, run } = await started({ nodes: first });
    const values = run.collect("gain");
    const pushAndExpect = async (last) => {
      run.input("in").push(0);
      await eventually(() => expect(values.at(-1)).toBe(last));
    };
    await pushAndExpect(1);
    const second = {
      ...first,
      before: far("./gain.js", "in"),
      count: far("./count.js", "before"),
      gain: far("./gain.js", "count", { with: { factor: 10, port: 1 } }),
    };
    await run.revise(await rig.build({ nodes: second }));
    await pushAndExpect(20);
    const broken = { ...second, gain: far("./gain.js", "count", { with: { factor: 1000, port: 13 } }) };
    await expect(run.revise(await rig.build({ nodes: broken }))).rejects.toThrow("The port is in use");
    await pushAndExpect(30);
    await run.revise(await rig.build({ nodes: first }));
    await pushAndExpect(4);
    await run.stop();
    expect(values).toEqual([1, 20, 30, 4]);
  });

  test("a stop with saved state flushes nothing, and the next run goes on from there", async () => {
    const rig = await rigOn(name, FILES);
    const state = join(rig.cwd, "state");
    const workflow = await rig.build({
      nodes: {
        in: IN,
        mode: IN,
        sum: far("./window.js", "in"),
        both: { from: ["sum", "mode"], match: "combine", where: "far" },
      },
    });
    const outputs = [];
    for (const [inputs, mode] of [[[1, 2], "night"], [[4, -1]]]) {
      const run = await rig.start(workflow, { state });
      const values = run.collect("both");
      if (mode) run.input("mode").push(mode);
      for (const value of inputs) run.input("in").push(value);
      await run.stop();
      outputs.push(values);
    }
    expect(outputs).toEqual([[], [{ sum: 6, mode: "night" }]]);
  });

  test("a recording of a sensor replays to the same results", async () => {
    const rig = await rigOn(name, FILES);
    const file = join(rig.cwd, "take.mcap");
    const workflow = await rig.build({
      nodes: { camera: { use: "./camera.js", where: "far" }, count: far("./count.js", "camera") },
    });
    const recorder = createRecorder(file, workflow, false);
    const live = await rig.start(tapSensors(workflow, recorder));
    const recorded = live.collect("count");
    await eventually(() => expect(recorded.length).toBeGreaterThan(3));
    await live.stop();
    expect(recorder.finish().objects).toBe(recorded.length);
    const replay = await rig.start(replaySensors(workflow, scanRecording(file), {}));
    const replayed = replay.collect("count");
    await replay.finished;
    expect(replayed).toEqual(recorded);
  });

  test("sensors and filters run on workers", async () => {
    const { run } = await started({
      nodes: {
        sensor: { use: "./thread-sensor.js", where: "far", thread: "worker" },
        filter: far("./thread.js", "sensor", { thread: "worker" }),
      },
    });
    const values = run.collect("filter");
    await run.finished;
    expect(values).toEqual([{ sensor: false, filter: false }]);
  });

  test.each(["camera", "work"])("adaptation steps the %s down to meet the goal", async (adapted) => {
    const behaviors = {
      fine: { with: { ms: 400 }, precision: 1 },
      coarse: { with: { ms: 1 }, precision: 0.5 },
    };
    const nodes = {
      camera: { use: "./camera.js", where: "far" },
      work: far("./slow.js", "camera", { concurrency: 8 }),
    };
    if (adapted === "camera") {
      behaviors.fine.size = 400;
      behaviors.coarse.size = 1;
      nodes.work.behaviors = { usual: { delay: { perInput: 0.1 } } };
    }
    const { rig, run } = await started({
      goal: { atMost: { delay: "200ms" } },
      nodes: { ...nodes, [adapted]: { ...nodes[adapted], behaviors } },
    });
    const took = run.collect("work");
    await eventually(() => expect(took.at(-1)).toBe(1));
    expect(took[0]).toBe(400);
    expect(
      rig.events.filter(({ type }) => type === "plan").map(({ behaviors }) => behaviors[adapted]),
    ).toContain("coarse");
  });

  test("a profile's rules choose the first plan", async () => {
    const behaviors = {
      fine: { with: { factor: 1 }, precision: 1 },
      coarse: { with: { factor: 2 }, precision: 0.5 },
    };
    const slowFine = (node) => ({
      ...node,
      behaviors: node.behaviors.map((each) =>
        each.name === "fine" ? { ...each, rules: { ...each.rules, delay: 500 } } : each,
      ),
    });
    const { run } = await started(
      {
        goal: { atMost: { delay: "200ms" } },
        nodes: { in: IN, gain: far("./gain.js", "in", { behaviors }) },
      },
      { adapt: false, profiled: (workflow) => ({ ...workflow, nodes: workflow.nodes.map(slowFine) }) },
    );
    const values = run.collect("gain");
    run.input("in").push(1);
    await run.stop();
    expect(values).toEqual([2]);
  });

  test("a sampler and a trace see any node", async () => {
    const { rig, run } = await started({
      nodes: {
        camera: { use: "./camera.js", where: "far" },
        count: far("./count.js", "camera"),
        out: far("./lamp.js", "count"),
      },
    });
    const sampler = run.handle.sampler("objects", "count");
    await eventually(() => expect(sampler.take()[0]?.value).toBeGreaterThan(0));
    await eventually(() =>
      expect(rig.events.find(({ type }) => type === "trace")?.stamps.map(({ node }) => node)).toEqual([
        "camera",
        "count",
        "out",
      ]),
    );
  });

  test.skipIf(name === "one process")(
    "a value that would not survive a move is pointed out before any",
    async () => {
      const { rig, run } = await started({
        nodes: { in: IN, vector: far("./vector.js", "in"), count: far("./count.js", "vector") },
      });
      run.input("in").push(1);
      await eventually(() =>
        expect(rig.events.map(({ message }) => message).join()).toContain(
          "result.at is an instance of Vector",
        ),
      );
    },
  );
});
