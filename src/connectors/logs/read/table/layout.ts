import { isComment, isFilled } from "../input/lines.ts";
import type { HeaderSetting, LogSettings } from "../settings.ts";
import { timeLikeness } from "../time/names.ts";
import { type Alignment, alignNames } from "./align.ts";
import { type Delimiter, isReading } from "./cells.ts";
import { findFirstRow } from "./first-row.ts";
import {
  findCommentHeader,
  findPlainHeader,
  type HeaderLine,
  headerCells,
  MOST_HEADER_LINES,
  namesTime,
  type Shape,
  withoutCommentMark,
  withoutEmptyEnd,
} from "./header-line.ts";
import { continuesHeader, type Names, namesAround, namesIn } from "./header-rows.ts";
import { findDelimiter, type Line, splitLines, usualWidth } from "./lines.ts";

/** How many lines are weighed to find the delimiter and the header. */
const LINES_WEIGHED = 300;

export interface TableLayout extends Alignment {
  readonly delimiter: Delimiter;
  /** From 1. Absent if the file has no header. */
  readonly headerLine: number | undefined;
  /** The cells of the header's lines, which logs that were joined end to end repeat. */
  readonly headerRows: readonly (readonly string[])[];
  readonly units: readonly string[];
  /** How many lines come before the rows. */
  readonly skip: number;
}

/** The first lines of a table, split. */
interface Start extends Shape {
  readonly lines: readonly string[];
  readonly split: readonly Line[];
  /** The index of the first row. */
  readonly rowsAt: number;
}

function startOf(allLines: readonly string[], from: number, wanted: readonly string[]): Start {
  const first = allLines.findIndex((line, index) => index >= from && isFilled(line));
  const lines = allLines.slice(0, Math.max(first, from) + LINES_WEIGHED);
  const weighed = lines.map((line, index) => (index < from ? "" : line));
  const delimiter = findDelimiter(weighed);
  const split = splitLines(weighed, delimiter);
  const width = usualWidth(split);
  // With no readings to go by, a table's first full line is its header, and a list of words has none.
  const isList =
    width === 1 && !split[0]?.cells.some((cell) => wanted.includes(cell) || timeLikeness(cell) > 2);
  const rowsAt =
    findFirstRow(split, width)?.index ??
    (isList ? 0 : (split.find(({ cells }) => cells.length === width)?.index ?? lines.length) + 1);
  return {
    lines,
    split,
    delimiter,
    width,
    rowsAt,
    rowCount: split.filter(({ index }) => index >= rowsAt).length,
  };
}

function withoutHeader({ delimiter, width, split, rowsAt }: Start): TableLayout {
  // A broken row above the first whole one is reported, and not passed over as a title.
  const isBroken = ({ index, cells }: Line): boolean =>
    index < rowsAt && cells.length !== width && isReading(cells[0] ?? "");
  const skip = split.find(isBroken)?.index ?? rowsAt;
  return {
    delimiter,
    headerLine: undefined,
    headerRows: [],
    units: [],
    written: Array(width).fill(""),
    skip,
  };
}

/** The lines of words between a header's line at `index` and the rows, if they are more of the header. */
function linesBelow({ split, rowsAt, width }: Start, { index, cells }: HeaderLine): Line[] {
  const between = split
    .filter((line) => line.index > index && line.index < rowsAt)
    .slice(0, MOST_HEADER_LINES);
  const end = between.findIndex((line) => line.readings > 0 || line.cells.length * 2 <= width);
  const words = end < 0 ? between : between.slice(0, end);
  return words.some((line) => continuesHeader(cells, line.cells)) ? words : [];
}

function withHeader(start: Start, rows: readonly HeaderLine[], { names, units }: Names): TableLayout {
  const { lines, split, delimiter, width } = start;
  const last = rows.at(-1)?.index ?? 0;
  const skip = last + (lines[last] ?? "").split("\n").length;
  const given = names.length > width ? withoutEmptyEnd(names) : names;
  const alignment = alignNames(
    given,
    split.filter(({ index }) => index >= skip),
    delimiter,
  );
  const hasRowNames = alignment.written[0] === "" && given[0] !== "";
  return {
    delimiter,
    headerLine: (rows[0]?.index ?? 0) + 1,
    headerRows: rows.map(({ cells }) => cells),
    units: hasRowNames ? ["", ...units] : units,
    skip,
    ...alignment,
  };
}

function foundLayout(start: Start, wanted: readonly string[]): TableLayout {
  const { lines, split, rowsAt, delimiter } = start;
  const above = split.filter(({ index }) => index < rowsAt);
  const header = findPlainHeader(above, start, wanted) ?? findCommentHeader(lines.slice(0, rowsAt), start);
  if (!header) return withoutHeader(start);
  const next = lines[header.index + 1] ?? "";
  const remark =
    isComment(lines[header.index] ?? "") && isComment(next) ? withoutCommentMark(next) : undefined;
  const below = linesBelow(start, header);
  const belowCells = remark ? [headerCells(remark, delimiter)] : below.map(({ cells }) => cells);
  // Labels stand directly above the names, or else show what they are by not starting in the first column.
  const labels = above.filter(
    ({ index, cells }, at) =>
      index < header.index && (cells[0] === "" || above[at + header.index - index]?.index === header.index),
  );
  const groups = delimiter === " " ? [] : labels.map(({ cells }) => cells);
  const layout = withHeader(start, [header, ...below], namesAround(header.cells, groups, belowCells));
  // A line that neither fits the rows nor names their time is more likely a greeting than a header.
  return layout.doubt && !layout.fewestFields && !namesTime(header.cells, wanted)
    ? withoutHeader(start)
    : layout;
}

function givenLayout(start: Start, { lines, names }: HeaderSetting, hasSkip: boolean): TableLayout {
  const { delimiter, split } = start;
  const rows = lines.map((line) => ({
    index: line - 1,
    cells: headerCells(withoutCommentMark(start.lines[line - 1] ?? ""), delimiter),
  }));
  const last = rows.at(-1);
  if (last) {
    const below = linesBelow(start, last);
    const given = namesIn(rows.map(({ cells }) => cells));
    const units =
      given.units.length > 0
        ? given.units
        : namesAround(
            [],
            [],
            below.map(({ cells }) => cells),
          ).units;
    return withHeader(start, [...rows, ...below], { names: given.names, units });
  }
  const bare = withoutHeader(start);
  if (names.length === 0) return { ...bare, skip: 0 };
  const skip = hasSkip || !split.some(({ readings }) => readings > 0) ? 0 : bare.skip;
  const alignment = alignNames(
    names,
    split.filter(({ index }) => index >= skip),
    delimiter,
  );
  // The user's names start at the first field, even if it looks like R's names of rows.
  return { ...bare, skip, ...(alignment.written[0] === "" ? { written: names } : alignment) };
}

/** Works out a table's form from its first lines. */
export function findTableLayout(
  lines: readonly string[],
  { header, skip, time = [], value }: LogSettings,
): TableLayout {
  const wanted = [...time, ...(value === undefined ? [] : [value])];
  const start = startOf(lines, (header?.lines[0] ?? 1) - 1, wanted);
  return header ? givenLayout(start, header, skip !== undefined) : foundLayout(start, wanted);
}
