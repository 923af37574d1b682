import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildWorkflow, loadWorkflow, testWorkflow } from "tuttiflow";
import { describe, expect, test } from "vitest";
import { folderWith, jsonLines, startTutti, tutti } from "./support/command.ts";
import { meshIn } from "./support/mesh.ts";
import { valuesOf } from "./support/runs.ts";

/** `#{` stands for the dollar form, which a template here would read itself. */
const folderOf = (files) =>
  folderWith(
    Object.fromEntries(
      Object.entries(files).map(([name, text]) => [
        name,
        typeof text === "string" ? text.replaceAll("#{", "${") : text,
      ]),
    ),
  );
const load = (files, options) => loadWorkflow(join(folderOf(files), "flow.yaml"), options);

const NEAR = `params: { limit: { type: number, default: 1 } }
inputs: [people]
output: n
ports: { crowded: crowd }
nodes:
  n: { use: map, from: people, with: { expression: "count(people, p => p.x < #{params.limit})" } }
  crowd: { use: filter, from: n, with: { expression: value > 1 } }
`;
const SEEN = { people: [{ x: 0 }, { x: 3 }, { x: 7 }] };

async function runOnce(workflow, value = SEEN) {
  const run = await testWorkflow(workflow);
  run.input("seen").push(value);
  await run.advance("1ms");
  await run.stop();
  return run;
}

test("each use has its own nodes and parameters, and inputs keep the names that were written", async () => {
  const workflow = await load({
    "near.yaml": NEAR,
    "flow.yaml": `goal: { minimize: delay, at: front }
nodes:
  both: { from: [front, edge], match: combine }
  seen: { use: input }
  front: { use: ./near.yaml, from: seen, with: { limit: 5 }, where: stage }
  edge: { use: near.yaml, from: { people: seen } }
  alarm: { from: [front.crowded, edge.crowded] }
`,
  });
  expect(workflow.nodes.map(({ name, where }) => [name, where].join(" ").trim()).sort()).toEqual([
    ..."alarm,both,edge/crowd,edge/n,front/crowd stage,front/n stage,seen".split(","),
  ]);
  expect(workflow.goal.at).toEqual(["front/n"]);
  const run = await runOnce(workflow);
  expect([valuesOf(run, "both"), valuesOf(run, "alarm")]).toEqual([[{ front: 2, edge: 1 }], [2]]);
});

test("several inputs, a fusion in front, a key behind, and a loop around", async () => {
  const run = await runOnce(
    await load({
      "minus.yaml":
        "inputs: [a, b]\noutput: n\nnodes:\n  n: { use: map, from: [a, b], match: combine, with: { expression: a - (b ?? 0) } }",
      "same.yaml": "inputs: x\noutput: n\nnodes: { n: { from: x } }",
      "flow.yaml": `nodes:
  seen: { use: input }
  twice: { use: map, from: seen, with: { expression: value * 2 } }
  less: { use: ./minus.yaml, from: { b: seen, a: twice } }
  loop: { use: ./minus.yaml, from: { a: seen, b: { node: loop, feedback: true } } }
  pair: { use: ./same.yaml, from: [less, loop], window: 1s, key: less }
  out: { from: pair }
`,
    }),
    4,
  );
  expect(run.outputs("out")).toMatchObject([{ value: { less: 4, loop: 4 }, key: "4" }]);
});

