// biome-ignore-all lint/suspicious/noTemplateCurlyInString: workflows write variables this way
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatDiagnostic, MistakeError } from "../core/errors.ts";
import { input } from "../operators/input.ts";
import { signalOperators } from "../operators/signal/index.ts";
import { checkWorkflow, findAmong } from "./check.ts";
import { applyOverrides } from "./overrides.ts";
import { checkParams } from "./params.ts";
import { parseWorkflow } from "./parse.ts";
import { checkGoal } from "./rules.ts";

const process = (value) => value;
const OPERATORS = new Map([
  ...[input, ...signalOperators].map((operator) => [operator.name, operator]),
  ["camera", { role: "sensor", output: "video", read: () => [] }],
  ["free", { process }],
  [
    "sink",
    {
      role: "actuator",
      process,
      params: {
        path: { type: "path", default: "-" },
        token: { type: "number", secret: true },
        label: { type: "string" },
      },
    },
  ],
  [
    "detect",
    {
      input: "video",
      process,
      stateless: true,
      params: { step: { type: "number", default: 1 }, blur: { type: "number", default: 0 } },
      rules: ({ step }) => ({ size: 64, delay: 100 / step }),
      behaviors: { fine: { with: { step: 1 }, delay: 24 }, coarse: { with: { step: 4 }, precision: 0.7 } },
    },
  ],
]);

function load(text, { set = [], env = {} } = {}) {
  const findOperator = (use) => (use === "remote" ? "elsewhere" : findAmong(OPERATORS, use));
  const { definition, ...source } = applyOverrides(parseWorkflow(text, "f"), set, findOperator);
  return checkWorkflow(definition, { ...source, findOperator, env, resolvePath: (path) => `/base/${path}` });
}

function mistakesOf(action) {
  try {
    action();
  } catch (error) {
    if (error instanceof MistakeError) return error.diagnostics;
    throw error;
  }
  return [];
}

const withSensors = (node) => `nodes:\n  t: { use: timer }\n  c: { use: camera }\n  n: ${node}\n`;
const nodeOf = (node, options) => load(withSensors(node), options).nodes.at(-1);

/** `§` marks where each mistake must be placed. */
function expectMistakes(marked, pattern) {
  const places = marked.split("\n").flatMap((line, row) =>
    [...line.matchAll(/§/g)].map(({ index }, earlier) => ({
      file: "f",
      line: row + 1,
      column: index - earlier + 1,
    })),
  );
  const mistakes = mistakesOf(() => load(marked.replaceAll("§", "")));
  const text = mistakes.map(formatDiagnostic).join("\n");
  expect(
    mistakes.map(({ location }) => location),
    text,
  ).toEqual(places);
  expect(text).toMatch(pattern);
  for (const { hint } of mistakes) expect(hint, text).toBeTruthy();
}

