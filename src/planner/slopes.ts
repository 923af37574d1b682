// What bounds need to know of a rule besides its value: how fast it must rise, and its inverse.
import type { Combine, Curve } from "../core/behavior.ts";
import type { Option } from "./model.ts";
import { type Cost, curveAt, type Flow, type FlowMeasure, flowAt, times } from "./rules.ts";

/** Inverses are taken of a value eased by this share, so that rounding never rules out a good plan. */
const ROUNDING = 1e-15;

function segmentSlope(curve: Curve, end: number): number {
  const [[x0, y0], [x1, y1]] = [curve[end - 1], curve[end]] as [Curve[0], Curve[0]];
  return (y1 - y0) / (x1 - x0);
}

function leastCurveSlope(curve: Curve): number {
  const [x, y] = curve[0] as Curve[0];
  // Where the first segment would go below zero, the curve is flat.
  if (curve.length === 1 || y < x * segmentSlope(curve, 1)) return 0;
  let least = Infinity;
  for (let end = 1; end < curve.length; end++) least = Math.min(least, segmentSlope(curve, end));
  return least;
}

export function flowSlope(rule: Flow): number {
  return rule.curve ? leastCurveSlope(rule.curve) : rule.gain;
}

/** How fast precision must fall as the input falls from `input`. It need not where it is held down to 1. */
export function precisionSlope(rule: Flow, input: number): number {
  return flowAt(rule, input) > 1 ? 0 : flowSlope(rule);
}

/** How fast a cost must rise with the input's size, given how fast the output's size does. */
export function costSlope(rule: Cost, sizeSlope: number): number {
  return rule.curve ? leastCurveSlope(rule.curve) : rule.perInput + times(rule.perOutput, sizeSlope);
}

/** Where the curve crosses `y`, on the first segment whose end passes `isPast`. */
function crossing(curve: Curve, y: number, isPast: (end: number) => boolean): number {
  let end = 1;
  while (end < curve.length - 1 && !isPast((curve[end] as Curve[0])[1])) end++;
  const slope = end < curve.length ? segmentSlope(curve, end) : 0;
  if (slope === 0) return Infinity;
  const [x0, y0] = curve[end - 1] as Curve[0];
  return x0 + (y - y0) / slope;
}

/** No input below this gives `output` or more. */
export function leastInput({ curve, gain, fixed }: Flow, output: number): number {
  const y = output * (1 - ROUNDING);
  if (y <= (curve ? curveAt(curve, 0) : fixed)) return 0;
  return curve ? crossing(curve, y, (end) => end >= y) * (1 - ROUNDING) : (y - fixed) / gain;
}

/** No input above this gives `output` or less. Negative where none does. */
export function mostInput({ curve, gain, fixed }: Flow, output: number): number {
  const y = output * (1 + ROUNDING);
  if (y < (curve ? curveAt(curve, 0) : fixed)) return -1;
  if (y === Infinity) return y;
  if (curve) return Math.max(0, crossing(curve, y, (end) => end > y) * (1 + ROUNDING));
  return gain === 0 ? Infinity : (y - fixed) / gain;
}

/** How all of a node's options combine a measure, or undefined where they differ. */
export function sharedCombine(options: readonly Option[], measure: FlowMeasure): Combine | undefined {
  const { combine } = (options[0] as Option)[measure];
  return options.every((option) => option[measure].combine === combine) ? combine : undefined;
}
