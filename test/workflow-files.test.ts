import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildWorkflow, loadWorkflow } from "tuttiflow";
import { describe, expect, test } from "vitest";
import { BUILT_INS } from "../src/connectors/built-ins.ts";
import { exampleNode, referenceOf } from "../src/workflow/reference.ts";
import { folderWith, jsonLines, tutti } from "./support/command.ts";

const flowUsing = (use) => ({
  nodes: {
    tick: { use: "timer", with: { count: 3, live: false } },
    mine: { use, from: "tick" },
    out: { use: "log-out", from: "mine" },
  },
});

describe("modules", () => {
  const DOUBLE = "(value) => value * 2";
  const DEFINED = `import { defineOperator } from "tuttiflow";\nexport default defineOperator({ process: ${DOUBLE} });`;

  test.each([
    ["./a.js", { "a.js": `export default ${DOUBLE}` }],
    ["./a.js", { "a.js": `export default ${DOUBLE}`, "package.json": {} }],
    ["./a.js", { "a.js": `export default ${DOUBLE}`, "package.json": { type: "commonjs" } }],
    ["./a.js", { "a.js": `module.exports = ${DOUBLE}` }],
    ["./a.js", { "a.js": DEFINED }],
    ["./a b#.mjs", { "a b#.mjs": `await null; export default ${DOUBLE}` }],
    ["./a.cjs", { "a.cjs": `exports.__esModule = true; exports.default = ${DOUBLE}` }],
    ["./a.cjs", { "a.cjs": `module.exports = require("tuttiflow").defineOperator({ process: ${DOUBLE} })` }],
    [
      "a.ts",
      {
        "a.ts": `import { by } from "./b"; export default (n: number) => n * by`,
        "b.ts": "export const by = 2",
      },
    ],
    ["./lib/a", { "lib/a.ts": DEFINED }],
    ["./a.ts", { "a.ts": Buffer.from(`\uFEFFexport default ${DOUBLE}\r\n`, "utf16le") }],
    [
      "@me/double",
      {
        "node_modules/@me/double/package.json": { type: "module", exports: { import: "./main.js" } },
        "node_modules/@me/double/main.js": DEFINED,
      },
    ],
  ])("%# %s loads quietly, from the workflow's folder", async (use, files) => {
    const folder = folderWith({ ...files, "flow.json": flowUsing(use) });
    const { status, stdout, stderr } = await tutti(["run", "--quiet", join(folder, "flow.json")]);
    expect([status, stderr, jsonLines(stdout).map(({ value }) => value)]).toEqual([0, "", [0, 2, 4]]);
  });

  test("each that fails is a located mistake, all in one pass", async () => {
    const modules = {
      "throws.mjs": ["\nthrow new Error('no camera')", /no camera\n.*throws.mjs:2:7/],
      "broken.ts": ["\nexport default (", /failed to load.*\n.*broken.ts:2/],
      "broken.mjs": ["\nexport default (", /failed to load.*\n.*broken.mjs:2/],
      "named.mjs": ["export const a = 1", /no default export/],
      "named.ts": ["export const a = 1", /no default export/],
      "number.cjs": ["module.exports = 4", /it is 4/],
      "needy.mjs": ["import 'not-installed'", /not-installed/],
      "params.mjs": ["export default { process() {}, params: { a: 1 } }", /parameter "a"/],
    };
    const names = [...Object.keys(modules), "throw.mjs"];
    const flow = `nodes:\n  a:\n${names.map((name, n) => `  n${n}: { use: ./${name}, from: a }\n`).join("")}`;
    const sources = Object.entries(modules).map(([name, [source]]) => [name, source]);
    const cwd = folderWith({ ...Object.fromEntries(sources), "flow.yaml": flow });
    const { status, stdout, stderr } = await tutti(["check", "--json"], { cwd });
    const patterns = [...Object.values(modules).map(([, pattern]) => pattern), /Did you mean "throws.mjs"/];
    expect(
      JSON.parse(stdout).mistakes.map(({ line, column, message, hint }) => [
        line,
        column,
        `${message}\n${hint}`,
      ]),
    ).toEqual(patterns.map((pattern, n) => [n + 3, 14, expect.stringMatching(pattern)]));
    expect(status).toBe(2);
    expect(stderr).not.toMatch(/\n\s+at /);
  });

  test.each(["a.mjs", "a.cjs", "a.ts"])("%s is loaded afresh only once it is edited", async (name) => {
    const source = (n) => `${name === "a.cjs" ? "module.exports =" : "export default"} () => ${n}`;
    const folder = folderWith({ [name]: source(1) });
    const load = async () => (await buildWorkflow(flowUsing(`./${name}`), { folder })).nodes[1].operator;
    const first = await load();
    expect(await load()).toBe(first);
    writeFileSync(join(folder, name), source(2));
    expect([first.process(), (await load()).process()]).toEqual([1, 2]);
  });

  test("a program's own function cannot go to a worker", async () => {
    const nodes = { a: {}, b: { use: (value) => value, from: "a", thread: "worker" } };
    await expect(buildWorkflow({ nodes })).rejects.toThrow(/^nodes.b.thread: A worker cannot load/);
  });
});

