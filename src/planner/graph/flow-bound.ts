import type { Combine } from "../../core/behavior.ts";
import type { Evaluation, Side } from "../evaluation.ts";
import { column, firstTurnOf, type Option, type Sources } from "../model.ts";
import { combined, type Flow, type FlowMeasure, flowAt } from "../rules.ts";
import { leastInput, mostInput, sharedCombine } from "../slopes.ts";
import type { Choices } from "./choices.ts";

const ROUNDING = 1e-15;
/** Enough strain to be branched on before the nodes that no demand depends on. */
const SLIGHT_STRAIN = 1e-6;

/** The least or the most that precision, size or frequency can be at each node, given the open options. */
export class FlowBound {
  readonly measure: FlowMeasure;
  readonly sources: readonly Sources[];
  readonly rules: readonly Flow[];
  /** By node. Undefined where its options combine their inputs differently. */
  readonly combines: readonly (Combine | undefined)[];
  readonly value: number[];
  /** By slot: the option's combined input, and its result. */
  readonly input: number[];
  readonly output: number[];
  /** Over the ends. */
  outcome = Number.NaN;
  private readonly choices: Choices;
  private readonly isMost: boolean;
  private readonly threshold: number[];

  constructor(choices: Choices, measure: FlowMeasure, side: Side) {
    const { nodes, domains, loops } = choices.model;
    const sources = nodes.map(({ inputs, lead }): Sources => ({ inputs, lead }));
    for (const { first, last, open } of loops) {
      if (measure === "precision" || !open.has(measure)) continue;
      for (let node = first; node <= last; node++)
        sources[node] = firstTurnOf(sources[node] as Sources, node);
    }
    this.choices = choices;
    this.measure = measure;
    this.isMost = side === "most";
    this.sources = sources;
    this.rules = choices.options.map((option) => option[measure]);
    this.combines = sources.map(({ inputs }, node) =>
      inputs.length > 1 ? sharedCombine(domains[node] as Option[], measure) : "sum",
    );
    this.value = column(nodes.length);
    this.threshold = column(nodes.length);
    this.input = column(this.rules.length);
    this.output = column(this.rules.length);
  }

  /** `settled` bounds the same side, and gives what feedback edges carry. */
  sweep(settled: Evaluation | undefined): void {
    const { value, input, output, rules, isMost, measure } = this;
    const { first, isOpen, model } = this.choices;
    const ceiling = measure === "precision" ? 1 : Infinity;
    if (settled)
      for (let node = 0; node < value.length; node++) value[node] = settled[measure][node] as number;
    for (let node = 0; node < value.length; node++) {
      const { inputs, lead } = this.sources[node] as Sources;
      const how = this.combines[node];
      const shared = how ? combined(how, value, inputs, lead) : 0;
      let best = isMost ? 0 : Infinity;
      for (let slot = first[node] as number, end = first[node + 1] as number; slot < end; slot++) {
        if (isOpen[slot] === 0) continue;
        const rule = rules[slot] as Flow;
        const itsInput = how ? shared : combined(rule.combine, value, inputs, lead);
        let result = flowAt(rule, itsInput);
        if (result > ceiling) result = ceiling;
        input[slot] = itsInput;
        output[slot] = result;
        if (isMost ? result > best : result < best) best = result;
      }
      value[node] = best;
    }
    let outcome = measure === "size" ? 0 : Infinity;
    for (const end of model.ends) {
      outcome =
        measure === "size"
          ? Math.max(outcome, value[end] as number)
          : Math.min(outcome, value[end] as number);
    }
    this.outcome = outcome;
  }

  /** Closes the options that would leave the outcome short of `demand`. Gives false if no plan is left. */
  narrow(demand: number): boolean {
    const { threshold, output, value, rules, isMost, choices } = this;
    const { first, isOpen, strain } = choices;
    const { ends } = choices.model;
    const free = isMost ? 0 : Infinity;
    if (isMost ? this.outcome < demand : this.outcome > demand) return false;
    const bindsEveryEnd = ends.length === 1 || isMost === (this.measure !== "size");
    if (demand === free) return true;
    threshold.fill(free);
    if (bindsEveryEnd) for (const end of ends) threshold[end] = demand;
    for (let node = value.length - 1; node >= 0; node--) {
      let bound = threshold[node] as number;
      if (!isMost && this.measure === "precision" && bound >= 1) bound = free;
      let inputBound = isMost ? Infinity : -1;
      for (let slot = first[node] as number, end = first[node + 1] as number; slot < end; slot++) {
        if (isOpen[slot] === 0) continue;
        const result = output[slot] as number;
        if (isMost ? result < bound : result > bound) {
          if (!choices.close(node, slot)) return false;
          continue;
        }
        if (result !== value[node]) (strain[slot] as number) += SLIGHT_STRAIN;
        const rule = rules[slot] as Flow;
        inputBound = isMost
          ? Math.min(inputBound, leastInput(rule, bound))
          : Math.max(inputBound, mostInput(rule, bound));
      }
      if (inputBound !== free) this.passBack(node, inputBound);
    }
    return true;
  }

  /** Gives each input the bound that it must meet even when the others are at their best. */
  private passBack(node: number, bound: number): void {
    const { threshold, value, isMost } = this;
    const { inputs, lead } = this.sources[node] as Sources;
    const how = this.combines[node];
    const adds = how === "sum" || how === "mean";
    if (!adds && how !== "lead" && how !== (isMost ? "min" : "max")) return;
    const total = adds ? combined("sum", value, inputs, lead) : 0;
    if (total === Infinity) return;
    const whole = how === "mean" ? bound * inputs.length : bound;
    const rounding = (isMost ? -ROUNDING : ROUNDING) * inputs.length * (total + Math.abs(whole));
    for (const input of inputs) {
      if (how === "lead" && input !== lead) continue;
      const own = adds ? whole - (total - (value[input] as number)) + rounding : bound;
      if (isMost ? own > (threshold[input] as number) : own < (threshold[input] as number))
        threshold[input] = own;
    }
  }
}
