import { dateParts, looksLikeDate } from "./dates.ts";
import type { Column, TimeSource } from "./format.ts";
import { isMissing, plainNumber, writtenMicros } from "./numbers.ts";
import { timeLikeness, UNITS, type Unit, unitInName } from "./time-names.ts";

/** The power of ten that turns each unit into microseconds. */
export const SHIFTS: Readonly<Record<Unit, number>> = { s: 6, ms: 3, us: 0, ns: -3 };
const [YEAR_2000, YEAR_2101] = [946_684_800e6, 4_133_980_800e6];

function mostly(cells: readonly string[], test: (cell: string) => unknown): boolean {
  const filled = cells.filter((cell) => !isMissing(cell));
  return filled.length > 0 && filled.filter(test).length * 2 >= filled.length;
}

export function holdsDates(cells: readonly string[]): boolean {
  return mostly(cells, looksLikeDate);
}

export function holdsNumbers(cells: readonly string[]): boolean {
  return mostly(cells, (cell) => plainNumber(cell));
}

/** The unit that puts most of these numbers in the years 2000 to 2100. */
export function epochUnit(cells: readonly string[]): Unit | undefined {
  return UNITS.find((unit) =>
    mostly(cells, (cell) => {
      const time = writtenMicros(cell, 0, cell.length, SHIFTS[unit], "either");
      return time >= YEAR_2000 && time < YEAR_2101;
    }),
  );
}

function rises(cells: readonly string[]): boolean {
  const numbers = cells.map((cell) => Number(plainNumber(cell)));
  const steps = numbers.slice(1).filter((number, at) => number > (numbers[at] as number));
  return steps.length > 0 && steps.length >= 0.9 * (numbers.length - 1);
}

/** The column that holds the time, by its name or else its contents. `isGuess` says that neither was plain. */
export function findTimeColumn(columns: readonly Column[]): { column: number; isGuess: boolean } | undefined {
  const hasHeader = columns.some(({ isNamed }) => isNamed);
  const ranks = columns.map(({ name, isNamed, cells }, at) => {
    const likeness = isNamed ? timeLikeness(name) : 0;
    const isDate = holdsDates(cells);
    if (!isDate && !holdsNumbers(cells)) return likeness === 3 ? 0.5 : 0;
    if (isDate || epochUnit(cells)) return likeness > 0 ? 6 + likeness : isDate ? 5 : 3.5;
    if (likeness > 0) return [0, 2, name === "T" ? 3 : 3.75, 4][likeness] as number;
    return at === 0 && (!hasHeader || (isNamed && rises(cells))) ? 1 : 0;
  });
  const best = ranks.reduce((most, rank) => Math.max(most, rank), 0);
  return best > 0 ? { column: ranks.indexOf(best), isGuess: hasHeader && best >= 1 && best <= 2 } : undefined;
}

const isDayAlone = (cell: string): boolean => looksLikeDate(cell) && !/[:T]\d/.test(cell);
const isClockAlone = (cell: string): boolean =>
  dateParts(cell) !== undefined && dateParts(cell)?.year === undefined;

/** Adds the neighbour that completes a column: a date's time of day, or the nanoseconds of ROS's seconds. */
export function timeSourceAt(columns: readonly Column[], column: number): TimeSource {
  const holds = (at: number, test: (cell: string) => boolean): boolean =>
    mostly(columns[at]?.cells ?? [], test);
  for (const [day, clock] of [
    [column, column + 1],
    [column - 1, column],
    [column, column - 1],
    [column + 1, column],
  ] as const) {
    if (holds(day, isDayAlone) && holds(clock, isClockAlone)) {
      return { column: day, second: { column: clock, join: (date, time) => `${date} ${time}` } };
    }
  }
  const isWhole = (cell: string): boolean => /^\d{1,10}$/.test(cell);
  const [name = "", next = ""] = [columns[column]?.name, columns[column + 1]?.name];
  const digits = unitInName(next) === "ns" ? 9 : 6;
  const isPair = /secs?$/.test(name) && name === next.replace(/(?:nano|n|u)(secs?)$/, "$1");
  if (!isPair || !holds(column, isWhole) || !holds(column + 1, isWhole)) return { column };
  return {
    column,
    second: { column: column + 1, join: (whole, part) => `${whole}.${part.padStart(digits, "0")}` },
  };
}
