import type { Measure } from "../../core/behavior.ts";
import { Evaluation, type Side } from "../evaluation.ts";
import { COSTS, FLOWS, type FlowMeasure } from "../rules.ts";
import type { Choices } from "./choices.ts";
import { CostBound } from "./cost-bound.ts";
import { FlowBound } from "./flow-bound.ts";

/** The bounds on one side that a stage needs. */
export class Bounds {
  readonly flows: FlowBound[] = [];
  readonly costs: CostBound[] = [];
  readonly settled: Evaluation | undefined;

  constructor(choices: Choices, side: Side, pulled: ReadonlySet<Measure>) {
    const costs = COSTS.filter((cost) => pulled.has(cost));
    const feeds = { precision: false, size: costs.length > 0, frequency: pulled.has("load") };
    for (const flow of FLOWS)
      if (pulled.has(flow) || feeds[flow]) this.flows.push(new FlowBound(choices, flow, side));
    for (const cost of costs) {
      const rate = cost === "load" ? this.flow("frequency") : undefined;
      this.costs.push(new CostBound(choices, cost, side, this.flow("size") as FlowBound, rate));
    }
    if (choices.model.loops.length > 0 && pulled.size > 0) this.settled = new Evaluation(choices.model, side);
  }

  flow(measure: FlowMeasure): FlowBound | undefined {
    return this.flows.find((bound) => bound.measure === measure);
  }

  of(measure: Measure): FlowBound | CostBound {
    return (
      this.flow(measure as FlowMeasure) ??
      (this.costs.find((bound) => bound.measure === measure) as CostBound)
    );
  }

  /** Gives the work that it took. */
  sweep(choices: Choices): number {
    const before = this.settled?.work ?? 0;
    const settled = this.settled?.sweep(choices.domains());
    for (const flow of this.flows) flow.sweep(settled);
    for (const cost of this.costs) cost.sweep();
    return (settled?.work ?? 0) - before + (this.flows.length + this.costs.length) * choices.sweepWork;
  }

  narrow(demands: Readonly<Record<Measure, number>>): boolean {
    for (const flow of this.flows) if (!flow.narrow(demands[flow.measure])) return false;
    for (const cost of this.costs) if (!cost.narrow(demands[cost.measure])) return false;
    return true;
  }
}
