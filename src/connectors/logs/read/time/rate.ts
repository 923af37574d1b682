import type { Column, TimeSource } from "../format.ts";
import { numbersOf } from "./cell-kinds.ts";
import { isCounterName } from "./names.ts";
import { bareRate, bareStart, statedRates } from "./stated.ts";
import { Steps } from "./steps.ts";

/** A frame's number, with the number of a sample within it in the next column, as a count of samples. */
function withSubframes(columns: readonly Column[], column: number): TimeSource | undefined {
  const next = columns[column + 1];
  if (!next || !/^sub/i.test(next.name)) return undefined;
  const perFrame = Math.max(...numbersOf(next.cells).filter(Number.isInteger)) + 1;
  const join = ([frame, sample]: readonly string[]): string =>
    String(Number.parseFloat(frame ?? "") * perFrame + Number.parseFloat(sample ?? ""));
  return { columns: [column, column + 1], join };
}

/** The column that counts the rows' frames, and so shows where some were lost. */
export function findCounter(columns: readonly Column[]): TimeSource | undefined {
  const column = columns.findIndex(({ name, cells }) => {
    const steps = Steps.of(numbersOf(cells));
    return (
      isCounterName(name) && (steps.falls <= 1 || steps.mostlyRise) && (steps.rises > 0 || steps.count === 1)
    );
  });
  if (column < 0) return undefined;
  const numbers = numbersOf(columns[column]?.cells ?? []);
  if (numbers.length > 1 && !numbers.some((number, row) => number - 1 === numbers[row - 1])) return undefined;
  const repeats = numbers.some((number, row) => number === numbers[row - 1]);
  return (repeats && withSubframes(columns, column)) || { columns: [column] };
}

/** The rates that the preamble gives. A bare number is one under a start time, or above a frame counter. */
export function findRates(statements: readonly string[], hasCounter: boolean): number[] {
  const rates = statedRates(statements);
  if (rates.length > 0) return rates;
  const bare = hasCounter || bareStart(statements) ? bareRate(statements) : undefined;
  return bare === undefined ? [] : [bare];
}
