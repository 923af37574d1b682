import type { Workflow } from "../workflow/graph.ts";
import { aimOf } from "./aim.ts";
import { searchExhaustively } from "./exhaustive.ts";
import { checkLoops } from "./loops.ts";
import { modelOf } from "./model.ts";
import { type Plan, reportOf } from "./report.ts";

export type { Plan } from "./report.ts";

export const METHODS = ["exact", "qstream", "exhaustive"] as const;
export type Method = (typeof METHODS)[number];

export const DEFAULT_BUDGET = 100_000_000;

export interface PlanOptions {
  readonly method?: Method;
  /** How many steps the search may take, each about one behavior looked at once. */
  readonly budget?: number;
  /** By node, the most load that it can keep up with: own resource × input frequency / 1000. */
  readonly capacities?: ReadonlyMap<string, number>;
  /** For a run: a loop whose size or rate has no fixed point is a mistake only if the goal depends on it. */
  readonly tolerateLoops?: boolean;
}

/** Picks a behavior for each node. The same input always gives the same plan. */
export function planWorkflow(workflow: Workflow, options: PlanOptions = {}): Plan {
  const model = modelOf(workflow);
  const aim = aimOf(workflow, options.capacities);
  checkLoops(model, aim, options.tolerateLoops ?? false);
  if (model.domains.every((domain) => domain.length === 1)) {
    return reportOf(model, aim, { choice: model.domains, proven: true, work: 0 });
  }
  return reportOf(model, aim, searchExhaustively(model, aim, options.budget ?? DEFAULT_BUDGET));
}