describe("one mistake, in its place", () => {
  test.each([
    ["{ use: §smoth, from: t }", /Did you mean "smooth"/],
    ["{ use: smooth, §form: t }", /Did you mean "from"/],
    ["{ use: smooth, from: t, §alpha: 1 }", /under "with"/],
    ["{ use: throttle, from: t, with: { §evry: 1 } }", /Did you mean "every"/],
    ["{ use: smooth, from: t, with: { §thread: worker } }", /beside "use"/],
    ["{ use: smooth, from: t, with: { §alpha:1 } }", /space after the colon/],
    ["{ use: smooth, from: t, with: { alpha: §2 } }", /from 0 to 1, but is 2/],
    ["{ use: smooth, from: t, with: { time: §5 sec } }", /duration/],
    ["{ use: scale, from: t, with: { to: [0, §x] } }", /Each item of "to"/],
    ["{ use: clamp, from: t, with: { min: §2, max: 1 } }", /Swap/],
    ["{ use: route, from: t, with: { routes: { a: x, b: §x = 1 } } }", /character 3/],
    ["{ use: sink, from: t, with: { label: §'${NOPE}' } }", /NOPE is not set/],
    ["{ use: sink, from: t, with: { label: §'${constructor}' } }", /is not set/],
    ["{ use: sink, from: t, with: { label: §'${a b}' } }", /does not start a variable/],
    ["{ from: t, §with: { a: 1 } }", /no operator/],
    ["{ use: §[a], from: t }", /names no operator/],
    ["{ from: §tt }", /Did you mean "t"/],
    ["{ from: §t.x }", /pick/],
    ["{ from: §t.unmatched }", /window/],
    ["{ from: [t, §t] }", /Two inputs/],
    ["{ from: { §1a: t } }", /starts with a letter/],
    ["{ from: { §a: { optional: false } } }", /no "node"/],
    ["{ use: timer, §from: t }", /takes no input/],
    ["{ use: input, thread: §worker }", /main thread/],
    ["{ use: detect, from: §t }", /takes video frames, but "t" emits numbers/],
    ["{ use: scale, from: §c }", /"path"/],
    ["{ use: scale, from: §[t, c], window: 1 }", /records/],
    ["{ from: [t, c], window: §0 }", /above zero/],
    ["{ from: t, §window: 5 }", /two or more/],
    ["{ from: [t, c], §match: all }", /needs a window/],
    ["{ from: [t, c], window: 1, match: §neerest }", /Did you mean "nearest"/],
    ["{ from: [t, c], window: 1, lead: §x }", /Unknown input/],
    ["{ from: { a: { node: t, §optional: true }, b: c }, window: 1 }", /lead.*optional/],
    ["{ from: { a: { node: n, §feedback: true }, b: c }, window: 1 }", /lead.*feedback/],
    ["{ from: { a: t, b: { node: c, match: §unique } }, window: 1 }", /own match/],
    ["{ from: [t, §n] }", /cycle: n → n/],
    ["{ from: t, queue: { size: §0.5 } }", /whole number/],
    ["{ from: t, concurrency: §0 }", /from 1 to/],
    ["{ use: detect, from: c, pin: §corse }", /Did you mean "coarse"/],
    ["{ behaviors: { a: { delay: §-1 } } }", /not negative/],
    ["{ behaviors: { a: { size: { gain: §.inf } } } }", /finite/],
    ["{ behaviors: { a: { precision: §.nan } } }", /finite/],
    ["{ behaviors: { a: { delay: { §gain: 1 } } } }", /Unknown key/],
    ["{ behaviors: { a: { delay: { curve: [[0, 2], §[1, 1]] } } } }", /falls/],
    ["{ behaviors: { a: { delay: { curve: [[1, 1], §[1, 2]] } } } }", /rising x/],
    ["{ behaviors: { a: { size: { curve: [[0, 1], [1, 2]], §gain: 1 } } } }", /cannot also/],
    ["{ use: smooth, from: t, routing: §spread }", /keeps state/],
    ["{ use: sink, from: t, routing: §spread }", /actuator/],
    ["{ from: [t, c], window: 1, match: unique, routing: §spread }", /unique/],
    ["{ from: [t, c], window: 1, routing: §dans-ttl }", /only "match: all"/],
    ["{ from: t, routing: { scheme: spread, §hodl: 1 } }", /Did you mean "hold"/],
    ["{ from: t, §from: c }", /twice/],
    ["§7", /must be a map/],
  ])("%s", (node, pattern) => expectMistakes(withSensors(node), pattern));

  test.each([
    ["§", /no nodes/],
    ["§hello", /not a workflow/],
    ["version: §2\nnodes: { a: }", /version/],
    ["nodes:\n  §a.b:", /no dot/],
    ["nodes:\n  §__proto__:", /letter/],
    ["nodes:\n  §a: { use: smooth }", /no input/],
    ["nodes:\n  t: { use: timer }\n  §a: { use: map, from: t }", /"expression" is missing/],
    [
      "nodes:\n  t: { use: timer }\n  a:\n    use: sink\n    from: t\n    with:\n      §label: #f00",
      /quotes/,
    ],
    ["nodes:\n§\ta: {}", /spaces/],
    ["nodes: { a: { use: free, with: { x: $§{X} } } }", /quotes around a variable/],
    ["§```yaml\nnodes: { a: }\n```", /code fence/],
    ['{\n§  // the stage\n  "nodes": { "a": {} }\n}', /comment/],
    ["nodes: §*a", /no anchor/],
    ["nodes: &a { b: §*a }", /no anchor/],
    ["nodes: { a: }\n§---\nnodes: { b: }", /one workflow/],
    ["nodes: { a: }\ngoal: { maximize: size, §minimize: delay }", /both/],
    ["nodes: { a: }\ngoal: { atMost: { §dealy: 1 }, at: [a, §b] }", /Did you mean "delay"/],
    ["nodes:\n  a: { from: §c }\n  b: { from: a }\n  c: { from: b }", /a → b → c → a/],
    [
      `${withSensors("{ use: on-change, from: c }")}  m: { from: n }\n  o: { use: smooth, from: §m }`,
      /video frames/,
    ],
    [`${withSensors("{ from: [c, t], window: 1 }")}  o: { use: smooth, from: §n.unmatched }`, /video frames/],
    [`${withSensors("{ use: sink, from: t }")}  o: { from: §n }`, /emits nothing/],
  ])("%j", expectMistakes);
});

