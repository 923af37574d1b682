import type { Column, TimeSource } from "../format.ts";
import {
  epochUnit,
  holdsDates,
  holdsDigitDates,
  holdsNumbers,
  isDayAlone,
  mostly,
  numbersOf,
} from "./cell-kinds.ts";
import { isReadingName, timeLikeness, unitInName } from "./names.ts";
import { findParts, isLonePart, withNeighbour } from "./parts.ts";
import { Steps } from "./steps.ts";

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

/** With so few rows, one time for all of them is no sign of a reading. */
const FEW_ROWS = 2;

export interface TimeChoice {
  readonly source: TimeSource;
  /** Set where only its place, or a name that readings have too, speaks for the column. */
  readonly guessedBy?: "place" | "name" | undefined;
}

/** Whether a first column of numbers behaves as a clock, where nothing else says that it is one. */
function leadsAsClock({ name, isNamed, unit, cells }: Column, hasHeader: boolean): boolean {
  const steps = Steps.of(numbersOf(cells));
  if (!hasHeader) return steps.mostlyRise || (steps.falls === 0 && steps.count <= FEW_ROWS);
  const isReading = isReadingName(unit ? `${name} (${unit})` : name) && !unitInName(unit ?? "");
  return isNamed && !isReading && steps.rises > 0 && steps.rises >= 0.9 * (steps.count - 1);
}

function signOf(column: Column, isFirst: boolean, hasHeader: boolean): Sign {
  const { name, isNamed, cells } = column;
  const likeness = isNamed ? timeLikeness(name) : 0;
  const isDate = holdsDates(cells);
  if (!isDate && !holdsNumbers(cells)) return likeness === 3 ? "a sure name on what is no time" : "nothing";
  if (isDate || epochUnit(cells)) {
    if (likeness === 0) return isDate ? "dates" : "numbers from 1970";
    if (mostly(cells, isDayAlone)) return "a name on days alone";
    return likeness === 1 ? "a weak name on instants" : "a good name on instants";
  }
  if (likeness === 3) return "a sure name";
  if (likeness === 2 && name !== "T") return "a short name";
  if (holdsDigitDates(cells) && (likeness > 0 || (cells[0] as string).length > 8)) return "numbers from 1970";
  if (likeness === 0) return isFirst && leadsAsClock(column, hasHeader) ? "coming first" : "nothing";
  // A temperature or a response time goes up and down.
  if (Steps.of(numbersOf(cells)).areShuffled) return "nothing";
  return likeness === 2 ? "the name T" : "a weak name";
}

/** Where the time is, by the columns' names or else their contents. */
export function findTimeSource(columns: readonly Column[]): TimeChoice | undefined {
  const hasHeader = columns.some(({ isNamed }) => isNamed);
  const signs = columns.map((column, at) => signOf(column, at === 0, hasHeader));
  const best = SIGNS.findLast((sign) => signs.includes(sign)) ?? "nothing";
  const column = signs.indexOf(best);
  const parts = findParts(columns);
  const isWeak = SIGNS.indexOf(best) <= SIGNS.indexOf("the name T");
  const source = best === "nothing" ? undefined : withNeighbour(columns, column);
  if (parts && (isWeak || source?.columns.every((at) => parts.columns.includes(at))))
    return { source: parts };
  if (!source || isLonePart(columns, column)) return undefined;
  if (best === "coming first") return { source, guessedBy: "place" };
  return { source, guessedBy: best === "a weak name" || best === "the name T" ? "name" : undefined };
}
