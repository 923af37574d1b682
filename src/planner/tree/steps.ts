import type { Combine } from "../../core/behavior.ts";
import type { Model, ModelNode, Option } from "../model.ts";
import { type FlowMeasure, flowAt, times } from "../rules.ts";
import { sharedCombine } from "../slopes.ts";

/** A tree in two kinds of step: a join of two streams, which has no options, and a node's work on one. */
export interface Step {
  readonly node: number;
  readonly options: readonly Option[];
  /** Earlier steps, or -1. The lead is on the left, and only a join has a right. */
  readonly left: number;
  readonly right: number;
  readonly combine: Readonly<Record<FlowMeasure, Combine>>;
  /** What a node divides its joined input by, as joins only add up a mean. */
  readonly divisor: Readonly<Record<FlowMeasure, number>>;
}

/** The least and the most that a measure can be after each step. */
export interface Range {
  readonly least: number[];
  readonly most: number[];
}

const SUMS = { precision: "sum", size: "sum", frequency: "sum" } as const;
const WHOLE = { precision: 1, size: 1, frequency: 1 };

function isTree({ nodes, ends }: Model): boolean {
  const isRead = nodes.map(() => false);
  let edges = 0;
  for (const { inputs, timedInputs } of nodes) {
    if (timedInputs.length < inputs.length) return false;
    for (const input of inputs) {
      if (isRead[input]) return false;
      isRead[input] = true;
      edges++;
    }
  }
  return edges === nodes.length - 1 && ends.length === 1 && ends[0] === edges;
}

/** Undefined unless the model is one tree whose fusions add sizes, and combine alike in all their options. */
export function stepsOf(model: Model): Step[] | undefined {
  if (!isTree(model)) return undefined;
  const steps: Step[] = [];
  const stepOfNode: number[] = [];
  for (let node = 0; node < model.nodes.length; node++) {
    const { inputs, lead } = model.nodes[node] as ModelNode;
    const options = model.domains[node] as Option[];
    let left = lead < 0 ? -1 : (stepOfNode[lead] as number);
    let divisor = WHOLE;
    if (inputs.length > 1) {
      const precision = sharedCombine(options, "precision");
      const frequency = sharedCombine(options, "frequency");
      if (!precision || !frequency || sharedCombine(options, "size") !== "sum") return undefined;
      const combine = { precision, size: "sum", frequency } as const;
      for (const input of inputs) {
        if (input === lead) continue;
        left =
          steps.push({ node, options: [], left, right: stepOfNode[input] as number, combine, divisor }) - 1;
      }
      const divisorOf = (how: Combine): number => (how === "mean" ? inputs.length : 1);
      divisor = { precision: divisorOf(precision), size: 1, frequency: divisorOf(frequency) };
    }
    stepOfNode.push(steps.push({ node, options, left, right: -1, combine: SUMS, divisor }) - 1);
  }
  return steps;
}

export function joined(how: Combine, left: number, right: number): number {
  if (how === "mean" || how === "sum") return left + right;
  if (how === "lead") return left;
  if (how === "product") return times(left, right);
  return how === "min" ? Math.min(left, right) : Math.max(left, right);
}

/** The `in` of a node's rule, given the measure after each step. */
export function inputOf(step: Step, measure: FlowMeasure, values: readonly number[]): number {
  return step.left < 0 ? 1 : (values[step.left] as number) / step.divisor[measure];
}

export function rangeOf(steps: readonly Step[], measure: FlowMeasure): Range {
  const least: number[] = [];
  const most: number[] = [];
  const ceiling = measure === "precision" ? 1 : Infinity;
  for (const step of steps) {
    const { left, right } = step;
    if (right >= 0) {
      least.push(joined(step.combine[measure], least[left] as number, least[right] as number));
      most.push(joined(step.combine[measure], most[left] as number, most[right] as number));
      continue;
    }
    const leastIn = inputOf(step, measure, least);
    const mostIn = inputOf(step, measure, most);
    let low = ceiling;
    let high = 0;
    for (const option of step.options) {
      const rule = option[measure];
      low = Math.min(low, flowAt(rule, leastIn));
      high = Math.max(high, flowAt(rule, mostIn));
    }
    least.push(low);
    most.push(Math.min(ceiling, high));
  }
  return { least, most };
}
