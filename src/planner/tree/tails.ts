import type { Domains, Option } from "../model.ts";
import { type CostMeasure, costAt, excess, type FlowMeasure, flowAt, times } from "../rules.ts";
import { costSlope, flowSlope } from "../slopes.ts";
import { type Envelope, Envelopes } from "./envelope.ts";
import { inputOf, type Range, rangeOf, type Step } from "./steps.ts";

/** Added to an option's cost. It is how a Lagrangian bound prices lost precision. */
type Surcharge = (step: number, option: Option) => number;

/** A tree, with the ranges of its measures worked out when first needed. */
export class Tree {
  readonly steps: readonly Step[];
  private readonly ranges: Partial<Record<FlowMeasure, Range>> = {};

  constructor(steps: readonly Step[]) {
    this.steps = steps;
  }

  range(measure: FlowMeasure): Range {
    this.ranges[measure] ??= rangeOf(this.steps, measure);
    return this.ranges[measure];
  }
}

/**
 * For each step, the least cost still to come between it and the root, as a function of its output's size.
 * Each way to go on is a line in that size, so the least of them is a lower envelope. On a chain with no curves
 * it is exact. On a tree it takes the other branches at their least.
 */
export class Tail {
  readonly measure: CostMeasure;
  /** It can be held against any limit up to this one. Dearer ways to go on are left out, to save time. */
  readonly ceiling: number;
  /** The least cost up to and including each step. */
  readonly before: number[] = [];
  private readonly surcharge: Surcharge | undefined;
  private readonly tree: Tree;
  private readonly leastSize: readonly number[];
  private readonly store: Envelopes;
  private readonly envelopes: Envelope[];
  /** The least cost of the branches that join in after each step. */
  private readonly beside: number[];

  constructor(tree: Tree, measure: CostMeasure, ceiling: number, surcharge?: Surcharge) {
    const { steps } = tree;
    const { least, most } = tree.range("size");
    this.tree = tree;
    this.measure = measure;
    this.surcharge = surcharge;
    this.leastSize = least;
    this.store = new Envelopes(steps.length);
    this.ceiling = ceiling;
    this.envelopes = steps.map(() => this.store.zero);
    this.beside = steps.map(() => 0);
    for (const step of steps) this.before.push(this.leastUpTo(step));
    for (let index = steps.length - 1; index >= 0; index--) {
      const step = steps[index] as Step;
      const { left, right } = step;
      if (left < 0) continue;
      const after = this.envelopes[index] as Envelope;
      this.beside[left] = this.beside[index] as number;
      if (right >= 0) {
        this.envelopes[left] = this.envelopes[right] = after;
        if (measure === "delay") continue;
        this.beside[left] = (this.beside[index] as number) + (this.before[right] as number);
        this.beside[right] = (this.beside[index] as number) + (this.before[left] as number);
        continue;
      }
      this.store.ceiling =
        ceiling * (1 + 1e-9) - (this.before[left] as number) - (this.beside[left] as number);
      const inSize = least[left] as number;
      const widest = excess(most[left] as number, inSize);
      for (const option of step.options) {
        const size = flowAt(option.size, inSize);
        const gain = flowSlope(option.size);
        const rule = measure === "delay" ? option.delay : option.resource;
        const weight = this.weightOf(step, option);
        const cost = times(weight, costAt(rule, inSize, size)) + (surcharge ? surcharge(index, option) : 0);
        const shift = excess(size, least[index] as number);
        this.store.add(after, gain, shift, times(weight, costSlope(rule, gain)), cost, widest);
      }
      this.envelopes[left] = this.store.finish();
    }
  }

  get work(): number {
    return this.store.work + 8 * this.before.length;
  }

  /** The least that the outcome adds to the cost so far of a label with this size. */
  after(step: number, size: number): number {
    const over = excess(size, this.leastSize[step] as number);
    return (this.beside[step] as number) + this.store.at(this.envelopes[step] as Envelope, over);
  }

  /** The largest size after a step with which the outcome can still be within `limit`. */
  largestSize(step: number, limit: number): number {
    const room = limit * (1 + 1e-14) - (this.before[step] as number) - (this.beside[step] as number);
    const reach = limit === Infinity ? limit : this.store.reach(this.envelopes[step] as Envelope, room);
    return reach < 0 ? -1 : (this.leastSize[step] as number) + reach;
  }

  /** The least that the outcome can be, as seen from the sensor of the costliest branch. */
  overall(): number {
    const { steps } = this.tree;
    let sensor = steps.length - 1;
    let step = steps[sensor] as Step;
    for (; step.left >= 0; step = steps[sensor] as Step) {
      const { left, right } = step;
      sensor = right >= 0 && (this.before[right] as number) > (this.before[left] as number) ? right : left;
    }
    let least = Infinity;
    for (const option of step.options) {
      const own = this.leastOwn(step, option) + (this.surcharge?.(sensor, option) ?? 0);
      least = Math.min(least, own + this.after(sensor, flowAt(option.size, 1)));
    }
    return least;
  }

  /** On a chain: the plan that takes at each node the option with the least cost from there on. */
  cheapestPlan(): Domains {
    let inSize = 0;
    return this.tree.steps.map((step, index) => {
      let cheapest = step.options[0] as Option;
      let least = Infinity;
      const input = index === 0 ? 1 : inSize;
      for (const option of step.options) {
        const size = flowAt(option.size, input);
        const own = costAt(this.measure === "delay" ? option.delay : option.resource, inSize, size);
        const cost = times(this.weightOf(step, option), own) + this.after(index, size);
        if (cost >= least) continue;
        least = cost;
        cheapest = option;
      }
      inSize = flowAt(cheapest.size, input);
      return [cheapest];
    });
  }

  /** Load is resource times a rate, which is taken at its least. */
  private weightOf(step: Step, option: Option): number {
    if (this.measure !== "load") return 1;
    const rate = inputOf(step, "frequency", this.tree.range("frequency").least);
    return (step.left < 0 ? flowAt(option.frequency, rate) : rate) / 1000;
  }

  private leastOwn(step: Step, option: Option): number {
    const inSize = step.left < 0 ? 0 : (this.leastSize[step.left] as number);
    const size = flowAt(option.size, step.left < 0 ? 1 : inSize);
    const rule = this.measure === "delay" ? option.delay : option.resource;
    return times(this.weightOf(step, option), costAt(rule, inSize, size));
  }

  private leastUpTo(step: Step): number {
    const left = step.left < 0 ? 0 : (this.before[step.left] as number);
    if (step.right >= 0) {
      const right = this.before[step.right] as number;
      return this.measure === "delay" ? Math.max(left, right) : left + right;
    }
    let own = Infinity;
    for (const option of step.options) own = Math.min(own, this.leastOwn(step, option));
    return left + own;
  }
}
