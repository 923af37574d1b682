import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { folderWith, tutti } from "./support/command.ts";
import { recorded, runToEnd, valuesOf } from "./support/runs.ts";

/** Well past the count at which the compiler optimises a hop. */
const NUMBERS = Array.from({ length: 30_000 }, (_, index) => index);

function mixed(n) {
  if (n % 7 === 0) return undefined;
  if (n % 1009 === 0) throw new Error("unlucky");
  if (n % 997 === 0) return Promise.resolve({ n, room: n % 3 });
  return { n, room: n % 3 };
}

describe("a node that has grown hot", () => {
  test.each([
    ["takes a value alone", mixed],
    ["takes a context", (n, context) => (context.time === n * 1000 ? mixed(n) : null)],
    ["emits", (n, { emit }) => (n % 997 === 0 ? mixed(n) : emit(mixed(n)))],
  ])("and %s still filters, throws, waits, keys and fans out", async (_how, use) => {
    const run = await runToEnd({
      s: {
        use: recorded(
          NUMBERS.map((n) => [n, n]),
          500,
        ),
      },
      f: { use, from: "s", key: "room", concurrency: 4 },
      keys: { use: ({ n }, { key }) => `${n}:${key}`, from: "f" },
      plain: { use: ({ n }) => n, from: "f" },
    });
    const passing = NUMBERS.filter((n) => n % 7 !== 0);
    const kept = passing.filter((n) => n % 1009 !== 0);
    expect(valuesOf(run, "plain")).toEqual(kept);
    expect(valuesOf(run, "keys")).toEqual(kept.map((n) => `${n}:${n % 3}`));
    expect(run.stats().nodes.f).toMatchObject({
      received: NUMBERS.length,
      emitted: kept.length,
      filtered: NUMBERS.length - passing.length,
      dropped: { error: passing.length - kept.length },
    });
  });

  test("runs where making code from text is forbidden", () => {
    const program = `
      import { buildWorkflow, startWorkflow } from "tuttiflow";
      const nodes = { s: { use: "input", with: { live: false } }, f: { use: (n) => n + 1, from: "s" } };
      const run = await startWorkflow(await buildWorkflow({ nodes }));
      let sum = 0;
      run.subscribe("f", (n) => (sum += n));
      for (let n = 0; n < ${NUMBERS.length}; n++) run.input("s").push(n, n);
      await run.stop();
      console.log(String(sum));`;
    const flags = ["--disallow-code-generation-from-strings", "--input-type=module", "--eval", program];
    const printed = execFileSync(process.execPath, flags, { encoding: "utf8" });
    expect(Number(printed)).toBe((NUMBERS.length * (NUMBERS.length + 1)) / 2);
  });
});

test("a chain of 10,000 nodes runs", async () => {
  const nodes = { n0: { use: recorded(NUMBERS.slice(0, 20).map((n) => [n, n])) } };
  const add = (n, { emit }) => emit(n + 1);
  for (let index = 1; index < 10_000; index++) nodes[`n${index}`] = { use: add, from: `n${index - 1}` };
  expect(valuesOf(await runToEnd(nodes), "n9999")).toEqual(NUMBERS.slice(0, 20).map((n) => n + 9_999));
});

test("a run on one machine loads nothing of the mesh", async () => {
  const cwd = folderWith({
    "flow.yaml": "nodes: { tick: { use: timer, with: { count: 1 } } }",
    "loaded.cjs": 'process.on("exit", () => console.error(Object.keys(require.cache).join()));',
  });
  const loadedBy = async (...args) =>
    (await tutti(args, { cwd, env: { NODE_OPTIONS: "--require ./loaded.cjs" } })).stderr;
  expect(await loadedBy("run")).not.toMatch(/mesh-packages|libp2p|zod/);
  await tutti(["keygen", "key"], { cwd });
  expect(await loadedBy("run", "--key", "key")).toContain("mesh-packages");
});
