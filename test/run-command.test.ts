import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { folderWith, jsonLines, startTutti, tutti } from "./support/command.ts";

const log = { use: "log-in", with: { path: "log.csv", unit: "ms", value: "n" } };
const LOG = "time,n\n0,1\n100,2\n200,3\n";

function project(source, node = {}, rest = {}) {
  const nodes = {
    log,
    f: { use: "./f.mjs", from: "log", ...node },
    out: { use: "log-out", from: "f" },
    ...rest.nodes,
  };
  return folderWith({ "flow.yaml": { ...rest, nodes }, "log.csv": LOG, "f.mjs": source });
}

const valuesIn = (stdout) => jsonLines(stdout).map(({ value }) => value);

test("data goes to standard output, and the summary and --stats account for every object", async () => {
  const cwd = project("export default (n) => {\n  if (n === 2) throw new Error('two');\n  return n;\n};");
  const { status, stdout, stderr } = await tutti(["run", "flow.yaml", "--stats", "stats.json"], { cwd });
  expect(status).toBe(0);
  expect(stdout).toBe('{"time":0,"value":1}\n{"time":200000,"value":3}\n');
  expect(stderr).toMatch(/warning: f: The operator threw: two \(.*f\.mjs:2:\d+\)/);
  expect(stderr).toMatch(/^f +3 +2 +1 +dropped: 1 error$/m);
  expect(JSON.parse(readFileSync(join(cwd, "stats.json"), "utf8"))).toMatchObject({
    version: 1,
    nodes: { log: { emitted: 3 }, f: { dropped: { error: 1 } }, out: { received: 2, emitted: 2 } },
  });
});

test("what an operator prints stays out of the data", async () => {
  for (const thread of ["main", "worker"]) {
    const cwd = project("export default (n) => { console.log('saw', n); return n; };", { thread });
    const { stdout, stderr } = await tutti(["run"], { cwd });
    expect(valuesIn(stdout)).toEqual([1, 2, 3]);
    expect(stderr).toContain("saw 3");
  }
});

test("a module's own timer does not keep a finished run alive", async () => {
  const { status } = await tutti(["run"], {
    cwd: project("setInterval(() => {}, 1000); export default (n) => n;"),
  });
  expect(status).toBe(0);
});

test("a promise that can never settle is named", async () => {
  const { status, stderr } = await tutti(["run"], {
    cwd: project("export default () => new Promise(() => {});"),
  });
  expect(status).toBe(1);
  expect(stderr).toContain("will never settle (3 in f)");
});

test.each([
  [["--pace", "0"], /above 0/],
  [["--stats", "no/such/folder.json"], /--stats cannot write/],
  [["--set", "log.path=missing.csv", "--set", "out.path=out.jsonl"], /missing\.csv/],
])("%j is a mistake, and no output is touched", async (flags, message) => {
  const cwd = project("export default (n) => n;");
  const { status, stdout, stderr } = await tutti(["run", ...flags], { cwd });
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\n\s+at /);
  expect(existsSync(join(cwd, "out.jsonl"))).toBe(false);
});

describe("the goal", () => {
  const named = "export default (_n, { params }) => params.name;";
  const behaviors = {
    fine: { with: { name: "fine" }, precision: 0.9, delay: 20, resource: 50 },
    coarse: { with: { name: "coarse" }, precision: 0.5, delay: 2, resource: 5 },
  };

  test.each([
    [undefined, "fine"],
    [{ atMost: { delay: "10ms" } }, "coarse"],
    // The log has 10 rows a second, which nothing but a measurement tells.
    [{ atMost: { load: 0.6 } }, "fine"],
    [{ atMost: { load: 0.4 } }, "coarse"],
  ])("%j runs %s", async (goal, behavior) => {
    const { stdout } = await tutti(["run"], { cwd: project(named, { behaviors }, { goal }) });
    expect(valuesIn(stdout)).toEqual([behavior, behavior, behavior]);
  });

  test("one that cannot be met is warned of, and the closest plan runs", async () => {
    const cwd = project(named, { behaviors }, { goal: { atMost: { delay: 1 } } });
    const { status, stdout, stderr } = await tutti(["run"], { cwd });
    expect(status).toBe(0);
    expect(valuesIn(stdout)[0]).toBe("coarse");
    expect(stderr).toContain("No plan meets the goal");
  });
});