const PACKAGED = {
  "node_modules/kit/package.json": { name: "kit", main: "flows/main.yaml" },
  "node_modules/kit/flows/main.yaml": `params: { file: { type: path, default: own.csv }, by: { default: 2 } }
output: inner
nodes:
  inner: { use: ./parts/times.yaml, with: { file: "#{params.file}", by: "#{params.by}" } }
`,
  "node_modules/kit/flows/own.csv": "time_ms,n\n0,1\n",
  "node_modules/kit/flows/parts/base.csv": "time_ms,n\n1,100\n",
  "node_modules/kit/flows/parts/times.mjs": "export default (value, { params }) => value * params.by;",
  "node_modules/kit/flows/parts/times.yaml": `params: { file: { type: path, required: true }, by: { type: number }, unit: {} }
output: times
nodes:
  log: { use: log-in, with: { path: "#{params.file}", value: n, unit: "#{params.unit}" } }
  base: { use: log-in, with: { path: base.csv, value: n } }
  times: { use: ./times.mjs, from: [log, base], with: { by: "#{params.by}" }, thread: worker }
`,
  "mine.csv": "time_ms,n\n0,7\n",
  "flow.yaml": `nodes:\n  a: { use: kit, with: { by: "#{BY}" } }\n  out: { use: log-out, from: a }\n`,
};

test.each([
  [[], [3, 300]],
  [
    ["a.file=mine.csv", "a.by=2"],
    [14, 200],
  ],
  [
    ["a/inner.file=mine.csv", "a/inner/times.by=5"],
    [35, 500],
  ],
  [["a/inner/base.path=mine.csv"], [3, 21]],
])("nested in a package, each path starts from its own file, with --set %j", async (settings, values) => {
  const args = ["run", join(folderOf(PACKAGED), "flow.yaml"), ...settings.flatMap((each) => ["--set", each])];
  const { status, stdout, stderr } = await tutti(args, { env: { BY: "3" } });
  expect([status, jsonLines(stdout).map(({ value }) => value)], stderr).toEqual([0, values]);
});

test("the definition that peers get is flat, stands alone, and holds no variable's value", async () => {
  const env = { BY: "31337" };
  const { definition, folder, nodes } = await load(PACKAGED, { env });
  expect(definition.nodes["a/inner/times"].use).toBe("kit/flows/parts/times.mjs");
  expect(JSON.stringify(definition)).not.toMatch(/31337|\.yaml/);
  const rebuilt = await buildWorkflow(JSON.parse(JSON.stringify(definition)), { folder, env });
  const essentials = ({ name, inputs, operator, behaviors }) => [name, inputs, operator, behaviors[0].params];
  expect(rebuilt.nodes.map(essentials)).toEqual(nodes.map(essentials));
});

test("control reaches a parameter through two levels, and a node within", async () => {
  const workflow = await load({
    "range.yaml": `params: { low: { default: 0 }, high: { type: number, max: 50 } }
inputs: [x]
output: s
nodes: { s: { use: scale, from: x, with: { to: ["#{params.low}", "#{params.high}"] } } }`,
    "outer.yaml": `params: { low: { default: 0 }, high: { default: 1 } }
inputs: [x, round]
output: r
nodes:
  r: { use: ./range.yaml, from: x, with: { low: "#{params.low}", high: "#{params.high}" } }
  own: { use: control, from: round, with: { set: r/s.round } }`,
    "flow.yaml": `nodes:
  seen: { use: input }
  round: { use: input }
  orders: { use: input }
  a: { use: ./outer.yaml, from: { x: seen, round: round } }
  obey: { use: control, from: orders }`,
  });
  const run = await testWorkflow(workflow);
  const steps = [
    ["orders", { set: { "a.high": 10 } }],
    ["orders", { set: { "a.low": 5 } }],
    ["orders", { set: { "a.high": 99 } }],
    ["round", true],
  ];
  for (const [input, value] of steps) {
    run.input(input).push(value);
    await run.advance("1ms");
    run.input("seen").push(0.5);
    await run.advance("1ms");
  }
  const { nodes } = await run.stop();
  expect([valuesOf(run, "a/r/s"), nodes.obey.dropped]).toEqual([[5, 7.5, 7.5, 8], { refused: 1 }]);
});

