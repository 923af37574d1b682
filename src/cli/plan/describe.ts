import { type Goal, MEASURES, type Measure, type Outcome } from "../../core/behavior.ts";
import { objectiveOf } from "../../planner/aim.ts";
import { type ExplainedLimit, type Explanation, writtenBound } from "../../planner/explain.ts";
import type { Frontier } from "../../planner/frontier.ts";
import type { Plan } from "../../planner/plan.ts";
import { formatTable } from "../output.ts";

const UNITS: Readonly<Record<Measure, string>> = {
  precision: "",
  delay: " ms",
  resource: "",
  size: " bytes",
  frequency: " Hz",
  load: " cores",
};
const DIGITS = 4;
const MOST_CHANGES_SHOWN = 6;

export function figure(value: number): string {
  if (value >= 1e12 || (value > 0 && value < 1e-4)) return value.toExponential(DIGITS - 1);
  return String(value >= 10 ** DIGITS ? Math.round(value) : Number(value.toPrecision(DIGITS)));
}

export function amount(measure: Measure, value: number): string {
  return `${figure(value)}${UNITS[measure]}`;
}

function writtenGoal(goal: Goal | undefined, limits: readonly ExplainedLimit[]): string {
  const parts = [`${goal?.minimize ? "minimize" : "maximize"}: ${objectiveOf(goal)}`];
  for (const kind of ["atMost", "atLeast"] as const) {
    const bounds = limits
      .filter((limit) => limit.kind === kind)
      .map(({ measure, met, bound, value }) => `${measure}: ${met ? bound : writtenBound(kind, value)}`);
    if (bounds.length > 0) parts.push(`${kind}: { ${bounds.join(", ")} }`);
  }
  if (goal?.at) parts.push(`at: [${goal.at.join(", ")}]`);
  return `goal: { ${parts.join(", ")} }`;
}

function headline(goal: Goal | undefined, { status, gap, outcome }: Plan): string {
  const objective = objectiveOf(goal);
  const result = `${objective} ${amount(objective, outcome[objective])}`;
  if (status === "optimal") return `The optimal plan gives ${result}.`;
  if (status === "infeasible") return "No plan meets the goal: it is infeasible. This is the closest.";
  if (status === "unknown")
    return "The budget ran out before any plan met the goal. This is the closest so far; try a larger --budget.";
  if (gap === null)
    return `A feasible plan gives ${result}. This method does not say how far that is from the best.`;
  const share = writtenBound("atMost", 100 * gap);
  return `A feasible plan gives ${result}, proven within ${share}% of the best. A larger --budget may close the gap.`;
}

function describeLimit(limit: ExplainedLimit, objective: Measure): string {
  const { measure, kind, bound, value, objectiveWithout, bestAlone, bottleneck } = limit;
  const name = `Limit: ${measure} ${kind === "atMost" ? "at most" : "at least"} ${bound}${UNITS[measure]}`;
  if (bestAlone !== undefined) {
    const alone = bestAlone === value ? "" : ` With no other limits it can be ${amount(measure, bestAlone)}.`;
    return `${name} is missed, at ${amount(measure, value)}. The bottleneck is "${bottleneck}".${alone}`;
  }
  if (objectiveWithout !== undefined) {
    return `${name} binds, at ${amount(measure, value)}. Without it, ${objective} could be ${amount(objective, objectiveWithout)}.`;
  }
  return `${name} ${limit.binds === false ? "does not bind" : "is met"}, at ${amount(measure, value)}.`;
}

export function describeOutcome(outcome: Outcome): string {
  return `Outcome: ${MEASURES.map((measure) => `${measure} ${amount(measure, outcome[measure])}`).join(", ")}`;
}

export function describePlan(
  goal: Goal | undefined,
  plan: Plan,
  { limits, nearestGoal }: Explanation,
): string {
  const rows = plan.nodes.map(
    ({ name, behavior, precision, ownDelay, delay, resource, size, frequency, load }) => [
      name,
      behavior ?? "-",
      ...[precision, ownDelay, delay, resource, size, frequency, load].map(figure),
    ],
  );
  const heading = ["node", "behavior", "precision", "own ms", "total ms", "resource", "bytes", "Hz", "load"];
  const lines = [headline(goal, plan), "", formatTable([heading, ...rows], [2, 3, 4, 5, 6, 7, 8]), ""];
  lines.push(describeOutcome(plan.outcome));
  if (plan.outcome.delay > 0) lines.push(`Critical path: ${plan.criticalPath.join(" → ")}`);
  lines.push(...limits.map((limit) => describeLimit(limit, objectiveOf(goal))));
  if (nearestGoal) lines.push("The nearest goal that can be met:", `  ${writtenGoal(goal, limits)}`);
  return lines.join("\n");
}

export function describeFrontier({ against, complete, points }: Frontier, plan: Plan): string {
  if (points.length === 0)
    return "There is no frontier, as no plan was found within the goal's other limits.";
  const rows = points.map(({ behaviors, outcome }, index) => {
    const before = points[index - 1]?.behaviors;
    const changes = Object.entries(behaviors)
      .filter(([node, behavior]) =>
        before ? before[node] !== behavior : points.some((point) => point.behaviors[node] !== behavior),
      )
      .map(([node, behavior]) => `${node}: ${behavior}`);
    const more =
      changes.length > MOST_CHANGES_SHOWN ? `, and ${changes.length - MOST_CHANGES_SHOWN} more` : "";
    const isChosen =
      outcome.precision === plan.outcome.precision && outcome[against] === plan.outcome[against];
    return [
      isChosen ? "*" : "",
      figure(outcome[against]),
      figure(outcome.precision),
      changes.slice(0, MOST_CHANGES_SHOWN).join(", ") + more,
    ];
  });
  const heading = ["", `${against}${UNITS[against]}`, "precision", "behaviors that change"];
  const extent = complete ? "all" : "some";
  return [
    `The frontier of precision against ${against} (${extent} of its points):`,
    "",
    formatTable([heading, ...rows], [1, 2]),
  ].join("\n");
}
