import type { Measure } from "../../core/behavior.ts";
import { type Aim, isBelow, missOf, type Score } from "../aim.ts";
import { column, type Model, type ModelNode } from "../model.ts";
import type { Choice, Demand } from "./demand.ts";
import { Schedule } from "./schedule.ts";
import { MOST_UTILIZATION, type Seat, type Site } from "./site.ts";

/** The measures that depend on where nodes run. */
export const PLACED: ReadonlySet<Measure> = new Set(["delay", "resource", "load"]);

/** The higher this is, the more the worst end counts in the guide. */
const SHARPNESS = 12;
const WORK_PER_DEMAND = 3;

export interface Problem {
  readonly model: Model;
  readonly aim: Aim;
  readonly site: Site;
  /** By node, where it may run. The first is where it runs now. */
  readonly seats: readonly (readonly Seat[])[];
  /** The behaviors that run now. */
  readonly start: Choice;
  demandOf(choice: Choice): Demand;
  /** The share of each limit on delay, resource and load that a plan may use. */
  readonly room?: number;
  /** What results take beyond the model's own times. */
  readonly allowanceMs?: number;
}

/** A behavior and a seat for each node, and how good that is. */
export interface Arrangement {
  readonly choice: Choice;
  readonly demand: Demand;
  readonly seats: readonly Seat[];
  /** Its cost includes that of its moves. */
  readonly score: Score;
  /** Like the score, but it also sees a gain at an end that is not the worst, and so leads a search on. */
  readonly guide: Score;
}

/** Scores arrangements, and counts the work of it. */
export class Judge {
  readonly problem: Problem;
  readonly schedule: Schedule;
  /** The most that the nodes may take. */
  readonly dueMs: number;
  /** Steps so far, each about one node looked at once. */
  work = 0;
  private readonly isEnd: readonly boolean[];
  private readonly leastSlowness: readonly number[];

  constructor(problem: Problem) {
    const { model, site, aim, seats, room = 1, allowanceMs = 0 } = problem;
    const limit = aim.limits.find(({ measure, kind }) => measure === "delay" && kind === "atMost");
    this.problem = problem;
    this.schedule = new Schedule(model, site, MOST_UTILIZATION);
    this.dueMs = (limit?.bound ?? Infinity) * room - allowanceMs;
    const ends = new Set(model.ends);
    this.isEnd = model.nodes.map((_, node) => ends.has(node));
    this.leastSlowness = seats.map((each) => Math.min(...each.map(({ slowness }) => slowness)));
  }

  demandOf(choice: Choice): Demand {
    this.work += WORK_PER_DEMAND * choice.length;
    return this.problem.demandOf(choice);
  }

  judge(choice: Choice, demand: Demand, seats: readonly Seat[]): Arrangement {
    const schedule = this.schedule.run(demand, seats, this.dueMs - demand.sensingMs);
    let moveCost = 0;
    for (const seat of seats) moveCost += seat.moveCost;
    this.work += seats.length;
    const score = this.scoreOf(demand, schedule.workMs, moveCost, true);
    const cost = PLACED.has(this.problem.aim.measure) ? score.cost : this.softCostOf(demand);
    const guide = {
      miss: score.miss + schedule.lateMs / Math.max(1, this.dueMs),
      cost: cost + moveCost * Math.abs(cost),
      resource: score.resource,
    };
    return { choice, demand, seats, score, guide };
  }

  /** Of the nodes in the schedule. Unless that is all of them, no way to seat the rest has a better one. */
  scoreOf(demand: Demand, workMs: number, moveCost: number, isWhole: boolean): Score {
    const { aim, room = 1 } = this.problem;
    const { schedule } = this;
    let miss = schedule.overload;
    for (const limit of aim.limits) {
      const isPlaced = PLACED.has(limit.measure);
      if (isPlaced && limit.kind === "atLeast" && !isWhole) continue;
      const value = this.valueOf(limit.measure, demand, workMs);
      miss += missOf(limit, isPlaced && limit.kind === "atMost" ? value / room : value);
    }
    const isOpen = !isWhole && aim.maximize && PLACED.has(aim.measure);
    const value = isOpen ? Number.MAX_VALUE : this.valueOf(aim.measure, demand, workMs);
    const cost = (aim.maximize ? -value : value) + moveCost * (value || 1);
    return { miss, cost, resource: schedule.resource + workMs };
  }

  /** The misses that no placement can mend. */
  ruledMissOf({ outcome }: Demand): number {
    let miss = 0;
    for (const limit of this.problem.aim.limits)
      if (!PLACED.has(limit.measure)) miss += missOf(limit, outcome[limit.measure]);
    return miss;
  }

  /** The objective by the rules, with a smooth least in place of the least precision. */
  softCostOf(demand: Demand): number {
    const { measure, maximize } = this.problem.aim;
    const value = measure === "precision" ? this.softPrecisionOf(demand) : demand.outcome[measure];
    return maximize ? -value : value;
  }

  softPrecisionOf({ precision, outcome }: Demand): number {
    const least = outcome.precision;
    if (least === 0) return 0;
    let sum = 0;
    for (const end of this.problem.model.ends) sum += (least / (precision[end] as number)) ** SHARPNESS;
    return least * (sum / this.problem.model.ends.length) ** (-1 / SHARPNESS);
  }

  /** By node, the least time from its result to the last end's. It is -Infinity where no end follows. */
  tailsOf({ ms }: Demand): number[] {
    const { nodes } = this.problem.model;
    const tails = column(nodes.length).fill(-Infinity);
    for (let node = nodes.length - 1; node >= 0; node--) {
      if (this.isEnd[node]) tails[node] = Math.max(0, tails[node] as number);
      const tail = (tails[node] as number) + (ms[node] as number) * (this.leastSlowness[node] as number);
      for (const from of (nodes[node] as ModelNode).timedInputs)
        tails[from] = Math.max(tails[from] as number, tail);
    }
    return tails;
  }

  private valueOf(measure: Measure, demand: Demand, workMs: number): number {
    if (measure === "delay") return demand.sensingMs + workMs + (this.problem.allowanceMs ?? 0);
    if (measure === "resource") return this.schedule.resource;
    return measure === "load" ? this.schedule.load : demand.outcome[measure];
  }
}

/** Whether a score is better in its miss or its cost, and not just in the tie between equals. */
export function isClearlyBetter(a: Score, b: Score): boolean {
  return isBelow(a.miss, b.miss) || (!isBelow(b.miss, a.miss) && isBelow(a.cost, b.cost));
}
