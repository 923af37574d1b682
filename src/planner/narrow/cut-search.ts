import type { Incumbent, Search } from "../incumbent.ts";
import type { Domains, Option } from "../model.ts";
import type { Edge, NarrowGraph } from "./graph.ts";
import { type Cut, cutOf, Labels } from "./labels.ts";
import { Outlook } from "./outlook.ts";
import { Worth } from "./worth.ts";

/** A pass that keeps only this many labels finds a good plan first, which makes the full pass short. */
const BEAM = 32;
/** Past this many labels in a pass, about 200 MB, the search gives up and leaves the graph to the others. */
const MOST_LABELS = 2_000_000;
/** Bounds are eased by this share, so that rounding never rules out a good plan. */
const ROUNDING = 1e-12;

/** Whether the stage looks for the best precision within a delay, and no delay depends on a size. */
export function suitsCuts({ aim, model, stage, isHopeless }: Incumbent): boolean {
  const [limit, ...others] = aim.limits;
  const isWithinDelay = limit?.measure === "delay" && limit.kind === "atMost" && others.length === 0;
  const isFixed = ({ delay }: Option): boolean => !delay.curve && delay.perInput + delay.perOutput === 0;
  return (
    stage === "cost" &&
    !isHopeless &&
    isWithinDelay &&
    aim.measure === "precision" &&
    aim.maximize &&
    model.domains.every((options) => options.every(isFixed))
  );
}

function cutsOf(graph: NarrowGraph, domains: Domains): Cut[] {
  const worth = new Worth(graph);
  const leastWeights = new Array<number>(domains.length + 1).fill(1);
  for (let node = domains.length - 1; node >= 0; node--) {
    const gains = (domains[node] as Option[]).map(({ precision }) => precision.gain).sort((a, b) => a - b);
    const [least, most] = [gains[0], gains.at(-1)] as [number, number];
    worth.add(node, least, most);
    leastWeights[node] = (graph.edges[node] as Edge[]).reduce(
      (sum, { reader, share }) => sum + least * share * (leastWeights[reader] as number),
      0,
    );
  }
  return graph.waiting.map((waiting) => cutOf(waiting, worth, leastWeights));
}

/**
 * Dynamic programming over the cuts of a narrow graph. It decides the nodes in order, and after each keeps the labels
 * that no other beats and that the outlook does not rule out.
 */
export class CutSearch implements Pick<Search, "run" | "breakTies"> {
  private readonly incumbent: Incumbent;
  private readonly graph: NarrowGraph;
  private readonly outlook: Outlook;
  private readonly cuts: readonly Cut[];
  /** By node: the most precision that it and the nodes after it can get from sensors among them. */
  private readonly fromSensors: number[];
  private readonly beams = [BEAM, Infinity];
  /** The pass under way, by cut, so that a run can go on from where the last one stopped. */
  private layers: Labels[] = [];
  private kept = [0];
  private labelCount = 0;

  constructor(incumbent: Incumbent, graph: NarrowGraph) {
    const { domains } = incumbent.model;
    this.incumbent = incumbent;
    this.graph = graph;
    this.outlook = new Outlook(graph, domains, incumbent.demands().atMost.delay * (1 + ROUNDING));
    this.cuts = cutsOf(graph, domains);
    this.fromSensors = new Array<number>(domains.length + 1).fill(0);
    for (let node = domains.length - 1; node >= 0; node--) {
      const own = graph.isSensor[node] ? this.outlook.weightAt(node, 0) : 0;
      this.fromSensors[node] = own + (this.fromSensors[node + 1] as number);
    }
    incumbent.work += this.outlook.work;
  }

  run(): boolean {
    const { incumbent, beams, cuts } = this;
    for (; beams.length > 0; beams.shift()) {
      if (this.layers.length === cuts.length) [this.layers, this.kept, this.labelCount] = [[], [0], 0];
      while (this.layers.length < cuts.length) {
        const coming = this.kept.length * (incumbent.model.domains[this.layers.length] as Option[]).length;
        if (incumbent.isSpent || this.labelCount + coming > MOST_LABELS) return false;
        const labels = this.extend();
        this.kept = labels.sift(beams[0] as number, this.fromSensors[0] as number);
        this.layers.push(labels);
        this.labelCount += labels.bounds.length;
        incumbent.work += labels.work;
      }
      for (const label of this.kept) incumbent.offer(this.planOf(label));
    }
    return true;
  }

  /** Unless one was dropped, the full pass has offered every plan that ties. */
  breakTies(): boolean {
    return !this.layers.some(({ hasDroppedTie }) => hasDroppedTie);
  }

  /** Tries each option of the next node on each label that was kept. */
  private extend(): Labels {
    const { incumbent, graph, outlook, layers } = this;
    const node = layers.length;
    const [before, labels] = [layers.at(-1), new Labels(this.cuts[node] as Cut)];
    const options = incumbent.model.domains[node] as Option[];
    const [waited, waiting] = [graph.waiting[node - 1] ?? [], graph.waiting[node] as number[]];
    const oldPlaces = waiting.map((each) => waited.indexOf(each));
    const shares = waiting.map((each) =>
      (graph.edges[node] as Edge[]).reduce(
        (sum, { reader, share }) => sum + (reader === each ? share : 0),
        0,
      ),
    );
    const lags = waiting.flatMap((to) => waiting.map((from) => outlook.lags[from]?.[to] ?? -Infinity));
    const least = incumbent.demands({ allowsTies: incumbent.mindsTies }).atLeast.precision * (1 - ROUNDING);
    const isSensor = graph.isSensor[node];
    const width = waiting.length;
    const [precisions, starts] = [new Float64Array(width), new Float64Array(width)];
    for (const parent of this.kept) {
      // Unless it is a sensor, the node is the first of those that waited.
      const at = parent * waited.length;
      const input = isSensor ? 1 : (before?.precisions[at] as number);
      const begin = isSensor ? 0 : (before?.starts[at] as number);
      for (let option = 0; option < options.length; option++) {
        const { precision, delay } = options[option] as Option;
        let bound = this.fromSensors[node + 1] as number;
        for (let place = 0; place < width; place++) {
          const each = waiting[place] as number;
          const old = oldPlaces[place] as number;
          const share = shares[place] as number;
          let given = share * precision.gain * input;
          let start = (old < 0 ? outlook.earliest[each] : before?.starts[at + old]) as number;
          if (old >= 0) given += before?.precisions[at + old] as number;
          if (share > 0) start = Math.max(start, begin + delay.fixed);
          // A node cannot start before its other inputs can come, and labels that differ only below that are alike.
          for (let from = 0; from < place; from++)
            start = Math.max(start, (starts[from] as number) + (lags[place * width + from] as number));
          precisions[place] = given;
          starts[place] = start;
          bound += given * outlook.weightAt(each, start);
        }
        if (!(bound >= least)) continue;
        for (let place = 0; place < width; place++) {
          labels.precisions.push(precisions[place] as number);
          labels.starts.push(starts[place] as number);
        }
        labels.parents.push(parent);
        labels.options.push(option);
        labels.bounds.push(bound);
      }
    }
    labels.work += this.kept.length * options.length * (2 + width) + 4 * labels.bounds.length;
    return labels;
  }

  private planOf(last: number): Domains {
    const plan: Option[][] = [];
    for (let node = this.layers.length - 1, label = last; node >= 0; node--) {
      const { options, parents } = this.layers[node] as Labels;
      plan.push([this.incumbent.model.domains[node]?.[options[label] as number] as Option]);
      label = parents[label] as number;
    }
    return plan.reverse();
  }
}