test("all mistakes come in one pass, in the file's order, with none that follows from another", () => {
  expectMistakes(
    `goal: { maximize: §speed }
nodes:
  a: { use: §nope, with: { x: 1 }, pin: any }
  b: { use: detect, from: a.whatever, §colour: red, with: { step: §fast } }
  c: { from: [b, §d, §e], window: §soon }
  d: { from: c }`,
    /cycle/,
  );
});

describe("a right workflow", () => {
  test("is ordered by its inputs, and keeps its definition", () => {
    const workflow = load(`
x-common: &common { queue: { size: 8, maxAge: 1s, bytes: 2KB }, key: other }
goal: { minimize: load, atMost: { delay: 1.5s, size: 1MB }, atLeast: { frequency: 30Hz }, at: both }
nodes:
  both:
    <<: *common
    key: room
    ui: { x: 1 }
    from: { old: { node: both, feedback: true, optional: true, match: latest }, new: pass }
    window: 40
    lead: new
  pass: { from: t }
  t: { use: timer, with: { every: 20ms, x-note: hi } }`);
    expect(workflow.nodes.map(({ name }) => name)).toEqual(["t", "pass", "both"]);
    expect(workflow.nodes[0].behaviors).toMatchObject([
      { params: { every: 20_000 }, rules: { frequency: 50 } },
    ]);
    expect(workflow.nodes[2]).toMatchObject({
      key: "room",
      queue: { size: 8, maxAge: 1_000_000, bytes: 2048, overflow: "drop-oldest" },
      fusion: { window: 40_000, match: "nearest", lead: 1 },
      inputs: [
        { name: "old", node: "both", port: "out", feedback: true, optional: true, match: "latest" },
        {},
      ],
    });
    expect(workflow.goal).toEqual({
      minimize: "load",
      atMost: { delay: 1500, size: 2 ** 20 },
      atLeast: { frequency: 30 },
      at: ["both"],
    });
    expect(workflow.definition.nodes.both.ui).toEqual({ x: 1 });
  });

  test("tells annotations from names that look like them", () => {
    const { nodes } = load(`nodes:
  x-note: hello
  x-template: { use: smooth }
  x-axis: { use: timer }
  ui: { from: { x-axis: x-axis, ui: { bend: 1 } }, behaviors: { x-low: { delay: 0 }, x-note: hello } }`);
    expect(nodes).toMatchObject([
      { name: "x-axis" },
      { name: "ui", inputs: [{ name: "x-axis" }], behaviors: [{ name: "x-low" }] },
    ]);
  });

  test("may merge two ports of one node, and spread a stateless one", () => {
    const text = `${withSensors("{ use: route, from: t, routing: spread, with: { routes: { a: x, b: y } } }")}  m: { from: [n.a, n.b] }`;
    expect(
      load(text)
        .nodes.at(-1)
        .inputs.map(({ port }) => port),
    ).toEqual(["a", "b"]);
  });

  test("leaves alone a node whose operator is elsewhere", () => {
    const node = nodeOf("{ use: remote, from: t, pin: any, with: { url: '${SECRET}' } }");
    expect([node.operator, node.behaviors[0].params]).toEqual([undefined, { url: "${SECRET}" }]);
  });

  test("keeps digits that a number would lose", () => {
    const { params } = nodeOf("{ use: free, from: t, with: { a: 007, b: 12345678901234567891, c: 0.5 } }")
      .behaviors[0];
    expect(params).toEqual({ a: "007", b: "12345678901234567891", c: 0.5 });
  });
});

