import type { Combine } from "../../core/behavior.ts";
import type { Demands } from "../incumbent.ts";
import type { FlowMeasure } from "../rules.ts";
import { leastInput, mostInput } from "../slopes.ts";
import type { Range, Step } from "./steps.ts";
import type { Tail, Tree } from "./tails.ts";

const ROUNDING = 1e-15;

function leastBeside(how: Combine, need: number, other: number, isLead: boolean): number {
  if (need <= 0 || other === Infinity) return 0;
  if (how === "sum" || how === "mean") return need * (1 - ROUNDING) - other;
  if (how === "product") return (need * (1 - ROUNDING)) / other;
  return (how === "lead" && !isLead) || (how === "max" && other >= need) ? 0 : need;
}

function mostBeside(how: Combine, allowed: number, other: number, isLead: boolean): number {
  if (allowed === Infinity) return allowed;
  if (how === "sum" || how === "mean") return allowed * (1 + ROUNDING) - other;
  if (how === "product") return other === 0 ? Infinity : (allowed * (1 + ROUNDING)) / other;
  return (how === "lead" && !isLead) || (how === "min" && other <= allowed) ? Infinity : allowed;
}

/**
 * For each step, the values of a measure from which the demands can still be met, working back from the root.
 * For size, `tails` narrow it to what the limits on costs allow.
 */
export function windowOf(
  tree: Tree,
  measure: FlowMeasure,
  demands: Demands,
  tails: readonly Tail[] = [],
): Range {
  const { steps } = tree;
  const least = steps.map(() => demands.atLeast[measure]);
  const most = steps.map(() => demands.atMost[measure]);
  const hasJoins = tails.length > 0 && steps.some((step) => step.right >= 0);
  if (demands.atLeast[measure] <= 0 && demands.atMost[measure] === Infinity && !hasJoins)
    return { least, most };
  const range = tree.range(measure);
  for (let index = steps.length - 1; index >= 0; index--) {
    const { left, right, options, combine, divisor } = steps[index] as Step;
    if (left < 0) continue;
    const need = least[index] as number;
    let allowed = most[index] as number;
    if (right >= 0) {
      for (const tail of tails)
        allowed = Math.min(allowed, tail.largestSize(index, demands.atMost[tail.measure]));
      for (const [one, other] of [[left, right] as const, [right, left] as const]) {
        least[one] = leastBeside(combine[measure], need, range.most[other] as number, one === left);
        most[one] = mostBeside(combine[measure], allowed, range.least[other] as number, one === left);
      }
      continue;
    }
    if (measure === "precision" && allowed >= 1) allowed = Infinity;
    let low = Infinity;
    let high = -1;
    for (const option of options) {
      low = Math.min(low, leastInput(option[measure], need));
      high = Math.max(high, mostInput(option[measure], allowed));
    }
    least[left] = low * divisor[measure];
    most[left] = high * divisor[measure];
  }
  return { least, most };
}
