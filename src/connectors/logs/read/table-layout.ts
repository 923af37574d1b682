import { DELIMITERS, type Delimiter, isReading, splitCells } from "./cells.ts";
import { dateParts } from "./dates.ts";
import { isBlank, isComment } from "./lines.ts";
import { hasDecimalComma, isMissing } from "./numbers.ts";
import { timeLikeness } from "./time-names.ts";

/** How many lines are weighed to find the delimiter and the header. */
const LINES_WEIGHED = 300;
/** Fewer rows than this cannot outvote their header. */
const FEW_ROWS = 4;

export interface TableLayout {
  readonly delimiter: Delimiter;
  /** The header's cells as written, if there is one. */
  readonly header: readonly string[] | undefined;
  /** A name for each field of a row. It is empty where the header gives none. */
  readonly written: readonly string[];
  /** How many lines come before the rows. */
  readonly skip: number;
  /** Where spaces split a date from its time under one name, the field of the date. */
  readonly splitDate: number | undefined;
}

interface Line {
  readonly index: number;
  readonly text: string;
  readonly cells: readonly string[];
  readonly readings: number;
}

function splitLines(lines: readonly string[], delimiter: Delimiter): Line[] {
  return lines.flatMap((text, index) => {
    if (isBlank(text) || isComment(text) || declaredDelimiter(text)) return [];
    const cells = splitCells(text, delimiter);
    return [{ index, text, cells, readings: cells.filter(isReading).length }];
  });
}

/** Excel's way to name the delimiter. */
function declaredDelimiter(line: string | undefined): Delimiter | undefined {
  return DELIMITERS.find((delimiter) => line === `sep=${delimiter}`);
}

/** The most common number of fields. Rows of readings count for more than prose above them. */
function usualWidth(lines: readonly Line[]): number {
  const weights = new Map<number, number>();
  for (const { cells, readings } of lines) {
    const weight = cells.length === 0 ? 0 : readings > 0 ? 1 + readings / cells.length : 0.5;
    weights.set(cells.length, (weights.get(cells.length) ?? 0) + weight);
  }
  return [...weights].sort((a, b) => b[1] - a[1])[0]?.[0] || 1;
}

function findDelimiter(lines: readonly string[]): Delimiter {
  let best: Delimiter = ",";
  let bestScore = 0;
  for (const delimiter of DELIMITERS) {
    if (!lines.some((line) => line.includes(delimiter))) continue;
    const split = splitLines(lines, delimiter);
    const width = usualWidth(split);
    const isFalseSplit = ({ cells: [first = ""] }: Line): boolean =>
      delimiter === " " && /[,;|]/.test(first) && !hasDecimalComma(first);
    const score = split
      .filter((line) => width > 1 && line.cells.length === width && !isFalseSplit(line))
      .reduce((sum, { readings }) => sum + 1 + Math.min(readings, 2), 0);
    if (score > bestScore) [best, bestScore] = [delimiter, score];
  }
  return declaredDelimiter(lines[0]) ?? best;
}

/** The first row is the first line with a reading where the rows below have their first. */
function findFirstRow(lines: readonly Line[], width: number): Line | undefined {
  const full = lines.filter(({ cells, readings }) => cells.length === width && readings > 0);
  const later = full.slice(full.length >> 1);
  const column = later[0]?.cells.findIndex(
    (_, at) => later.filter(({ cells }) => isReading(cells[at] as string)).length * 2 > later.length,
  );
  return full.find(({ cells }) => {
    const cell = cells[column ?? -1];
    if (cell === undefined || isReading(cell)) return true;
    return isMissing(cell) && !cells.some((name) => timeLikeness(name) > 1);
  });
}

/** In a header split by spaces, a unit in brackets belongs to the name before it. */
function headerCells(text: string, delimiter: Delimiter): string[] {
  const names: string[] = [];
  for (const cell of splitCells(text, delimiter)) {
    const isUnit = delimiter === " " && names.length > 0 && /^[([].*[)\]]$/.test(cell);
    names.push(isUnit ? `${names.pop()} ${cell}` : cell);
  }
  return names;
}

function withoutEmptyEnd(cells: readonly string[]): readonly string[] {
  return cells.slice(0, cells.findLastIndex(Boolean) + 1);
}

interface Header {
  readonly index: number;
  readonly cells: readonly string[];
}

