import type { Choices } from "../graph/choices.ts";
import { column } from "../model.ts";
import type { Edge, NarrowGraph } from "./graph.ts";
import { Worth } from "./worth.ts";

const ROUNDING = 1e-12;

/** An edge that passes a node by. A sensor that is still to come counts as one, from the sender -1. */
interface Bypass extends Edge {
  readonly sender: number;
}

/**
 * A bound on the logarithm of precision that is a sum over nodes. Unlike `PrecisionLoss`, it does not fade with depth.
 *
 * Any plan can be reached from a reference plan by changing one node at a time, last to first. Each change scales the
 * part of the outcome that passes through its node, and `Worth` bounds that part. Near the reference, little is lost.
 */
export class RelativeLoss {
  /** By slot: the least that the option takes off the logarithm of `most`. */
  readonly loss: number[];
  /** No open plan has more precision. */
  most = Number.NaN;
  /** What one sweep takes from the budget. */
  readonly sweepWork: number;
  private readonly choices: Choices;
  private readonly graph: NarrowGraph;
  private readonly worth: Worth;
  /** By node. */
  private readonly bypasses: readonly (readonly Bypass[])[];
  private readonly gains: readonly number[];
  /** Of the reference plan, by node. */
  private readonly gain: number[];
  private readonly result: number[];
  private readonly input: number[];

  constructor(choices: Choices, graph: NarrowGraph) {
    this.choices = choices;
    this.graph = graph;
    this.worth = new Worth(graph);
    this.bypasses = bypassesOf(graph);
    this.gains = choices.options.map(({ precision }) => precision.gain);
    this.loss = column(this.gains.length);
    this.gain = column(graph.edges.length);
    this.result = column(graph.edges.length);
    this.input = column(graph.edges.length + 1);
    this.sweepWork = this.bypasses.reduce((work, { length }) => work + length, choices.sweepWork);
  }

  /** How much may be lost in all. It is below 0 if no plan has this precision. */
  roomAbove(demand: number): number {
    return Math.log(this.most / demand) + ROUNDING;
  }

  /** Closes each option that alone would lose too much. `reference` has a slot for each node, open or not. */
  narrow(demand: number, reference: Int32Array): boolean {
    const { choices, loss } = this;
    const { first, isOpen, strain } = choices;
    this.refer(reference);
    this.sweep();
    const room = this.roomAbove(demand);
    if (room < 0) return false;
    for (let node = 0; node < reference.length; node++) {
      for (let slot = first[node] as number, end = first[node + 1] as number; slot < end; slot++) {
        if (isOpen[slot] === 0) continue;
        if ((loss[slot] as number) > room) choices.close(node, slot);
        else (strain[slot] as number) += (loss[slot] as number) / (room || 1);
      }
    }
    return true;
  }

  /** Works out the plan of the open options that are nearest to these. */
  private refer(slots: Int32Array): void {
    const { gains, gain, result, input, graph } = this;
    const { first, isOpen } = this.choices;
    input.fill(0);
    for (let node = 0; node < slots.length; node++) {
      const wanted = gains[slots[node] as number] as number;
      let nearest = Infinity;
      for (let slot = first[node] as number, end = first[node + 1] as number; slot < end; slot++) {
        const own = gains[slot] as number;
        if (isOpen[slot] === 1 && Math.abs(own - wanted) < Math.abs(nearest - wanted)) nearest = own;
      }
      if (graph.isSensor[node]) input[node] = 1;
      gain[node] = nearest;
      result[node] = nearest * (input[node] as number);
      for (const { reader, share } of graph.edges[node] as Edge[])
        (input[reader] as number) += share * (result[node] as number);
    }
  }

  private sweep(): void {
    const { gains, loss, input, worth, graph } = this;
    const { first, isOpen } = this.choices;
    const outcome = input[graph.edges.length] as number;
    let mostGained = 0;
    for (let node = graph.edges.length - 1; node >= 0; node--) {
      const result = this.result[node] as number;
      let mostBeside = 0;
      let leastBeside = 0;
      for (const { sender, reader, share } of this.bypasses[node] as Bypass[]) {
        const carried = sender < 0 ? 1 : share * (this.result[sender] as number);
        mostBeside += carried / worth.leastOfResult(node, reader);
        leastBeside += carried / worth.mostOfResult(node, reader);
      }
      const leastPart = result / (result + mostBeside);
      const mostPart = result / (result + leastBeside);
      let leastGain = Infinity;
      let mostGain = 0;
      let leastLoss = Infinity;
      const end = first[node + 1] as number;
      for (let slot = first[node] as number; slot < end; slot++) {
        if (isOpen[slot] === 0) continue;
        const gain = gains[slot] as number;
        const fall = 1 - gain / (this.gain[node] as number);
        loss[slot] = leastLogLoss(fall * (fall > 0 ? leastPart : mostPart));
        if (gain < leastGain) leastGain = gain;
        if (gain > mostGain) mostGain = gain;
        if ((loss[slot] as number) < leastLoss) leastLoss = loss[slot] as number;
      }
      for (let slot = first[node] as number; slot < end; slot++) (loss[slot] as number) -= leastLoss;
      mostGained -= leastLoss;
      worth.add(node, leastGain, mostGain);
    }
    this.most = outcome * Math.exp(mostGained);
  }
}

/** No more than losing this share takes off a logarithm. The series is quicker, but too weak for a large gain. */
function leastLogLoss(share: number): number {
  return share < -0.5 ? -Math.log1p(-share) : share * (1 + share * (1 / 2 + share / 3));
}

function bypassesOf({ edges, isSensor }: NarrowGraph): Bypass[][] {
  let open = isSensor.flatMap((is, reader): Bypass[] => (is ? [{ sender: -1, reader, share: 1 }] : []));
  return edges.map((own, sender) => {
    const passing = open.filter(({ reader }) => reader > sender);
    open = [...passing, ...own.map(({ reader, share }) => ({ sender, reader, share }))];
    return passing;
  });
}
