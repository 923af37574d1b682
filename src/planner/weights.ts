import { COMBINES, type CostRule, type Curve, type FlowRule, type Rules } from "../core/behavior.ts";

const MOST_CURVE_POINTS = 1_000;

export function isWeight(value: unknown): boolean {
  return typeof value === "number" && value >= 0 && value < Infinity;
}

function curveFault(curve: Curve): string | undefined {
  if (!Array.isArray(curve) || curve.length === 0 || curve.length > MOST_CURVE_POINTS) {
    return `needs a curve of 1 to ${MOST_CURVE_POINTS} points`;
  }
  for (const [index, point] of curve.entries()) {
    if (!Array.isArray(point) || !Number.isFinite(point[0]) || !isWeight(point[1])) {
      return "has a curve point that is negative or not finite";
    }
    const before = curve[index - 1];
    if (!before) continue;
    if (point[0] <= before[0] || point[1] < before[1]) return "has a curve that does not rise";
    if ((point[1] - before[1]) / (point[0] - before[0]) === Infinity) return "has a curve that is too steep";
  }
  return undefined;
}

function ruleFault(name: string, rule: number | (FlowRule & CostRule) | undefined): string | undefined {
  if (rule === undefined || isWeight(rule)) return undefined;
  if (typeof rule === "object" && rule !== null) {
    const { gain = 0, fixed = 0, perInput = 0, perOutput = 0, combine, curve } = rule;
    if (combine !== undefined && !COMBINES.includes(combine)) return `${name} rule has an unknown combine`;
    if (isWeight(gain) && isWeight(fixed) && isWeight(perInput) && isWeight(perOutput)) {
      const fault = curve && curveFault(curve);
      return fault && `${name} rule ${fault}`;
    }
  }
  return `${name} rule has a weight that is negative or not a finite number`;
}

/** Every proof rests on rules that never fall, and programs and measurements bypass the file's checks. */
export function rulesFault(rules: Rules): string | undefined {
  return (
    ruleFault("precision", rules.precision) ??
    ruleFault("size", rules.size) ??
    ruleFault("frequency", rules.frequency) ??
    ruleFault("resource", rules.resource) ??
    ruleFault("delay", rules.delay)
  );
}