describe("files", () => {
  const TEXT = "nodes:\n  café:\n    use: timer\n  out:\n    from: café\n";

  test.each([
    ["a BOM and CRLF", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
    ["document markers", (text) => `${text}---\n`],
    ["CR alone", (text) => text.replaceAll("\n", "\r")],
    ["UTF-16", (text) => Buffer.from(`\uFEFF${text}`, "utf16le")],
    ["Windows-1252", (text) => Buffer.from(text, "latin1")],
    [
      "lines in UTF-8 and in Windows-1252",
      (text) => Buffer.concat([Buffer.from(text), Buffer.from("# Entr\xe9e\n", "latin1")]),
    ],
    ["no-break spaces from a web page", (text) => text.replaceAll(" ", "\u00a0")],
  ])("with %s read like clean ones", async (_, save) => {
    const folder = folderWith({ "stage.yaml": save(TEXT), "bad.yaml": save(TEXT.replace("timer", "timre")) });
    const { name, definition } = await loadWorkflow(join(folder, "stage.yaml"));
    expect([name, definition]).toEqual([
      "stage",
      { nodes: { café: { use: "timer" }, out: { from: "café" } } },
    ]);
    await expect(loadWorkflow(join(folder, "bad.yaml"))).rejects.toThrow(/bad.yaml:3:10: /);
  });

  test.each([
    ["flow", /^flow: There is no such file.\n {2}Did you mean "flow.yaml"/],
    ["flow.json", /^flow.json: There is no such file.\n {2}Did you mean "flow.yaml"/],
    ["flow.yml", /^flow.yml: There is no such file.\n {2}Did you mean "flow.yaml"/],
    [".", /is a folder/],
    ["big.yaml", /larger than the 8 MB/],
    ["movie.mp4", /not a text file/],
  ])("check refuses %s", async (file, pattern) => {
    const movie = Buffer.from("\0\0\0 ftypisom\0\0\x02\0isom\xff\xfe", "latin1");
    const cwd = folderWith({ "flow.yaml": TEXT, "big.yaml": "#".repeat(9 * 2 ** 20), "movie.mp4": movie });
    expect(await tutti(["check", file], { cwd })).toEqual({
      status: 2,
      stdout: "",
      stderr: expect.stringMatching(pattern),
    });
  });
});

describe("tutti check", () => {
  const check = (flow, ...flags) =>
    tutti(["check", ...flags], { cwd: folderWith({ "flow.yaml": flow, "walk.csv": "" }) });

  test("finds a missing input file, unless it is on another peer", async () => {
    const flow = "nodes:\n  a: { use: log-in, with: { path: wakl.csv } }";
    expect((await check(flow)).stderr).toMatch(
      /^flow.yaml:2:35: There is no file.*\n {2}Did you mean "walk.csv"/,
    );
    expect((await check(flow, "--set", "a.path=walk.csv")).status).toBe(0);
    expect((await check(flow, "--set", "a.where=attic")).status).toBe(0);
  });

  test("finds an output that would destroy an input, along with other mistakes", async () => {
    const { stderr } = await check(`nodes:
  a: { use: log-in, with: { path: walk.csv } }
  b: { use: log-out, from: a, with: { path: ./walk.csv } }
  c: { from: nowhere }`);
    expect(stderr).toMatch(/^flow.yaml:3:3: .*write over.*\n.*\nflow.yaml:4:14: Unknown node/);
  });

  test("reports what the planner finds", async () => {
    const { status, stderr } = await check(`goal: { minimize: size }
nodes:
  a: { behaviors: { only: { size: 1 } } }
  loop: { from: { a: a, again: { node: loop, feedback: true } }, behaviors: { only: { size: { gain: 2 } } } }`);
    expect([status, stderr]).toEqual([2, expect.stringMatching(/^flow.yaml:4:\d+: .*loop/)]);
  });

  test("warns of a goal that cannot be met, and of a node that cannot run", async () => {
    const { status, stdout } = await check(
      "goal: { atMost: { delay: 1 } }\nnodes: { a: { behaviors: { b: { delay: 2 } } } }",
      "--json",
    );
    expect([status, JSON.parse(stdout)]).toMatchObject([
      0,
      { valid: true, mistakes: [], warnings: [{ line: 2 }, { line: 1 }] },
    ]);
  });
});

test("tutti init writes a workflow that runs to its end, and never overwrites", async () => {
  const cwd = folderWith();
  expect((await tutti(["init"], { cwd })).status).toBe(0);
  const { status, stdout } = await tutti(["run"], { cwd });
  expect(status).toBe(0);
  expect(
    jsonLines(stdout)
      .slice(0, 2)
      .map(({ value }) => value),
  ).toEqual([{ lamp: "off" }, { lamp: "on" }]);
  writeFileSync(join(cwd, "flow.yaml"), "mine");
  expect((await tutti(["init"], { cwd })).status).toBe(2);
  expect(readFileSync(join(cwd, "flow.yaml"), "utf8")).toBe("mine");
});

test("tutti operators lists all, describes one, and suggests a name", async () => {
  const listed = JSON.parse((await tutti(["operators", "--json"])).stdout);
  expect(listed.map(({ name }) => name)).toEqual([...BUILT_INS.keys()]);
  expect((await tutti(["operators", "timer"])).stdout).toContain("every: duration; default 1s");
  expect(await tutti(["operators", "timre"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"timer"'),
  });
});

test.each([...BUILT_INS])("the manual's example of %s passes checking", async (name, operator) => {
  const example = exampleNode(referenceOf(name, operator));
  const folder = folderWith({ "flow.yaml": `nodes:\n  source:\n  node:\n${example.replace(/^/gm, "    ")}` });
  const env = Object.fromEntries(
    [...example.matchAll(/\$\{(\w+)\}/g)].map(([, variable]) => [variable, "1"]),
  );
  expect((await loadWorkflow(join(folder, "flow.yaml"), { env })).nodes[1].use).toBe(name);
  expect([
    operator.summary,
    ...Object.values(operator.params ?? {}).map(({ summary }) => summary),
  ]).not.toContain(undefined);
});
