import type { Measure } from "../../core/behavior.ts";
import { isBetter, missOf, type Score } from "../aim.ts";
import type { Demands, Incumbent, Search } from "../incumbent.ts";
import type { Option } from "../model.ts";
import { COSTS, costAt, flowAt, precisionAt, times } from "../rules.ts";
import { thinned } from "./beam.ts";
import { LabelBounds } from "./bounds.ts";
import { Dominance } from "./dominance.ts";
import {
  COLUMN,
  DELAY,
  FREQUENCY,
  LEFT,
  LOAD,
  PRECISION,
  RESOURCE,
  RIGHT,
  Rows,
  SIZE,
  STRIDE,
} from "./labels.ts";
import { sortRows } from "./sift.ts";
import { joined, type Step } from "./steps.ts";
import { Tree } from "./tails.ts";

/** Narrow passes find good plans, whose demands make the last pass short. Any that drops no label is a proof. */
const WIDTHS = [8, 64, Infinity];
const MOST_CELLS = 2 ** 20 * STRIDE;
const WORK_PER_LABEL = 4;
const BY_DELAY = [{ column: DELAY, sign: 1 }] as const;

/** Finds the best plan for a chain or tree, by carrying to the root each subtree's undominated plans. */
export class TreeSearch implements Search {
  private readonly steps: readonly Step[];
  private readonly tree: Tree;
  private readonly incumbent: Incumbent;
  private readonly bounds: LabelBounds;
  private readonly kept = new Rows();
  private readonly fresh = new Rows();
  /** Where each step's labels start in `kept`. They end where the next step's start. */
  private readonly starts: number[] = [];
  private hasBrokenTies = false;

  constructor(steps: readonly Step[], incumbent: Incumbent) {
    this.steps = steps;
    this.incumbent = incumbent;
    this.tree = new Tree(steps);
    this.bounds = new LabelBounds(this.tree, incumbent);
  }

  /** Follows one label through the tree. With no limits that is often the best plan, and this gives true. */
  glance(): boolean {
    const { bounds, incumbent } = this;
    if (incumbent.stage === "resource" && this.hasOneBest()) return true;
    const demands = incumbent.demands();
    if (bounds.refutesAtOnce(demands)) return true;
    const { aim, model, stage } = incumbent;
    const cost = COSTS.find((measure) => measure === aim.measure && !aim.maximize && aim.limits.length === 0);
    if (cost && stage === "cost" && this.steps.length === model.nodes.length) {
      incumbent.offer(bounds.tailOf(cost, demands.atMost[cost]).cheapestPlan());
      return bounds.refutesAtOnce(incumbent.demands());
    }
    bounds.prepare(demands, false);
    return this.pass(1, undefined) === true || bounds.refutesAtOnce(incumbent.demands());
  }

  run(): boolean {
    const { incumbent } = this;
    const dominance = new Dominance(this.tree, incumbent);
    for (const width of WIDTHS) {
      if (incumbent.isSpent) break;
      if (this.refutes(incumbent.demands({ allowsTies: dominance.breaksTies }))) return true;
      const isWhole = this.pass(width, dominance);
      this.hasBrokenTies = isWhole === true && dominance.breaksTies;
      if (isWhole !== false) return isWhole === true;
    }
    return false;
  }

  breakTies(): boolean {
    return this.hasBrokenTies;
  }

  refutes(demands: Demands): boolean {
    if (this.bounds.refutesAtOnce(demands)) return true;
    this.bounds.prepare(demands, true);
    return this.bounds.tradesRefute();
  }

  /** If only one label at each step can match the objective, ties need no bounds on resource at all. */
  private hasOneBest(): boolean {
    const { incumbent } = this;
    incumbent.stage = "cost";
    this.bounds.prepare(incumbent.demands({ allowsTies: true }), false);
    incumbent.stage = "resource";
    return this.pass(1, undefined) === true;
  }

  /** Whether the pass kept every useful label, or undefined if it ran out of work or room. */
  private pass(width: number, dominance: Dominance | undefined): boolean | undefined {
    const { steps, kept, fresh, starts, incumbent } = this;
    let isWhole = true;
    // Row 0 is what a sensor reads.
    kept.end = 0;
    const sensed = kept.reserve();
    sensed[PRECISION] = sensed[FREQUENCY] = 1;
    kept.end = STRIDE;
    for (let index = 0; index < steps.length; index++) {
      const step = steps[index] as Step;
      starts[index] = kept.end;
      fresh.end = 0;
      const isDone = step.right < 0 ? this.extend(index, step) : this.join(index, step, dominance);
      if (!isDone || kept.end > MOST_CELLS || (width > 1 && incumbent.isSpent)) return undefined;
      if (fresh.end === 0) return isWhole;
      if (index === steps.length - 1) break;
      let rows = dominance ? dominance.undominated(index, fresh) : fresh.rows();
      if (dominance && incumbent.isSpent) return undefined;
      if (rows.length > width) {
        incumbent.work += 20 * rows.length;
        rows = thinned(rows, width, incumbent.aim, this.bounds, index, fresh.cells);
        isWhole = false;
      }
      for (const row of rows) kept.copy(fresh, row);
    }
    this.offerBest();
    return isWhole;
  }

