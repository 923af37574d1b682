import type { Side } from "../evaluation.ts";
import { column, type ModelNode, type Sources } from "../model.ts";
import { type Cost, type CostMeasure, costAt, excess, type Flow, times } from "../rules.ts";
import { costSlope, flowSlope } from "../slopes.ts";
import type { Choices } from "./choices.ts";
import type { FlowBound } from "./flow-bound.ts";

const ROUNDING = 1e-14;

/** By slot, the least that an option's size rises when one input's does by a byte. */
export function sizeSlopes({ first }: Choices, { rules, sources }: FlowBound): number[] {
  return sources.flatMap(({ inputs }, node) =>
    rules.slice(first[node], first[node + 1]).map((rule: Flow) => {
      if (inputs.length <= 1 || rule.combine === "sum") return flowSlope(rule);
      return rule.combine === "mean" ? flowSlope(rule) / inputs.length : 0;
    }),
  );
}

/** The least or the most that delay, resource or load can be, given the open options. */
export class CostBound {
  readonly measure: CostMeasure;
  /** By slot: the option's own cost, and the least that it rises with a byte more of input. */
  readonly own: number[];
  readonly slope: number[];
  /** By node: the best of its own costs, and for delay, when its last input comes. */
  readonly best: number[];
  readonly start: number[];
  outcome = Number.NaN;
  private readonly choices: Choices;
  private readonly isMost: boolean;
  private readonly size: FlowBound;
  private readonly rate: FlowBound | undefined;
  private readonly rules: readonly Cost[];
  private readonly sizeSlope: readonly number[];
  private readonly unweightedSlope: readonly number[];
  /** By node: what a byte more of its output is sure to add to the outcome. */
  private readonly perByte: number[];
  /** By node: the least delay after it on some path, and what a byte more adds to that path. */
  private readonly tail: number[];
  private readonly tailPerByte: number[];

  /** `size`, and for load `rate`, bound the same side. */
  constructor(
    choices: Choices,
    measure: CostMeasure,
    side: Side,
    size: FlowBound,
    rate: FlowBound | undefined,
  ) {
    const count = choices.model.nodes.length;
    this.choices = choices;
    this.measure = measure;
    this.isMost = side === "most";
    this.size = size;
    this.rate = rate;
    this.rules = choices.options.map((option) => (measure === "delay" ? option.delay : option.resource));
    this.sizeSlope = sizeSlopes(choices, size);
    this.unweightedSlope = this.rules.map((rule, slot) => costSlope(rule, this.sizeSlope[slot] as number));
    this.own = column(this.rules.length);
    this.slope = column(this.rules.length);
    for (const [slot, slope] of this.unweightedSlope.entries()) this.slope[slot] = slope;
    this.best = column(count);
    this.start = column(count).fill(0);
    this.perByte = column(count);
    this.tail = column(count);
    this.tailPerByte = column(count);
  }

  finish(node: number): number {
    return (this.start[node] as number) + (this.best[node] as number);
  }

  sweep(): void {
    const { own, best, start, rules, rate, isMost } = this;
    const { first, isOpen, model } = this.choices;
    const { value: size, output, sources } = this.size;
    const isDelay = this.measure === "delay";
    let total = 0;
    for (let node = 0; node < best.length; node++) {
      const { inputs, timedInputs } = model.nodes[node] as ModelNode;
      let inSize = 0;
      for (const input of (sources[node] as Sources).inputs) inSize += size[input] as number;
      let nodeBest = isMost ? 0 : Infinity;
      for (let slot = first[node] as number, end = first[node + 1] as number; slot < end; slot++) {
        if (isOpen[slot] === 0) continue;
        let cost = costAt(rules[slot] as Cost, inSize, output[slot] as number);
        if (rate) {
          const perSecond = ((inputs.length === 0 ? rate.output : rate.input)[slot] as number) / 1000;
          cost = times(cost, perSecond);
          this.slope[slot] = times(this.unweightedSlope[slot] as number, perSecond);
        }
        own[slot] = cost;
        if (isMost ? cost > nodeBest : cost < nodeBest) nodeBest = cost;
      }
      best[node] = nodeBest;
      total += nodeBest;
      if (!isDelay) continue;
      let latest = 0;
      for (const input of timedInputs) latest = Math.max(latest, this.finish(input));
      start[node] = latest;
    }
    if (isDelay) {
      total = 0;
      for (const end of model.ends) total = Math.max(total, this.finish(end));
    }
    this.outcome = total;
  }

