import { COMBINES, MEASURES } from "../core/behavior.ts";
import type { Operator } from "../core/operator.ts";
import type { ParamSpecs, ParamType } from "../core/params.ts";
import {
  DELIVERIES,
  MATCH_RULES,
  NODE_MATCH_RULES,
  OVERFLOWS,
  ROUTING_SCHEMES,
  THREADS,
} from "./definition.ts";
import {
  BEHAVIOR_KEYS,
  COST_RULE_KEYS,
  FLOW_RULE_KEYS,
  FORMAT_VERSION,
  GOAL_KEYS,
  INPUT_KEYS,
  NEEDS_KEYS,
  NODE_KEYS,
  PARAM_KEYS,
  PARAM_TYPES,
  QUEUE_KEYS,
  SUB_WORKFLOW_KEYS,
  WORKFLOW_KEYS,
} from "./keys.ts";
import { LIMITS } from "./limits.ts";
import { ROUTING_OPTIONS } from "./routing-options.ts";

type Schema = Readonly<Record<string, unknown>>;

const TEXT = { type: ["string", "number"] };
const PATHS = { type: ["string", "number", "array"], items: TEXT };
const BOOLEAN = { type: "boolean" };
const WEIGHT = { type: "number", minimum: 0 };
const COUNT = { type: "integer", minimum: 1 };
const AMOUNT = { type: ["number", "string"], minimum: 0, pattern: "^[\\d.]+ ?[A-Za-zµμ/]*$" };
const CURVE = { type: "array", minItems: 2, items: { type: "array", minItems: 2, maxItems: 2, items: TEXT } };
const NAMES = { pattern: "^[A-Za-z\\u00aa-\\uffff][^.]*$", maxLength: LIMITS.nameLength };
const ANNOTATIONS = { "^(ui$|x-)": {} };

function ref(name: string): Schema {
  return { $ref: `#/definitions/${name}` };
}

function mapOf(properties: Readonly<Record<string, Schema>>): Schema {
  return {
    type: ["object", "null"],
    properties,
    patternProperties: ANNOTATIONS,
    additionalProperties: false,
  };
}

/** The compiler sees to it that each key in the checker's table has a schema. */
function keysOf<Key extends string>(
  table: Readonly<Record<Key, string>>,
  schemas: Record<NoInfer<Key>, Schema>,
): Schema {
  const described = Object.entries<Schema>(schemas).map(([key, schema]) => [
    key,
    { description: table[key as Key], ...schema },
  ]);
  return mapOf(Object.fromEntries(described));
}

function typeSchema(type: ParamType): Schema {
  const orVariable = (...schemas: Schema[]): Schema => ({ anyOf: [...schemas, ref("variable")] });
  switch (type.type) {
    case "number":
      return orVariable({ type: type.integer ? "integer" : "number", minimum: type.min, maximum: type.max });
    case "boolean":
      return orVariable(BOOLEAN);
    case "duration":
      return orVariable(ref("duration"));
    case "choice":
      return orVariable({
        enum: type.choices.flatMap((choice) => (/^\d+$/.test(choice) ? [choice, Number(choice)] : choice)),
      });
    case "list":
      return { anyOf: [{ type: "array", items: typeSchema(type.of) }, typeSchema(type.of)] };
    case "map":
      return orVariable({ type: "object", additionalProperties: typeSchema(type.of) });
    case "any":
      return {};
    default:
      return { type: ["string", "number", "boolean"] };
  }
}

function paramSchemas(specs: ParamSpecs): Record<string, Schema> {
  return Object.fromEntries(
    Object.entries(specs).map(([name, spec]) => [
      name,
      { description: spec.summary, default: spec.default, ...typeSchema(spec) },
    ]),
  );
}

/** No parameter is required here, because a behavior or `--set` may give it. */
function operatorRule(name: string): Schema {
  const params = { with: ref(`params-${name}`) };
  return {
    if: { type: "object", properties: { use: { const: name } }, required: ["use"] },
    // biome-ignore lint/suspicious/noThenProperty: a keyword of JSON Schema
    then: { properties: { ...params, behaviors: { additionalProperties: { properties: params } } } },
  };
}