describe("behaviors", () => {
  const behaviorsOf = (rest) =>
    nodeOf(`{ use: detect, from: c, ${rest} }`).behaviors.map(({ name, params, rules }) => [
      name,
      params,
      rules,
    ]);

  test("the operator's lie over its rules and under the node's parameters", () => {
    expect(behaviorsOf("with: { blur: 2 }")).toEqual([
      ["fine", { step: 1, blur: 2 }, { size: 64, delay: 24 }],
      ["coarse", { step: 4, blur: 2 }, { size: 64, delay: 25, precision: 0.7 }],
    ]);
  });

  test("only the likest stays when the node sets all that they vary", () => {
    expect(behaviorsOf("with: { step: 5 }")).toMatchObject([["coarse", { step: 5 }, {}]]);
    expect(behaviorsOf("with: { step: 5 }, pin: fine")).toMatchObject([["fine", { step: 5 }, {}]]);
  });

  test("a node's own replace them, and lie over its parameters", () => {
    expect(behaviorsOf("with: { step: 5 }, behaviors: { mine: { with: { step: 2 }, delay: 3ms } }")).toEqual([
      ["mine", { step: 2, blur: 0 }, { size: 64, delay: 3 }],
    ]);
  });
});

describe("variables and settings", () => {
  const env = { N: "42", LOOP: "${N}", BAD: "hunter2" };
  const paramsOf = (node, set) => nodeOf(node, { env, set }).behaviors[0].params;

  test("a variable is read once, and takes its parameter's type", () => {
    expect(
      paramsOf("{ use: sink, from: t, with: { token: '${N}', label: '${LOOP} $${N}', path: '${N}' } }"),
    ).toEqual({
      token: 42,
      label: "${N} ${N}",
      path: "/base/42",
    });
    expect(paramsOf("{ use: free, from: t, with: { a: ['${N}'], b: '${N}${N}' } }")).toEqual({
      a: [42],
      b: "4242",
    });
  });

  test("messages show neither a variable's value nor a secret", () => {
    for (const node of [
      "{ use: smooth, from: t, with: { alpha: '${BAD}' } }",
      "{ use: sink, from: t, with: { token: hunter2 } }",
      "{ use: smooth, from: t, with: { alpha: 'rtsp://me:hunter2@cam' } }",
    ]) {
      expect(() => paramsOf(node)).toThrow(/must be a number/);
      expect(() => paramsOf(node)).not.toThrow(/hunter2/);
    }
  });

  test("a setting takes its parameter's type, and wins over behaviors", () => {
    expect(paramsOf("{ use: sink, from: t }", ["n.label=1.10", "n.token=7"])).toMatchObject({
      label: "1.10",
      token: 7,
    });
    expect(paramsOf("{ use: aggregate, from: t }", ["n.window=1s", "n.compute=[min, max]"])).toMatchObject({
      window: 1_000_000,
      compute: ["min", "max"],
    });
    expect(
      paramsOf("{ use: detect, from: c, behaviors: { a: { with: { step: 2 } } } }", ["n.step=3"]).step,
    ).toBe(3);
    expect(nodeOf("{ from: [t, c], window: 1 }", { set: ["n.window=5ms"] }).fusion.window).toBe(5000);
  });

  test("a setting changes one user of an alias alone", () => {
    const { nodes } = load("nodes: { a: &a { use: timer, with: { every: 1 } }, b: *a }", {
      set: ["b.every=2"],
    });
    expect(nodes.map(({ behaviors }) => behaviors[0].params.every)).toEqual([1000, 2000]);
  });

  test("a mistake in a setting is placed there", () => {
    const mistakes = mistakesOf(() => nodeOf("{}", { set: ["t", "tt.a=1", "t.evry=1", "t.count=x"] }));
    expect(mistakes.map(({ location }) => location.file)).toEqual([
      "--set t",
      "--set tt.a",
      "--set t.evry",
      "--set t.count",
    ]);
  });
});

test("checkParams serves on its own", () => {
  const specs = { wait: { type: "duration", default: "1s" }, tags: { type: "list", of: { type: "string" } } };
  expect(checkParams({ tags: "a" }, specs)).toEqual({ wait: 1_000_000, tags: ["a"] });
  expect(() => checkParams({ wait: -1 }, specs)).toThrow(/^wait: "wait" must be a duration/);
});

test("checkGoal serves on its own", () => {
  expect(checkGoal({ atMost: { delay: "1s" } }, [])).toEqual({ atMost: { delay: 1000 } });
  expect(() => checkGoal({ at: "b" }, ["a"])).toThrow(/^goal.at: Unknown node/);
});

