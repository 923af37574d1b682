import Papa from "papaparse";
import { looksLikeDate } from "../dates.ts";
import { plainNumber } from "../numbers.ts";
import { epochUnit } from "../time/cell-kinds.ts";

/** A space stands for any run of spaces and tabs. Earlier ones win a tie. */
export const DELIMITERS = ["\t", ";", ",", "|", " "] as const;
export type Delimiter = (typeof DELIMITERS)[number];

const SPACED_CELL = /"([^"]*(?:""[^"]*)*)"(?!\S)|\S+/g;
const parsers = new Map<Delimiter, Papa.Parser>();

/** A terminal may put the time before each line, as in `10:00:00.125 -> 1,2`. It is one more cell, or its name. */
function withStampApart(line: string, delimiter: Delimiter): string {
  const [, stamp, rest = ""] = /^(\d\d:\d\d:\d\d\.\d+) -> (.*)/s.exec(line) ?? [];
  if (stamp === undefined || !rest.includes(delimiter)) return line;
  return `${rest.split(delimiter).some((cell) => isReading(cell.trim())) ? stamp : "stamp"}${delimiter}${rest}`;
}

/** Splits one row into trimmed cells. `open` means that a quoted cell may go on in the next line. */
export function splitRow(line: string, delimiter: Delimiter): string[] | "open" | "broken" {
  const row = delimiter === " " ? line : withStampApart(line, delimiter);
  if (delimiter === " ") {
    return Array.from(row.matchAll(SPACED_CELL), ([cell, inside]) => inside?.replaceAll('""', '"') ?? cell);
  }
  if (!row.includes('"')) return row.split(delimiter).map((cell) => cell.trim());
  const parser = parsers.get(delimiter) ?? new Papa.Parser({ delimiter, newline: "\n" });
  parsers.set(delimiter, parser);
  const { data, errors } = parser.parse(
    closeUpQuotes(row.trim() === row ? row : trimSpaces(row), delimiter),
    0,
    false,
  );
  if (errors.length > 0)
    return errors.every(({ code }: Papa.ParseError) => code === "MissingQuotes") ? "open" : "broken";
  if (data.length !== 1) return "broken";
  return (data[0] as string[]).map((cell) => cell.trim());
}

/** A row with a stray quote has no cells. */
export function splitCells(row: string, delimiter: Delimiter): string[] {
  const cells = splitRow(row, delimiter);
  return typeof cells === "string" ? [] : cells;
}

function trimSpaces(row: string): string {
  let end = row.length;
  while (row[end - 1] === " ") end--;
  return row.slice(0, end).replace(/^ +/, "");
}

/** People type a space after each comma, and the parser would then take an opening quote for text. */
function closeUpQuotes(row: string, delimiter: Delimiter): string {
  if (!row.includes(' "')) return row;
  return row
    .split('"')
    .map((part, index) => (index % 2 === 0 && part.trimEnd().endsWith(delimiter) ? part.trimEnd() : part))
    .join('"');
}

/** Whether a cell is a number or a date, as names in a header seldom are. */
export function isReading(cell: string): boolean {
  return /\d/.test(cell) && (plainNumber(cell) !== undefined || looksLikeDate(cell));
}

/** Whether a cell is a date, a time of day, or a count from 1970. */
export function isInstant(cell = ""): boolean {
  return looksLikeDate(cell) || epochUnit([cell]) !== undefined;
}
