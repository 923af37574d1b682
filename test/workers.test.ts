import { buildWorkflow, startWorkflow } from "tuttiflow";
import { expect, test, vi } from "vitest";
import { folderWith } from "./support/command.ts";
import { recorded } from "./support/runs.ts";

async function runInWorker(source, values, { file = "operator.mjs", key } = {}) {
  const nodes = {
    s: { use: recorded(values.map((value, index) => [index * 10, value])), key },
    w: { use: `./${file}`, from: "s", thread: "worker" },
  };
  const warnings = [];
  const run = await startWorkflow(
    await buildWorkflow({ nodes }, { folder: folderWith({ [file]: source }) }),
    {
      onEvent: (event) => event.type === "warning" && warnings.push(event.message),
    },
  );
  const results = [];
  run.subscribe("w", (value) => results.push(value));
  return { results, warnings, stats: (await run.finished).nodes.w };
}

test("a TypeScript operator runs off the main thread, in order, with state for each key", async () => {
  const source = `import { isMainThread } from "node:worker_threads";
    export default async ({ n }: { n: number }, { state }: any) => [isMainThread, (state.sum = (state.sum ?? 0) + n)];`;
  const values = [
    { k: 1, n: 1 },
    { k: 2, n: 10 },
    { k: 1, n: 2 },
  ];
  const { results } = await runInWorker(source, values, { file: "sum.ts", key: "k" });
  expect(results).toEqual([
    [false, 1],
    [false, 10],
    [false, 3],
  ]);
});

test.each([
  ["exits", "process.exit(7)", /status 7/],
  [
    "throws from a callback",
    "await new Promise(() => setImmediate(() => { throw new Error('stray'); }))",
    /stray/,
  ],
])("a worker that %s costs the one object that it held, and no state", async (_how, crash, cause) => {
  const source = `export default async (n, { state }) => { if (n % 40 === 3) ${crash}; return state.seen = (state.seen ?? 0) + 1; };`;
  const { results, warnings, stats } = await runInWorker(source, [...Array(100).keys()]);
  expect(results).toEqual(Array.from({ length: 97 }, (_, index) => index + 1));
  expect(stats).toMatchObject({ received: 100, emitted: 97, dropped: { crashed: 3 } });
  expect(warnings[0]).toMatch(cause);
});

test("timers and the end of input reach a worker", async () => {
  const source = `export default {
    process(n, context) { context.state.last = n; context.setTimer(context.time + (n === 2 ? 5000 : 50000)); },
    onTimer: ({ time }) => "timer at " + time,
    onEnd: ({ state }) => "last " + state.last,
  };`;
  expect((await runInWorker(source, [1, 2, 3])).results).toEqual(["timer at 15000", "last 3"]);
});

test("frames arrive in shared memory, and stay whole for as long as they are kept", async () => {
  const frames = [...Array(80).keys()].map((shade) => ({
    width: 640,
    height: 480,
    format: "gray8",
    data: new Uint8Array(640 * 480).fill(shade + 1),
  }));
  const source = `let first; export default (frame) => {
    first ??= frame;
    return [frame.data.buffer instanceof SharedArrayBuffer, first.data[9], frame.data[9]];
  };`;
  expect((await runInWorker(source, frames)).results).toEqual(frames.map((_, index) => [true, 1, index + 1]));
});

test("what cannot cross threads is dropped with a reason, in either direction", async () => {
  const { results, stats } = await runInWorker("export default (n) => (n === 2 ? () => {} : n);", [
    1,
    2,
    () => {},
    4,
  ]);
  expect(results).toEqual([1, 4]);
  expect(stats.dropped).toEqual({ error: 2 });
});

test("a worker that cannot open fails the start", async () => {
  await expect(
    runInWorker("export default { open() { process.exit(1); }, process() {} };", [1]),
  ).rejects.toThrow("w: Its worker crashed");
});

async function startSensor(source) {
  const nodes = { s: { use: "./sensor.mjs", thread: "worker" } };
  const workflow = await buildWorkflow({ nodes }, { folder: folderWith({ "sensor.mjs": source }) });
  const run = await startWorkflow(workflow, { onEvent: () => {} });
  const values = [];
  run.subscribe("s", (value) => values.push(value));
  return { run, values };
}

test("a recorded sensor reads on a worker, and its failure ends the run", async () => {
  const { run, values } = await startSensor(`import { isMainThread } from "node:worker_threads";
    export default { role: "sensor", *read() {
      for (const time of [1, 2]) yield { times: [time], values: [isMainThread] };
      throw new Error("torn tape");
    } };`);
  await expect(run.finished).rejects.toThrow("s: torn tape");
  expect(values).toEqual([false, false]);
});

test("a live sensor on a worker is paced by the main thread, and loses nothing", async () => {
  const { run, values } = await startSensor(`export default { role: "sensor", listen({ emit, ready, end }) {
    (async () => { for (let n = 0; n < 6000; n++) if (!emit(n)) await ready(); end(); })();
  } };`);
  await run.finished;
  expect(values).toEqual([...Array(6000).keys()]);
});

test("a live sensor whose worker crashes is started again", async () => {
  const { run, values } = await startSensor(`export default { role: "sensor", listen({ emit }) {
    setTimeout(() => { emit("once"); process.exit(1); }, 100);
  } };`);
  await vi.waitFor(() => expect(values.length).toBeGreaterThan(1), { timeout: 30_000 });
  await run.stop();
});

test("a rejected promise that nothing awaits is reported, and costs no object", async () => {
  const source = `export default async (n) => {
    if (n === 1) Promise.reject(new Error("stray"));
    await new Promise((resolve) => setTimeout(resolve, 5));
    return n;
  };`;
  const { results, warnings } = await runInWorker(source, [1, 2]);
  expect(results).toEqual([1, 2]);
  expect(warnings).toEqual([expect.stringMatching(/nothing awaits.*stray/)]);
});

test("a run can be aborted while a worker opens again for another behavior", async () => {
  const source = `export default {
    params: { model: { type: "string", summary: "Which one." } },
    open: ({ params, note }) => (note(params.model), params.model === "huge" ? new Promise(() => {}) : 0),
    process: (value) => value,
  };`;
  const behaviors = { small: { with: { model: "small" } }, huge: { with: { model: "huge" } } };
  const nodes = {
    s: { use: "input" },
    w: { use: "./operator.mjs", from: "s", thread: "worker", behaviors, pin: "small" },
    order: { use: "control", from: "s" },
  };
  const notes = [];
  const workflow = await buildWorkflow({ nodes }, { folder: folderWith({ "operator.mjs": source }) });
  const run = await startWorkflow(workflow, { onEvent: ({ message }) => notes.push(message) });
  run.input("s").push({ pin: { w: "huge" } });
  await vi.waitFor(() => expect(notes).toContain("huge"), { timeout: 20_000 });
  expect((await run.abort()).nodes.w.queued).toBe(0);
});
