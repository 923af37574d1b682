import type { Measure } from "../../core/behavior.ts";
import type { Demands, Incumbent } from "../incumbent.ts";
import { COSTS, type CostMeasure, FLOWS } from "../rules.ts";
import { COLUMN, FREQUENCY, PRECISION, SIZE } from "./labels.ts";
import type { Range } from "./steps.ts";
import { Tail, type Tree } from "./tails.ts";
import { bestTrade, Trade } from "./trade.ts";
import { windowOf } from "./windows.ts";

const PRICE_HOLDS_WITHIN = 0.02;

interface Check<Bound> {
  readonly bound: Bound;
  readonly column: number;
  readonly most: number;
}

function isOutside({ least, most }: Range, step: number, value: number): boolean {
  return value < (least[step] as number) || value > (most[step] as number);
}

/** Tells whether a label can still lead to a plan that meets the demands. */
export class LabelBounds {
  private readonly tree: Tree;
  private readonly incumbent: Incumbent;
  private readonly tails = new Map<CostMeasure, Tail>();
  private readonly prices = new Map<CostMeasure, { limit: number; price: number }>();
  private windows: readonly [precision: Range, size: Range, frequency: Range] | undefined;
  private costs: Check<Tail>[] = [];
  private trades: Check<Trade>[] = [];

  constructor(tree: Tree, incumbent: Incumbent) {
    this.tree = tree;
    this.incumbent = incumbent;
  }

  /** Trades take time to price, so they are left out of a first quick pass. */
  prepare(demands: Demands, withTrades: boolean): void {
    const { tree } = this;
    const { down } = this.incumbent.pulls();
    const tails = COSTS.filter((measure) => down.has(measure)).map((measure) =>
      this.tailOf(measure, demands.atMost[measure]),
    );
    const precision = windowOf(tree, "precision", demands);
    this.windows = [precision, windowOf(tree, "size", demands, tails), windowOf(tree, "frequency", demands)];
    this.costs = tails.map((bound) => ({
      bound,
      column: COLUMN[bound.measure],
      most: demands.atMost[bound.measure],
    }));
    this.trades = [];
    this.incumbent.work += 12 * tree.steps.length;
    if (!withTrades || demands.atLeast.precision <= 0) return;
    for (const { bound: tail, column, most } of this.costs) {
      if (most === Infinity) continue;
      const bound = this.tradeOf(tail, precision.least, most);
      this.trades.push({ bound, column, most: bound.allowance });
    }
  }

  /** The quick part of `admits`, for a label that is not yet written. */
  mayAdmit(step: number, precision: number, size: number): boolean {
    const windows = this.windows as readonly [Range, Range, Range];
    return !isOutside(windows[0], step, precision) && !isOutside(windows[1], step, size);
  }

  admits(step: number, cells: Float64Array, row: number): boolean {
    const windows = this.windows as readonly [Range, Range, Range];
    const precision = cells[row + PRECISION] as number;
    const size = cells[row + SIZE] as number;
    if (!this.mayAdmit(step, precision, size)) return false;
    if (isOutside(windows[2], step, cells[row + FREQUENCY] as number)) return false;
    for (const { bound, column, most } of this.costs) {
      if ((cells[row + column] as number) + bound.after(step, size) > most) return false;
    }
    for (const { bound, column, most } of this.trades) {
      if (bound.bound(step, precision, size, cells[row + column] as number) > most) return false;
    }
    return true;
  }

  /** Whether one demand alone is out of every plan's reach. */
  refutesAtOnce({ atLeast, atMost }: Demands): boolean {
    const { tree } = this;
    const root = tree.steps.length - 1;
    for (const flow of FLOWS) {
      if (atLeast[flow] > 0 && atLeast[flow] > (tree.range(flow).most[root] as number)) return true;
      if (atMost[flow] < Infinity && atMost[flow] < (tree.range(flow).least[root] as number)) return true;
    }
    return COSTS.some(
      (cost) => atMost[cost] < Infinity && this.tailOf(cost, atMost[cost]).overall() > atMost[cost],
    );
  }

  /** Whether the demands last prepared for are out of reach together. */
  tradesRefute(): boolean {
    return this.trades.some(({ bound, most }) => bound.tail.overall() > most);
  }

  /** A figure that rises with the least or most that a label lets a measure of the outcome be. */
  outlook(measure: Measure, isLeast: boolean, step: number, cells: Float64Array, row: number): number {
    const tail = isLeast ? this.tails.get(measure as CostMeasure) : undefined;
    return (
      (cells[row + COLUMN[measure]] as number) + (tail ? tail.after(step, cells[row + SIZE] as number) : 0)
    );
  }

  /** The label's Lagrangian bound, where there is one. Less is more promising. */
  promise(step: number, cells: Float64Array, row: number): number | undefined {
    const trade = this.trades[0];
    const precision = cells[row + PRECISION] as number;
    return trade?.bound.bound(
      step,
      precision,
      cells[row + SIZE] as number,
      cells[row + trade.column] as number,
    );
  }

  tailOf(measure: CostMeasure, limit: number): Tail {
    let tail = this.tails.get(measure);
    if (!tail || tail.ceiling < limit) {
      tail = new Tail(this.tree, measure, limit);
      this.tails.set(measure, tail);
      this.incumbent.work += tail.work;
    }
    return tail;
  }

  /** The best price depends on the limit alone, so it is searched for again only when that has moved. */
  private tradeOf(tail: Tail, needed: readonly number[], limit: number): Trade {
    const known = this.prices.get(tail.measure);
    if (known && Math.abs(known.limit - limit) <= PRICE_HOLDS_WITHIN * limit) {
      const trade = new Trade(this.tree, tail, needed, limit, known.price);
      this.incumbent.work += trade.tail.work;
      return trade;
    }
    const { trade, work } = bestTrade(this.tree, tail, needed, limit);
    this.incumbent.work += work;
    this.prices.set(tail.measure, { limit, price: trade.price });
    return trade;
  }
}