describe("Ctrl-C", () => {
  const liveLog = { nodes: { log: { use: "log-in", with: { path: "-", live: true } } } };
  const waitsFor = (ms) =>
    `export default (n) => { console.error("working"); return new Promise((done) => setTimeout(done, ${ms}, n)); };`;

  test("drains what is under way", async () => {
    const { child, exited, waitFor } = startTutti(["run"], { cwd: project(waitsFor(200), {}, liveLog) });
    child.stdin.write('{"n":1}\n{"n":2}\n{"n":3}\n');
    await waitFor("stdout", /"n":1/);
    child.kill("SIGINT");
    const { status, stdout } = await exited;
    expect(status).toBe(0);
    expect(valuesIn(stdout)).toEqual([{ n: 1 }, { n: 2 }, { n: 3 }]);
  });

  test("a second one ends the run, and counts what was left", async () => {
    const { child, exited, waitFor } = startTutti(["run"], { cwd: project(waitsFor(600_000), {}, liveLog) });
    child.stdin.write('{"n":1}\n{"n":2}\n');
    await waitFor("stderr", /working/);
    child.kill("SIGINT");
    await waitFor("stderr", /Finishing \(2 in f\)/);
    child.kill("SIGINT");
    const { status, stderr } = await exited;
    expect(status).toBe(1);
    expect(stderr).toContain("dropped: 2 stopped");
  });
});

test("Ctrl-C ends a run whose log is still waiting for its input", async () => {
  const nodes = { log: { use: "log-in", with: { path: "-" } }, first: { use: "./first.mjs" } };
  const first = 'export default { role: "sensor", listen: ({ note }) => note("opening") };';
  const cwd = folderWith({ "flow.yaml": { nodes }, "first.mjs": first });
  const { child, exited, waitFor } = startTutti(["run"], { cwd });
  await waitFor("stderr", /opening/);
  child.kill("SIGINT");
  expect((await exited).status).toBe(0);
});

test("a run that cannot start leaves the last one's output as it was", async () => {
  const cwd = project("export default { open() { throw new Error('no lamp'); }, process() {} };");
  writeFileSync(join(cwd, "out.jsonl"), "yesterday\n");
  expect((await tutti(["run", "--set", "out.path=out.jsonl"], { cwd })).status).toBe(1);
  expect(readFileSync(join(cwd, "out.jsonl"), "utf8")).toBe("yesterday\n");
});

test("`append` adds to a log, on a line of its own", async () => {
  const cwd = project("export default (n) => (n === 1 ? n : undefined);");
  writeFileSync(join(cwd, "out.jsonl"), '{"cut sho');
  for (let run = 0; run < 2; run++)
    await tutti(["run", "--set", "out.path=out.jsonl", "--set", "out.append=true"], { cwd });
  expect(readFileSync(join(cwd, "out.jsonl"), "utf8")).toBe(
    '{"cut sho\n{"time":0,"value":1}\n{"time":0,"value":1}\n',
  );
});

test("a module may throw the library's errors, from a copy of its own", async () => {
  const source = `import { MistakeError } from "tuttiflow";
    export default { open() { throw new MistakeError({ message: "No such cue." }); }, process() {} };`;
  expect(await tutti(["run"], { cwd: project(source) })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("f: No such cue."),
  });
});
test("a code cache that is another build's, or cannot be written, changes nothing", async () => {
  const cwd = project("export default (n) => n;");
  const values = async (XDG_CACHE_HOME) =>
    valuesIn((await tutti(["run"], { cwd, env: { XDG_CACHE_HOME } })).stdout);
  expect(await values(join(cwd, "log.csv"))).toEqual([1, 2, 3]);
  await values(cwd);
  const cache = join(cwd, "tuttiflow/run.code");
  const { length } = readFileSync(cache);
  writeFileSync(cache, Buffer.alloc(length, "stale"));
  expect(await values(cwd)).toEqual([1, 2, 3]);
  expect(readFileSync(cache, "latin1")).toMatch(/^[0-9a-f]{64}/);
});
