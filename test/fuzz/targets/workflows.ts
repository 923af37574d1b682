import { BUILT_INS } from "../../../src/connectors/built-ins.ts";
import { decodeText } from "../../../src/connectors/text.ts";
import { compileExpression } from "../../../src/operators/expression/compile.ts";
import { FUNCTIONS } from "../../../src/operators/expression/functions.ts";
import { ExpressionError } from "../../../src/operators/expression/tokens.ts";
import { checkWorkflow, findAmong } from "../../../src/workflow/check.ts";
import { applyOrder } from "../../../src/workflow/orders.ts";
import { applyOverrides } from "../../../src/workflow/overrides.ts";
import { parseWorkflow } from "../../../src/workflow/parse.ts";
import { expandSubWorkflows } from "../../../src/workflow/sub-workflows/expand.ts";
import { byteMutator, mutateValue, pick } from "../mutate.ts";
import { isPlainError } from "./errors.ts";

const SCOPE = { env: { X: "7" }, findOperator: (use) => findAmong(BUILT_INS, use), resolvePath: String };

const TEXTS = [
  "nodes:\n  a: { use: timer }\n  b:\n    from: a\n",
  "x-a: &a {use: timer}\nnodes:\n  a: *a\n  b: {<<: *a}\n",
  '{"nodes":{"a":{},"b":{"from":["a"]}}}',
  "name: |\n  é\nnodes: {a: {key: 'k'}} # note\n",
  "goal: {atMost: {delay: 6ms}}\nnodes:\n  a:\n",
  `nodes:\n a:\n  use: timer\n  with: {every: "$\{X}"}`,
  "---\nversion: 1\nnodes:\n  a:\n    from:\n    - a\n",
];
const SYNTAX = [
  "&a ",
  "*a",
  "<<: ",
  "- ",
  "? ",
  ": ",
  "!!binary ",
  "!!set ",
  "!x ",
  "|\n",
  ">-\n",
  "\n---\n",
  "%YAML 1.1\n",
];
const mutateText = byteMutator(TEXTS, SYNTAX);

export const workflowText = {
  make: (random) => ({
    bytes: mutateText(random),
    set: random() < 0.05 ? [`a.every=${mutateText(random)}`] : [],
  }),
  feed({ bytes, set }) {
    const parsed = parseWorkflow(decodeText(bytes), "flow.yaml");
    const { definition, locate, mistakes } = applyOverrides(parsed, set, SCOPE.findOperator);
    checkWorkflow(definition, { ...SCOPE, locate, mistakes });
  },
};

const a = { use: "input" };
const DEFINITIONS = [
  {
    nodes: {
      a,
      b: a,
      c: { from: ["a", "b"], window: "40ms", match: "unique", lead: "b", wait: 5, key: "k" },
    },
  },
  {
    nodes: {
      a,
      c: { from: { a: "a", b: { node: "a", optional: true, match: "latest", window: 1 } }, window: 9 },
    },
  },
  {
    nodes: { a, c: { from: { a: "a", b: { node: "c", feedback: true } }, queue: { size: 1, bytes: "1MB" } } },
  },
  {
    nodes: {
      a: { ...a, where: "x", needs: { cores: 1 } },
      c: { from: "a", routing: { scheme: "spread", hold: 9 } },
    },
  },
  {
    version: 1,
    goal: { maximize: "precision", atMost: { delay: "60ms" }, atLeast: { frequency: 2 } },
    nodes: {
      a: {
        pin: "p",
        behaviors: {
          p: {
            precision: 0.9,
            delay: 2,
            size: {
              curve: [
                [0, 1],
                [2, 3],
              ],
            },
          },
          q: {},
        },
      },
    },
  },
];
const WITH_EACH_OPERATOR = [...BUILT_INS].map(([use, { role, example }]) => ({
  nodes: role === "sensor" ? { b: { use, with: example } } : { a, b: { use, from: "a", with: example } },
}));
const WORDS = [
  ..."a b c a.x c.unmatched use from with thread worker concurrency parallel window match all between pin".split(
    " ",
  ),
  ..."behaviors precision delay resource size load curve scale spread dans-ttl overflow block ui x-y".split(
    " ",
  ),
];

