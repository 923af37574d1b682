import { type Key, PRECISION } from "./labels.ts";

/** Well past the tolerance within which two plans tie. */
const CLEAR_LEAD = 1 + 1e-9;
/** Below this many rows, an insertion sort beats merging. */
const SHORT_RUN = 12;

interface Meter {
  work: number;
  readonly isSpent: boolean;
}

export function isClearlyAhead(cells: Float64Array, row: number, other: number): boolean {
  return (cells[row + PRECISION] as number) > (cells[other + PRECISION] as number) * CLEAR_LEAD;
}

export function dominates(cells: Float64Array, row: number, other: number, keys: readonly Key[]): boolean {
  for (let key = keys.length - 1; key >= 0; key--) {
    const { column, sign } = keys[key] as Key;
    if (sign * (cells[row + column] as number) > sign * (cells[other + column] as number)) return false;
  }
  return true;
}

function isBefore(cells: Float64Array, row: number, other: number, keys: readonly Key[]): boolean {
  for (let key = 0; key < keys.length; key++) {
    const { column, sign } = keys[key] as Key;
    const first = cells[row + column] as number;
    const second = cells[other + column] as number;
    if (first !== second) return first < second === sign > 0;
  }
  return false;
}

/** A merge sort of its own, since calling back from the built-in one took most of a search's time. */
export function sortRows(cells: Float64Array, rows: number[], keys: readonly Key[]): number[] {
  for (let index = 1; index < rows.length; index++) {
    const row = rows[index] as number;
    let place = index;
    for (; place % SHORT_RUN > 0 && isBefore(cells, row, rows[place - 1] as number, keys); place--)
      rows[place] = rows[place - 1] as number;
    rows[place] = row;
  }
  let from = rows;
  let to = rows.length > SHORT_RUN ? rows.slice() : rows;
  for (let run = SHORT_RUN; run < rows.length; run *= 2) {
    for (let start = 0; start < rows.length; start += 2 * run) {
      const middle = Math.min(start + run, rows.length);
      const end = Math.min(middle + run, rows.length);
      for (let place = start, left = start, right = middle; place < end; place++) {
        const takesRight =
          left === middle ||
          (right < end && isBefore(cells, from[right] as number, from[left] as number, keys));
        to[place] = from[takesRight ? right++ : left++] as number;
      }
    }
    [from, to] = [to, from];
  }
  return from;
}

/** The points that no other is at or below in both x and y. */
class Staircase {
  private readonly xs: number[] = [];
  private readonly ys: number[] = [];

  get length(): number {
    return this.xs.length;
  }

  covers(x: number, y: number): boolean {
    const past = this.firstPast(x);
    return past > 0 && (this.ys[past - 1] as number) <= y;
  }

  add(x: number, y: number): void {
    const { xs, ys } = this;
    const start = this.firstPast(x);
    if (start > 0 && (ys[start - 1] as number) <= y) return;
    let end = start;
    while (end < ys.length && (ys[end] as number) >= y) end++;
    if (end === start) {
      for (let stair = xs.length; stair > start; stair--) {
        xs[stair] = xs[stair - 1] as number;
        ys[stair] = ys[stair - 1] as number;
      }
    } else if (end > start + 1) {
      xs.splice(start + 1, end - start - 1);
      ys.splice(start + 1, end - start - 1);
    }
    xs[start] = x;
    ys[start] = y;
  }

  private firstPast(x: number): number {
    let low = 0;
    for (let high = this.xs.length; low < high; ) {
      const middle = (low + high) >> 1;
      if ((this.xs[middle] as number) <= x) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/**
 * The rows that no other is as good as in every key, sorted by the first. In that order only earlier rows can
 * dominate, and a staircase of their next two keys tells at once whether any might. With `needsLead`, the first key
 * is precision, and a row dominates only those that it is clearly ahead of.
 */
export function sift(
  cells: Float64Array,
  rows: number[],
  keys: readonly Key[],
  needsLead: boolean,
  meter: Meter,
): number[] {
  if (keys.length === 0) return rows.slice(0, 1);
  const across = keys[1] ?? (keys[0] as Key);
  const down = keys[2] ?? across;
  const xOf = (row: number): number => across.sign * (cells[row + across.column] as number);
  const yOf = (row: number): number => down.sign * (cells[row + down.column] as number);
  const stairs = new Staircase();
  const kept: number[] = [];
  let rivals = 0;
  meter.work += rows.length * (34 - Math.clz32(rows.length));
  for (const row of sortRows(cells, rows, keys)) {
    for (
      ;
      rivals < kept.length && (!needsLead || isClearlyAhead(cells, kept[rivals] as number, row));
      rivals++
    ) {
      stairs.add(xOf(kept[rivals] as number), yOf(kept[rivals] as number));
      meter.work += stairs.length >> 4;
    }
    if (stairs.covers(xOf(row), yOf(row))) {
      if (keys.length <= 3) continue;
      let rival = rivals - 1;
      while (rival >= 0 && !dominates(cells, kept[rival] as number, row, keys)) rival--;
      meter.work += (rivals - rival) >> 1;
      if (rival >= 0) continue;
    }
    // The pass will be given up, so what it keeps no longer matters.
    if (meter.isSpent) break;
    kept.push(row);
  }
  return kept;
}
