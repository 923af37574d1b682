// What a line below the header is, by its cells.
import { isReading } from "./cells.ts";
import type { TableLayout } from "./layout.ts";

/** Mends what the layout expects of a row: a date split from its time, or no fields at the end. */
export function fitCells(
  cells: string[],
  { splitDate, fewestFields = Infinity, written }: TableLayout,
): string[] {
  if (splitDate !== undefined && cells.length === written.length + 1) {
    cells.splice(splitDate, 2, `${cells[splitDate]} ${cells[splitDate + 1]}`);
  }
  if (cells.length === written.length - 1 && written.at(-1) === "" && written.some(Boolean)) cells.push("");
  while (cells.length >= fewestFields && cells.length < written.length) cells.push("");
  return cells;
}

/** Logs that were joined end to end repeat their header. */
export function repeatsHeader(cells: readonly string[], { headerRows }: TableLayout): boolean {
  return headerRows.some((row) => row.length === cells.length && row.every((name, at) => name === cells[at]));
}

/** Whether a line heads another table in the same file: it has names, of which the first is the header's. */
export function isOtherHeader(cells: readonly string[], { headerRows }: TableLayout): boolean {
  return Boolean(cells[0]) && cells[0] === headerRows[0]?.[0] && cells.length > 2 && !cells.some(isReading);
}
