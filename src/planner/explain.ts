import type { Goal, Measure } from "../core/behavior.ts";
import { MistakeError } from "../core/errors.ts";
import type { Workflow } from "../workflow/graph.ts";
import { isBelow, objectiveOf } from "./aim.ts";
import { followsLead, type Model, type ModelNode, modelOf } from "./model.ts";
import { DEFAULT_BUDGET, planWorkflow } from "./plan.ts";
import type { Plan, PlannedLimit, PlannedNode } from "./report.ts";

export interface ExplainedLimit extends PlannedLimit {
  /** For a plan that meets the goal: whether a better one was found without this limit, and its objective. */
  readonly binds?: boolean;
  readonly objectiveWithout?: number;
  /** For a limit that is missed: the best value found with no other limits, and the node most to blame. */
  readonly bestAlone?: number;
  readonly bottleneck?: string;
}

export interface Explanation {
  readonly limits: readonly ExplainedLimit[];
  /** Where the goal is missed: the same goal, with its limits eased just enough for the closest plan. */
  readonly nearestGoal?: Goal;
}

/** The goal with one limit changed, or without it if `bound` is undefined. */
export function withLimit(
  goal: Goal,
  kind: PlannedLimit["kind"],
  measure: Measure,
  bound: number | undefined,
): Goal {
  const { [measure]: _, ...others } = goal[kind] ?? {};
  return { ...goal, [kind]: bound === undefined ? others : { ...others, [measure]: bound } };
}

const WRITTEN_DIGITS = 4;

/** Rounds away from the limit's side, so that the goal as printed can be met. */
export function writtenBound(kind: ExplainedLimit["kind"], bound: number): number {
  const near = Number(bound.toPrecision(WRITTEN_DIGITS));
  const sign = kind === "atMost" ? 1 : -1;
  if (sign * (near - bound) >= -1e-12 * bound) return near;
  return Number(
    (near + sign * 10 ** (Math.floor(Math.log10(bound)) + 1 - WRITTEN_DIGITS)).toPrecision(WRITTEN_DIGITS),
  );
}

function highest<T>(items: readonly T[], rate: (item: T) => number): T {
  return items.reduce((a, b) => (rate(b) > rate(a) ? b : a));
}

/** For a cost, the node that adds most. Otherwise the one on the worst path that moves the value furthest astray. */
function bottleneckOf({ nodes, ends }: Model, plan: Plan, { measure, kind }: PlannedLimit): string {
  if (measure === "delay") {
    const path = new Set(plan.criticalPath);
    return highest(plan.nodes, ({ name, ownDelay }) => (path.has(name) ? ownDelay : -1)).name;
  }
  if (measure === "resource" || measure === "load") return highest(plan.nodes, (node) => node[measure]).name;
  const sign = kind === "atMost" ? 1 : -1;
  const valueAt = (node: number): number => (plan.nodes[node] as PlannedNode)[measure];
  const path = [highest(ends, (end) => (measure === "size" ? 1 : -1) * valueAt(end))];
  for (const node of path) {
    const { timedInputs, lead, source } = nodes[node] as ModelNode;
    const isLed = measure === "frequency" && followsLead(source) && timedInputs.includes(lead);
    if (timedInputs.length > 0)
      path.push(isLed ? lead : highest(timedInputs, (input) => sign * valueAt(input)));
  }
  const changes = path.map((node, index) => {
    const input = path[index + 1];
    // A sensor's size and rate have nothing to compare with, so it is blamed only if no other node is.
    const before = input !== undefined ? valueAt(input) : measure === "precision" ? 1 : valueAt(node);
    return { node, harm: sign * Math.log(valueAt(node) / before) || 0 };
  });
  return (plan.nodes[highest(changes.reverse(), ({ harm }) => harm).node] as PlannedNode).name;
}

/** Says what the goal's limits do to a plan, by planning again without each. They share one `budget`. */
export function explainPlan(workflow: Workflow, plan: Plan, budget = DEFAULT_BUDGET): Explanation {
  const { goal = {} } = workflow;
  const outcomeFor = (changed: Goal): Plan["outcome"] => {
    try {
      const options = { budget: budget / plan.limits.length, tolerateLoops: true };
      return planWorkflow({ ...workflow, goal: changed }, options).outcome;
    } catch (error) {
      // A plan that only the limits ruled out may overflow, which is no fault of the one being explained.
      if (error instanceof MistakeError) return plan.outcome;
      throw error;
    }
  };
  if (plan.limits.every(({ met }) => met)) {
    const objective = objectiveOf(goal);
    const limits = plan.limits.map((limit): ExplainedLimit => {
      const without = outcomeFor(withLimit(goal, limit.kind, limit.measure, undefined))[objective];
      const binds = goal.minimize
        ? isBelow(without, plan.outcome[objective])
        : isBelow(plan.outcome[objective], without);
      return binds ? { ...limit, binds, objectiveWithout: without } : { ...limit, binds };
    });
    return { limits };
  }
  const model = modelOf(workflow);
  let nearestGoal = goal;
  const limits = plan.limits.map((limit): ExplainedLimit => {
    const { met, kind, measure, value } = limit;
    if (met) return limit;
    nearestGoal = withLimit(nearestGoal, kind, measure, value);
    const alone = outcomeFor({ [kind === "atMost" ? "minimize" : "maximize"]: measure, at: goal.at })[
      measure
    ];
    const bestAlone = kind === "atMost" ? Math.min(alone, value) : Math.max(alone, value);
    return { ...limit, bestAlone, bottleneck: bottleneckOf(model, plan, limit) };
  });
  return { limits, nearestGoal };
}
