import type { Goal, Rules } from "../core/behavior.ts";
import type { Diagnostic, Location } from "../core/errors.ts";
import type { Operator } from "../core/operator.ts";
import type { ParamSpecs, Params } from "../core/params.ts";
import type { Micros } from "../core/time.ts";
import type {
  DELIVERIES,
  MatchRule,
  NodeMatchRule,
  OVERFLOWS,
  ROTATION_KINDS,
  ROUTING_SCHEMES,
  WorkflowDefinition,
} from "./definition.ts";

/** A member of an input's values that `interpolate` blends the short way round. */
export interface Rotation {
  readonly kind: (typeof ROTATION_KINDS)[number];
  /** The path to it, where `*` is every item. Empty for the value itself. */
  readonly steps: readonly string[];
}

export interface Input {
  readonly name: string;
  readonly node: string;
  readonly port: string;
  readonly optional: boolean;
  readonly feedback: boolean;
  /** Set only where the input has its own. */
  readonly match?: MatchRule;
  readonly window?: Micros;
  readonly rotations?: readonly Rotation[];
}

/** `combine` has no use for `window` and `lead`, which are then 0. */
export interface FusionSettings {
  readonly window: Micros;
  readonly match: NodeMatchRule;
  /** An index into the node's inputs. */
  readonly lead: number;
  readonly wait?: Micros;
  /** For `combine`, by input name. */
  readonly initial?: Readonly<Record<string, unknown>>;
}

export interface QueueSettings {
  readonly size: number;
  readonly bytes: number;
  readonly maxAge?: Micros;
  readonly overflow: (typeof OVERFLOWS)[number];
}

export const DEFAULT_QUEUE: QueueSettings = { size: 4_096, bytes: 32 * 2 ** 20, overflow: "drop-oldest" };

export interface Behavior {
  /** Absent on the one behavior of a node that declares none. */
  readonly name?: string;
  /** Complete and checked: defaults, the node's `with` and the behavior's. */
  readonly params: Params;
  readonly rules: Rules;
  readonly location?: Location;
}

export interface Needs {
  /** Bytes. */
  readonly memory?: number;
  readonly cores?: number;
  /** Bytes a second. */
  readonly bandwidth?: number;
}

export interface Routing {
  readonly scheme: (typeof ROUTING_SCHEMES)[number];
  /** Checked against the scheme's entry in `routing-options.ts`. */
  readonly options: Params;
}

export interface WorkflowNode {
  readonly name: string;
  /** As written. Absent where the node passes its input on, or a program gave the operator itself. */
  readonly use?: string;
  readonly operator?: Operator;
  /** The full path of a user's module, from which a worker loads it again. */
  readonly modulePath?: string;
  readonly inputs: readonly Input[];
  /** Absent where there is one input, or several are merged. */
  readonly fusion?: FusionSettings;
  readonly key?: string;
  readonly queue: QueueSettings;
  readonly thread: "main" | "worker";
  /** Whether a plan may give it a worker, since its operator allows that and `thread` is not written. */
  readonly mayUseWorker?: true;
  /** `thread: main` was written, so that no peer and no fault takes it off the main thread. */
  readonly staysOnMain?: true;
  /** How long one call may take, where that is written. */
  readonly deadline?: Micros;
  /** How many calls of an async operator may be under way at once. Results keep their order. */
  readonly concurrency: number;
  /** How many copies of the operator share its keys, each on a thread of its own. */
  readonly parallel?: number;
  readonly delivery?: (typeof DELIVERIES)[number];
  readonly standby?: boolean;
  /** Never empty. */
  readonly behaviors: readonly Behavior[];
  readonly pin?: string;
  readonly where?: string;
  readonly needs?: Needs;
  readonly routing: Routing;
  readonly location?: Location;
}

/** How the parameters of one use of a sub-workflow, which may change while running, reach the nodes within. */
export interface Binding {
  readonly params: ParamSpecs;
  /** As written, of each parameter that a target mentions. */
  readonly values: Params;
  /** By `NODE.PARAM`, its value with the placeholders still in it. */
  readonly targets: Params;
}

/** A checked workflow. */
export interface Workflow {
  readonly name: string;
  /** Each node comes after those that it reads from, feedback aside, and otherwise in the file's order. */
  readonly nodes: readonly WorkflowNode[];
  readonly goal?: Goal;
  readonly goalLocation?: Location;
  /** What it was checked from, with sub-workflows spelled out, `${NAME}` unexpanded and paths as written. */
  readonly definition?: WorkflowDefinition;
  /** The full path that its relative paths start from, where it has one. */
  readonly folder?: string;
  /** By the name of the node that used the sub-workflow. */
  readonly bindings?: Readonly<Record<string, Binding>>;
  /** What is allowed but probably not meant. */
  readonly warnings?: readonly Diagnostic[];
}
