import { isMissing } from "../numbers.ts";
import { epochUnit } from "../time/cell-kinds.ts";
import { isCounterName, timeLikeness } from "../time/names.ts";
import { isReading } from "./cells.ts";
import type { Line } from "./lines.ts";

/** Whether a line of words has one that names the time, or the count that stands for it. */
function namesTime({ cells, readings }: Line): boolean {
  return readings === 0 && cells.some((cell) => timeLikeness(cell) > 1 || isCounterName(cell));
}

/** A start time on a line of its own, and perhaps a rate on the next. Each may be said again for each column. */
function withoutBareStatements(rows: readonly Line[]): readonly Line[] {
  const isEpoch = ({ cells }: Line): boolean => epochUnit(cells.slice(0, 1)) !== undefined;
  const isBare = ({ cells }: Line): boolean => cells.every((cell) => cell === cells[0] || !isReading(cell));
  const [start, rate, ...samples] = rows;
  if (!start || !rate || !isEpoch(start) || !isBare(start) || rows.slice(1).some(isEpoch)) return rows;
  return isBare(rate) && Number(rate.cells[0]) > 0 && samples.length > 0 ? samples : rows.slice(1);
}

/**
 * The first line with a reading where the rows below have their first. Settings above the header may pass for a
 * row, so it comes after any line that names the time and has nothing like the rows above it.
 */
export function findFirstRow(lines: readonly Line[], width: number): Line | undefined {
  const wide = lines.filter(({ cells, readings }) => cells.length === width && readings > 0);
  const full = wide[0] === lines[0] ? withoutBareStatements(wide) : wide;
  const later = full.slice(full.length >> 1);
  const holdsReadings = Array.from(
    { length: later.length > 0 ? width : 0 },
    (_, at) => later.filter(({ cells }) => isReading(cells[at] as string)).length * 2 > later.length,
  );
  const lead = holdsReadings.indexOf(true);
  const isLikeRows = ({ cells, readings }: Line): boolean =>
    isReading(cells[lead] ?? "0") &&
    readings * 2 > holdsReadings.filter(Boolean).length &&
    cells.every((cell, at) => !holdsReadings[at] || isReading(cell) || isMissing(cell));
  const sureRow = full.find(isLikeRows)?.index ?? 0;
  const names = lines.filter(
    (line) => line.index < sureRow && namesTime(line) && line.cells.length * 2 > width,
  );
  const header = names.find(({ text }) => text === names.at(-1)?.text)?.index ?? -1;
  return full.find(({ index, cells }) => {
    const cell = cells[lead];
    if (index < header) return false;
    if (cell === undefined || isReading(cell)) return true;
    return isMissing(cell) && !cells.some((name) => timeLikeness(name) > 1);
  });
}
