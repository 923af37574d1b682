import { availableParallelism } from "node:os";
import { expect, test } from "vitest";
import { folderWith, jsonLines, tutti } from "./support/command.ts";
import { meshIn } from "./support/mesh.ts";

const detector = (more = "") =>
  `{ from: camera, ${more} behaviors: { fine: { delay: 32 }, coarse: { precision: 0.7, delay: 6 } } }`;
const FLOW = `goal: { atMost: { delay: 60ms } }
nodes:
  camera: { behaviors: { only: { size: 100000, frequency: 20 } } }
  left: ${detector()}
  right: ${detector()}
`;

async function plan(machines, { flow = FLOW, flags = ["--json"] } = {}) {
  const cwd = folderWith({ "flow.yaml": flow, "machines.yaml": machines });
  const result = await tutti(["plan", "flow.yaml", "--machines", "machines.yaml", ...flags], { cwd });
  return { ...result, json: () => JSON.parse(result.stdout) };
}

const machinesOf = ({ nodes }) => nodes.map(({ machine }) => machine);

test("it says what one more machine would buy, and that is so", async () => {
  const [one, two] = await Promise.all([
    plan("machines: { booth: }", { flags: [] }),
    plan("machines: { a: {}, b: {} }"),
  ]);
  expect(one.stdout).toContain("On this one machine, the optimal plan gives precision 0.7.");
  expect(one.stdout).toContain(
    'One more machine like "booth" would give precision 1, with left fine, right fine.',
  );
  expect(two.json()).toMatchObject({ status: "optimal", outcome: { precision: 1 }, oneMore: null });
  expect(machinesOf(two.json()).sort()).toEqual(["a", "a", "b"]);
});

test("a slow link, a slow machine, `where` and `needs` each decide the places", async () => {
  const machines = `machines: { a: {}, far: {}, slow: { speed: 0.4 }, big: { memory: 8GB, tags: gpu } }
links: [{ between: far, bandwidth: 1MB/s }]`;
  const bound = `${FLOW.split("  left")[0]}  left: ${detector("where: gpu,")}\n  right: ${detector("needs: { memory: 1GB },")}`;
  const [free, tied] = await Promise.all([plan(machines), plan(machines, { flow: bound })]);
  expect(machinesOf(free.json()).sort()).toEqual(["a", "a", "big"]);
  expect(machinesOf(tied.json())).toEqual(["a", "big", "big"]);
  expect(tied.json().oneMore).toMatchObject({ like: "big", outcome: { precision: 1 } });
});

test("a parallel node's copies are dealt out to the machines, and use their cores and links", async () => {
  const flow = `goal: { atMost: { delay: 200ms } }
nodes:
  camera: { behaviors: { only: { size: 100000, frequency: 40 } } }
  detect:
    use: motion
    from: camera
    parallel: 4
    behaviors: { fine: { delay: 40, size: 0 }, coarse: { precision: 0.7, delay: 6, size: 0 } }
`;
  const pair = "machines: { a: { cores: 2 }, b: { cores: 3, speed: 0.5 } }";
  const [one, two, narrow] = await Promise.all([
    plan("machines: { a: { cores: 2 } }", { flow, flags: [] }),
    plan(`${pair}\nnetwork: { delay: 2ms, bandwidth: 10MB/s }`, { flow }),
    plan(`${pair}\nnetwork: { bandwidth: 2MB/s }`, { flow }),
  ]);
  // Four copies on one spare core would keep it 160% busy.
  expect(one.stdout).toMatch(/detect +coarse +a +4 workers/);
  expect(one.stdout).toContain("Copies of detect: 4 on a");
  expect(one.stdout).toContain('One more machine like "a" would give precision 1');
  // A call to b takes 9.54 ms to send, 2 ms each way, 80 ms there and 0.3 ms to reach its worker.
  expect(two.json().nodes[1]).toMatchObject({ behavior: "fine", copies: 4, copiesOn: ["a", "b", "a", "b"] });
  expect(two.json()).toMatchObject({
    utilization: expect.closeTo(0.8),
    outcome: { delay: expect.closeTo(93.84) },
  });
  // Half of the frames, 2,000,000 bytes a second, must cross the link.
  expect([narrow.status, narrow.json().utilization]).toEqual([3, expect.closeTo(0.954)]);
});

