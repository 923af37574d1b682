import type { Outcome, Rules } from "../../core/behavior.ts";
import { mixHash } from "../../core/hash.ts";
import { Evaluation } from "../../planner/evaluation.ts";
import { followsLead, type Model, type ModelNode, type Option } from "../../planner/model.ts";
import type { Margin } from "./delays.ts";
import type { Setting } from "./node-costs.ts";

/** For each node, an index into its options. */
export type Choice = readonly number[];

/** Where a node's calls run. */
export interface Seat {
  /** Nodes with the same thread take turns. Absent for one that works apart, on a worker or by a promise. */
  readonly thread: string | undefined;
  /** How many calls it has under way at once, if it works apart. */
  readonly width: number;
  /** What it takes for an object to come from another peer. */
  readonly link?: { readonly ms: number; readonly msPerByte: number };
}

/** What is known of the machines that a workflow runs on. */
export interface Conditions {
  seatOf(node: number): Seat;
  timeOf(node: number, setting: Setting): number;
  scatterOf(node: number, setting: Setting): number;
  /** Calls a second, given what the rules make of the node's input rate. */
  rateOf(node: number, ruledHertz: number): number;
}

export interface Forecast {
  /** By the rules, but for resource and load where those are processor time. */
  readonly outcome: Outcome;
  /** What sensors are said to take before an object enters, which no run can measure. */
  readonly sensingMs: number;
  /** From entering to the last result, with nodes that share a thread taking turns. */
  readonly workMs: number;
  /** The standard deviation of that, from the operators' own noise. */
  readonly scatterMs: number;
  /** The share of its time that the busiest thread or link is in use. */
  readonly utilization: number;
}

/** A tail grows with the work, though more slowly. */
const TAIL_GROWTH = { power: 0.75, most: 3 };
/** Costs have a longer tail than a normal distribution, and about one in a hundred lies beyond this. */
const SLOW_DEVIATIONS = 2.8;

/** A resource rule that is absent, or the same as the delay rule, is taken to be processor time. */
export function isProcessorTime({ resource, delay }: Rules): boolean {
  return resource === undefined || JSON.stringify(resource) === JSON.stringify(delay);
}

/** The delay of a usual result, or of a slow one. */
export function delayOf(
  { sensingMs, workMs, scatterMs }: Forecast,
  margin: Margin,
  which: "usual" | "slow",
): number {
  const growth = margin.workMs > 0 ? workMs / margin.workMs : 1;
  const usualMs = margin.usualMs + margin.gain * (workMs - margin.workMs);
  const tailMs = margin.tailMs * Math.min(TAIL_GROWTH.most, Math.max(1, growth) ** TAIL_GROWTH.power);
  return (
    sensingMs + workMs + usualMs + (which === "slow" ? Math.max(tailMs, SLOW_DEVIATIONS * scatterMs) : 0)
  );
}

/** Works out what a plan would do on real threads and links, where the planner's model has only paths. */
export class Forecaster {
  readonly model: Model;
  /** Of the plan that was last looked at, by node. */
  readonly settings: Setting[] = [];
  readonly ruledHertz: number[] = [];
  readonly inputBytes: number[] = [];
  private readonly values: Evaluation;
  private readonly alone: readonly (readonly (readonly Option[])[])[];
  private readonly ranks: readonly (readonly number[])[];
  private readonly resourceIsTime: readonly boolean[];

  constructor(model: Model) {
    this.model = model;
    this.values = new Evaluation(model);
    this.alone = model.domains.map((options) => options.map((option) => [option]));
    this.ranks = model.domains.map((options, node) =>
      options.map(({ behavior }) => (model.nodes[node] as ModelNode).source.behaviors.indexOf(behavior)),
    );
    this.resourceIsTime = model.domains.map((options) =>
      options.every(({ behavior }) => isProcessorTime(behavior.rules)),
    );
  }

  /** Fills in `settings`, `ruledHertz` and `inputBytes`. */
  lookAt(choice: Choice): void {
    const domains = choice.map((option, node) => this.alone[node]?.[option] as readonly Option[]);
    const { size, frequency, ownDelay, ownResource } = this.values.sweep(domains);
    const outputs: number[] = [];
    for (const [node, { timedInputs, inputs, lead, source }] of this.model.nodes.entries()) {
      let [input, hertz, bytes] = [0, 0, 0];
      for (const from of timedInputs) input = mixHash(input, outputs[from] as number);
      for (const from of inputs) {
        if (!followsLead(source) || from === lead) hertz += frequency[from] as number;
        bytes += size[from] as number;
      }
      const rank = this.ranks[node]?.[choice[node] as number] as number;
      const isSized = domains[node]?.[0]?.behavior.rules.size !== undefined;
      outputs.push(
        isSized ? Math.round(4 * Math.log2(1 + (size[node] as number))) : mixHash(input, rank + 1),
      );
      this.settings[node] = { rank, input, ruledMs: ownDelay[node] || (ownResource[node] as number) };
      this.ruledHertz[node] = inputs.length === 0 ? (frequency[node] as number) : hertz;
      this.inputBytes[node] = bytes;
    }
  }

  forecast(choice: Choice, conditions: Conditions): Forecast {
    this.lookAt(choice);
    const { ownDelay, ownResource, outcome } = this.values;
    const threads = new Map<string | undefined, { freeAtMs: number; share: number }>();
    const doneAtMs: number[] = [];
    let [sensingMs, utilization, resource, load, variance] = [0, 0, 0, 0, 0];
    for (const [node, { inputs, timedInputs }] of this.model.nodes.entries()) {
      const { thread: name, width, link } = conditions.seatOf(node);
      const thread = threads.get(name) ?? { freeAtMs: 0, share: 0 };
      if (name !== undefined) threads.set(name, thread);
      const [ruledDelay, ruledResource] = [ownDelay[node] as number, ownResource[node] as number];
      const perMs = conditions.rateOf(node, this.ruledHertz[node] as number) / 1_000;
      let ms = Math.min(ruledDelay, ruledResource);
      if (inputs.length === 0) {
        sensingMs = Math.max(sensingMs, ruledDelay);
        doneAtMs.push(0);
      } else {
        const sendingMs = (link?.msPerByte ?? 0) * (this.inputBytes[node] as number);
        let readyAtMs = 0;
        for (const from of timedInputs) readyAtMs = Math.max(readyAtMs, doneAtMs[from] as number);
        ms = conditions.timeOf(node, this.settings[node] as Setting);
        variance += (ms * conditions.scatterOf(node, this.settings[node] as Setting)) ** 2;
        thread.freeAtMs = Math.max(thread.freeAtMs, readyAtMs + (link?.ms ?? 0) + sendingMs) + ms;
        doneAtMs.push(thread.freeAtMs);
        utilization = Math.max(utilization, sendingMs * perMs);
      }
      thread.share += (ms * perMs) / width;
      utilization = Math.max(utilization, thread.share);
      const spent = this.resourceIsTime[node] ? ms : ruledResource;
      resource += spent;
      load += spent * perMs;
    }
    const workMs = this.model.ends.reduce((latest, end) => Math.max(latest, doneAtMs[end] as number), 0);
    return {
      outcome: { ...outcome, resource, load },
      sensingMs,
      workMs,
      scatterMs: Math.sqrt(variance),
      utilization,
    };
  }
}