function nodeSchema(operators: ReadonlyMap<string, Operator>): Schema {
  const builtIns = [...operators].map(([name, { summary }]) => ({ const: name, description: summary }));
  const routings = ROUTING_SCHEMES.map((scheme) => ({
    ...mapOf({ scheme: { const: scheme }, ...paramSchemas(ROUTING_OPTIONS[scheme]) }),
    required: scheme === "pinned" ? [] : ["scheme"],
  }));
  const keys = keysOf(NODE_KEYS, {
    use: { anyOf: [...builtIns, { type: "string" }] },
    with: { type: ["object", "null"] },
    from: {
      type: ["string", "array", "object"],
      items: ref("input"),
      propertyNames: NAMES,
      patternProperties: ANNOTATIONS,
      additionalProperties: ref("input"),
    },
    window: ref("duration"),
    match: { enum: NODE_MATCH_RULES },
    initial: { type: ["object", "null"] },
    lead: { type: "string" },
    wait: ref("duration"),
    key: TEXT,
    queue: keysOf(QUEUE_KEYS, {
      size: COUNT,
      bytes: AMOUNT,
      maxAge: ref("duration"),
      overflow: { enum: OVERFLOWS },
    }),
    thread: { enum: THREADS },
    deadline: ref("duration"),
    concurrency: { ...COUNT, maximum: LIMITS.concurrency },
    parallel: { ...COUNT, maximum: LIMITS.parallel },
    delivery: { enum: DELIVERIES },
    standby: { type: "boolean" },
    behaviors: {
      type: ["object", "null"],
      patternProperties: ANNOTATIONS,
      additionalProperties: ref("behavior"),
    },
    pin: TEXT,
    where: TEXT,
    needs: keysOf(NEEDS_KEYS, { memory: AMOUNT, cores: WEIGHT, bandwidth: AMOUNT }),
    routing: { anyOf: [{ enum: ROUTING_SCHEMES }, ...routings] },
  });
  return { ...keys, allOf: [...operators.keys()].map(operatorRule) };
}

/** A JSON Schema for editors. It knows keys and types, and leaves wiring and the rest to the checker. */
export function workflowSchema(operators: ReadonlyMap<string, Operator>): Schema {
  const limits = mapOf(Object.fromEntries(MEASURES.map((measure) => [measure, AMOUNT])));
  const input = keysOf(INPUT_KEYS, {
    node: { type: "string" },
    match: { enum: MATCH_RULES.filter((rule) => rule !== "all" && rule !== "unique") },
    window: ref("duration"),
    optional: BOOLEAN,
    feedback: BOOLEAN,
    degrees: PATHS,
    radians: PATHS,
    quaternions: PATHS,
  });
  const workflow = keysOf(
    { ...WORKFLOW_KEYS, ...SUB_WORKFLOW_KEYS, $schema: "Where editors find this schema." },
    {
      $schema: { type: "string" },
      version: { const: FORMAT_VERSION },
      name: TEXT,
      params: { type: ["object", "null"], additionalProperties: ref("param") },
      inputs: { type: ["string", "array"], items: { type: "string" } },
      output: { type: "string" },
      ports: { type: ["object", "null"], additionalProperties: { type: "string" } },
      goal: keysOf(GOAL_KEYS, {
        maximize: { enum: MEASURES },
        minimize: { enum: MEASURES },
        atMost: limits,
        atLeast: limits,
        at: { type: ["string", "array"], items: { type: "string" } },
      }),
      nodes: {
        type: "object",
        minProperties: 1,
        propertyNames: NAMES,
        patternProperties: ANNOTATIONS,
        additionalProperties: ref("node"),
      },
    },
  );
  const params = [...operators].map(([name, { params }]) => [
    `params-${name}`,
    params ? mapOf(paramSchemas(params)) : {},
  ]);
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Tutti workflow",
    ...workflow,
    type: "object",
    required: ["nodes"],
    definitions: {
      node: nodeSchema(operators),
      input: { anyOf: [{ type: "string" }, { ...input, required: ["node"] }] },
      param: keysOf(PARAM_KEYS, {
        type: { enum: PARAM_TYPES },
        summary: TEXT,
        default: {},
        required: BOOLEAN,
        min: { type: "number" },
        max: { type: "number" },
        integer: BOOLEAN,
        choices: { type: "array", items: TEXT },
        of: { anyOf: [{ enum: PARAM_TYPES }, ref("param")] },
      }),
      behavior: keysOf(BEHAVIOR_KEYS, {
        with: { type: ["object", "null"] },
        precision: ref("flowRule"),
        size: ref("flowRule"),
        frequency: ref("flowRule"),
        resource: ref("costRule"),
        delay: ref("costRule"),
      }),
      flowRule: {
        anyOf: [
          AMOUNT,
          keysOf(FLOW_RULE_KEYS, { gain: WEIGHT, fixed: AMOUNT, curve: CURVE, combine: { enum: COMBINES } }),
        ],
      },
      costRule: {
        anyOf: [
          AMOUNT,
          keysOf(COST_RULE_KEYS, { perInput: WEIGHT, perOutput: WEIGHT, fixed: AMOUNT, curve: CURVE }),
        ],
      },
      duration: {
        type: ["number", "string"],
        pattern: "^[+-]?[\\d.]+(e[+-]?\\d+)? ?([uµμ]s|ms|s|min|h|d)?$|\\$\\{params\\.",
      },
      variable: { type: "string", pattern: "\\$\\{(\\w+\\}|params\\.)" },
      ...Object.fromEntries(params),
    },
  };
}
