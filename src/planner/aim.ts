import { MEASURES, type Measure } from "../core/behavior.ts";
import type { Workflow } from "../workflow/graph.ts";
import type { Evaluation } from "./evaluation.ts";
import { mistake } from "./model.ts";
import { isWeight } from "./weights.ts";

/** Values this close, as a share, are equal: 0.1 + 0.2 must meet a limit of 0.3. */
export const TOLERANCE = 1e-11;

export interface Limit {
  readonly measure: Measure;
  readonly kind: "atMost" | "atLeast";
  readonly bound: number;
  /** Set where the limit is on one node's own load, and not on the outcome. */
  readonly node?: number;
}

/** A goal, checked and with its defaults. */
export interface Aim {
  readonly measure: Measure;
  readonly maximize: boolean;
  readonly limits: readonly Limit[];
}

/** How good a plan is. Less is better, and each member counts only where those before it are equal. */
export interface Score {
  /** The sum of the relative misses of the limits. */
  readonly miss: number;
  /** The objective, negated if it is to be maximized. */
  readonly cost: number;
  readonly resource: number;
}

export function aimOf(workflow: Workflow, capacities: ReadonlyMap<string, number> | undefined): Aim {
  const { goal = {}, goalLocation } = workflow;
  const measure = goal.minimize ?? goal.maximize ?? "precision";
  if (!MEASURES.includes(measure) || (goal.minimize && goal.maximize)) {
    const hint = `Give one of maximize and minimize, naming one of: ${MEASURES.join(", ")}.`;
    throw mistake("The goal has no clear objective.", hint, goalLocation);
  }
  const limits: Limit[] = [];
  for (const kind of ["atMost", "atLeast"] as const) {
    for (const limited of goal[kind] ? MEASURES : []) {
      const bound = goal[kind]?.[limited];
      if (bound !== undefined) limits.push({ measure: limited, kind, bound });
    }
  }
  for (const [node, { name }] of capacities ? workflow.nodes.entries() : []) {
    const bound = capacities?.get(name);
    if (bound !== undefined && bound !== Infinity)
      limits.push({ measure: "load", kind: "atMost", bound, node });
  }
  const bad = limits.find((limit) => !isWeight(limit.bound));
  if (bad) {
    const message = `The limit on ${bad.measure} is negative or not a finite number.`;
    throw mistake(message, "Give a number, zero or more.", goalLocation);
  }
  return { measure, maximize: goal.minimize === undefined, limits };
}

export function isBelow(a: number, b: number): boolean {
  return a < b && (b - a > TOLERANCE * Math.abs(b) || b === Infinity);
}

export function limitedValue({ measure, node }: Limit, values: Evaluation): number {
  return node === undefined ? values.outcome[measure] : (values.ownLoad[node] as number);
}

/** As a share of the limit, or in the measure's own unit where the limit is zero. */
export function missOf({ kind, bound }: Limit, value: number): number {
  const missed = kind === "atMost" ? isBelow(bound, value) : isBelow(value, bound);
  return missed ? Math.abs(value - bound) / (bound || 1) : 0;
}

/** A plan's score, or the best that any plan between `least` and `most` could have. */
export function scoreOf(aim: Aim, least: Evaluation, most = least): Score {
  let miss = 0;
  for (const limit of aim.limits)
    miss += missOf(limit, limitedValue(limit, limit.kind === "atMost" ? least : most));
  const cost = aim.maximize ? -most.outcome[aim.measure] : least.outcome[aim.measure];
  return { miss, cost, resource: least.outcome.resource };
}

export function isBetter(a: Score, b: Score): boolean {
  if (isBelow(a.miss, b.miss)) return true;
  if (isBelow(b.miss, a.miss)) return false;
  if (isBelow(a.cost, b.cost)) return true;
  return !isBelow(b.cost, a.cost) && isBelow(a.resource, b.resource);
}
