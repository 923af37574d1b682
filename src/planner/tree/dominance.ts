import type { Measure } from "../../core/behavior.ts";
import type { Incumbent, Pulls } from "../incumbent.ts";
import { COSTS, type CostMeasure, times } from "../rules.ts";
import { costSlope, flowSlope, precisionSlope } from "../slopes.ts";
import {
  COLUMN,
  DELAY,
  DELAY_DUE,
  type Key,
  RESOURCE,
  RESOURCE_DUE,
  type Rows,
  SIZE,
  STRIDE,
} from "./labels.ts";
import { dominates, isClearlyAhead, sift } from "./sift.ts";
import { inputOf, type Step } from "./steps.ts";
import type { Tree } from "./tails.ts";

const COMPARED = { ...COLUMN, delay: DELAY_DUE, resource: RESOURCE_DUE };

function readsSize(steps: readonly Step[], cost: CostMeasure): boolean {
  return steps.some(({ options }) =>
    options.some((option) => {
      const { curve, perInput, perOutput } = cost === "delay" ? option.delay : option.resource;
      return curve !== undefined || perInput + perOutput > 0;
    }),
  );
}

/** For each step, what a byte of its output is sure to cost downstream, whatever is chosen there. */
function costsPerByte(steps: readonly Step[], cost: "delay" | "resource"): number[] {
  const perByte = steps.map(() => 0);
  for (let index = steps.length - 1; index >= 0; index--) {
    const { left, right, options } = steps[index] as Step;
    const after = perByte[index] as number;
    let least = right < 0 ? Number.MAX_VALUE : after;
    for (const option of options) {
      const gain = flowSlope(option.size);
      least = Math.min(least, costSlope(option[cost], gain) + times(gain, after));
    }
    if (left >= 0) perByte[left] = least;
    if (right >= 0) perByte[right] = least;
  }
  return perByte;
}

/** Whether more precision at any step always gives more at the root. */
function passesPrecisionOn(tree: Tree): boolean {
  const { least, most } = tree.range("precision");
  return tree.steps.every((step, index) => {
    if (!((least[index] as number) > 0)) return false;
    if (step.right >= 0) return ["mean", "sum", "product"].includes(step.combine.precision);
    const input = inputOf(step, "precision", most);
    return step.left < 0 || step.options.every(({ precision }) => precisionSlope(precision, input) > 0);
  });
}

/** A measure pulled both ways is a key twice, so that only labels equal in it are compared. */
function keysOf(steps: readonly Step[], { up, down }: Pulls): Key[] {
  const keys: Key[] = [];
  for (const [pulled, sign] of [[up, -1] as const, [down, 1] as const]) {
    const measures = new Set<Measure>(pulled);
    if (COSTS.some((cost) => pulled.has(cost) && readsSize(steps, cost))) measures.add("size");
    if (pulled.has("load")) measures.add("frequency");
    for (const measure of measures) keys.push({ column: COMPARED[measure], sign });
  }
  return keys.sort((a, b) => a.column - b.column);
}

/** Which labels can stand in for others. That depends on the goal: a measure counts only the way it is pulled. */
export class Dominance {
  /** Whether a pass also finds the least resource among the most precise plans. */
  readonly breaksTies: boolean;
  private readonly incumbent: Incumbent;
  private readonly keys: readonly Key[];
  /** Enough for a label that is clearly more precise, whatever its resource. */
  private readonly looseKeys: readonly Key[];
  private readonly keysBesideDelay: readonly Key[];
  private readonly looseKeysBesideDelay: readonly Key[];
  private readonly delayPerByte: readonly number[];
  private readonly resourcePerByte: readonly number[];

  constructor(tree: Tree, incumbent: Incumbent) {
    const { steps } = tree;
    const { aim, stage } = incumbent;
    const pulls = incumbent.pulls("cost");
    const wantsPrecision = aim.measure === "precision" && aim.maximize && !pulls.down.has("precision");
    this.breaksTies =
      wantsPrecision && (incumbent.mindsTies || stage === "resource") && passesPrecisionOn(tree);
    this.incumbent = incumbent;
    this.keys = keysOf(steps, incumbent.pulls(this.breaksTies ? "resource" : stage));
    this.looseKeys = keysOf(steps, pulls);
    const isKept = ({ column, sign }: Key): boolean => column !== DELAY_DUE || sign < 0;
    this.keysBesideDelay = this.keys.filter(isKept);
    this.looseKeysBesideDelay = this.looseKeys.filter(isKept);
    this.delayPerByte = costsPerByte(steps, "delay");
    this.resourcePerByte = costsPerByte(steps, "resource");
  }

  /** Whether `row` does as well as `other` beside a partner that is later than both. */
  replaces(cells: Float64Array, row: number, other: number): boolean {
    const isClear = this.breaksTies && isClearlyAhead(cells, row, other);
    return dominates(cells, row, other, isClear ? this.looseKeysBesideDelay : this.keysBesideDelay);
  }

  /** A smaller label may be dearer so far and still dominate, by what its size is sure to save. */
  undominated(step: number, fresh: Rows): number[] {
    const { cells, end } = fresh;
    for (let row = 0; row < end; row += STRIDE) {
      const size = cells[row + SIZE] as number;
      cells[row + DELAY_DUE] =
        (cells[row + DELAY] as number) + times(size, this.delayPerByte[step] as number);
      cells[row + RESOURCE_DUE] =
        (cells[row + RESOURCE] as number) + times(size, this.resourcePerByte[step] as number);
    }
    if (!this.breaksTies) return sift(cells, fresh.rows(), this.keys, false, this.incumbent);
    const rows = sift(cells, fresh.rows(), this.looseKeys, true, this.incumbent);
    const hasTies = rows.some(
      (row, index) => index > 0 && !isClearlyAhead(cells, rows[index - 1] as number, row),
    );
    return hasTies ? sift(cells, rows, this.keys, false, this.incumbent) : rows;
  }
}