  /** Closes the options that would take the outcome past `demand`. Gives false if no plan is left. */
  narrow(demand: number): boolean {
    if (this.isMost) return this.outcome >= demand && this.narrowFromBelow(demand);
    return this.outcome <= demand && (demand === Infinity || this.narrowFromAbove(demand));
  }

  private narrowFromBelow(demand: number): boolean {
    const { first, isOpen, strain } = this.choices;
    const room = this.outcome * (1 + ROUNDING) - demand;
    for (let node = 0; node < this.best.length && demand > 0; node++) {
      for (let slot = first[node] as number; slot < (first[node + 1] as number); slot++) {
        const loss = isOpen[slot] ? excess(this.best[node] as number, this.own[slot] as number) : 0;
        if (this.measure === "delay" || loss <= room)
          (strain[slot] as number) += loss > 0 ? Math.min(1, loss / room) : 0;
        else if (!this.choices.close(node, slot)) return false;
      }
    }
    return true;
  }

  /**
   * An option adds its own excess, and a larger size that costs more downstream. For delay that is counted twice
   * over, with each a bound in itself: along the critical path, and along the longest path through the node.
   */
  private narrowFromAbove(demand: number): boolean {
    const { own, slope, best, start, sizeSlope, perByte, tail, tailPerByte, outcome, choices } = this;
    const { first, isOpen, strain, model } = choices;
    const { value: size, output, sources } = this.size;
    const isDelay = this.measure === "delay";
    const room = demand * (1 + ROUNDING) - outcome + Number.MIN_VALUE;
    let critical = -1;
    perByte.fill(0);
    tail.fill(-Infinity);
    tailPerByte.fill(0);
    for (const end of isDelay ? model.ends : []) {
      tail[end] = 0;
      if (this.finish(end) === outcome) critical = end;
    }
    for (let node = best.length - 1; node >= 0; node--) {
      const counts = !isDelay || node === critical;
      const price = perByte[node] as number;
      const tailPrice = tailPerByte[node] as number;
      let inputPrice = Infinity;
      let inputTail = Infinity;
      let inputTailPrice = Infinity;
      for (let slot = first[node] as number, end = first[node + 1] as number; slot < end; slot++) {
        if (isOpen[slot] === 0) continue;
        const growth = excess(output[slot] as number, size[node] as number);
        const cost = own[slot] as number;
        const path = cost + (tail[node] as number) + times(tailPrice, growth);
        let added = times(price, growth) + (counts ? cost - (best[node] as number) : 0);
        if ((start[node] as number) + path - outcome > added)
          added = (start[node] as number) + path - outcome;
        if (added > room) {
          if (!choices.close(node, slot)) return false;
          continue;
        }
        (strain[slot] as number) += added / room;
        const gain = sizeSlope[slot] as number;
        const rise = (counts ? (slope[slot] as number) : 0) + times(price, gain);
        const tailRise = (slope[slot] as number) + times(tailPrice, gain);
        if (rise < inputPrice) inputPrice = rise;
        if (path < inputTail) inputTail = path;
        if (tailRise < inputTailPrice) inputTailPrice = tailRise;
      }
      for (const input of (sources[node] as Sources).inputs) (perByte[input] as number) += inputPrice;
      if (!isDelay) continue;
      for (const input of (model.nodes[node] as ModelNode).timedInputs) {
        if (counts && this.finish(input) === start[node]) critical = input;
        if (inputTail <= (tail[input] as number)) continue;
        tail[input] = inputTail;
        tailPerByte[input] = inputTailPrice;
      }
    }
    return true;
  }
}
