// How a header's names line up with the fields of the rows, where they are not as many.
import { dateParts } from "../dates.ts";
import { plainNumber } from "../numbers.ts";
import { type Delimiter, isInstant, isReading } from "./cells.ts";
import { FEW_ROWS, withoutEmptyEnd } from "./header-line.ts";
import { type Line, usualWidth } from "./lines.ts";

export interface Alignment {
  /** A name for each field of a row. It is empty where the header gives none. */
  readonly written: readonly string[];
  /** Where spaces split a date from its time under one name, the field of the date. */
  readonly splitDate?: number;
  /** Where most rows leave out the last fields, how many they have. */
  readonly fewestFields?: number;
  /** Set where nothing explains the difference, and the names are taken to start at the first field. */
  readonly doubt?: string;
}

/** R writes each row's name first, and no name for that column. The names are words, or count the rows from 1. */
function startWithRowNames(rows: readonly Line[]): boolean {
  const labels = rows.map(({ cells }) => cells[0] as string);
  const [{ text, cells }] = rows as [Line];
  if (new Set(labels).size < labels.length || isInstant(cells[0])) return false;
  // One long row alone is only a bad row.
  if (text.startsWith('"') || rows.length === 1) return text.startsWith('"');
  const counts = labels.every((label) => /^[1-9]\d*$/.test(label));
  return (
    !labels.some(isReading) ||
    (counts && (isInstant(cells[1]) || labels.every((label, at) => Number(label) === at + 1)))
  );
}

export function alignNames(names: readonly string[], rows: readonly Line[], delimiter: Delimiter): Alignment {
  const width = usualWidth(rows);
  const usual = rows.filter(({ cells }) => cells.length === width);
  const [first] = usual;
  const someFit = rows.some(({ cells }) => cells.length === names.length);
  if (
    !first ||
    width === names.length ||
    usual.length * 2 <= rows.length ||
    (someFit && rows.length <= FEW_ROWS)
  )
    return { written: names };
  const written = Array.from({ length: width }, (_, at) => names[at] ?? "");
  const filled = Math.max(...usual.map(({ cells }) => withoutEmptyEnd(cells).length));
  if (width > names.length && filled <= names.length) return { written };
  if (width === names.length + 1) {
    const date = first.cells.findIndex((cell, at) => dateParts(`${cell} ${first.cells[at + 1]}`)?.year);
    if (delimiter === " " && date >= 0) return { written: names, splitDate: date };
    if (startWithRowNames(usual)) return { written: ["", ...names] };
  }
  // Decimal commas between commas, and names with spaces between spaces, would shift the names.
  const hasPoints = usual.some(({ cells }) => cells.some((cell) => cell.includes(".") && plainNumber(cell)));
  const mayShift = width > names.length ? delimiter === "," && !hasPoints : delimiter === " ";
  if (mayShift || usual.length < 2) return { written: names };
  const doubt = (fields: number): string =>
    `The header has ${names.length} names for ${fields} fields, and they are given from the left.`;
  if (width > names.length) return { written, doubt: doubt(filled) };
  const lacksLast = usual.length >= FEW_ROWS && width * 2 > names.length;
  return lacksLast ? { written: names, fewestFields: width, doubt: doubt(width) } : { written: names };
}
