import { plainNumber } from "../numbers.ts";
import { quoted } from "../reporter.ts";
import { epochUnit, numbersOf } from "./cell-kinds.ts";
import { type ShortUnit, unitInName, wordsOf } from "./names.ts";
import type { Sample } from "./sample.ts";
import { usualRise } from "./steps.ts";

/** A spreadsheet's numbers for the days from 1982 to 2064. */
const SPREADSHEET_DAYS = [30_000, 60_000] as const;
const DAY_SECONDS = 86_400;

function placesOf(cell: string): number {
  return plainNumber(cell)?.split(".")[1]?.length ?? 0;
}

/** As days they fall on whole seconds, with more decimals than chance allows; or as seconds they come too fast. */
function readsBetterAsDays({ name, cells }: Sample, numbers: readonly number[]): boolean {
  const places = Math.max(...cells.map(placesOf));
  const rounding = Math.max(DAY_SECONDS / 2 / 10 ** places, 0.001);
  const isOnSecond = (days: number): boolean =>
    Math.abs(days * DAY_SECONDS - Math.round(days * DAY_SECONDS)) <= rounding;
  if (wordsOf(name).some((word) => word.startsWith("dat"))) return true;
  return (places >= 4 && numbers.every(isOnSecond)) || usualRise(numbers) < 0.000_1 || places > 9;
}

/** Seconds since midnight and a spreadsheet's days have the same size for some hours of the day. */
function ruleOutSpreadsheetDays(sample: Sample): void {
  const numbers = numbersOf(sample.cells).filter((number) => !Number.isNaN(number));
  if (!numbers.every((number) => number >= SPREADSHEET_DAYS[0] && number < SPREADSHEET_DAYS[1])) return;
  const times = `Times such as ${sample.cells[0]} in column ${quoted(sample.name)}`;
  const hint = "Set `unit` to spreadsheet if they are a spreadsheet's days, or else to s.";
  if (readsBetterAsDays(sample, numbers)) throw sample.mistake(`${times} may be days or seconds.`, hint);
  sample.warn(`${times} are read as seconds. ${hint}`);
}

/** The unit of times that are numbers, by the header, their size or their fractions. Nothing if these do not say. */
export async function findUnit(sample: Sample): Promise<ShortUnit | undefined> {
  const { name, heading, cells, decimalMark, mistake } = sample;
  // Of `sec + nanosec`, the first says what the joined number counts.
  const named = unitInName(heading.split(" + ")[0] as string);
  if (named === "longer")
    throw mistake(`Column ${quoted(name)} seems to count in minutes or more.`, "Set `unit` to min, h or d.");
  const unit = named ?? epochUnit(cells);
  if (unit) return unit;
  const hasFraction = (cell: string): boolean => /\.\d|e-/i.test(plainNumber(cell, decimalMark) ?? "");
  let found = cells.some(hasFraction);
  if (!found) {
    await sample.survey?.((written) => {
      found = hasFraction(written);
      return found;
    });
  }
  if (!found) return undefined;
  ruleOutSpreadsheetDays(sample);
  return "s";
}