test("machines that cannot keep up exit with 3", async () => {
  const { status, stdout } = await plan("machines: { pi: { speed: 0.2 } }", { flags: [] });
  expect([status, stdout]).toEqual([3, expect.stringContaining("Something is 120% busy")]);
});

test("each mistake in a description is given with its place", async () => {
  const { status, stderr } = await plan(
    "machines:\n  a: { speed: 0, core: 2 }\nlinks:\n  - between: [a, b]\n",
    { flags: [] },
  );
  expect(status).toBe(2);
  for (const line of [
    /machines\.yaml:2:15: It cannot be 0/,
    /2:18: .*"core"/,
    /4:18: There is no machine "b"/,
  ])
    expect(stderr).toMatch(line);
});

test("a live mesh lends the peers that may run a node, and nothing is started on them", async () => {
  const flow = FLOW.replace("camera: {", "camera: { use: timer, with: { every: 50ms },").replaceAll(
    "from: camera,",
    "from: camera, use: ./operators/detect.mjs,",
  );
  const mesh = meshIn({
    "flow.yaml": flow.replace("60ms", "2s"),
    "operators/detect.mjs": "export default (value) => value;",
  });
  const bare = await mesh.peer(["--name", "bare"]);
  await mesh.peer(["--name", "laptop", "--operators", "operators"], bare);
  const { stdout } = await mesh.succeed(["plan", "flow.yaml", "--json"], bare);
  const { machines, nodes } = JSON.parse(stdout);
  expect(machines.map(({ name }) => name).sort()).toEqual(["bare", "laptop", "this machine"]);
  expect(machinesOf({ nodes }).sort()).toEqual(["laptop", "this machine", "this machine"]);
  expect(JSON.parse((await mesh.succeed(["status", "--json"], bare)).stdout).workflows).toEqual([]);
});

const SLEEPER = (says) => `import { isMainThread } from "node:worker_threads";
const asleep = new Int32Array(new SharedArrayBuffer(4));
export default { ${says} process(value, { state }) {
  Atomics.wait(asleep, 0, 0, 8);
  state.count = (state.count ?? 0) + 1;
  return { counts: [...(value.counts ?? []), state.count], onMain: isMainThread && (value.onMain ?? true) };
} };`;

async function expectThreads(says, thread, moves) {
  const count = 400;
  const flow = `nodes:
  wave: { use: signal, with: { count: ${count}, rate: 50, live: false } }
  first: { use: ./sleeper.mjs, ${thread} from: wave }
  second: { use: ./sleeper.mjs, ${thread} from: first }
  out: { use: log-out, from: second }`;
  const cwd = folderWith({ "flow.yaml": flow, "sleeper.mjs": SLEEPER(says) });
  const { stdout, stderr } = await tutti(["run", "flow.yaml"], { cwd });
  const values = jsonLines(stdout).map(({ value }) => value);
  expect(values.map(({ counts }) => counts)).toEqual(
    Array.from({ length: count }, (_, at) => [at + 1, at + 1]),
  );
  expect([values[0].onMain, values.at(-1).onMain]).toEqual([true, !moves]);
  expect(stderr.includes("It moves to a thread of its own")).toBe(moves);
}

const hasOneCore = availableParallelism() < 2;
if (hasOneCore) console.warn("Skipping tests: a second core is missing.");

test.skipIf(hasOneCore)("a heavy module gets a worker only if it may, and gives the same results", () =>
  Promise.all([
    expectThreads("mayUseWorker: true,", "", true),
    expectThreads("", "", false),
    expectThreads("mayUseWorker: true,", "thread: main,", false),
  ]),
);
