import { TOLERANCE } from "../aim.ts";
import type { Worth } from "./worth.ts";

/** A label is held against this many others at most, so that sifting takes time in step with their number. */
const MOST_RIVALS = 128;
const RIVALS_PER_WORK = 8;
/** A key to sort by is a rank and then a place, in one double. */
const [RANKS, PLACES] = [2 ** 24, 2 ** 28];

/** What the nodes that wait at a cut are worth, by their place there. */
export interface Cut {
  /** The least that the outcome gains from a unit of precision at each. */
  readonly leastWeights: readonly number[];
  /** As `Worth.rate`, row by row. */
  readonly rates: readonly number[];
}

export function cutOf(waiting: readonly number[], worth: Worth, leastWeights: readonly number[]): Cut {
  return {
    leastWeights: waiting.map((node) => leastWeights[node] as number),
    rates: waiting.flatMap((from) => waiting.map((to) => worth.rate(from, to))),
  };
}

/** Plans for the nodes before a cut, each with all that the rest of the graph can tell of it. */
export class Labels {
  /** For each label, and each node that waits: the precision that it has been given, and its earliest start. */
  readonly precisions: number[] = [];
  readonly starts: number[] = [];
  /** For each label: the one that it extends at the cut before, and by which option. */
  readonly parents: number[] = [];
  readonly options: number[] = [];
  /** For each label: no plan that begins with it has more precision. */
  readonly bounds: number[] = [];
  /** Whether sifting dropped a label that might have ended as precise as the one that beat it. */
  hasDroppedTie = false;
  work = 0;
  private readonly cut: Cut;
  private readonly width: number;
  private readonly leads: Float64Array;

  constructor(cut: Cut) {
    this.cut = cut;
    this.width = cut.leastWeights.length;
    this.leads = new Float64Array(this.width);
  }

  /** Gives the labels that no other was seen to beat. If only `most` are wanted, they are those with the best bounds. */
  sift(most: number, mostPrecision: number): number[] {
    const kept: number[] = [];
    const rivals = new Int32Array(MOST_RIVALS);
    let [count, compared] = [0, 0];
    // By merit, a label comes after all that beat it.
    for (const key of keysOf(most < Infinity ? this.bounds : this.merits())) {
      const label = key % PLACES;
      let place = 0;
      let lead = -1;
      for (; place < count && lead < 0; place++) lead = this.leadOf(rivals[place] as number, label);
      compared += place;
      // A rival that has just won goes to the front, since it is likely to win again.
      const front = lead < 0 ? label : (rivals[place - 1] as number);
      if (lead < 0) place = count = Math.min(count + 1, MOST_RIVALS);
      else this.hasDroppedTie ||= lead <= 2 * TOLERANCE * mostPrecision;
      for (; place > 1; place--) rivals[place - 1] = rivals[place - 2] as number;
      rivals[0] = front;
      if (lead < 0 && kept.push(label) === most) break;
    }
    this.work += Math.ceil(compared / RIVALS_PER_WORK);
    return kept;
  }

  private merits(): number[] {
    const { precisions, width } = this;
    const { leastWeights } = this.cut;
    return this.bounds.map((_, label) => {
      let merit = 0;
      for (let place = 0; place < width; place++)
        merit += (precisions[label * width + place] as number) * (leastWeights[place] as number);
      return merit;
    });
  }

  /** How much more precision `a` is sure to end with than `b`, and no later, whatever follows. If it is not sure to, -1. */
  private leadOf(a: number, b: number): number {
    const { starts, precisions, width, leads } = this;
    for (let place = 0; place < width; place++)
      if ((starts[a * width + place] as number) > (starts[b * width + place] as number)) return -1;
    const { rates, leastWeights } = this.cut;
    for (let place = 0; place < width; place++)
      leads[place] = (precisions[a * width + place] as number) - (precisions[b * width + place] as number);
    // A lead at one node may pay for a lack at another.
    for (let to = 0; to < width; to++) {
      let lack = -(leads[to] as number);
      for (let from = 0; from < width && lack > 0; from++) {
        const lead = leads[from] as number;
        if (lead <= 0) continue;
        const rate = rates[from * width + to] as number;
        leads[from] = Math.max(0, lead - lack / rate);
        lack -= lead * rate;
      }
      if (lack > 0) return -1;
    }
    let sure = 0;
    for (let place = 0; place < width; place++)
      sure += Math.max(0, leads[place] as number) * (leastWeights[place] as number);
    return sure;
  }
}

/** Highest value first, or nearly. An array of doubles sorts far faster than one with a comparison. */
function keysOf(values: readonly number[]): Float64Array {
  const highest = values.reduce((most, value) => Math.max(most, value), Number.MIN_VALUE);
  const keys = new Float64Array(values.length);
  for (let place = 0; place < keys.length; place++)
    keys[place] = Math.floor(RANKS * (1 - (values[place] as number) / highest)) * PLACES + place;
  return keys.sort();
}
