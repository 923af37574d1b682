import type { Measure } from "../core/behavior.ts";
import { type Aim, isBetter, type Limit, missOf, type Score, scoreOf, TOLERANCE } from "./aim.ts";
import { Evaluation } from "./evaluation.ts";
import type { Domains, Model } from "./model.ts";
import { type NarrowGraph, narrowGraphOf } from "./narrow/graph.ts";
import { isFree } from "./rules.ts";

/** The member of the score that a search improves, while holding those before it. */
export type Stage = keyof Score;

/** What a plan must do to beat the best so far. Every bound is inclusive. */
export interface Demands {
  readonly atLeast: Record<Measure, number>;
  readonly atMost: Record<Measure, number>;
}

interface DemandOptions {
  /** The best that a limited value can be among the plans in question. What one limit must miss by, others cannot. */
  readonly bestCase?: (limit: Limit) => number;
  /** In place of the incumbent's. */
  readonly cost?: number;
  readonly allowsTies?: boolean;
}

/** The measures on which a stage can make demands, from below and from above. */
export interface Pulls {
  readonly up: ReadonlySet<Measure>;
  readonly down: ReadonlySet<Measure>;
}

function everyMeasure(value: number): Record<Measure, number> {
  return { precision: value, delay: value, resource: value, size: value, frequency: value, load: value };
}

/** The bound that a limit becomes when it may be missed by `miss`. */
function easedBound({ kind, bound }: Limit, miss: number): number {
  const ease = miss * (bound || 1);
  if (kind === "atMost") return miss === 0 ? bound * (1 + TOLERANCE) : bound + ease;
  return miss === 0 ? bound * (1 - TOLERANCE) : bound - ease;
}

/** The best plan so far, and the work spent on finding it. */
export class Incumbent {
  readonly model: Model;
  readonly aim: Aim;
  /** The values of the plan last offered. */
  readonly offered: Evaluation;
  choice: Domains = [];
  score: Score = { miss: Infinity, cost: Infinity, resource: Infinity };
  stage: Stage = "cost";
  /** Set once it is proven that no plan meets the limits. */
  isHopeless = false;
  work = 0;
  budget: number;
  private narrow: { readonly graph: NarrowGraph | undefined } | undefined;

  constructor(model: Model, aim: Aim, budget: number) {
    this.model = model;
    this.aim = aim;
    this.budget = budget;
    this.offered = new Evaluation(model);
  }

  get isSpent(): boolean {
    return this.work > this.budget;
  }

  /** Worked out when first needed, which for most trees is never. */
  get narrowGraph(): NarrowGraph | undefined {
    this.narrow ??= { graph: narrowGraphOf(this.model) };
    return this.narrow.graph;
  }

  /** Keeps a copy of the plan if it is the best so far. */
  offer(choice: Domains): boolean {
    const before = this.offered.work;
    const score = scoreOf(this.aim, this.offered.sweep(choice));
    this.work += this.offered.work - before;
    if (this.choice.length > 0 && !isBetter(score, this.score)) return false;
    this.choice = [...choice];
    this.score = score;
    return true;
  }

  /** Whether plans that tie in the objective will have to be told apart by their resource. */
  get mindsTies(): boolean {
    const { stage, aim, model } = this;
    if (stage !== "cost" || this.isHopeless || aim.measure === "resource") return false;
    return model.domains.some((options) => options.some(({ resource }) => !isFree(resource)));
  }

  pulls(stage = this.stage): Pulls {
    const { aim } = this;
    const pulls = { up: new Set<Measure>(), down: new Set<Measure>() };
    for (const { kind, measure } of aim.limits) pulls[kind === "atMost" ? "down" : "up"].add(measure);
    if (stage !== "miss") pulls[aim.maximize ? "up" : "down"].add(aim.measure);
    if (stage === "resource") pulls.down.add("resource");
    return pulls;
  }

  demands({ bestCase, cost = this.score.cost, allowsTies = false }: DemandOptions = {}): Demands {
    const { aim, stage, score } = this;
    const ease = (isStrict: boolean): number => (isStrict ? -TOLERANCE : TOLERANCE);
    const miss = this.isHopeless ? Math.min(Number.MAX_VALUE, score.miss) * (1 + ease(stage === "miss")) : 0;
    const atLeast = everyMeasure(0);
    const atMost = everyMeasure(Infinity);
    const sure = aim.limits.map((limit) => (bestCase && miss > 0 ? missOf(limit, bestCase(limit)) : 0));
    for (const [index, limit] of aim.limits.entries()) {
      const left = sure.reduce((rest, other, which) => (which === index ? rest : rest - other), miss);
      (limit.kind === "atMost" ? atMost : atLeast)[limit.measure] = easedBound(limit, left);
    }
    const beat = (measure: Measure, value: number, isStrict: boolean): void => {
      const bound = isStrict && value === 0 ? -1 : Math.min(value, isStrict ? Number.MAX_VALUE : value);
      atMost[measure] = Math.min(atMost[measure], bound * (1 + ease(isStrict)));
    };
    if (stage === "resource") beat("resource", score.resource, true);
    if (stage !== "miss" && (this.isHopeless || score.miss === 0)) {
      const isStrict = stage === "cost" && !allowsTies;
      const least = -cost * (1 - ease(isStrict)) + (isStrict ? Number.MIN_VALUE : 0);
      if (aim.maximize) atLeast[aim.measure] = Math.max(atLeast[aim.measure], least);
      else beat(aim.measure, cost, isStrict);
    }
    return { atLeast, atMost };
  }
}

/** A way to search one stage. */
export interface Search {
  /** Offers better plans until it has proven that there are no more, giving true, or the budget is spent. */
  run(): boolean;
  /** After a run that proved the objective: improves the resource among the ties, if the run left a quick way. */
  breakTies(): boolean;
  /** Whether the bounds alone, with no search, show that no plan meets these demands. */
  refutes(demands: Demands): boolean;
}
