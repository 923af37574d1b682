import { randomInteger, seededRandom } from "../../core/random.ts";
import { isBetter } from "../aim.ts";
import type { Choice, Demand } from "./demand.ts";
import { arrangeExactly } from "./exact.ts";
import { type Arrangement, isClearlyBetter, Judge, type Problem } from "./judge.ts";
import { Seating } from "./seating.ts";
import type { Seat } from "./site.ts";

/** Some tens of milliseconds. */
const LEAST_BUDGET = 500_000;
/** The last part of the budget takes back the moves and the work that gain nothing. */
const TIDYING = 0.1;
/** Steps are ranked again once this share of them has been taken, since each changes what the others gain. */
const ROUND = 0.25;
const MOST_RESET = 4;
/** How hard it looks for seats: for the cheapest plan, for a step that betters the objective, and for any other. */
const TRIES = { first: 12, vital: 3, other: 1 };
/** Ends whose precision is within this factor of the least are worth raising. */
const NEAR_WORST = 1.1;
/** The search ends after this many tries for each node that have found nothing. */
const PATIENCE = 10;

export interface Arranged extends Arrangement {
  /** Whether no other arrangement is better. */
  readonly isProven: boolean;
  readonly work: number;
}

interface Step {
  readonly node: number;
  readonly option: number;
  /** Its gain over its price. */
  readonly worth: number;
  /** False if it raises only ends that are not the worst. */
  readonly isVital: boolean;
}

/**
 * Picks a behavior and a seat for each node. The same problem always gives the same answer.
 *
 * 1. From the cheapest behaviors it takes the steps up that gain most for their time, and seats each anew if it must.
 * 2. Where the choices of behaviors are few, branch and bound then finds the best, and proves it.
 * 3. Otherwise it resets a few nodes at a time and climbs again, until the budget is spent.
 */
export function arrange(problem: Problem, budget = defaultBudget(problem)): Arranged {
  return new Search(problem, budget).run();
}

function defaultBudget({ seats }: Problem): number {
  return LEAST_BUDGET * Math.max(1, seats.length / 120) ** 2;
}

class Search {
  private readonly judge: Judge;
  private readonly seating: Seating;
  private readonly budget: number;
  private readonly limit: number;
  private readonly random = seededRandom(1);
  /** The nodes that have several behaviors, and how many. */
  private readonly varied: readonly (readonly [node: number, options: number])[];
  private best: Arrangement;

  constructor(problem: Problem, budget: number) {
    const { start, model, seats } = problem;
    this.judge = new Judge(problem);
    this.budget = budget;
    this.limit = budget * (1 - TIDYING);
    this.seating = new Seating(this.judge, this.limit);
    this.varied = model.domains.flatMap(({ length }, node) => (length > 1 ? [[node, length] as const] : []));
    const home = seats.map((each) => each[0] as Seat);
    this.best = this.judge.judge(start, this.judge.demandOf(start), home);
  }

  run(): Arranged {
    const { judge, limit } = this;
    const first = this.best;
    const cheapest = this.cheapest();
    let present = this.climb(
      this.seated(cheapest, first.seats, TRIES.first * Math.ceil(cheapest.length / 100)),
      0,
    );
    const choices = this.varied.reduce((product, [, options]) => product * options, 1);
    let isProven = false;
    if (10 * choices * cheapest.length < limit - judge.work) {
      const exact = arrangeExactly(judge, this.best, judge.work + 0.7 * (limit - judge.work));
      isProven = exact.isProven;
      if (exact.best !== this.best) present = this.best = exact.best;
    }
    const patience = isProven ? 0 : PATIENCE * cheapest.length;
    for (let failures = 0; failures < patience && judge.work < limit; failures++) {
      const before = this.best;
      this.seating.thrift = this.random();
      const next = this.climb(this.shaken(present, cheapest), 1);
      if (!isClearlyBetter(present.guide, next.guide)) present = next;
      if (isClearlyBetter(this.best.score, before.score)) failures = 0;
    }
    this.tidy();
    return { ...this.best, isProven, work: judge.work };
  }

  private keep(found: Arrangement): Arrangement {
    if (isBetter(found.score, this.best.score)) this.best = found;
    return found;
  }

  private seated(choice: Choice, near: readonly Seat[], tries: number): Arrangement {
    return this.keep(this.seating.fit(choice, this.judge.demandOf(choice), near, tries));
  }

  /** The time of one object's calls, and that of a second's. */
  private priceOf({ ms, hertz, sensingMs, outcome }: Demand): number {
    const scaleMs = Math.max(1, Math.min(this.judge.dueMs, 1_000));
    let price = (sensingMs + outcome.delay) / scaleMs;
    for (let node = 0; node < ms.length; node++)
      price += (ms[node] as number) * (1 / scaleMs + (hertz[node] as number) / 1_000);
    return price;
  }

