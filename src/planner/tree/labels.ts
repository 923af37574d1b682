import type { Measure } from "../../core/behavior.ts";

/** A label is a plan for one subtree: a row of these numbers. */
export const PRECISION = 0;
export const SIZE = 1;
export const FREQUENCY = 2;
export const DELAY = 3;
export const RESOURCE = 4;
export const LOAD = 5;
/** The sum of the misses of nodes' capacities. */
export const OVERLOAD = 6;
/** The row that it came from on the left, and the row on the right or else the option taken. */
export const LEFT = 7;
export const RIGHT = 8;
export const STRIDE = 9;

export const COLUMN: Readonly<Record<Measure, number>> = {
  precision: PRECISION,
  size: SIZE,
  frequency: FREQUENCY,
  delay: DELAY,
  resource: RESOURCE,
  load: LOAD,
};

/** A column that dominance compares, with the sign that makes less better. */
export interface Key {
  readonly column: number;
  readonly sign: 1 | -1;
}

/** Labels in one growing array. A row is named by its offset. */
export class Rows {
  cells = new Float64Array(64 * STRIDE);
  end = 0;

  /** Makes room for a row at `end`. It counts only once `end` is moved past it. */
  reserve(): Float64Array {
    if (this.end === this.cells.length) {
      const larger = new Float64Array(2 * this.end);
      larger.set(this.cells);
      this.cells = larger;
    }
    return this.cells;
  }

  rows(): number[] {
    const rows: number[] = [];
    for (let row = 0; row < this.end; row += STRIDE) rows.push(row);
    return rows;
  }

  copy(from: Rows, row: number): void {
    const cells = this.reserve();
    for (let column = 0; column < STRIDE; column++) cells[this.end++] = from.cells[row + column] as number;
  }
}

function sortedRows(rows: Rows, keys: readonly Key[]): number[] {
  const { cells } = rows;
  return rows.rows().sort((a, b) => {
    for (const { column, sign } of keys) {
      const first = cells[a + column] as number;
      const second = cells[b + column] as number;
      if (first !== second) return first < second ? -sign : sign;
    }
    return 0;
  });
}

/**
 * The rows that no other is as good as in every key, sorted by the first. In that order only earlier rows can
 * dominate, and a staircase of the kept rows' next two keys tells at once whether any might.
 */
export function undominated(
  rows: Rows,
  keys: readonly Key[],
  meter: { work: number; readonly isSpent: boolean },
): number[] {
  const { cells } = rows;
  const across = keys[1] ?? (keys[0] as Key);
  const down = keys[2] ?? across;
  const kept: number[] = [];
  const stairX: number[] = [];
  const stairY: number[] = [];
  const isDominated = (row: number): boolean => {
    for (let index = kept.length - 1; index >= 0; index--) {
      const other = kept[index] as number;
      let key = keys.length - 1;
      for (; key > 0; key--) {
        const { column, sign } = keys[key] as Key;
        if (sign * (cells[other + column] as number) > sign * (cells[row + column] as number)) break;
      }
      if (key > 0) continue;
      meter.work += kept.length - index;
      return true;
    }
    meter.work += kept.length;
    return false;
  };
  meter.work += (rows.end / STRIDE) * (33 - Math.clz32(rows.end / STRIDE)) * 2;
  for (const row of sortedRows(rows, keys)) {
    const x = across.sign * (cells[row + across.column] as number);
    const y = down.sign * (cells[row + down.column] as number);
    let low = 0;
    for (let high = stairX.length; low < high; ) {
      const middle = (low + high) >> 1;
      if ((stairX[middle] as number) <= x) low = middle + 1;
      else high = middle;
    }
    if (low > 0 && (stairY[low - 1] as number) <= y) {
      if (keys.length > 3 && (meter.isSpent || !isDominated(row))) kept.push(row);
      continue;
    }
    let past = low;
    while (past < stairY.length && (stairY[past] as number) >= y) past++;
    if (past === low + 1) {
      stairX[low] = x;
      stairY[low] = y;
    } else {
      stairX.splice(low, past - low, x);
      stairY.splice(low, past - low, y);
      meter.work += stairX.length >> 6;
    }
    kept.push(row);
  }
  return kept;
}
