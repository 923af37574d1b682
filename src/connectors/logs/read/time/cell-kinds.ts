import { dateParts, looksLikeDate } from "../dates.ts";
import { isMissing, plainNumber, writtenMicros } from "../numbers.ts";
import { SHORT_UNITS, type ShortUnit } from "./names.ts";

/** The power of ten that turns each unit into microseconds. */
export const SHIFTS: Readonly<Record<ShortUnit, number>> = { s: 6, ms: 3, us: 0, ns: -3 };
const [YEAR_2000, YEAR_2101] = [946_684_800e6, 4_133_980_800e6];

type Cells = readonly string[];

export function mostly(cells: Cells, test: (cell: string) => unknown): boolean {
  const filled = cells.filter((cell) => !isMissing(cell));
  // It stops at the vote that decides, since a wide table has many columns to weigh.
  let [passed, failed] = [0, 0];
  for (const cell of filled) {
    if (test(cell)) passed++;
    else failed++;
    if (passed * 2 >= filled.length) return true;
    if (failed * 2 > filled.length) return false;
  }
  return false;
}

export function holdsDates(cells: Cells): boolean {
  return mostly(cells, looksLikeDate);
}

export function holdsNumbers(cells: Cells): boolean {
  return mostly(cells, (cell) => plainNumber(cell));
}

/** NaN for each cell that is none. */
export function numbersOf(cells: Cells): number[] {
  return cells.map((cell) => Number(plainNumber(cell)));
}

/** The unit that puts most of these numbers in the years 2000 to 2100. */
export function epochUnit(cells: Cells): ShortUnit | undefined {
  return SHORT_UNITS.find((unit) =>
    mostly(cells, (cell) => {
      const time = writtenMicros(cell, 0, cell.length, SHIFTS[unit], "either");
      return time >= YEAR_2000 && time < YEAR_2101;
    }),
  );
}

export function isDayAlone(cell: string): boolean {
  const parts = dateParts(cell);
  return parts !== undefined && parts.hour === undefined;
}

export function isClockAlone(cell: string): boolean {
  const parts = dateParts(cell);
  return parts !== undefined && parts.year === undefined;
}

const DIGITS_DATE =
  /^((?:19|20)\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(?:([01]\d|2[0-4])(?:([0-5]\d)(?:([0-5]\d)(\.\d+|\d{3})?)?)?)?$/;

/** A date in digits alone, such as `202403200705`, spelled out. */
export function spelledDigits(cell: string): string | undefined {
  const [, year, month, day, hour, minute = "00", second = "00", fraction = "0"] =
    DIGITS_DATE.exec(cell) ?? [];
  if (year === undefined) return undefined;
  const date = `${year}-${month}-${day}`;
  return hour === undefined ? date : `${date} ${hour}:${minute}:${second}.${fraction.replace(".", "")}`;
}

/** All must be, since a count may pass for a date now and then. */
export function holdsDigitDates(cells: Cells): boolean {
  return cells.some(spelledDigits) && cells.every((cell) => isMissing(cell) || spelledDigits(cell));
}