test("a target is a node beside the one that names it, or else one further out", async () => {
  const { definition } = await load({
    "show.yaml": `inputs: [x]
nodes:
  own: { use: panel, with: { controls: { n: readout } } }
  near: { use: panel-out, from: x, with: { to: own.n } }
  far: { use: panel-out, from: x, with: { to: desk.n } }`,
    "flow.yaml": `nodes:
  desk: { use: panel, with: { port: 0, controls: { go: button, n: readout } } }
  a: { use: ./show.yaml, from: desk.go }`,
  });
  expect(["a/near", "a/far"].map((name) => definition.nodes[name].with.to)).toEqual(["a/own.n", "desk.n"]);
});

test("a plan picks each use's behaviors, and other peers run the nodes with no file of theirs", async () => {
  const mesh = meshIn({
    "times.yaml": `params: { by: { type: number } }
inputs: [x]
output: n
nodes:
  n:
    use: map
    from: x
    behaviors:
      fine: { with: { expression: "value * #{params.by}" }, precision: 1, delay: "#{params.by}" }
      coarse: { with: { expression: "-1" }, precision: 0.5, delay: 1 }`.replaceAll("#{", "${"),
    "flow.yaml": `goal: { maximize: precision, atMost: { delay: 5000ms } }
nodes:
  tick: { use: timer, with: { count: 3, live: false } }
  cheap: { use: ./times.yaml, from: tick, with: { by: 10 }, where: far }
  dear: { use: ./times.yaml, from: tick, with: { by: 9000 }, where: far }
  both: { from: [cheap, dear], match: combine }
  out: { use: log-out, from: both }`,
  });
  const peer = await mesh.peer(["--tag", "far"], undefined, {
    cwd: folderWith({ key: readFileSync(join(mesh.cwd, "key")) }),
  });
  const { stdout } = await mesh.succeed(["run"], peer);
  expect(jsonLines(stdout).map(({ value }) => value)).toEqual(
    [0, 10, 20].map((cheap) => ({ cheap, dear: -1 })),
  );
});

test("--watch takes in an edit to a sub-workflow's file", async () => {
  const part = (n) =>
    `inputs: [x]\noutput: n\nnodes: { n: { use: map, from: x, with: { expression: "${n}" } } }`;
  const cwd = folderOf({
    "parts/n.yaml": part(111),
    "flow.yaml":
      "nodes:\n  t: { use: timer, with: { every: 20ms } }\n  a: { use: ./parts/n.yaml, from: t }\n  out: { use: log-out, from: a }",
  });
  const { waitFor, output } = startTutti(["run", "--watch"], { cwd });
  await waitFor("stdout", /"value":111/);
  writeFileSync(join(cwd, "parts/n.yaml"), part(222));
  await waitFor("stdout", /"value":222/);
  expect(output.stderr).not.toContain("refused");
});

