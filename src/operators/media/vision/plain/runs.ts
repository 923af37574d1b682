import type { Grid } from "../grid.ts";
import type { RegionFinder } from "../regions.ts";

/** Tests each sample once, in order, by the index of its first byte. Gives `finder` those that pass, and counts them. */
export function findRuns(
  grid: Grid,
  finder: RegionFinder,
  passes: (at: number, column: number, row: number) => boolean,
): number {
  const { columns, rows, stride } = grid;
  let count = 0;
  for (let row = 0; row < rows; row++) {
    let start = 0;
    for (let column = 0, at = grid.rowStart(row); column <= columns; column++, at += stride) {
      if (column < columns && passes(at, column, row)) continue;
      if (column > start) finder.add(row, start, column);
      count += column - start;
      start = column + 1;
    }
  }
  return count;
}
