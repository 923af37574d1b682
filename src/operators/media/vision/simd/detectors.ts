import type { Color } from "../../color.ts";
import { reachIn } from "../figures.ts";
import type { Grid } from "../grid.ts";
import type { RegionFinder } from "../regions.ts";
import { findRuns } from "./samples.ts";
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