/** Of the lines above the rows, the one most like a header: not a title, a row of units or a broken row. */
function findPlainHeader(
  above: readonly Line[],
  { delimiter, width, rowCount }: { delimiter: Delimiter; width: number; rowCount: number },
  wanted: readonly string[],
): Header | undefined {
  let best: Header | undefined;
  let bestScore = 0;
  for (const { index, text, readings } of above) {
    const cells = headerCells(text, delimiter);
    const names = new Set(cells.filter(Boolean)).size;
    const namesTime = cells.some((cell) => wanted.includes(cell) || timeLikeness(cell) > 1);
    const fits = cells.length === width || withoutEmptyEnd(cells).length === width;
    if (!namesTime && (names * 2 < width || (readings > 0 && (!fits || readings === names)))) continue;
    // Where the line and the rows differ in width, it may be the rows that are wrong. Spaces split any title.
    const signs = Number(namesTime) + Number(rowCount < FEW_ROWS) + Number(delimiter !== " ");
    if (!fits && (cells.length === 1 || (cells.length !== width - 1 && signs < 2))) continue;
    const score = (namesTime ? 2 : 0) + (fits ? 1 : 0) + (readings > 0 ? 0 : 1) + Math.min(names / width, 1);
    if (score >= bestScore) [best, bestScore] = [{ index, cells }, score];
  }
  return best;
}

/** The last comment above the rows is their header if it has a name for each field. */
function findCommentHeader(
  above: readonly string[],
  delimiter: Delimiter,
  width: number,
): Header | undefined {
  const index = above.findLastIndex((line) => isComment(line) && /[\p{L}\d]/u.test(line));
  const text = above[index]?.replace(/^[\s#%]+(?:(?:fields|columns|format):\s*)?/i, "");
  if (text === undefined) return undefined;
  for (const other of delimiter === " " ? ([",", " "] as const) : ([delimiter, " "] as const)) {
    const cells = headerCells(text, other);
    const isProse = other !== delimiter && !cells.some((cell) => timeLikeness(cell) > 1);
    const isNames = !isProse && !isReading(cells[0] ?? "") && !cells[0]?.endsWith(":");
    if (isNames && (cells.length === width || withoutEmptyEnd(cells).length === width))
      return { index, cells };
  }
  return undefined;
}

/** Lines the header's names up with the fields, where the rows have one field more. */
function alignNames(
  header: readonly string[],
  rows: readonly Line[],
  delimiter: Delimiter,
): Pick<TableLayout, "written" | "splitDate"> {
  const longer = rows.filter(({ cells }) => cells.length === header.length + 1);
  const [first] = longer;
  const someFit = rows.some(({ cells }) => cells.length === header.length);
  if (!first || longer.length * 2 <= rows.length || (someFit && rows.length <= FEW_ROWS)) {
    return { written: header, splitDate: undefined };
  }
  if (longer.every(({ cells }) => cells.at(-1) === ""))
    return { written: [...header, ""], splitDate: undefined };
  const date = first.cells.findIndex((cell, at) => dateParts(`${cell} ${first.cells[at + 1]}`)?.year);
  if (delimiter === " " && date >= 0) return { written: header, splitDate: date };
  // R writes each row's name first, and no name for that column. One long row alone is only a bad row.
  const labels = new Set(longer.map(({ cells }) => cells[0]));
  const hasRowNames = labels.size === longer.length && (longer.length > 1 || first.text.startsWith('"'));
  return { written: hasRowNames ? ["", ...header] : header, splitDate: undefined };
}

/** Works out a table's form from its first lines. `wanted` holds the column names that the user gave. */
export function findTableLayout(allLines: readonly string[], wanted: readonly string[]): TableLayout {
  const start = allLines.findIndex((line) => !isBlank(line) && !isComment(line));
  const lines = allLines.slice(0, start + LINES_WEIGHED);
  const delimiter = findDelimiter(lines);
  const split = splitLines(lines, delimiter);
  const width = usualWidth(split);
  const firstRow = findFirstRow(split, width);
  // With no readings to go by, a table's first full line is its header, and a list of words has none.
  const isList =
    width === 1 && !split[0]?.cells.some((cell) => wanted.includes(cell) || timeLikeness(cell) > 2);
  const rowsAt =
    firstRow?.index ??
    (isList ? 0 : (split.find(({ cells }) => cells.length === width)?.index ?? lines.length) + 1);
  const above = split.filter(({ index }) => index < rowsAt);
  const header =
    findPlainHeader(above, { delimiter, width, rowCount: split.length - above.length }, wanted) ??
    findCommentHeader(lines.slice(0, rowsAt), delimiter, width);
  if (!header) {
    const skip = above.find(({ cells }) => isReading(cells[0] ?? ""))?.index ?? rowsAt;
    return { delimiter, header: undefined, written: Array(width).fill(""), skip, splitDate: undefined };
  }
  const names = header.cells.length > width ? withoutEmptyEnd(header.cells) : header.cells;
  const rows = split.filter(({ index }) => index > header.index);
  return {
    delimiter,
    header: header.cells,
    skip: header.index + (lines[header.index] as string).split("\n").length,
    ...alignNames(names, rows, delimiter),
  };
}
