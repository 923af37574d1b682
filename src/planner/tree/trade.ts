import type { Option } from "../model.ts";
import { precisionAt, times } from "../rules.ts";
import { precisionSlope } from "../slopes.ts";
import { inputOf, type Step } from "./steps.ts";
import { Tail, type Tree } from "./tails.ts";

/** The search for a price spans this factor each way from its first guess, and narrows this many times. */
const PRICE_SPAN = 100;
const NARROWINGS = 5;
const GOLDEN = (Math.sqrt(5) - 1) / 2;

/** The least share of a fall in log input, from `most` down to `least`, that shows in the log of `output`. */
function elasticity(output: number, slope: number, least: number, most: number): number {
  if (output <= slope * most * (1 + 1e-15) || least >= most) return slope > 0 ? 1 : 0;
  if (least <= 0) return 0;
  return -Math.log1p((-slope * (most - least)) / output) / Math.log1p((most - least) / least);
}

/** For each step, the least share of its loss in log precision that reaches the root. */
function influences(tree: Tree, needed: readonly number[]): number[] {
  const { steps } = tree;
  const { least, most } = tree.range("precision");
  const influence = steps.map(() => 1);
  const passOn = (index: number, input: number, output: number, slope: number): number => {
    const floor = Math.max(least[input] as number, needed[input] as number);
    return (influence[index] as number) * elasticity(output, slope, floor, most[input] as number);
  };
  for (let index = steps.length - 1; index >= 0; index--) {
    const step = steps[index] as Step;
    const { left, right } = step;
    if (left < 0) continue;
    if (right < 0) {
      const input = inputOf(step, "precision", most);
      for (const { precision } of step.options) {
        const slope = precisionSlope(precision, input) / step.divisor.precision;
        influence[left] = Math.min(
          influence[left] as number,
          passOn(index, left, precisionAt(precision, input), slope),
        );
      }
      continue;
    }
    const how = step.combine.precision;
    for (const [one, other] of [[left, right] as const, [right, left] as const]) {
      const beside = most[other] as number;
      const isIgnored =
        how === "max" ||
        (how === "lead" && one === right) ||
        (how === "min" && beside < (most[one] as number));
      influence[one] = passOn(
        index,
        one,
        most[index] as number,
        isIgnored ? 0 : how === "product" ? beside : 1,
      );
    }
  }
  return influence;
}

/**
 * A Lagrangian bound. A plan within both a limit on a cost and a floor on precision is also within their sum,
 * at any price for lost log precision. That sum adds up over steps like any cost, so it has an exact tail.
 */
export class Trade {
  readonly tail: Tail;
  readonly price: number;
  /** The most that the priced sum may be. */
  readonly allowance: number;
  private readonly most: readonly number[];
  private readonly influence: readonly number[];
  private readonly tree: Tree;

  constructor(tree: Tree, cost: Tail, needed: readonly number[], limit: number, price: number) {
    this.tree = tree;
    this.price = price;
    this.most = tree.range("precision").most;
    this.influence = influences(tree, needed);
    const root = needed.length - 1;
    this.allowance = (limit + this.priced(root, needed[root] as number)) * (1 + 1e-13) + price * 1e-13;
    this.tail = new Tail(tree, cost.measure, this.allowance, (step, option) => this.surcharge(step, option));
  }

  /** The least priced sum of any plan that goes on from a label. */
  bound(step: number, precision: number, size: number, cost: number): number {
    return cost + this.priced(step, precision) + this.tail.after(step, size);
  }

  private priced(step: number, precision: number): number {
    const most = this.most[step] as number;
    return precision < most
      ? times(this.price * (this.influence[step] as number), Math.log(most / precision))
      : 0;
  }

  private surcharge(index: number, option: Option): number {
    const input = inputOf(this.tree.steps[index] as Step, "precision", this.most);
    return this.priced(index, precisionAt(option.precision, input));
  }
}

/** The trade whose price proves the most about precision within `limit`, by golden-section search. */
export function bestTrade(
  tree: Tree,
  cost: Tail,
  needed: readonly number[],
  limit: number,
): { trade: Trade; work: number } {
  const guess = Math.log(Math.min(1e200, Math.max(1e-200, limit / 4)));
  let work = 0;
  const tryAt = (logPrice: number): { logPrice: number; trade: Trade; loss: number } => {
    const trade = new Trade(tree, cost, needed, limit, Math.exp(logPrice));
    work += trade.tail.work;
    return { logPrice, trade, loss: (trade.tail.overall() - limit) / trade.price };
  };
  let low = guess - Math.log(PRICE_SPAN);
  let high = guess + Math.log(PRICE_SPAN);
  let lower = tryAt(high - GOLDEN * (high - low));
  let upper = tryAt(low + GOLDEN * (high - low));
  for (let round = 0; round < NARROWINGS; round++) {
    if (lower.loss > upper.loss) {
      [high, upper] = [upper.logPrice, lower];
      lower = tryAt(high - GOLDEN * (high - low));
    } else {
      [low, lower] = [lower.logPrice, upper];
      upper = tryAt(low + GOLDEN * (high - low));
    }
  }
  return { trade: (lower.loss > upper.loss ? lower : upper).trade, work };
}
