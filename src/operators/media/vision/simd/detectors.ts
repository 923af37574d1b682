import type { Color } from "../../color.ts";
import type { Grid } from "../grid.ts";
import { reachIn } from "../pixel-loops.ts";
import type { RegionFinder } from "../regions.ts";
import { findRuns, samplesOf } from "./samples.ts";
import { scratchSpace } from "./workspace.ts";

export function findColor(
  grid: Grid,
  [red, green, blue]: Color,
  radiusSquared: number,
  finder: RegionFinder,
): void {
  const space = scratchSpace();
  findRuns(space, grid, 0, finder, (samples, marks, edges) =>
    space.kernels.findColor(samples, grid.columns, marks, edges, red, green, blue, radiusSquared),
  );
}

export function countLevels(grid: Grid, flip: number): Int32Array {
  const space = scratchSpace();
  const counts = new Int32Array(256);
  const address = space.place(counts);
  const samples = samplesOf(space, grid, 0);
  for (let row = 0; row < grid.rows; row++)
    space.kernels.countLevels(samples(row), grid.columns, flip, address);
  counts.set(space.words.subarray(address / 4, address / 4 + counts.length));
  return counts;
}

export function findFigures(grid: Grid, threshold: number, flip: number, finder: RegionFinder): void {
  const space = scratchSpace();
  const { columns, rows } = grid;
  const reach = reachIn(grid);
  findRuns(space, grid, reach, finder, (samples, marks, edges, row) => {
    // The last rows have none below, and a row never differs from itself.
    const below = row + reach < rows ? samples + reach * 3 * columns : samples;
    return space.kernels.findFigures(samples, columns, marks, edges, below, reach, threshold, flip);
  });
}
