import { column, type Sources } from "../model.ts";
import type { Flow } from "../rules.ts";
import { flowSlope } from "../slopes.ts";
import type { Choices } from "./choices.ts";
import type { FlowBound } from "./flow-bound.ts";

/** How much of the precision lost at a node is sure to be lost at an end too. */
export class PrecisionLoss {
  readonly most: FlowBound;
  private readonly choices: Choices;
  private readonly slopes: readonly number[];
  private readonly weight: number[];

  constructor(choices: Choices, most: FlowBound) {
    this.choices = choices;
    this.most = most;
    this.slopes = most.rules.map(flowSlope);
    this.weight = column(most.value.length);
  }

  /** The least that an option's result falls for each unit that its input does. */
  slope(slot: number): number {
    const isCapped = this.most.output[slot] === 1;
    const { gain, fixed, curve } = this.most.rules[slot] as Flow;
    return isCapped && (curve || gain * (this.most.input[slot] as number) + fixed > 1)
      ? 0
      : (this.slopes[slot] as number);
  }

  /** Shares out the `amount` that a loss in a node's combined input weighs among its inputs' `weights`. */
  passBack(node: number, amount: number, weights: number[]): void {
    const { value, sources, combines } = this.most;
    const { inputs, lead } = sources[node] as Sources;
    const how = combines[node];
    if (how === "sum" || how === "mean") {
      const each = how === "mean" ? amount / inputs.length : amount;
      for (const input of inputs) (weights[input] as number) += each;
    } else if (how === "lead") (weights[lead] as number) += amount;
    else if (how === "min" || how === "product") {
      // Losses in several inputs overlap here, so only the weakest input's is counted.
      let weakest = lead;
      let product = 1;
      for (const input of inputs) {
        if ((value[input] as number) < (value[weakest] as number)) weakest = input;
        product *= value[input] as number;
      }
      if (product > 0)
        (weights[weakest] as number) +=
          how === "min" ? amount : (amount * product) / (value[weakest] as number);
    }
  }

  /** Closes each option that alone would take `end` below `demand`, along all its paths there together. */
  narrow(end: number, demand: number): boolean {
    const { choices, weight } = this;
    const { first, isOpen, strain } = choices;
    const { value, input, output } = this.most;
    const room = (value[end] as number) * (1 + 1e-14) - demand;
    weight.fill(0);
    weight[end] = 1;
    for (let node = end; node >= 0; node--) {
      const share = weight[node] as number;
      if (share === 0) continue;
      const best = value[node] as number;
      let atZero = 0;
      let bestInput = 0;
      for (let slot = first[node] as number, last = first[node + 1] as number; slot < last; slot++) {
        if (isOpen[slot] === 0) continue;
        const loss = share * (best - (output[slot] as number));
        if (loss > room) {
          if (!choices.close(node, slot)) return false;
          continue;
        }
        (strain[slot] as number) += loss / room;
        bestInput = input[slot] as number;
        atZero = Math.max(atZero, (output[slot] as number) - this.slope(slot) * bestInput);
      }
      // The best of the options is convex in the input, so it lies under its chord from zero.
      if (bestInput > 0) this.passBack(node, (share * (best - atZero)) / bestInput, weight);
    }
    return true;
  }
}