  /** Behaviors are listed best first, so the last are tried first. */
  private cheapest(): Choice {
    const { judge } = this;
    let choice: Choice = judge.problem.model.domains.map(({ length }) => length - 1);
    let least = this.priceOf(judge.demandOf(choice));
    for (const [node, options] of this.varied) {
      for (let option = 0; option < options - 1 && judge.work < this.limit / 4; option++) {
        const price = this.priceOf(judge.demandOf(choice.with(node, option)));
        if (price < least) [choice, least] = [choice.with(node, option), price];
      }
    }
    return choice;
  }

  /** Where the goal is the most precision: the worst end, and the nodes before the ends that are nearly as bad. */
  private focusOf({ precision, outcome }: Demand): { worst?: number; focus?: boolean[] } {
    const { aim, model } = this.judge.problem;
    if (aim.measure !== "precision" || !aim.maximize || model.loops.length > 0) return {};
    const focus = model.nodes.map(() => false);
    for (const end of model.ends) focus[end] = (precision[end] as number) <= NEAR_WORST * outcome.precision;
    for (let node = focus.length - 1; node >= 0; node--)
      if (focus[node]) for (const from of model.nodes[node]?.inputs ?? []) focus[from] = true;
    return { worst: model.ends.find((end) => precision[end] === outcome.precision), focus };
  }

  private stepsFrom({ choice, demand }: Arrangement, refused: Set<string>, noise: number): Step[] {
    const { judge } = this;
    const [cost, miss, price] = [judge.softCostOf(demand), judge.ruledMissOf(demand), this.priceOf(demand)];
    const precision = judge.softPrecisionOf(demand);
    const { worst, focus } = miss > 0 ? {} : this.focusOf(demand);
    const steps: Step[] = [];
    // From the last node, since the rules are worked out again only from the first that changes.
    for (const [node, options] of this.varied.toReversed()) {
      if (focus && !focus[node]) continue;
      for (let option = 0; option < options && judge.work < this.limit; option++) {
        if (option === choice[node] || refused.has(`${node} ${option}`)) continue;
        const other = judge.demandOf(choice.with(node, option));
        const gain =
          miss > 0
            ? miss - judge.ruledMissOf(other) + judge.softPrecisionOf(other) - precision
            : cost - judge.softCostOf(other);
        const worth = (gain / Math.max(1e-9, this.priceOf(other) - price)) * (1 + noise * this.random());
        const isVital = worst === undefined || (other.precision[worst] as number) > demand.outcome.precision;
        if (gain > 0) steps.push({ node, option, worth, isVital });
        else refused.add(`${node} ${option}`);
      }
    }
    return steps.sort((a, b) => b.worth - a.worth);
  }

  private climb(from: Arrangement, noise: number): Arrangement {
    const { judge, seating } = this;
    const refused = new Set<string>();
    let present = from;
    // Steps up would take the room that is needed to meet the goal at all.
    if (from.score.miss > 0 && judge.ruledMissOf(from.demand) === 0) return from;
    for (;;) {
      const steps = this.stepsFrom(present, refused, noise);
      if (!steps.some(({ isVital }) => isVital)) return present;
      const taken = new Set<number>();
      for (const { node, option, isVital } of steps) {
        if (taken.size >= ROUND * steps.length || judge.work > this.limit) break;
        if (taken.has(node)) continue;
        const choice = present.choice.with(node, option);
        const next = this.keep(
          seating.fit(
            choice,
            judge.demandOf(choice),
            present.seats,
            isVital ? TRIES.vital : TRIES.other,
            node,
          ),
        );
        refused.add(`${node} ${option}`);
        if (!isClearlyBetter(next.guide, present.guide)) continue;
        present = next;
        taken.add(node);
      }
    }
  }

  /** A few nodes go back to their cheapest behaviors, and one takes any. */
  private shaken({ choice, seats, score }: Arrangement, cheapest: Choice): Arrangement {
    const { varied, random, judge, seating } = this;
    const next = [...choice];
    for (let left = varied.length > 0 ? randomInteger(random, 1, MOST_RESET) : -1; left >= 0; left--) {
      const [node, options] = varied[randomInteger(random, 0, varied.length - 1)] as [number, number];
      next[node] =
        left === 0 && (score.miss === 0 || random() < 0.5)
          ? randomInteger(random, 0, options - 1)
          : (cheapest[node] as number);
    }
    return this.seated(
      next,
      random() < 0.5 ? seats : seating.afresh(next, judge.demandOf(next)).seats,
      TRIES.vital,
    );
  }

  private tidy(): void {
    const { judge, budget } = this;
    for (const [node, options] of this.varied) {
      for (let option = 0; option < options && judge.work < (budget + this.limit) / 2; option++) {
        const choice = this.best.choice.with(node, option);
        if (option !== this.best.choice[node])
          this.keep(judge.judge(choice, judge.demandOf(choice), this.best.seats));
      }
    }
    for (const [node, [home]] of judge.problem.seats.entries()) {
      const { choice, demand, seats } = this.best;
      if (home && home !== seats[node]) this.keep(judge.judge(choice, demand, seats.with(node, home)));
    }
    this.keep(this.seating.polish(this.best, budget));
  }
}
