export const COMBINES = ["mean", "sum", "min", "max", "product", "lead"] as const;
export type Combine = (typeof COMBINES)[number];

/** Points `[x, y]` of a rising piecewise-linear function, whose end segments extend. */
export type Curve = readonly (readonly [number, number])[];

/** A rule for precision, size or frequency. */
export interface FlowRule {
  readonly gain?: number;
  readonly fixed?: number;
  readonly curve?: Curve;
  readonly combine?: Combine;
}

/** A rule for resource, or for delay in milliseconds. */
export interface CostRule {
  readonly perInput?: number;
  readonly perOutput?: number;
  readonly fixed?: number;
  readonly curve?: Curve;
}

/** The cost model of one behavior, as users write it. docs/planning.md gives the meaning. */
export interface Rules {
  readonly precision?: number | FlowRule;
  readonly size?: number | FlowRule;
  readonly frequency?: number | FlowRule;
  readonly resource?: number | CostRule;
  readonly delay?: number | CostRule;
}

export interface BehaviorSpec extends Rules {
  /** Laid over the node's parameters. */
  readonly with?: Readonly<Record<string, unknown>>;
}

export const MEASURES = ["precision", "delay", "resource", "size", "frequency", "load"] as const;
export type Measure = (typeof MEASURES)[number];

/** Delay is in milliseconds, size in bytes, frequency in hertz and load in processor cores. */
export type Outcome = Readonly<Record<Measure, number>>;

export interface Goal {
  readonly maximize?: Measure;
  readonly minimize?: Measure;
  readonly atMost?: Partial<Outcome>;
  readonly atLeast?: Partial<Outcome>;
  /** The nodes that the outcome is taken over, if not those that nothing reads from. */
  readonly at?: readonly string[];
}
