import type { Measure } from "../core/behavior.ts";
import {
  column,
  type Domains,
  firstTurnOf,
  hasRules,
  type Loop,
  type Model,
  type ModelNode,
  type Option,
  type Sources,
} from "./model.ts";
import { combined, costAt, flowAt, precisionAt, times } from "./rules.ts";

/** A loop has settled when a turn moves no value by more than this share. */
const SETTLED = 1e-14;
/** A value that shrinks by a steady share would take thousands of turns to reach zero itself. */
const AS_GOOD_AS_ZERO = 1e-30;
const MOST_TURNS = 100_000;
const MOST_LOOP_WORK = 30_000_000;
const WORK_PER_OPTION = 4;

export type Side = "least" | "most";

export interface Unsettled {
  readonly node: number;
  readonly measure: "size" | "frequency";
}

function moved(before: number, after: number): boolean {
  return after === Infinity || Math.abs(after - before) > SETTLED * after + AS_GOOD_AS_ZERO;
}

/**
 * The cost model over a whole graph. Given one option a node, it holds that plan's values. Given several, it
 * holds the least or the most that any plan among them can have, since no rule ever falls as its input rises.
 */
export class Evaluation {
  readonly precision: number[];
  readonly size: number[];
  readonly frequency: number[];
  /** From the sensors up to and including each node. */
  readonly delay: number[];
  readonly ownDelay: number[];
  readonly ownResource: number[];
  readonly ownLoad: number[];
  readonly outcome: Record<Measure, number>;
  /** Steps of the work budget taken so far. */
  work = 0;
  /** Where the last sweep found a loop with no fixed point. */
  unsettled: Unsettled | undefined;
  private readonly model: Model;
  private readonly pick: (a: number, b: number) => number;
  private readonly worst: number;

  constructor(model: Model, side: Side = "least") {
    const count = model.nodes.length;
    this.precision = column(count);
    this.size = column(count);
    this.frequency = column(count);
    this.delay = column(count);
    this.ownDelay = column(count);
    this.ownResource = column(count);
    this.ownLoad = column(count);
    this.outcome = { precision: 0, delay: 0, resource: 0, size: 0, frequency: 0, load: 0 };
    this.model = model;
    this.pick = side === "least" ? Math.min : Math.max;
    this.worst = side === "least" ? Infinity : 0;
  }

  /** Works out every value again, but for the nodes before `from`, whose options must not have changed. */
  sweep(domains: Domains, from = 0): this {
    const { nodes, loops } = this.model;
    this.unsettled = undefined;
    let index = from;
    for (const loop of loops) {
      if (loop.last < from) continue;
      for (; index < loop.first; index++) this.step(index, domains);
      this.settle(loop, domains);
      index = loop.last + 1;
    }
    for (; index < nodes.length; index++) this.step(index, domains);
    this.sumUp();
    return this;
  }

  private step(
    index: number,
    domains: Domains,
    precisions?: Sources,
    sizes?: Sources,
    rates?: Sources,
  ): void {
    const node = this.model.nodes[index] as ModelNode;
    const forPrecision = precisions ?? node;
    const forSize = sizes ?? node;
    const forRate = rates ?? node;
    const { pick, worst } = this;
    let inSize = 0;
    let inDelay = 0;
    for (const input of forSize.inputs) inSize += this.size[input] as number;
    for (const input of node.timedInputs) inDelay = Math.max(inDelay, this.delay[input] as number);
    let precision = worst;
    let size = worst;
    let frequency = worst;
    let delay = worst;
    let resource = worst;
    let load = worst;
    const options = domains[index] as readonly Option[];
    for (const option of options) {
      const inPrecision = combined(
        option.precision.combine,
        this.precision,
        forPrecision.inputs,
        forPrecision.lead,
      );
      const itsSize = flowAt(
        option.size,
        combined(option.size.combine, this.size, forSize.inputs, forSize.lead),
      );
      const inRate = combined(option.frequency.combine, this.frequency, forRate.inputs, forRate.lead);
      const itsRate = flowAt(option.frequency, inRate);
      const itsResource = costAt(option.resource, inSize, itsSize);
      precision = pick(precision, precisionAt(option.precision, inPrecision));
      size = pick(size, itsSize);
      frequency = pick(frequency, itsRate);
      delay = pick(delay, costAt(option.delay, inSize, itsSize));
      resource = pick(resource, itsResource);
      load = pick(load, times(itsResource, node.inputs.length === 0 ? itsRate : inRate) / 1000);
    }
    this.work += options.length * (WORK_PER_OPTION + node.inputs.length);
    this.precision[index] = precision;
    this.size[index] = size;
    this.frequency[index] = frequency;
    this.delay[index] = inDelay + delay;
    this.ownDelay[index] = delay;
    this.ownResource[index] = resource;
    this.ownLoad[index] = load;
  }

  /** As in a run, the first turn has nothing fed back yet, and each later one reads the turn before. */
  private settle({ first, last, open }: Loop, domains: Domains): void {
    const firstTurn = this.model.nodes
      .slice(first, last + 1)
      .map((node, offset) => firstTurnOf(node, first + offset));
    for (const [offset, sources] of firstTurn.entries())
      this.step(first + offset, domains, sources, sources, sources);
    const workLimit = this.work + MOST_LOOP_WORK;
    for (let turn = 1; ; turn++) {
      let moving: Unsettled | undefined;
      let precisionMoves = false;
      for (let node = first; node <= last; node++) {
        const precision = this.precision[node] as number;
        const size = this.size[node] as number;
        const frequency = this.frequency[node] as number;
        const early = firstTurn[node - first];
        const sizes = open.has("size") ? early : undefined;
        this.step(node, domains, undefined, sizes, open.has("frequency") ? early : undefined);
        if (moved(size, this.size[node] as number)) moving ??= { node, measure: "size" };
        if (moved(frequency, this.frequency[node] as number)) moving ??= { node, measure: "frequency" };
        precisionMoves ||= moved(precision, this.precision[node] as number);
      }
      if (!moving && !precisionMoves) return;
      const overflowed = moving && this[moving.measure][moving.node] === Infinity;
      // What is only passed on either settles once it has been round the loop, or never does.
      const isEndless =
        moving && turn === last - first + 3 && !hasRules(domains, moving.measure, first, last);
      if (overflowed || isEndless || turn >= MOST_TURNS || this.work > workLimit) {
        // Precision stays within 0 and 1, so it cannot run away, however slowly it settles.
        this.unsettled ??= moving;
        return;
      }
    }
  }

  private sumUp(): void {
    const { outcome } = this;
    let precision = Infinity;
    let frequency = Infinity;
    let delay = 0;
    let size = 0;
    for (const end of this.model.ends) {
      precision = Math.min(precision, this.precision[end] as number);
      frequency = Math.min(frequency, this.frequency[end] as number);
      delay = Math.max(delay, this.delay[end] as number);
      size = Math.max(size, this.size[end] as number);
    }
    let resource = 0;
    let load = 0;
    for (let index = 0; index < this.ownLoad.length; index++) {
      resource += this.ownResource[index] as number;
      load += this.ownLoad[index] as number;
    }
    outcome.precision = precision;
    outcome.delay = delay;
    outcome.resource = resource;
    outcome.size = size;
    outcome.frequency = frequency;
    outcome.load = load;
  }
}
