import type { Combine, CostRule, Curve, FlowRule, Rules } from "../core/behavior.ts";

export const FLOWS = ["precision", "size", "frequency"] as const;
/** A measure that each node works out from the same measure of its inputs. */
export type FlowMeasure = (typeof FLOWS)[number];

export const COSTS = ["delay", "resource", "load"] as const;
/** A measure that adds up over nodes. */
export type CostMeasure = (typeof COSTS)[number];

export interface Flow {
  readonly gain: number;
  readonly fixed: number;
  readonly curve: Curve | undefined;
  readonly combine: Combine;
}

export interface Cost {
  readonly perInput: number;
  readonly perOutput: number;
  readonly fixed: number;
  readonly curve: Curve | undefined;
}

/** A behavior's rules with every default filled in. */
export interface FullRules {
  readonly precision: Flow;
  readonly size: Flow;
  readonly frequency: Flow;
  readonly resource: Cost;
  readonly delay: Cost;
}

const FREE: Cost = { perInput: 0, perOutput: 0, fixed: 0, curve: undefined };

const PASSED_ON = {
  mean: { gain: 1, fixed: 0, curve: undefined, combine: "mean" },
  sum: { gain: 1, fixed: 0, curve: undefined, combine: "sum" },
  lead: { gain: 1, fixed: 0, curve: undefined, combine: "lead" },
} as const;

function fullFlow(rule: number | FlowRule | undefined, combine: keyof typeof PASSED_ON): Flow {
  if (rule === undefined) return PASSED_ON[combine];
  if (typeof rule === "number") return { gain: 0, fixed: rule, curve: undefined, combine };
  const onlyCombines = rule.combine !== undefined && rule.fixed === undefined;
  return {
    gain: rule.gain ?? (onlyCombines ? 1 : 0),
    fixed: rule.fixed ?? 0,
    curve: rule.curve,
    combine: rule.combine ?? combine,
  };
}

function fullCost(rule: number | CostRule | undefined): Cost {
  if (rule === undefined) return FREE;
  if (typeof rule === "number") return { perInput: 0, perOutput: 0, fixed: rule, curve: undefined };
  const { perInput = 0, perOutput = 0, fixed = 0, curve } = rule;
  return { perInput, perOutput, fixed, curve };
}

export function fullRules(rules: Rules, followsLead: boolean): FullRules {
  const { precision } = rules;
  return {
    precision:
      typeof precision === "number"
        ? { gain: precision, fixed: 0, curve: undefined, combine: "mean" }
        : fullFlow(precision, "mean"),
    size: fullFlow(rules.size, "sum"),
    frequency: fullFlow(rules.frequency, followsLead ? "lead" : "sum"),
    resource: fullCost(rules.resource),
    delay: fullCost(rules.delay),
  };
}

export function isFree({ curve, perInput, perOutput, fixed }: Cost): boolean {
  return !curve && perInput + perOutput + fixed === 0;
}

/** A product in which nothing times an overflowed value is still nothing, not NaN. */
export function times(a: number, b: number): number {
  return a === 0 || b === 0 ? 0 : a * b;
}

/** How far `value` is above `floor`: zero if it is not, even where both have overflowed. */
export function excess(value: number, floor: number): number {
  return value > floor ? value - floor : 0;
}

/** The first segment may extend below zero, which no measure can be. */
export function curveAt(curve: Curve, x: number): number {
  let end = Math.min(1, curve.length - 1);
  while (end < curve.length - 1 && x > (curve[end] as Curve[0])[0]) end++;
  const [x1, y1] = curve[end] as Curve[0];
  if (end === 0 || x === x1) return y1;
  const [x0, y0] = curve[end - 1] as Curve[0];
  return Math.max(0, y0 + times((y1 - y0) / (x1 - x0), x - x0));
}

export function flowAt(rule: Flow, input: number): number {
  return rule.curve ? curveAt(rule.curve, input) : times(rule.gain, input) + rule.fixed;
}

export function precisionAt(rule: Flow, input: number): number {
  return Math.min(1, flowAt(rule, input));
}

export function costAt(rule: Cost, inSize: number, size: number): number {
  if (rule.curve) return curveAt(rule.curve, inSize);
  return times(rule.perInput, inSize) + times(rule.perOutput, size) + rule.fixed;
}

/** Combines the `values` at the indexes in `inputs`, of which `lead` is one. A sensor's input is 1. */
export function combined(
  how: Combine,
  values: ArrayLike<number>,
  inputs: readonly number[],
  lead: number,
): number {
  const count = inputs.length;
  if (count === 0) return 1;
  if (count === 1 || how === "lead") return values[lead] as number;
  let result = values[inputs[0] as number] as number;
  for (let position = 1; position < count; position++) {
    const value = values[inputs[position] as number] as number;
    if (how === "min") result = Math.min(result, value);
    else if (how === "max") result = Math.max(result, value);
    else if (how === "product") result = times(result, value);
    else result += value;
  }
  return how === "mean" ? result / count : result;
}
