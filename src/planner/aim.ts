import { type Goal, MEASURES, type Measure } from "../core/behavior.ts";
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

export function objectiveOf(goal: Goal | undefined): Measure {
  return goal?.minimize ?? goal?.maximize ?? "precision";
}

export function aimOf({ goal = {}, goalLocation }: Workflow): Aim {
  const measure = objectiveOf(goal);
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

/** As a share of the limit, or in the measure's own unit where the limit is zero. */
export function missOf({ kind, bound }: Limit, value: number): number {
  const missed = kind === "atMost" ? isBelow(bound, value) : isBelow(value, bound);
  return missed ? Math.abs(value - bound) / (bound || 1) : 0;
}

export function scoreOf(aim: Aim, { outcome }: Evaluation): Score {
  let miss = 0;
  for (const limit of aim.limits) miss += missOf(limit, outcome[limit.measure]);
  const value = outcome[aim.measure];
  return { miss, cost: aim.maximize ? -value : value, resource: outcome.resource };
}

export function isBetter(a: Score, b: Score): boolean {
  if (isBelow(a.miss, b.miss)) return true;
  if (isBelow(b.miss, a.miss)) return false;
  if (isBelow(a.cost, b.cost)) return true;
  return !isBelow(b.cost, a.cost) && isBelow(a.resource, b.resource);
}
