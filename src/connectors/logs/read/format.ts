import type { Micros } from "../../../core/time.ts";
import type { DecimalMark } from "./numbers.ts";

/** Reads the time written between `start` and `end`. NaN if it is none. */
export type TimeReader = (text: string, start: number, end: number) => Micros;

export interface Column {
  readonly name: string;
  /** Whether the file gave the name. */
  readonly isNamed: boolean;
  /** Its cells in the first rows. */
  readonly cells: readonly string[];
}

/** Where a row's time is: in one column, or in two, such as a date and a time of day. */
export interface TimeSource {
  readonly column: number;
  readonly second?: { readonly column: number; join(first: string, second: string): string };
}

export interface RowSink {
  row(time: Micros, value: unknown): void;
  unreadable(line: number, problem: string): void;
}

export interface RowOptions {
  /** Absent where rows are stamped on arrival. */
  readonly time: (TimeSource & { readonly read: TimeReader }) | undefined;
  /** Gives times alone, and may give those of rows that would prove unreadable. */
  readonly timesOnly?: boolean;
  readonly value?: string | undefined;
  readonly live?: boolean;
  note?(message: string): void;
}

export interface RowParser {
  /** Takes whole lines, from the first of the input on. */
  write(lines: string): void;
  end(): void;
}

/** What the first lines of a log show of its form. */
export interface LogFormat {
  readonly name: "csv" | "tsv" | "spaces" | "jsonl";
  readonly delimiter?: string;
  readonly decimalMark: DecimalMark;
  readonly headerLine?: number | undefined;
  readonly columns: readonly Column[];
  /** The line of each row that `columns` has cells from. */
  readonly lines: readonly number[];
  parser(options: RowOptions, sink: RowSink): RowParser;
}

/** A column by its name, or by its number from 1. -1 if there is none. */
export function columnIndex(columns: readonly Column[], wanted: string): number {
  const named = columns.findIndex(({ name }) => name === wanted);
  if (named >= 0 || !/^\d+$/.test(wanted)) return named;
  return Number(wanted) <= columns.length ? Number(wanted) - 1 : -1;
}
