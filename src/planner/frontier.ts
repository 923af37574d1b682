import type { Goal } from "../core/behavior.ts";
import { plotSvg } from "../core/plot.ts";
import { suggest } from "../core/suggest.ts";
import type { Workflow } from "../workflow/graph.ts";
import { isBelow, objectiveOf } from "./aim.ts";
import { withLimit } from "./explain.ts";
import { mistake } from "./model.ts";
import { DEFAULT_BUDGET, type Method, planWorkflow } from "./plan.ts";
import type { Plan } from "./report.ts";

const TRADED = ["delay", "resource"] as const;
export type Traded = (typeof TRADED)[number];

const MOST_POINTS = 200;
/** No one search may take more than this share of the budget. */
const SEARCH_SHARE = 1 / 8;
/** Just outside the tolerance within which a limit counts as met. */
const JUST_BELOW = 1 - 1e-9;

export interface FrontierOptions {
  /** By default delay, unless only resource is in the goal, or only resource has rules. */
  readonly against?: Traded;
  readonly method?: Method;
  /** For all the points together. */
  readonly budget?: number;
}

export type FrontierPoint = Pick<Plan, "status" | "behaviors" | "outcome">;

export interface Frontier {
  readonly against: Traded;
  /** Whether it is proven that these are all the points. */
  readonly complete: boolean;
  /** By rising cost and precision. */
  readonly points: readonly FrontierPoint[];
}

/** Costs between `from` and `to` that have not been looked into. */
interface Gap {
  readonly from: number;
  readonly to: number;
  /** Its middle had nothing new, so ask next for the last point before its end. */
  readonly isSparse: boolean;
}

function likelyCost({ goal, nodes }: Workflow): Traded {
  const isAsked = (cost: Traded): boolean => objectiveOf(goal) === cost || goal?.atMost?.[cost] !== undefined;
  const hasRules = (cost: Traded): boolean =>
    nodes.some(({ behaviors }) => behaviors.some(({ rules }) => rules[cost]));
  return TRADED.find(isAsked) ?? TRADED.find(hasRules) ?? "delay";
}

/**
 * The plans that no other beats in both precision and a cost, within the goal's limits on the other measures.
 * The widest gap is filled first, so that a frontier cut short is still evenly spread.
 */
export function frontierOf(workflow: Workflow, options: FrontierOptions = {}): Frontier {
  const { against = likelyCost(workflow), method, budget = DEFAULT_BUDGET } = options;
  if (!TRADED.includes(against)) {
    throw mistake(`A frontier cannot be against "${against}".`, suggest(`${against}`, TRADED), undefined);
  }
  let limits: Goal = { ...workflow.goal, maximize: undefined, minimize: undefined };
  for (const kind of ["atMost", "atLeast"] as const) {
    limits = withLimit(withLimit(limits, kind, against, undefined), kind, "precision", undefined);
  }
  let work = 0;
  let isProven = true;
  const solve = (goal: Goal): Plan | undefined => {
    const plan = planWorkflow({ ...workflow, goal }, { method, budget: budget * SEARCH_SHARE });
    work += plan.work + 50 * plan.nodes.length;
    isProven &&= plan.status === "optimal" || plan.status === "infeasible";
    return plan.limits.every(({ met }) => met) ? plan : undefined;
  };
  const plans: Plan[] = [];
  /** Adds the cheapest of the most precise plans within a cost, and gives its cost. */
  const addWithin = (cost: number | undefined): number | undefined => {
    const precise = solve({ ...withLimit(limits, "atMost", against, cost), maximize: "precision" });
    if (!precise) return undefined;
    const { precision } = precise.outcome;
    const known = plans.find(({ outcome }) => outcome.precision === precision);
    if (known) return known.outcome[against];
    const cheap = solve({ ...withLimit(limits, "atLeast", "precision", precision), minimize: against });
    const plan = cheap && !isBelow(precise.outcome[against], cheap.outcome[against]) ? cheap : precise;
    const isOptimal = precise.status === "optimal" && cheap?.status === "optimal";
    plans.push({ ...plan, status: isOptimal ? "optimal" : "feasible" });
    return plan.outcome[against];
  };
  const cheapest = solve({ ...limits, minimize: against });
  const gaps: Gap[] = [];
  if (cheapest) {
    const from = cheapest.outcome[against];
    if (addWithin(from) === undefined) plans.push({ ...cheapest, status: "feasible" });
    const to = addWithin(undefined) ?? from;
    if (to > from) gaps.push({ from, to, isSparse: false });
  }
  while (gaps.length > 0 && plans.length < MOST_POINTS && work <= budget) {
    // By ratio, since costs can span many powers of ten.
    gaps.sort((a, b) => a.to / (a.from || a.to / 4) - b.to / (b.from || b.to / 4));
    const { from, to, isSparse } = gaps.pop() as Gap;
    const probe = isSparse ? to * JUST_BELOW : Math.sqrt(from || to / 4) * Math.sqrt(to);
    const found = addWithin(Math.min(probe, to * JUST_BELOW)) ?? from;
    if (found > from && found < to) gaps.push({ from, to: found, isSparse: false });
    if (probe < to * JUST_BELOW) gaps.push({ from: probe, to, isSparse: found <= from });
  }
  const points: FrontierPoint[] = [];
  for (const { status, behaviors, outcome } of plans.sort(
    (a, b) => a.outcome[against] - b.outcome[against],
  )) {
    const last = points.at(-1)?.outcome.precision ?? -1;
    if (isBelow(last, outcome.precision)) points.push({ status, behaviors, outcome });
  }
  return { against, complete: isProven && gaps.length === 0, points };
}

/** Draws a frontier, and where `chosen` lies on it. */
export function frontierSvg({ against, points }: Frontier, chosen?: Pick<Plan, "outcome">): string {
  const placeOf = ({ outcome }: Pick<Plan, "outcome">): [number, number] => [
    outcome[against],
    outcome.precision,
  ];
  const places = points.map(placeOf);
  const [least, most] = [places[0]?.[0] ?? 0, places.at(-1)?.[0] ?? 0];
  return plotSvg({
    title: `The best precision for each ${against}`,
    x: { label: against === "delay" ? "delay (ms)" : against, log: least > 0 && most > 50 * least },
    y: { label: "precision" },
    series: [
      { name: "frontier", style: "steps", points: places },
      ...(chosen ? [{ name: "the goal's plan", style: "points" as const, points: [placeOf(chosen)] }] : []),
    ],
  });
}
