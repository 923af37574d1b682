import { isRecord } from "../../../core/value-path.ts";
import { looksLikeDate } from "../read/dates.ts";

const MOST_COLUMNS = 2_000;

export interface ColumnReport {
  readonly name: string;
  /** `number`, `text`, `date`, `boolean` or `list`; `mixed` for several of these, and `empty` for none. */
  readonly type: string;
  /** Rows with no value here. */
  readonly missing: number;
  /** Of its numbers. */
  readonly min?: number;
  readonly max?: number;
}

interface Tally {
  type: string;
  filled: number;
  min: number;
  max: number;
}

function typeOf(cell: unknown, soFar: string): string {
  if (typeof cell !== "string") return Array.isArray(cell) ? "list" : typeof cell;
  return soFar !== "text" && soFar !== "mixed" && looksLikeDate(cell) ? "date" : "text";
}

/** Sums up each column of the rows that it is shown. Nested members are columns by their paths. */
export class ColumnTallies {
  private readonly tallies = new Map<string, Tally>();
  rows = 0;

  add(row: unknown): void {
    this.rows++;
    this.addCell("", Array.isArray(row) ? { ...row.slice(0, MOST_COLUMNS) } : row);
  }

  report(): ColumnReport[] {
    return Array.from(this.tallies, ([name, { type, filled, min, max }]) => ({
      name: name || "value",
      type,
      missing: this.rows - filled,
      ...(min <= max && { min, max }),
    }));
  }

  private addCell(path: string, cell: unknown): void {
    if (isRecord(cell)) {
      for (const name in cell) this.addCell(path ? `${path}.${name}` : name, cell[name]);
      return;
    }
    let tally = this.tallies.get(path);
    if (!tally) {
      if (this.tallies.size >= MOST_COLUMNS) return;
      tally = { type: "empty", filled: 0, min: Infinity, max: -Infinity };
      this.tallies.set(path, tally);
    }
    if (cell === null || cell === "") return;
    const type = typeOf(cell, tally.type);
    tally.type = tally.filled++ === 0 || type === tally.type ? type : "mixed";
    if (typeof cell !== "number") return;
    tally.min = Math.min(tally.min, cell);
    tally.max = Math.max(tally.max, cell);
  }
}