describe("limits", () => {
  const laughs = Array.from({ length: 12 }, (_, n) => `x-${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`);
  const stairs = Array.from({ length: 70 }, (_, n) => `x-${n + 1}: &a${n + 1} [*a${n}]`);
  const chain = (length) => ({
    nodes: Object.fromEntries(
      Array.from({ length }, (_, n) => [`n${n}`, n + 1 < length ? { from: `n${n + 1}` } : {}]),
    ),
  });

  test.each([
    ["aliases", `x-0: &a0 1\n${laughs.join("\n")}`, /more than 1000000 values/],
    ["nesting", `ui: ${"[".repeat(70)}${"]".repeat(70)}`, /nested more than 64/],
    ["nesting past the stack", `ui: ${"[".repeat(1e6)}${"]".repeat(1e6)}`, /nested more than 64/],
    ["nesting by aliases", `x-0: &a0 1\n${stairs.join("\n")}`, /nested more than 64/],
    ["size", "#".repeat(9 * 2 ** 20), /larger than/],
    ["mistakes", Array.from({ length: 300 }, (_, n) => `k${n}: 1`).join("\n"), /Stopped after 200/],
  ])("%s", (_, text, pattern) => {
    expect(() => load(text)).toThrow(pattern);
  });

  test("nodes", () => {
    expect(checkWorkflow(chain(10_000), {}).nodes[0].name).toBe("n9999");
    expect(() => checkWorkflow(chain(10_001), {})).toThrow(/10001 nodes/);
  });
});

test("any value at any place gives a workflow or mistakes, never a crash", () => {
  const keys = fc.constantFrom(
    ..."use with from window match lead wait queue behaviors pin needs routing scheme node delay size curve routes step to at atMost toString".split(
      " ",
    ),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, true, 0, -1, 2.5, "", "a", "a.b", "${X}", "spread", ...OPERATORS.keys()),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(keys, tie("value"), { maxKeys: 4 }),
    ),
  }));
  const node = fc
    .tuple(fc.constantFrom(undefined, ...OPERATORS.keys()), fc.dictionary(keys, value))
    .map(([use, rest]) => ({ use, ...rest }));
  fc.assert(
    fc.property(node, value, value, (a, b, goal) => {
      const mistakes = mistakesOf(() =>
        load(JSON.stringify({ goal, nodes: { a, b } }), { set: ["a.step=1"] }),
      );
      return mistakes.every(({ location, hint }) => location && hint);
    }),
    { seed: 1, numRuns: 1500 },
  );
});

describe("text that YAML would respell", () => {
  test.each(["1.10", "1e3", "0x1F", "+4917", "True"])("%s is refused where text is meant", (written) => {
    expectMistakes(withSensors(`{ use: sink, from: t, with: { label: §${written} } }`), /in quotes/);
    expectMistakes(withSensors(`{ use: sink, from: t, with: { path: §${written} } }`), /in quotes/);
    expectMistakes(withSensors(`{ from: t, where: §${written} }`), /quotes|text/);
  });

  test("is taken where nothing is lost, where a number is meant, and from --set", () => {
    const node = "{ use: sink, from: t, with: { label: 1.5, token: 1.0, path: 1.10 } }";
    expect(nodeOf(node, { set: ["n.path=2.50"] }).behaviors[0].params).toEqual({
      label: "1.5",
      token: 1,
      path: "/base/2.50",
    });
  });
});

test("a path cannot pass for a URL in order to climb out of its folder", () => {
  expectMistakes(withSensors('{ use: sink, from: t, with: { path: §"ab://../link/../a" } }'), /"\.\."/);
});

test("a node's key that has slipped out among the nodes is to be indented", () => {
  expectMistakes("nodes:\n  a: { use: timer }\n  b:\n  §use: sink\n  §from: a", /Indent it further/);
});

test.each([
  [function* () {}, /generator.*context\.emit/],
  [async function* () {}, /generator/],
  [{ *process() {} }, /generator/],
  [class Detector {}, /it is a class/],
])("%s is no operator", (use, reason) => {
  const definition = { nodes: { a: { use: "timer" }, b: { use, from: "a" } } };
  const findOperator = (name) => findAmong(OPERATORS, name);
  expect(() => checkWorkflow(definition, { findOperator })).toThrow(reason);
});
