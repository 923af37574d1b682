import { createReadStream } from "node:fs";
import Papa from "papaparse";
import { decodeText } from "../../connectors/text.ts";
import { MistakeError, messageOf } from "../../core/errors.ts";

const MOST_BYTES = 16 * 2 ** 20;
const LONGEST_TRIP_MS = 10_000;
const DELIMITERS = [",", ";", "\t", "|"];
const SHAPE = "It needs one row and one column for each site, with round trips in milliseconds.";

interface Row {
  readonly line: number;
  readonly cells: readonly string[];
}

function numberIn(cell: string | undefined): number | undefined {
  const digits = /^(\d+(?:[.,]\d*)?(?:e[+-]?\d+)?|[.,]\d+) ?(?:ms)?$/i.exec(cell ?? "")?.[1];
  return digits === undefined ? undefined : Number(digits.replace(",", "."));
}

/** The rows that hold anything, split by the delimiter that leaves the most numbers. */
function rowsOf(text: string): Row[] {
  const lines = text.split(/\r\n?|\n/);
  const split = (line: string, delimiter: string): string[] =>
    delimiter === " " ? line.trim().split(/\s+/) : (Papa.parse<string[]>(line, { delimiter }).data[0] ?? []);
  const sample = lines.filter((line) => /\d/.test(line)).slice(-3);
  const score = (delimiter: string): number =>
    sample.reduce((sum, line) => {
      const cells = split(line, delimiter);
      // Splitting at decimal commas leaves more numbers, but also cells that hold the true delimiter.
      const isWrong = delimiter === "," && cells.some((cell) => /\d"? *[;\t|] *"?\d/.test(cell));
      return isWrong ? sum : sum + cells.filter((cell) => numberIn(cell.trim()) !== undefined).length;
    }, 0);
  const delimiter = [...DELIMITERS, " "].reduce((best, other) => (score(other) > score(best) ? other : best));
  const rows = lines
    .map((line, index) => ({ line: index + 1, cells: split(line, delimiter).map((cell) => cell.trim()) }))
    .filter(({ cells }) => cells.some((cell) => cell !== "") && !/^(#|sep=|```)/.test(cells[0] ?? ""));
  const used = new Set(
    rows.flatMap(({ cells }) => cells.flatMap((cell, column) => (cell === "" ? [] : column))),
  );
  return rows.map(({ line, cells }) => ({ line, cells: cells.filter((_, column) => used.has(column)) }));
}

function isBlank(cell: string): boolean {
  return /^(|-+|n\/?a|nan)$/i.test(cell);
}

/** Sites that are named by numbers count up along the top, from a corner that is no number. */
function isNumberedHeading({ cells: [corner, ...names] }: Row): boolean {
  const counts = names.every((name, index) => name === `${Number(names[0]) + index}`);
  return numberIn(corner) === undefined && names.length > 1 && Number(names[0]) <= 1 && counts;
}

function layoutOf(rows: readonly Row[], file: string): { body: Row[]; heading: string[]; hasNames: boolean } {
  const first = rows.findIndex(({ cells }) => cells.some((cell) => numberIn(cell) !== undefined));
  if (first < 0)
    throw new MistakeError({ message: "There are no round trips here.", hint: SHAPE, location: { file } });
  const isName = (cell = ""): boolean => !isBlank(cell) && numberIn(cell) === undefined;
  const isNumbered =
    isNumberedHeading(rows[first] as Row) && rows[first + 1]?.cells[0] === rows[first]?.cells[1];
  const hasNames = isNumbered || rows.slice(first).every(({ cells }) => isName(cells[0]));
  const sites =
    rows.slice(first).reduce((most, { cells }) => Math.max(most, cells.length), 0) - (hasNames ? 1 : 0);
  // The first row of a lower triangle has a name and no figure.
  const startsBlank = rows.length - first === sites - 1 && rows[first - 1]?.cells.slice(1).every(isBlank);
  const start = first + (isNumbered ? 1 : startsBlank ? -1 : 0);
  const body = rows.slice(start);
  if (body.length === sites) return { body, heading: rows[start - 1]?.cells.slice(-sites) ?? [], hasNames };
  const message = `The table has ${body.length} rows of figures and ${sites} columns.`;
  throw new MistakeError({ message, hint: SHAPE, location: { file, line: body.at(-1)?.line } });
}

/**
 * Reads a square table of round trips. Sites may be named along the top, down the side, or both. A blank is
 * filled from the opposite direction, and counts as 0 between a site and itself.
 */
export function parsePingMatrix(text: string, file: string): number[][] {
  const { body, heading, hasNames } = layoutOf(rowsOf(text), file);
  const byName = body.map(({ cells }) => heading.indexOf(cells[0] ?? ""));
  const isReordered = hasNames && !byName.includes(-1) && new Set(byName).size === body.length;
  const cellAt = (from: number, to: number): string =>
    body[from]?.cells[(isReordered ? (byName[to] as number) : to) + (hasNames ? 1 : 0)] ?? "";
  return body.map((_, from) =>
    body.map((__, to) => {
      const [row, column] = isBlank(cellAt(from, to)) && !isBlank(cellAt(to, from)) ? [to, from] : [from, to];
      const cell = cellAt(row, column);
      const trip = from === to && isBlank(cell) ? 0 : numberIn(cell);
      if (trip !== undefined && trip <= LONGEST_TRIP_MS) return trip;
      throw new MistakeError({
        message: `The round trip from site ${row + 1} to site ${column + 1} is ${isBlank(cell) ? "missing" : `"${cell.slice(0, 40)}"`}.`,
        hint: `Give milliseconds, from 0 to ${LONGEST_TRIP_MS}.`,
        location: { file, line: body[row]?.line },
      });
    }),
  );
}

export async function readPingMatrix(file: string): Promise<number[][]> {
  const chunks: Buffer[] = [];
  try {
    for await (const chunk of createReadStream(file, { end: MOST_BYTES })) chunks.push(chunk);
  } catch (error) {
    throw new MistakeError({
      message: `The topology cannot be read: ${messageOf(error)}`,
      hint: 'Give "lan", "transit-stub" or a CSV file of round trips.',
      location: { file },
    });
  }
  const bytes = Buffer.concat(chunks);
  if (bytes.length > MOST_BYTES)
    throw new MistakeError({ message: "A table of round trips may have at most 16 MB.", location: { file } });
  return parsePingMatrix(decodeText(bytes), file);
}
