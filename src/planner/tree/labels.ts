import type { Measure } from "../../core/behavior.ts";

/** A label is a plan for one subtree: a row of these numbers. */
export const PRECISION = 0;
export const SIZE = 1;
export const FREQUENCY = 2;
export const DELAY = 3;
export const RESOURCE = 4;
export const LOAD = 5;
/** The row that it came from on the left, and the row on the right or else the option taken. */
export const LEFT = 6;
export const RIGHT = 7;
/** Delay and resource with what the label's size is sure to add to them, which is what dominance compares. */
export const DELAY_DUE = 8;
export const RESOURCE_DUE = 9;
export const STRIDE = 10;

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
  cells = new Float64Array(0);
  end = 0;

  /** Makes room for a row at `end`. It counts only once `end` is moved past it. */
  reserve(): Float64Array {
    if (this.end === this.cells.length) {
      const larger = new Float64Array(2 * this.end || 64 * STRIDE);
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
