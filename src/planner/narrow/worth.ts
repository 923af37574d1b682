import type { Edge, NarrowGraph } from "./graph.ts";

/**
 * What precision at one node's input is worth to the outcome, against precision at another's. That depends on the
 * plan, but only up to where their paths have mingled, so its range stays small however long the graph is.
 */
export class Worth {
  /** For the cut after each node: the nodes that wait there, and the sensors that are still to come. */
  readonly open: readonly (readonly number[])[];
  private readonly graph: NarrowGraph;
  private readonly side: number;
  private readonly rates: Float64Array;

  constructor(graph: NarrowGraph) {
    const sensors = graph.isSensor.flatMap((isSensor, node) => (isSensor ? node : []));
    this.graph = graph;
    this.open = graph.waiting.map((waiting, node) => [...waiting, ...sensors.filter((each) => each > node)]);
    this.side = graph.edges.length + 1;
    this.rates = new Float64Array(this.side ** 2).fill(1);
  }

  /** The least that a unit at `from` is worth, in units at `to`. Both must be open at one cut. */
  rate(from: number, to: number): number {
    return this.rates[from * this.side + to] as number;
  }

  /** The least that a unit of a node's result is worth, in units at another node's input. */
  leastOfResult(node: number, other: number): number {
    const edges = this.graph.edges[node] as Edge[];
    let sum = 0;
    for (let index = 0; index < edges.length; index++) {
      const { reader, share } = edges[index] as Edge;
      sum += share * this.rate(reader, other);
    }
    return sum;
  }

  mostOfResult(node: number, other: number): number {
    const edges = this.graph.edges[node] as Edge[];
    let sum = 0;
    for (let index = 0; index < edges.length; index++) {
      const { reader, share } = edges[index] as Edge;
      sum += share / this.rate(other, reader);
    }
    return sum;
  }

  /** Takes in the range of a node's gain. Nodes must come last to first. */
  add(node: number, leastGain: number, mostGain: number): void {
    const { rates, side } = this;
    const open = this.open[node] as number[];
    for (let index = 0; index < open.length; index++) {
      const other = open[index] as number;
      rates[node * side + other] = leastGain * this.leastOfResult(node, other);
      rates[other * side + node] = 1 / (mostGain * this.mostOfResult(node, other));
    }
  }
}
