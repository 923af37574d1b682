import type { Outcome } from "../../core/behavior.ts";
import { mixHash } from "../../core/hash.ts";
import { column, type Model, type ModelNode } from "../../planner/model.ts";
import { type Choice, type Demand, RuledDemands } from "../../planner/placement/demand.ts";
import { Schedule } from "../../planner/placement/schedule.ts";
import type { Seat, Site } from "../../planner/placement/site.ts";
import type { Margin } from "./delays.ts";
import type { Setting } from "./node-costs.ts";

/** Where the nodes run now. */
export interface Layout {
  readonly site: Site;
  readonly seats: readonly Seat[];
}

/** What has been measured of the nodes, where they run now. */
export interface Conditions {
  timeOf(node: number, setting: Setting): number;
  scatterOf(node: number, setting: Setting): number;
  /** Calls a second, given what the rules make of the node's input rate. */
  rateOf(node: number, ruledHertz: number): number;
  /** The size of the node's results, given what the rules make of it. */
  bytesOf(node: number, ruledBytes: number): number;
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
  /** The share of its room that the busiest thread or link takes. */
  readonly utilization: number;
  readonly crossesLinks: boolean;
}

/** A tail grows with the work, though more slowly. Where objects cross links, most of it is theirs. */
const TAIL_GROWTH = { power: 0.75, most: 3, mostOverLinks: 1.25 };
/** Costs have a longer tail than a normal distribution, and about one in a hundred lies beyond this. */
const SLOW_DEVIATIONS = 2.8;

/** The delay of a usual result, or of a slow one. */
export function delayOf(
  { sensingMs, workMs, scatterMs, crossesLinks }: Forecast,
  margin: Margin,
  which: "usual" | "slow",
): number {
  const growth = margin.workMs > 0 ? workMs / margin.workMs : 1;
  const usualMs = margin.usualMs + margin.gain * (workMs - margin.workMs);
  const most = crossesLinks ? TAIL_GROWTH.mostOverLinks : TAIL_GROWTH.most;
  const tailMs = margin.tailMs * Math.min(most, Math.max(1, growth) ** TAIL_GROWTH.power);
  return (
    sensingMs + workMs + usualMs + (which === "slow" ? Math.max(tailMs, SLOW_DEVIATIONS * scatterMs) : 0)
  );
}

/** Puts measured costs in place of the rules, for the planner's model of threads and links. */
export class Forecaster {
  readonly model: Model;
  /** Of the plan that was last looked at, by node. */
  readonly settings: Setting[] = [];
  private readonly ruled: RuledDemands;
  private readonly ranks: readonly (readonly number[])[];
  private readonly variances: number[];
  private schedule: { readonly site: Site; readonly of: Schedule } | undefined;

  constructor(model: Model) {
    this.model = model;
    this.variances = column(model.nodes.length);
    this.ruled = new RuledDemands(model);
    this.ranks = model.domains.map((options, node) =>
      options.map(({ behavior }) => (model.nodes[node] as ModelNode).source.behaviors.indexOf(behavior)),
    );
  }

  /** Fills in `settings`, and gives the demand by the rules. */
  lookAt(choice: Choice): Demand {
    const demand = this.ruled.of(choice);
    const outputs: number[] = [];
    for (const [node, { timedInputs }] of this.model.nodes.entries()) {
      let input = 0;
      for (const from of timedInputs) input = mixHash(input, outputs[from] as number);
      const rank = this.ranks[node]?.[choice[node] as number] as number;
      const isSized = this.model.domains[node]?.[choice[node] as number]?.behavior.rules.size !== undefined;
      outputs.push(
        isSized ? Math.round(4 * Math.log2(1 + (demand.outBytes[node] as number))) : mixHash(input, rank + 1),
      );
      this.settings[node] = { rank, input, ruledMs: demand.ms[node] as number };
    }
    return demand;
  }

  demandOf(choice: Choice, conditions: Conditions): Demand {
    const demand = this.lookAt(choice);
    const { ms, hertz, outHertz, outBytes } = demand;
    for (const [node, { inputs }] of this.model.nodes.entries()) {
      const ruledHertz = hertz[node] as number;
      const measuredHertz = conditions.rateOf(node, ruledHertz);
      if (inputs.length > 0) ms[node] = conditions.timeOf(node, this.settings[node] as Setting);
      hertz[node] = measuredHertz;
      outHertz[node] =
        ruledHertz > 0 ? ((outHertz[node] as number) * measuredHertz) / ruledHertz : measuredHertz;
      outBytes[node] = conditions.bytesOf(node, outBytes[node] as number);
    }
    return demand;
  }

  forecast(choice: Choice, conditions: Conditions, { site, seats }: Layout): Forecast {
    const demand = this.demandOf(choice, conditions);
    if (this.schedule?.site !== site) this.schedule = { site, of: new Schedule(this.model, site) };
    const schedule = this.schedule.of.run(demand, seats);
    const { workMs, utilization, resource, load } = schedule;
    return {
      outcome: { ...demand.outcome, resource, load },
      sensingMs: demand.sensingMs,
      workMs,
      scatterMs: this.scatterMsOf(schedule, demand, conditions, seats),
      utilization,
      crossesLinks: site.machines.length > 1,
    };
  }

  /** Noise adds up along what a result waits for, and not over nodes that run side by side. */
  private scatterMsOf(
    { order, doneAtMs }: Schedule,
    { ms }: Demand,
    conditions: Conditions,
    seats: readonly Seat[],
  ): number {
    const { nodes, ends } = this.model;
    const { variances } = this;
    const lastOnMain: number[] = [];
    for (const node of order) {
      const { machine, thread } = seats[node] as Seat;
      const { inputs, timedInputs } = nodes[node] as ModelNode;
      const isOnMain = thread === "main" && inputs.length > 0;
      let awaited = (isOnMain ? lastOnMain[machine] : undefined) ?? -1;
      for (const input of timedInputs)
        if (awaited < 0 || (doneAtMs[input] as number) > (doneAtMs[awaited] as number)) awaited = input;
      const own = (ms[node] as number) * conditions.scatterOf(node, this.settings[node] as Setting);
      variances[node] = (awaited < 0 ? 0 : (variances[awaited] as number)) + own ** 2;
      if (isOnMain) lastOnMain[machine] = node;
    }
    return Math.sqrt(ends.reduce((most, end) => Math.max(most, variances[end] as number), 0));
  }
}
