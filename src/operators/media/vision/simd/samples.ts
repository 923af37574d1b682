import { bytesPerPixel } from "../../values.ts";
import type { Grid } from "../grid.ts";
import type { RegionFinder } from "../regions.ts";
import { RowReader, rowsInStrip } from "./strips.ts";
import { movesFor } from "./tables.ts";
import type { Workspace } from "./workspace.ts";

/** Gives the address of a row of samples as RGB pixels, which `ahead` more rows follow. Rows are asked for in order. */
type Samples = (row: number) => number;

function wholeRows(space: Workspace, { frame, columns }: Grid, ahead: number): Samples {
  const reader = new RowReader(space, frame.data, 3 * columns, rowsInStrip(3 * columns) + ahead);
  return (row) => reader.read(row, 1 + ahead);
}

/** Picks a coarse grid's samples out of the frame, and spreads gray ones over three channels. */
function gatheredRows(space: Workspace, grid: Grid, ahead: number): Samples {
  const { frame, columns, rows, stride, channel, step } = grid;
  const frameRowBytes = frame.width * bytesPerPixel(frame.format);
  const firstRow = Math.floor(grid.rowStart(0) / frameRowBytes);
  const firstByte = grid.rowStart(0) % frameRowBytes;
  const reader = new RowReader(space, frame.data, frameRowBytes, step === 1 ? rowsInStrip(frameRowBytes) : 1);
  const rowBytes = 3 * columns;
  const table = movesFor(
    `samples ${stride} ${channel}`,
    rowBytes,
    (at) => Math.floor(at / 3) * stride + (at % 3) * channel,
  );
  const moves = space.place(table);
  const stripRows = rowsInStrip(rowBytes);
  const strip = space.reserve((stripRows + ahead) * rowBytes);
  let gathered = 0;
  return (row) => {
    const top = row - (row % stripRows);
    if (row === top && row > 0)
      space.bytes.copyWithin(strip, strip + stripRows * rowBytes, strip + (stripRows + ahead) * rowBytes);
    for (; gathered <= row + ahead && gathered < rows; gathered++) {
      const from = reader.read(firstRow + gathered * step, 1) + firstByte;
      space.kernels.gather(from, strip + (gathered - top) * rowBytes, moves, moves + table.length);
    }
    return strip + (row - top) * rowBytes;
  };
}

/** Runs a detector on each row of the grid. Gives `finder` the samples that it marks, and counts them. */
export function findRuns(
  space: Workspace,
  grid: Grid,
  ahead: number,
  finder: RegionFinder,
  detect: (samples: number, marks: number, edges: number, row: number) => number,
): number {
  const marks = space.reserve(grid.columns / 8);
  const edges = space.reserve(4 * (grid.columns + 1));
  const samplesOf = (grid.stride === 3 && grid.channel === 1 ? wholeRows : gatheredRows)(space, grid, ahead);
  const { words } = space;
  let count = 0;
  for (let row = 0; row < grid.rows; row++) {
    const first = edges >> 2;
    const end = first + detect(samplesOf(row), marks, edges, row);
    for (let edge = first; edge < end; edge += 2) {
      finder.add(row, words[edge] as number, words[edge + 1] as number);
      count += (words[edge + 1] as number) - (words[edge] as number);
    }
  }
  space.freeFrom(marks);
  return count;
}
