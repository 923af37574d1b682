import type { Color } from "../../color.ts";
import type { Grid } from "../grid.ts";
import { reachIn } from "../pixel-loops.ts";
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

function brightness(data: Uint8Array, at: number, channel: number, flip: number): number {
  return Math.max(
    (data[at] as number) ^ flip,
    (data[at + channel] as number) ^ flip,
    (data[at + 2 * channel] as number) ^ flip,
  );
}

export function countLevels(grid: Grid, flip: number): Int32Array {
  const counts = new Int32Array(256);
  for (let row = 0; row < grid.rows; row++) {
    for (let column = 0, at = grid.rowStart(row); column < grid.columns; column++, at += grid.stride) {
      (counts[brightness(grid.frame.data, at, grid.channel, flip)] as number)++;
    }
  }
  return counts;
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
