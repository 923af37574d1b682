import { luma } from "../../color.ts";
import { type Background, FULL_VOTES } from "../pixel-loops.ts";
import { findRuns } from "./runs.ts";

export function newBackground(columns: number, rows: number): Background {
  const cells = new Int32Array(columns * rows);
  return {
    columns,
    rows,
    cellAt: (column, row) => cells[row * columns + column] as number,
    setCell(column, row, cell) {
      cells[row * columns + column] = cell;
    },
    subtract(grid, { threshold, votes, share }, finder) {
      const { channel } = grid;
      const { data } = grid.frame;
      return findRuns(grid, finder, (at, column, row) => {
        const index = row * columns + column;
        const level =
          luma(data[at] as number, data[at + channel] as number, data[at + 2 * channel] as number) << 8;
        const known = (cells[index] as number) & 0xffff;
        const held = (cells[index] as number) >> 16;
        if (held > 0 && Math.abs(level - known) > threshold << 8) {
          cells[index] = held > votes ? ((held - votes) << 16) | known : (votes << 16) | level;
          return true;
        }
        const learnt = held === 0 ? level : known + (((level - known) * share + 0x4000) >> 15);
        cells[index] = (Math.min(FULL_VOTES, held + votes) << 16) | learnt;
        return false;
      });
    },
  };
}
