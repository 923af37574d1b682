import type { Color } from "../../color.ts";
import { brightness, reachIn } from "../figures.ts";
import type { Grid } from "../grid.ts";
import type { RegionFinder } from "../regions.ts";
import { findRuns } from "./runs.ts";

export function findColor(grid: Grid, color: Color, radiusSquared: number, finder: RegionFinder): void {
  const { channel } = grid;
  const { data } = grid.frame;
  findRuns(grid, finder, (at) => {
    const red = (data[at] as number) - color[0];
    const green = (data[at + channel] as number) - color[1];
    const blue = (data[at + 2 * channel] as number) - color[2];
    return red * red + green * green + blue * blue <= radiusSquared;
  });
}

export function findFigures(grid: Grid, threshold: number, flip: number, finder: RegionFinder): void {
  const { columns, rows, channel } = grid;
  const { data } = grid.frame;
  const reach = reachIn(grid);
  const right = reach * grid.stride;
  const down = grid.rowStart(reach) - grid.rowStart(0);

  /** Whether the pixel at `other` is also part of a figure, but of another hue. Shading makes no difference. */
  function isOtherFigure(at: number, other: number): boolean {
    const there = brightness(data, other, channel, flip);
    if (there <= threshold) return false;
    const here = brightness(data, at, channel, flip);
    let difference = 0;
    for (let offset = 0; offset < 3 * channel; offset++) {
      difference += Math.abs(
        ((data[at + offset] as number) ^ flip) * there - ((data[other + offset] as number) ^ flip) * here,
      );
    }
    return 5 * difference > 2 * here * there;
  }

  findRuns(
    grid,
    finder,
    (at, column, row) =>
      brightness(data, at, channel, flip) > threshold &&
      !(column + reach < columns && isOtherFigure(at, at + right)) &&
      !(row + reach < rows && isOtherFigure(at, at + down)),
  );
}
