import type { Combine, Curve, Measure } from "../core/behavior.ts";
import type { Context } from "../core/context.ts";
import type { Operator } from "../core/operator.ts";
import type { Params } from "../core/params.ts";

export const MATCH_RULES = ["nearest", "all", "unique", "latest", "interpolate", "between"] as const;
export type MatchRule = (typeof MATCH_RULES)[number];

/** A node may also `combine`, which has no window and no lead. */
export const NODE_MATCH_RULES = [...MATCH_RULES, "combine"] as const;
export type NodeMatchRule = (typeof NODE_MATCH_RULES)[number];

export const ROTATION_KINDS = ["degrees", "radians", "quaternions"] as const;
export const OVERFLOWS = ["drop-oldest", "drop-newest", "block"] as const;
export const ROUTING_SCHEMES = ["pinned", "spread", "dans-ttl", "dans-basic"] as const;
export const DELIVERIES = ["at-least-once", "at-most-once"] as const;
export const THREADS = ["main", "worker"] as const;

/** A bare number, or one with its unit, such as `20ms`, `64KB` or `30Hz`. */
type Quantity = number | string;

interface Annotated {
  readonly ui?: unknown;
  readonly [extension: `x-${string}`]: unknown;
}

// biome-ignore lint/suspicious/noExplicitAny: the wiring decides the value's type, so a function may assume any
export type OperatorFunction = (value: any, context: Context) => unknown;

export interface InputDefinition extends Annotated {
  readonly node: string;
  readonly match?: MatchRule;
  readonly window?: Quantity;
  readonly optional?: boolean;
  readonly feedback?: boolean;
  readonly degrees?: string | readonly string[];
  readonly radians?: string | readonly string[];
  readonly quaternions?: string | readonly string[];
}

type FlowRuleDefinition = Quantity | { gain?: number; fixed?: Quantity; curve?: Curve; combine?: Combine };
type CostRuleDefinition =
  Quantity | { perInput?: number; perOutput?: number; fixed?: Quantity; curve?: Curve };

export interface BehaviorDefinition extends Annotated {
  readonly with?: Params;
  readonly precision?: FlowRuleDefinition;
  readonly size?: FlowRuleDefinition;
  readonly frequency?: FlowRuleDefinition;
  readonly resource?: CostRuleDefinition;
  readonly delay?: CostRuleDefinition;
}

type Scheme = (typeof ROUTING_SCHEMES)[number];

export interface NodeDefinition extends Annotated {
  readonly use?: string | Operator | OperatorFunction;
  readonly with?: Params;
  readonly from?:
    | string
    | readonly (string | InputDefinition)[]
    | Readonly<Record<string, string | InputDefinition>>;
  readonly window?: Quantity;
  readonly match?: NodeMatchRule;
  readonly initial?: Readonly<Record<string, unknown>>;
  readonly lead?: string;
  readonly wait?: Quantity;
  readonly key?: string;
  readonly queue?: {
    size?: number;
    bytes?: Quantity;
    maxAge?: Quantity;
    overflow?: (typeof OVERFLOWS)[number];
  };
  readonly thread?: (typeof THREADS)[number];
  readonly deadline?: Quantity;
  readonly concurrency?: number;
  readonly parallel?: number;
  readonly delivery?: (typeof DELIVERIES)[number];
  readonly standby?: boolean;
  readonly behaviors?: Readonly<Record<string, BehaviorDefinition>>;
  readonly pin?: string;
  readonly where?: string;
  readonly needs?: { memory?: Quantity; cores?: number; bandwidth?: Quantity };
  readonly routing?: Scheme | { readonly scheme: Scheme; readonly [option: string]: unknown };
}

export interface GoalDefinition extends Annotated {
  readonly maximize?: Measure;
  readonly minimize?: Measure;
  readonly atMost?: Partial<Record<Measure, Quantity>>;
  readonly atLeast?: Partial<Record<Measure, Quantity>>;
  readonly at?: string | readonly string[];
}

/** A workflow as a file or a program writes it. docs/workflows.md gives the meaning. */
export interface WorkflowDefinition extends Annotated {
  readonly version?: 1;
  readonly name?: string;
  readonly goal?: GoalDefinition;
  readonly nodes: Readonly<Record<string, NodeDefinition>>;
}
