import type { Domains, Option } from "../model.ts";
import type { Edge, NarrowGraph } from "./graph.ts";

/** A node's starts, from its earliest to its latest, are tabled at this many steps. */
const STEPS = 128;
/** A cell takes much less time than a step of a search. */
const CELLS_PER_WORK = 8;

/**
 * What the rest of a plan can make of a node's input, where delays are fixed. The outcome's precision is a sum over
 * paths. As a bound, each path may have the options that suit it best, if it is on time with all other nodes at their quickest.
 */
export class Outlook {
  /** By node, with all nodes at their quickest. */
  readonly earliest: Float64Array;
  readonly work: number;
  /** By two nodes: the least time from the first one's start to the other's. -Infinity where no path joins them. */
  readonly lags: Float64Array[] = [];
  private readonly latest: Float64Array;
  private readonly stepsPerMs: Float64Array;
  private readonly weights: Float64Array[] = [];

  constructor({ edges }: NarrowGraph, domains: Domains, mostDelay: number) {
    const count = edges.length;
    const quickest = domains.map((options) =>
      options.reduce((least, { delay }) => Math.min(least, delay.fixed), Infinity),
    );
    const spread = (starts: Float64Array): Float64Array => {
      for (const [node, own] of edges.entries()) {
        const finish = (starts[node] as number) + (quickest[node] as number);
        for (const { reader } of own) starts[reader] = Math.max(starts[reader] as number, finish);
      }
      return starts;
    };
    this.earliest = spread(new Float64Array(count + 1));
    this.latest = new Float64Array(count + 1).fill(mostDelay);
    this.stepsPerMs = new Float64Array(count + 1);
    this.weights[count] = Float64Array.of(1);
    for (let node = count - 1; node >= 0; node--) {
      const lags = spread(new Float64Array(count + 1).fill(-Infinity).fill(0, node, node + 1));
      this.lags[node] = lags;
      this.latest[node] = mostDelay - (lags[count] as number);
      this.tabulate(node, edges[node] as Edge[], domains[node] as Option[], quickest[node] as number);
    }
    const cells = edges.reduce(
      (sum, own, node) => sum + STEPS * own.length * (domains[node] as Option[]).length,
      0,
    );
    this.work = Math.ceil((cells + count * count) / CELLS_PER_WORK);
  }

  /** The most that the outcome gains from a unit of a node's input precision. It is -Infinity if it starts too late. */
  weightAt(node: number, start: number): number {
    if (!(start <= (this.latest[node] as number))) return -Infinity;
    const step = (start - (this.earliest[node] as number)) * (this.stepsPerMs[node] as number);
    return (this.weights[node] as Float64Array)[step > 0 ? Math.floor(step) : 0] as number;
  }

  private tabulate(node: number, edges: readonly Edge[], options: readonly Option[], quickest: number): void {
    const earliest = this.earliest[node] as number;
    const lags = this.lags[node] as Float64Array;
    const stepsPerMs = STEPS / ((this.latest[node] as number) - earliest);
    const isSpread = stepsPerMs > 0 && stepsPerMs < Infinity;
    const weights = new Float64Array(isSpread ? STEPS + 1 : 1);
    for (let step = 0; step < weights.length; step++) {
      const start = isSpread ? earliest + step / stepsPerMs : earliest;
      for (const { precision, delay } of options) {
        let sum = 0;
        // A reader also waits for the longer ways to it, so no path escapes a delay by a short cut.
        for (const { reader, share } of edges)
          sum += share * this.weightAt(reader, start + (delay.fixed - quickest) + (lags[reader] as number));
        weights[step] = Math.max(weights[step] as number, precision.gain * sum);
      }
    }
    this.stepsPerMs[node] = isSpread ? stepsPerMs : 0;
    this.weights[node] = weights;
  }
}
