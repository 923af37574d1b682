// Which of the lines above a table's rows holds the names of its columns.
import { isComment } from "../input/lines.ts";
import { isCounterName, timeLikeness } from "../time/names.ts";
import { type Delimiter, isInstant, isReading, splitCells } from "./cells.ts";
import type { Line } from "./lines.ts";
import { unitShare } from "./units.ts";

/** Fewer rows than this cannot outvote their header. */
export const FEW_ROWS = 4;
/** The most lines that one header may have. */
export const MOST_HEADER_LINES = 8;
/** As in `len:1184`, which a board prints as it starts. */
const LABELLED_NUMBER = /^[\w ]+[:=] ?(?:0x[\da-f]+|-?[\d.]+)\b|\b0x[\da-f]{4}/i;

export interface Shape {
  readonly delimiter: Delimiter;
  readonly width: number;
  readonly rowCount: number;
}

export interface HeaderLine {
  readonly index: number;
  readonly cells: readonly string[];
}

/** In a header split by spaces, a unit in brackets belongs to the name before it. */
export function headerCells(text: string, delimiter: Delimiter): string[] {
  const names: string[] = [];
  const cells = splitCells(text, delimiter);
  const isUnit = (cell: string): boolean => delimiter === " " && /^[([].*[)\]]$/.test(cell);
  const isAllUnits = cells.every(isUnit);
  for (const cell of cells)
    names.push(isUnit(cell) && !isAllUnits && names.length > 0 ? `${names.pop()} ${cell}` : cell);
  return names;
}

export function withoutEmptyEnd(cells: readonly string[]): readonly string[] {
  return cells.slice(0, cells.findLastIndex(Boolean) + 1);
}

export function withoutCommentMark(line: string): string {
  return isComment(line) ? line.replace(/^[\s#%]+(?:(?:fields|columns|format):\s*)?/i, "") : line;
}

/** Whether a line names the time column. `Start time, 10:00` states a time, and names none. */
export function namesTime(cells: readonly string[], wanted: readonly string[]): boolean {
  if (cells.some(isCounterName) && !cells.some(isReading)) return true;
  return cells.some(
    (cell, at) => wanted.includes(cell) || (timeLikeness(cell) > 1 && !isInstant(cells[at + 1])),
  );
}

/** Whether a line is what a board prints as it starts, such as `mode:DIO, clock div:1`. */
function isChatter(cells: readonly string[], fits: boolean): boolean {
  return (
    cells.some((cell) => LABELLED_NUMBER.test(cell)) &&
    (!fits || cells.some((cell) => /[:=] ?(?:\p{L}|0x)/u.test(cell)))
  );
}

/** How much a line is like a header, and not a title, a row of units or a broken row. 0 if it cannot be one. */
function scoreOf(
  cells: readonly string[],
  readings: number,
  hasTime: boolean,
  shape: Shape,
  below?: Line,
): number {
  const { delimiter, width, rowCount } = shape;
  const names = new Set(cells.filter(Boolean)).size;
  const isCompleted = cells.length < width && below?.cells.length === width && below.cells[0] === "";
  const fits = cells.length === width || withoutEmptyEnd(cells).length === width || (hasTime && isCompleted);
  if (!hasTime && (names * 2 < width || (readings > 0 && (!fits || readings === names)))) return 0;
  if (!hasTime && isChatter(cells, fits)) return 0;
  const isNearly =
    cells.length === width - 1 || (cells.length === width + 1 && !below && delimiter !== " " && width > 2);
  // Where the line and the rows differ in width, it may be the rows that are wrong. Spaces split any title.
  const signs = Number(hasTime) + Number(rowCount < FEW_ROWS) + Number(delimiter !== " ");
  if (!fits && (cells.length === 1 || (!isNearly && signs < 2))) return 0;
  const wordiness = (readings > 0 ? 0 : 1) + Math.min(names / width, 1);
  // A word such as "frames" may as well be a setting's.
  const isCountAlone = cells.some(isCounterName) && !cells.some((cell) => timeLikeness(cell) > 1);
  return (hasTime ? 2 - Number(isCountAlone) : 0) + (fits ? 1 : 0) + wordiness;
}

/** Whether a line is one of many settings, or heads a summary, by what comes between it and the rows. */
function isInPreamble(above: readonly Line[], at: number, hasTime: boolean, { width }: Shape): boolean {
  const later = above.slice(at + 1);
  const lastOfWords = later.findLastIndex(({ cells, readings }) => readings === 0 && cells.length >= width);
  const between = later
    .slice(0, lastOfWords < 0 ? undefined : lastOfWords)
    .filter(({ readings }) => readings > 0);
  const settings = between.filter(({ cells }) => !isReading(cells[0] ?? ""));
  const isOutdone = between.length > 0 && namesTime(later[lastOfWords]?.cells ?? [], []);
  return isOutdone || settings.length > (hasTime || lastOfWords < 0 ? 1 : 0);
}

/** The share of a line's cells that are units of names above it. Columns are called `ms` or `g` too. */
function unitShareUnder(cells: readonly string[], above: readonly Line[]): number {
  const share = unitShare(cells);
  const isTimed = ({ cells: names, readings }: Line): boolean =>
    readings === 0 &&
    names.length >= cells.length &&
    names.some((name) => timeLikeness(name) > 0 || isCounterName(name));
  return above.slice(-3).some(isTimed) || (share === 1 && !namesTime(cells, [])) ? share : 0;
}

export function findPlainHeader(
  above: readonly Line[],
  shape: Shape,
  wanted: readonly string[],
): HeaderLine | undefined {
  let best: HeaderLine | undefined;
  let bestScore = Number.MIN_VALUE;
  for (const [at, { index, text, readings }] of above.entries()) {
    const cells = headerCells(text, shape.delimiter);
    const units = unitShareUnder(cells, above.slice(0, at));
    const hasTime = namesTime(cells, wanted) && units <= 0.5;
    if (isInstant(cells[0]) || isInPreamble(above, at, hasTime, shape)) continue;
    const score = scoreOf(cells, readings, hasTime, shape, above[at + 1]) - 0.9 * units;
    if (score >= bestScore) [best, bestScore] = [{ index, cells }, score];
  }
  return best;
}

/** The last comment above the rows is their header if it has a name for each field. Units may follow it. */
export function findCommentHeader(above: readonly string[], shape: Shape): HeaderLine | undefined {
  const { delimiter, width } = shape;
  const index = above.findLastIndex((line) => isComment(line) && /[\p{L}\d]/u.test(line));
  if (index < 0) return undefined;
  // The column that numbers the rows may be called #.
  const whole = headerCells(above[index] as string, delimiter);
  if (delimiter === "\t" && whole[0] === "#" && whole.length === width) return { index, cells: whole };
  for (const other of delimiter === " " ? ([",", " "] as const) : ([delimiter, " "] as const)) {
    const cells = headerCells(withoutCommentMark(above[index] as string), other);
    const isProse = other !== delimiter && !cells.some((cell) => timeLikeness(cell) > 1);
    const isNames = !isProse && !isReading(cells[0] ?? "") && !cells[0]?.endsWith(":");
    if (!isNames || (cells.length !== width && withoutEmptyEnd(cells).length !== width)) continue;
    const isUnits = unitShare(cells) >= 0.5 && isComment(above[index - 1] ?? "");
    const names = isUnits ? findCommentHeader(above.slice(index - 1, index), shape) : undefined;
    return names ? { ...names, index: index - 1 } : { index, cells };
  }
  return undefined;
}
