import type { BehaviorSpec, Rules } from "./behavior.ts";
import type { Batch, Context, LiveSensorContext, NodeContext, SensorContext } from "./context.ts";
import type { Kind } from "./kinds.ts";
import type { ParamMistake, ParamSpecs, Params, ParamsOf } from "./params.ts";

interface CommonSpec<Specs extends ParamSpecs, P> {
  readonly name?: string;
  /** One sentence. */
  readonly summary?: string;
  /** Markdown for the reference page. */
  readonly description?: string;
  /** A node's `with`, as a user would write it, for the reference page. */
  readonly example?: Params;
  /** Without this, any parameters are accepted as written. */
  readonly params?: Specs;
  check?(params: P): readonly ParamMistake[];
  /** The kind that the main port carries. `input` means whatever came in. */
  readonly output?: Kind | "input";
  /** The named outputs besides the main one. */
  ports?(params: P): Readonly<Record<string, Kind | "input">>;
  /** Ways to run, best first. A parameter that the node sets itself wins over a behavior's here. */
  readonly behaviors?: Readonly<Record<string, BehaviorSpec>>;
  /** How well two behaviors' results for the same input agree, from 0 to 1. Profiles measure precision by it. */
  compare?(best: unknown, other: unknown): number;
  /** What the parameters say of the cost, such as a timer's rate. A behavior's own rules are laid over it. */
  rules?(params: P): Rules;
  /** What it touches outside the process, in the form of `--allow` grants, such as `read:/data/a.csv`. */
  access?(params: P): readonly string[];
}

/**
 * - `recorded`: `read` gives rows with their times, as fast as the workflow takes them.
 * - `arrival`: `listen` emits as things happen. Any time that it gives is on the run's own clock.
 * - `stamped`: `listen` emits with times from a clock of the sensor's own, which may stray or jump.
 * - `driven`: `listen` emits in time order, and time moves only as it does so. The result is as if recorded.
 *
 * Progress trails a live sensor's stamps by its parameter `lateness`.
 */
export type Timing = "recorded" | "arrival" | "stamped" | "driven";

export interface SensorSpec<Specs extends ParamSpecs = ParamSpecs, P = ParamsOf<Specs>>
  extends CommonSpec<Specs, P> {
  readonly role: "sensor";
  /** If absent: `arrival` where there is a `listen`, and else `recorded`. */
  timing?(params: P): Timing;
  read?(context: SensorContext<P>): AsyncIterable<Batch> | Iterable<Batch>;
  /** True if a second peer may listen too, and then hears the same and does no harm. A text says why it may not. */
  standby?(params: P): true | string;
  /** Returns once the sensor has started. */
  listen?(context: LiveSensorContext<P>): void | Promise<void>;
}

export interface ProcessorSpec<
  Specs extends ParamSpecs = ParamSpecs,
  State = Record<string, unknown>,
  Resource = unknown,
  Input = unknown,
  P = ParamsOf<Specs>,
> extends CommonSpec<Specs, P> {
  /** `filter` if absent. */
  readonly role?: "filter" | "actuator";
  readonly input?: Kind;
  /** The kinds that it takes, where they depend on the parameters. Wins over `input`. */
  accepts?(params: P): readonly Kind[];
  /** Each result depends on one object alone, so that any instance may handle any object. */
  readonly stateless?: boolean;
  /** It shares no memory with other modules, gives plain data and remembers only in its state, so a plan may give it a thread. */
  readonly mayUseWorker?: boolean;
  /** An actuator that moves things in the real world, which a replay keeps off unless it is armed. */
  readonly physical?: boolean;
  /** Two openings can share what they hold, so a reload closes the old one last, and need never reopen it. */
  readonly overlaps?: boolean;
  /** Makes `context.resource`: a socket, a model, a scratch buffer. It does not move in a failover. */
  open?(context: NodeContext<P>): Resource | Promise<Resource>;
  /** Returns the result, a promise of it, or `undefined` to emit nothing. A throw drops this object. */
  process(value: Input, context: Context<P, State, Resource>): unknown;
  /** Runs when a key's timer is due. Returns a result, not a promise. */
  onTimer?(context: Context<P, State, Resource>): unknown;
  /** Runs after `open` for each key whose state came from a restart, a move or a failover, as to send its levels again. */
  onResume?(context: Context<P, State, Resource>): void;
  /** Runs for each key that has state when the input ends, to flush it. Returns a result, not a promise. */
  onEnd?(context: Context<P, State, Resource>): unknown;
  /**
   * `ended` is false where the run failed or was cut short, or the operator is only being opened again. With
   * `goesOn`, another peer carries the node on, so it should leave its device as it is.
   */
  close?(resource: Resource, ended: boolean, goesOn: boolean): void | Promise<void>;
}

export type Operator = SensorSpec | ProcessorSpec;

/** Describes an operator. It returns the spec as it is, and exists to infer the types within it. */
export function defineOperator<const Specs extends ParamSpecs = ParamSpecs>(
  spec: SensorSpec<Specs>,
): Operator;
export function defineOperator<
  const Specs extends ParamSpecs = ParamSpecs,
  State = Record<string, unknown>,
  Resource = undefined,
  Input = unknown,
>(spec: ProcessorSpec<Specs, State, Resource, Input>): Operator;
export function defineOperator(spec: Operator): Operator {
  return spec;
}

export function timingOf(sensor: SensorSpec, params: Params): Timing {
  return sensor.timing?.(params) ?? (sensor.listen ? "arrival" : "recorded");
}

/** The parameter that live sensors with stamps share. */
export const LATENESS_PARAM = {
  type: "duration",
  default: "100ms",
  summary: "How late a stamped object may arrive and still be fused in its place.",
} as const;