describe("mistakes", () => {
  const flow = (node, more = "") =>
    `nodes:\n  seen: { use: input }\n  front: { use: ./near.yaml, ${node} }\n${more}`;

  test.each([
    ["use: map", "use: mapp", /near.yaml:6:13: Unknown operator "mapp"/],
    ["from: people", "from: seen", /near.yaml:6:24: Unknown node "seen"/],
    ["params.limit", "params.limt", /near.yaml:6:\d+: Unknown parameter "limt".\n {2}Did you mean "limit"/],
    ["default: 1", "default: one", /near.yaml:1:\d+: "default" must be a number/],
    ["output: n", "output: m", /near.yaml:3:9: Unknown node "m"/],
    ["from: n,", "from: [people, n.x],", /near.yaml:7:40: The node "front\/n" has no port "x"/],
    ["nodes:", "nodes: [", /near.yaml:\d+:\d+: This is not valid YAML/],
    ["use: filter", "use: ./near.yaml", /near.yaml:7:17: This sub-workflow uses itself/],
  ])("within, where %j becomes %j, name both files", async (right, wrong, pattern) => {
    const files = {
      "near.yaml": NEAR.replace(right, wrong).replace(/(near.yaml, from: n),.*/, "$1 }"),
      "flow.yaml": flow("from: seen"),
    };
    const { message } = await load(files).catch((error) => error);
    expect(message).toMatch(pattern);
    expect(message).toMatch(/Used by "front" at .*flow.yaml:3:3/);
  });

  test.each([
    [flow("from: seen, with: { limit: far }"), /flow.yaml:3:57: "limit" must be a number.*near.yaml/s],
    [flow("from: seen, with: { limt: 2 }"), /flow.yaml:3:50: Unknown parameter "limt".*near.yaml/s],
    [flow("from: sen"), /^[^\n]*flow.yaml:3:36: Unknown node "sen".\n {2}Did you mean "seen"\?$/],
    [flow("with: {}"), /Nothing feeds the input "people".*near.yaml/s],
    [flow("from: { peple: seen }"), /no input "peple".\n {2}Did you mean "people"/],
    [flow("from: seen, thread: worker"), /takes no "thread"/],
    [flow("from: front/people"), /to no node/],
    [flow("from: seen", "  a: { from: front.crowdd }"), /flow.yaml:4:14: .*no port "crowdd".*near.yaml/s],
    [
      flow("from: seen", "  front/n: { from: seen }"),
      /flow.yaml:4:3: Two nodes are named "front\/n".*near.yaml:6:3/,
    ],
    [
      flow("from: seen", "  c: { use: control, from: seen, with: { set: front.limit } }"),
      /not a parameter that may change/,
    ],
    ["nodes: { a: { use: ./naer.yaml } }", /no file ".\/naer.yaml".\n {2}Did you mean "near.yaml"/],
  ])("around: %#", async (text, pattern) => {
    await expect(load({ "near.yaml": NEAR, "flow.yaml": text })).rejects.toThrow(pattern);
  });

  test.each([
    [
      "nodes",
      (next) => [1, 2, 3, 4, 5].map((n) => `n${n}: { use: ${next} }`).join(", "),
      /more than 10000 nodes/,
    ],
    [
      "lists",
      (next) => `n: { use: ${next}, with: { p: [${'"#{params.p}",'.repeat(20)}] } }`,
      /larger or deeper/,
    ],
    ["text", (next) => `n: { use: ${next}, with: { p: "${"#{params.p}".repeat(20)}" } }`, /larger or deeper/],
  ])("%s that multiply with each level are refused", async (_, nodes, pattern) => {
    const level = (n) =>
      `params: { p: { default: xx } }\nnodes: { ${n < 14 ? nodes(`./f${n + 1}.yaml`) : "end: {}"} }`;
    const files = Object.fromEntries(
      Array.from({ length: 15 }, (_, n) => [n ? `f${n}.yaml` : "flow.yaml", level(n)]),
    );
    await expect(load(files)).rejects.toThrow(pattern);
  });

  test.each([
    ["output: n\n", "", /flow.yaml:4:14: .*has no "output".*near.yaml/s],
    ["output: n", "output: n.x", /flow.yaml:4:14: .*no port "x".*"front\/n" is at near.yaml:6:3/s],
    [
      "use: filter, from: n, with: { expression: value > 1 }",
      "use: log-out, from: n, with: { path: near.yaml/a }",
      /near.yaml:7:3: .*no folder.*Used by "front" at flow.yaml:3:3/s,
    ],
  ])("that show only later, where %j becomes %j, name both files", async (right, wrong, pattern) => {
    const near = NEAR.replace(right, wrong).replace(/ports.*/, "");
    const cwd = folderOf({ "near.yaml": near, "flow.yaml": flow("from: seen", "  a: { from: front }") });
    expect((await tutti(["check"], { cwd })).stderr).toMatch(pattern);
  });

  test("a sub-workflow's file can be checked by itself", async () => {
    const cwd = folderOf({ "near.yaml": NEAR });
    expect(await tutti(["check", "near.yaml"], { cwd })).toMatchObject({ status: 0 });
  });
});