export const workflowDefinition = {
  make(random) {
    let definition = pick(random, random() < 0.5 ? DEFINITIONS : WITH_EACH_OPERATOR);
    const words = [...WORDS, ...Object.keys(BUILT_INS.get(definition.nodes.b?.use)?.params ?? {})];
    do definition = mutateValue(definition, random, words);
    while (random() < 0.4);
    return definition;
  },
  feed: (definition) => void checkWorkflow(definition, SCOPE),
};

const FILES = {
  main: {
    nodes: {
      a,
      p: { use: "part", from: { x: "a", y: { node: "q.rest", feedback: true } }, with: { by: 2 }, key: "k" },
      q: { use: "leaf", from: ["a", "p"], window: "1s", where: "far" },
      c: { use: "control", from: "a", with: { set: "p.by" } },
    },
    goal: { minimize: "delay", at: ["p"] },
  },
  part: {
    params: {
      by: { type: "number", min: 0, required: true },
      list: { type: "list", of: "path", default: ["a"] },
    },
    inputs: ["x", "y"],
    output: "n",
    nodes: { n: { use: "leaf", from: ["x", "y"], match: "combine", with: { most: `$\{params.by}` } } },
  },
  leaf: {
    params: { most: { default: 1 } },
    inputs: "x",
    output: "c",
    ports: { rest: "r.low" },
    nodes: {
      c: { use: "clamp", from: "r", with: { max: `$\{params.most}` } },
      v: { use: "pick", from: "x", with: { path: "x" } },
      r: { use: "route", from: "v", with: { routes: { low: "value < 0" } } },
    },
  },
};

export const subWorkflows = {
  make(random) {
    const name = pick(random, Object.keys(FILES));
    return {
      ...FILES,
      [name]: mutateValue(FILES[name], random, [
        ...WORDS,
        ...Object.keys(FILES),
        "x",
        "p/x",
        `$\{params.by}`,
      ]),
    };
  },
  async feed(files) {
    const parsed = (name) => ({ definition: files[name], locate: () => ({ file: name }), mistakes: [] });
    const find = async (use) =>
      Object.hasOwn(files, use)
        ? { file: { identity: use, folder: "parts", parsed: parsed(use) } }
        : { use, answer: SCOPE.findOperator(use) };
    const flat = await expandSubWorkflows(parsed("main"), { find });
    applyOrder(checkWorkflow(flat.definition, { ...SCOPE, ...flat }), { set: { "p.by": 3 } });
  },
};

const ORDERED = checkWorkflow(
  { nodes: { a, b: { use: "scale", from: "a", behaviors: { p: {}, q: { with: { round: true } } } } } },
  SCOPE,
);
const ORDERS = [
  { set: { "b.to": [0, 2], "b.clamp": true } },
  { pin: { b: "p" }, atMost: { delay: "5ms" } },
  { goal: { minimize: "load", atLeast: { precision: 0.5 }, at: "b" } },
];
const ORDER_WORDS = "set pin goal atLeast a b q b.from b.path b.round size".split(" ");

export const orders = {
  make: (random) => mutateValue(pick(random, ORDERS), random, ORDER_WORDS),
  feed: (order) => void applyOrder(ORDERED, order),
};

const EXPRESSIONS = [
  "1 + 2 * x - 4 / 8 ** -1 % 3",
  "x > 5 ? 'a' : not y or gap ?? .5e1",
  "args.0.1 + args[-1] + value['a b'] + gap?.a",
  "room in ['hall', \"\\u00e9\"] && { x, 'a b': [time, key] } != null",
  ...[...FUNCTIONS.keys()].flatMap((name) => [`${name}(args)`, `${name}(room, x)`, `${name}(x, y, 2)`]),
];
const mutateExpression = byteMutator(EXPRESSIONS, [
  "x",
  "args",
  "room",
  "value",
  "samples",
  " in ",
  "?",
  "??",
  "**",
]);
const VALUE = { x: 3, y: 4, args: [[1, 2], 5], room: "hall", "a b": 1, samples: new Float32Array([1, 3]) };

export const expression = {
  make: (random) => ({
    source: String(mutateExpression(random)),
    value: random() < 0.5 ? VALUE : mutateValue(VALUE, random),
  }),
  feed({ source, value }) {
    if (compileExpression(source)(value, { time: 1, key: "k", note() {} }) === undefined)
      throw new TypeError("An expression gave undefined.");
  },
  refuses: (error) => error instanceof ExpressionError || isPlainError(error),
};
