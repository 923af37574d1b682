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

/** What a column may have going for it as the time, the weakest first. */
const SIGNS = [
  "nothing",
  "a sure name on what is no time",
  "coming first",
  "a weak name",
  "the name T",
  "numbers from 1970",
  "a short name",
  "dates",
  "a name on days alone",
  "a weak name on instants",
  "a sure name",
  "a good name on instants",
] as const;
type Sign = (typeof SIGNS)[number];

function signOf({ name, isNamed, cells }: Column, isFirst: boolean, hasHeader: boolean): Sign {
  const likeness = isNamed ? timeLikeness(name) : 0;
  const isDate = holdsDates(cells);
  if (!isDate && !holdsNumbers(cells)) return likeness === 3 ? "a sure name on what is no time" : "nothing";
  if (isDate || epochUnit(cells)) {
    if (likeness === 0) return isDate ? "dates" : "numbers from 1970";
    if (mostly(cells, isDayAlone)) return "a name on days alone";
    return likeness === 1 ? "a weak name on instants" : "a good name on instants";
  }
  if (likeness === 3) return "a sure name";
  if (likeness === 2) return name === "T" ? "the name T" : "a short name";
  if (likeness === 1) return "a weak name";
  return isFirst && (!hasHeader || (isNamed && rises(cells))) ? "coming first" : "nothing";
}

/** The column that holds the time, by its name or else its contents. `isGuess` says that neither was plain. */
export function findTimeColumn(columns: readonly Column[]): { column: number; isGuess: boolean } | undefined {
  const hasHeader = columns.some(({ isNamed }) => isNamed);
  const signs = columns.map((column, at) => signOf(column, at === 0, hasHeader));
  const best = SIGNS.findLast((sign) => signs.includes(sign)) ?? "nothing";
  if (best === "nothing") return undefined;
  const isGuess = hasHeader && ["coming first", "a weak name", "the name T"].includes(best);
  return { column: signs.indexOf(best), isGuess };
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
