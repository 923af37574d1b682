import { bytesPerPixel } from "../../values.ts";
import type { Grid } from "../grid.ts";
import type { RegionFinder } from "../regions.ts";
import { evenPicker } from "./picking.ts";
import { RowReader, rowsInStrip } from "./strips.ts";
import type { Workspace } from "./workspace.ts";

/** Gives the address of a row of samples as RGB pixels, which `ahead` more rows follow. Rows are asked for in order. */
type Samples = (row: number) => number;

function wholeRows(space: Workspace, { frame, columns }: Grid, ahead: number): Samples {
  const reader = new RowReader(space, frame.data, 3 * columns, rowsInStrip(3 * columns) + ahead);
  return (row) => reader.read(row, 1 + ahead);
}

/** Picks a coarse grid's samples out of the frame, and spreads gray ones over three channels. */
function gatheredRows(space: Workspace, grid: Grid, ahead: number): Samples {
  const { frame, columns, rows, firstX, firstY, step } = grid;
  const frameRowBytes = frame.width * bytesPerPixel(frame.format);
  const reader = new RowReader(space, frame.data, frameRowBytes, step === 1 ? rowsInStrip(frameRowBytes) : 1);
  const rowBytes = 3 * columns;
  const pick = evenPicker(space, frame, firstX, step, columns, 3);
  const stripRows = rowsInStrip(rowBytes);
  const strip = space.reserve((stripRows + ahead) * rowBytes);
  let gathered = 0;
  return (row) => {
    const top = row - (row % stripRows);
    if (row === top && row > 0)
      space.bytes.copyWithin(strip, strip + stripRows * rowBytes, strip + (stripRows + ahead) * rowBytes);
    for (; gathered <= row + ahead && gathered < rows; gathered++) {
      pick(reader.read(firstY + gathered * step, 1), strip + (gathered - top) * rowBytes);
    }
    return strip + (row - top) * rowBytes;
  };
}

export function samplesOf(space: Workspace, grid: Grid, ahead: number): Samples {
  return (grid.step === 1 && grid.frame.format === "rgb24" ? wholeRows : gatheredRows)(space, grid, ahead);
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
  const samples = samplesOf(space, grid, ahead);
  const { words } = space;
  let count = 0;
  for (let row = 0; row < grid.rows; row++) {
    const first = edges >> 2;
    const end = first + detect(samples(row), marks, edges, row);
    for (let edge = first; edge < end; edge += 2) {
      finder.add(row, words[edge] as number, words[edge + 1] as number);
      count += (words[edge + 1] as number) - (words[edge] as number);
    }
  }
  space.freeFrom(marks);
  return count;
}
