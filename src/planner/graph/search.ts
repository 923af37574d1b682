import { isBelow, type Limit } from "../aim.ts";
import type { Demands, Incumbent, Search } from "../incumbent.ts";
import type { Domains, Option } from "../model.ts";
import { RelativeLoss } from "../narrow/relative-loss.ts";
import { Bounds } from "./bounds.ts";
import { Choices } from "./choices.ts";
import { PrecisionLoss } from "./precision-loss.ts";
import { Prices } from "./prices.ts";

/** A node's worst option counts this much beside its best, in choosing where to branch. */
const WORST_STRAIN_WEIGHT = 0.1;

const MOST_TIES = 64;

/** Finds the best plan for any graph by branch and bound, closing options by what they are sure to cost. */
export class GraphSearch implements Search {
  private readonly incumbent: Incumbent;
  private readonly choices: Choices;
  private readonly least: Bounds;
  private readonly most: Bounds;
  private readonly loss: PrecisionLoss | undefined;
  /** In place of `loss`, where the graph allows it. */
  private readonly relativeLoss: RelativeLoss | undefined;
  private readonly prices: Prices;
  private readonly singles: readonly (readonly Option[])[];
  private readonly plan: (readonly Option[])[];
  /** The branches still to be taken, so that a run can go on from where the last one stopped. */
  private readonly untried: { mark: number; node: number; slot: number }[] = [];
  /**
   * Branches that can at best tie with the incumbent, set aside so that the search for less resource need look
   * nowhere else. Undefined if ties do not matter, or were too many to keep.
   */
  private ties: { cost: number; domains: Domains }[] | undefined;
  private demands: Demands;

  constructor(incumbent: Incumbent, keepsTies = incumbent.mindsTies) {
    const choices = new Choices(incumbent.model);
    const { up, down } = incumbent.pulls();
    this.incumbent = incumbent;
    this.choices = choices;
    this.least = new Bounds(choices, "least", down);
    this.most = new Bounds(choices, "most", up);
    const precision = this.most.flow("precision");
    this.loss = precision && new PrecisionLoss(choices, precision);
    this.relativeLoss =
      precision && incumbent.narrowGraph && new RelativeLoss(choices, incumbent.narrowGraph);
    this.prices = new Prices(
      choices,
      this.loss,
      this.relativeLoss,
      this.least.flow("size"),
      this.least.costs,
    );
    this.singles = choices.options.map((option) => [option]);
    this.plan = [...incumbent.choice];
    this.ties = keepsTies ? [] : undefined;
    this.demands = this.currentDemands();
  }

  get sweepWork(): number {
    return this.choices.sweepWork;
  }

  run(): boolean {
    const { choices, incumbent, untried } = this;
    this.demands = this.currentDemands();
    while (!incumbent.isSpent) {
      const hasPlans = this.settle();
      if (hasPlans && incumbent.isSpent) break;
      const node = hasPlans && !this.setAsideTie() ? this.mostStrained() : -1;
      if (node >= 0) {
        const slot = this.prices.cheapest[node] as number;
        untried.push({ mark: choices.mark, node, slot });
        choices.closeAllBut(node, slot);
        continue;
      }
      const branch = untried.pop();
      if (!branch) return true;
      choices.reopen(branch.mark);
      choices.close(branch.node, branch.slot);
    }
    return false;
  }

  /** Starts afresh, among these options alone. */
  runWithin(domains: Domains): boolean {
    this.untried.length = 0;
    this.choices.keepOnly(domains);
    this.incumbent.work += this.sweepWork;
    return this.run();
  }

  breakTies(): boolean {
    const { incumbent, ties } = this;
    if (!ties) return false;
    incumbent.stage = "resource";
    let search: GraphSearch | undefined;
    for (const { cost, domains } of ties) {
      if (isBelow(incumbent.score.cost, cost)) continue;
      search ??= new GraphSearch(incumbent);
      if (!search.runWithin(domains)) break;
    }
    return true;
  }

  refutes(demands: Demands): boolean {
    this.choices.reopen(0);
    for (let round = 0; round < 4; round++) {
      this.sweep();
      if (!this.narrow(demands) || !this.prices.narrow(demands)) return true;
    }
    return false;
  }

  private currentDemands(): Demands {
    return this.incumbent.demands({ allowsTies: this.ties !== undefined });
  }

  private setAsideTie(): boolean {
    const { aim, score } = this.incumbent;
    if (!this.ties || score.miss > 0) return false;
    const cost = aim.maximize ? -this.most.of(aim.measure).outcome : this.least.of(aim.measure).outcome;
    if (isBelow(cost, score.cost)) return false;
    this.ties = this.ties.filter((tie) => !isBelow(score.cost, tie.cost));
    // A branch with one plan left needs no second look, as that plan has been offered.
    if (this.mostStrained() >= 0) this.ties.push({ cost, domains: this.choices.domains() });
    if (this.ties.length > MOST_TIES) {
      this.ties = undefined;
      this.demands = this.currentDemands();
    }
    return true;
  }

  /** Closes options until no bound has more to say, trying the cheapest plan on the way. False if none is left. */
  private settle(): boolean {
    const { choices, incumbent, prices, plan } = this;
    while (!incumbent.isSpent) {
      const { mark } = choices;
      this.sweep();
      if (incumbent.isHopeless)
        this.demands = incumbent.demands({ bestCase: (limit) => this.bestCase(limit) });
      if (!this.narrow(this.demands)) return false;
      if (choices.mark !== mark) continue;
      incumbent.work += choices.sweepWork;
      if (!prices.narrow(this.demands)) return false;
      for (let node = 0; node < plan.length; node++)
        plan[node] = this.singles[prices.cheapest[node] as number] as Option[];
      const isBest = incumbent.offer(plan);
      prices.learn(incumbent.offered, this.demands);
      if (isBest) this.demands = this.currentDemands();
      else if (choices.mark === mark) break;
    }
    return true;
  }

  private sweep(): void {
    this.incumbent.work += this.least.sweep(this.choices) + this.most.sweep(this.choices);
  }

  private bestCase({ kind, measure }: Limit): number {
    return (kind === "atMost" ? this.least : this.most).of(measure).outcome;
  }

  private narrow({ atLeast, atMost }: Demands): boolean {
    this.choices.strain.fill(0);
    if (!this.most.narrow(atLeast) || !this.least.narrow(atMost)) return false;
    const { precision } = atLeast;
    const { loss, relativeLoss, prices } = this;
    if (!loss || precision <= 0) return true;
    if (!relativeLoss) return loss.narrow(prices.weakestEnd(precision), precision);
    this.incumbent.work += relativeLoss.sweepWork;
    return relativeLoss.narrow(precision, prices.cheapest);
  }

  /** The undecided node whose every option uses up the most room, or -1 if all are decided. */
  private mostStrained(): number {
    const { first, isOpen, openCount, strain } = this.choices;
    let chosen = -1;
    let highest = 0;
    for (let node = 0; node < openCount.length; node++) {
      if (openCount[node] === 1) continue;
      let least = Infinity;
      let most = 0;
      for (let slot = first[node] as number, end = first[node + 1] as number; slot < end; slot++) {
        if (isOpen[slot] === 0) continue;
        least = Math.min(least, strain[slot] as number);
        most = Math.max(most, strain[slot] as number);
      }
      const rating = least + WORST_STRAIN_WEIGHT * most;
      if (chosen < 0 || rating > highest) [chosen, highest] = [node, rating];
    }
    return chosen;
  }
}