  private extend(index: number, { options, left, divisor }: Step): boolean {
    const { fresh, starts, bounds } = this;
    const from = this.kept.cells;
    const isSensor = left < 0;
    const start = isSensor ? 0 : (starts[left] as number);
    const end = isSensor ? STRIDE : (starts[left + 1] as number);
    this.incumbent.work += ((end - start) / STRIDE) * options.length * WORK_PER_LABEL;
    for (let taken = 0; taken < options.length; taken++) {
      if (fresh.end > MOST_CELLS) return false;
      const option = options[taken] as Option;
      for (let source = start; source < end; source += STRIDE) {
        const cells = fresh.reserve();
        const row = fresh.end;
        const inSize = from[source + SIZE] as number;
        const inRate = (from[source + FREQUENCY] as number) / divisor.frequency;
        const size = flowAt(option.size, isSensor ? 1 : inSize);
        const rate = flowAt(option.frequency, inRate);
        const resource = costAt(option.resource, inSize, size);
        const load = times(resource, isSensor ? rate : inRate) / 1000;
        cells[row + PRECISION] = precisionAt(
          option.precision,
          (from[source + PRECISION] as number) / divisor.precision,
        );
        cells[row + SIZE] = size;
        cells[row + FREQUENCY] = rate;
        cells[row + DELAY] = (from[source + DELAY] as number) + costAt(option.delay, inSize, size);
        cells[row + RESOURCE] = (from[source + RESOURCE] as number) + resource;
        cells[row + LOAD] = (from[source + LOAD] as number) + load;
        cells[row + LEFT] = source;
        cells[row + RIGHT] = taken;
        if (bounds.admits(index, cells, row)) fresh.end += STRIDE;
      }
    }
    return true;
  }

  /**
   * A pair's delay is that of its later label. So labels are taken in order of delay, and each is paired only with
   * those earlier ones of the other side that are undominated in the other keys.
   */
  private join(index: number, { left, right, combine }: Step, dominance: Dominance | undefined): boolean {
    const { fresh, starts, incumbent } = this;
    const from = this.kept.cells;
    const rows: number[] = [];
    for (const side of [left, right]) {
      for (let row = starts[side] as number; row < (starts[side + 1] as number); row += STRIDE)
        rows.push(row);
    }
    const lefts: number[] = [];
    const rights: number[] = [];
    for (const row of sortRows(from, rows, BY_DELAY)) {
      if (fresh.end > MOST_CELLS || (rows.length > 2 && incumbent.isSpent)) return false;
      const isLeft = row >= (starts[left] as number) && row < (starts[left + 1] as number);
      const own = isLeft ? lefts : rights;
      const partners = isLeft ? rights : lefts;
      incumbent.work += own.length + partners.length * WORK_PER_LABEL;
      if (dominance) {
        let count = 0;
        for (const other of own) if (!dominance.replaces(from, row, other)) own[count++] = other;
        own.length = count;
      }
      own.push(row);
      for (const partner of partners)
        this.pair(index, combine, isLeft ? row : partner, isLeft ? partner : row);
    }
    return true;
  }

  private pair(index: number, combine: Step["combine"], one: number, other: number): void {
    const from = this.kept.cells;
    const precision = joined(
      combine.precision,
      from[one + PRECISION] as number,
      from[other + PRECISION] as number,
    );
    const size = (from[one + SIZE] as number) + (from[other + SIZE] as number);
    if (!this.bounds.mayAdmit(index, precision, size)) return;
    const cells = this.fresh.reserve();
    const row = this.fresh.end;
    cells[row + PRECISION] = precision;
    cells[row + SIZE] = size;
    cells[row + FREQUENCY] = joined(
      combine.frequency,
      from[one + FREQUENCY] as number,
      from[other + FREQUENCY] as number,
    );
    cells[row + DELAY] = Math.max(from[one + DELAY] as number, from[other + DELAY] as number);
    for (let column = RESOURCE; column <= LOAD; column++) {
      cells[row + column] = (from[one + column] as number) + (from[other + column] as number);
    }
    cells[row + LEFT] = one;
    cells[row + RIGHT] = other;
    if (this.bounds.admits(index, cells, row)) this.fresh.end += STRIDE;
  }

  private scoreOf(row: number): Score {
    const { aim } = this.incumbent;
    const value = (measure: Measure): number => this.fresh.cells[row + COLUMN[measure]] as number;
    let miss = 0;
    for (const limit of aim.limits) miss += missOf(limit, value(limit.measure));
    return { miss, cost: (aim.maximize ? -1 : 1) * value(aim.measure), resource: value("resource") };
  }

  /** Traces the root's best label back to the options that made it. */
  private offerBest(): void {
    const { steps, kept, fresh } = this;
    let best = 0;
    let bestScore = this.scoreOf(best);
    for (let row = STRIDE; row < fresh.end; row += STRIDE) {
      const score = this.scoreOf(row);
      if (isBetter(score, bestScore)) [best, bestScore] = [row, score];
    }
    const rows = steps.map(() => kept.end);
    kept.copy(fresh, best);
    const choice = [...this.incumbent.model.domains];
    for (let index = steps.length - 1; index >= 0; index--) {
      const { node, options, left, right } = steps[index] as Step;
      const row = rows[index] as number;
      if (left >= 0) rows[left] = kept.cells[row + LEFT] as number;
      if (right >= 0) rows[right] = kept.cells[row + RIGHT] as number;
      else choice[node] = [options[kept.cells[row + RIGHT] as number] as Option];
    }
    this.incumbent.offer(choice);
  }
}
