import type { Background } from "../pixel-loops.ts";
import { findRuns } from "./samples.ts";
import { Workspace } from "./workspace.ts";

/** It has a workspace of its own, since to copy it in and out for each frame would take as long as the work. */
export function newBackground(columns: number, rows: number): Background {
  const space = new Workspace();
  // Sixteen levels are followed by their sixteen votes.
  const rowBytes = 64 * Math.ceil(columns / 16);
  const cells = space.reserve(rows * rowBytes);
  const levelAddress = (column: number, row: number): number =>
    cells + row * rowBytes + 64 * (column >> 4) + 2 * (column & 15);
  return {
    columns,
    rows,
    cellAt(column, row) {
      const at = levelAddress(column, row) >>> 1;
      return ((space.halves[at + 16] as number) << 16) | (space.halves[at] as number);
    },
    setCell(column, row, cell) {
      const at = levelAddress(column, row) >>> 1;
      space.halves[at] = cell;
      space.halves[at + 16] = cell >> 16;
    },
    subtract: (grid, { threshold, votes, share }, finder) =>
      findRuns(space, grid, 0, finder, (samples, marks, edges, row) =>
        space.kernels.subtractBackground(
          samples,
          columns,
          marks,
          edges,
          cells + row * rowBytes,
          threshold,
          votes,
          share,
        ),
      ),
  };
}
