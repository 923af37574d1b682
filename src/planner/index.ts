// The planner alone, for programs and browsers: `tuttiflow/planner`.
import { checkWorkflow } from "../workflow/check.ts";
import type { WorkflowDefinition } from "../workflow/definition.ts";
import type { Workflow as Graph } from "../workflow/graph.ts";
import { isChecked, type Workflow } from "../workflow/public.ts";
import { type Explanation, explainPlan } from "./explain.ts";
import { type Frontier, type FrontierOptions, frontierOf } from "./frontier.ts";
import { type PlanOptions as AllPlanOptions, planWorkflow } from "./plan.ts";
import type { Plan } from "./report.ts";

export { MistakeError } from "../core/errors.ts";
export type { WorkflowDefinition } from "../workflow/definition.ts";
export type { Explanation } from "./explain.ts";
export type { Frontier, FrontierOptions } from "./frontier.ts";
export type { Plan } from "./report.ts";

export type PlanOptions = Pick<AllPlanOptions, "method" | "budget">;

/** Operators are not loaded, so only the behaviors that a definition declares count. */
function checked(workflow: WorkflowDefinition | Workflow): Graph {
  return isChecked(workflow) ? workflow : checkWorkflow(workflow, { findOperator: () => "elsewhere" });
}

/** Picks a behavior for each node, to meet the workflow's goal. */
export function plan(workflow: WorkflowDefinition | Workflow, { method, budget }: PlanOptions = {}): Plan {
  return planWorkflow(checked(workflow), { method, budget });
}

/** Says which limits bind a plan, or what keeps it from the goal. */
export function explain(
  workflow: WorkflowDefinition | Workflow,
  planned: Plan,
  { budget }: Pick<PlanOptions, "budget"> = {},
): Explanation {
  return explainPlan(checked(workflow), planned, budget);
}

/** The trade-off between precision and delay or resource. */
export function frontier(workflow: WorkflowDefinition | Workflow, options: FrontierOptions = {}): Frontier {
  return frontierOf(checked(workflow), options);
}
