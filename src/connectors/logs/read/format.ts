import { MistakeError } from "../../../core/errors.ts";
import { suggest } from "../../../core/suggest.ts";
import type { Micros } from "../../../core/time.ts";
import type { NumericForm } from "../numeric/jobs.ts";
import type { DecimalMark } from "./numbers.ts";
import { quoted } from "./reporter.ts";

/** Reads the time written between `start` and `end`. NaN if it is none. */
export type TimeReader = (text: string, start: number, end: number) => Micros;

export interface Column {
  readonly name: string;
  /** Whether the file gave the name. */
  readonly isNamed: boolean;
  /** What a row of units says under the name. */
  readonly unit?: string | undefined;
  /** Its cells in the first rows. */
  readonly cells: readonly string[];
}

/** Where a row's time is written: in one column as it stands, or in cells that `join` makes one text of. */
export interface TimeSource {
  readonly columns: readonly number[];
  join?(cells: readonly string[]): string;
}

export interface TimeCells extends TimeSource {
  readonly read: TimeReader;
  /** Set where `read` only multiplies a plain decimal by this power of ten, so that a parser may do it itself. */
  readonly shift?: number | undefined;
}

export interface RowSink {
  row(time: Micros, value: unknown, line: number): void;
  /** Takes the rows of lines that follow one another, at once. `times` holds only during the call. */
  readonly rows?: ((times: Float64Array, values: unknown[], firstLine: number) => void) | undefined;
  unreadable(line: number, problem: string): void;
}

/** Gives rows to a sink at once if it can take them so, and else one by one. */
export function sendRows(sink: RowSink, times: Float64Array, values: unknown[], firstLine: number): void {
  if (sink.rows) sink.rows(times, values, firstLine);
  else for (const [row, time] of times.entries()) sink.row(time, values[row], firstLine + row);
}

export interface RowOptions {
  /** Absent where rows have no time of their own. */
  readonly time: TimeCells | undefined;
  /** Gives times alone, and may give those of rows that would prove unreadable. */
  readonly timesOnly?: boolean;
  readonly value?: string | undefined;
  readonly live?: boolean;
  warn?(message: string): void;
}

/** The way into a parser for lines that have been read as plain numbers already. */
export interface NumericInlet {
  readonly form: NumericForm;
  /** False within the header or a quoted cell, where such lines are no rows. */
  isReady(): boolean;
  write(times: Float64Array, cells: Float64Array): void;
}

export interface RowParser {
  readonly numeric?: NumericInlet | undefined;
  /** Takes whole lines, from the first of the input on. */
  write(lines: string): void;
  end(): void;
}

/** What the first lines of a log show of its form. */
export interface LogFormat {
  readonly name: "csv" | "tsv" | "spaces" | "jsonl" | "labelled" | "nmea";
  /** Only a table has one. */
  readonly delimiter?: string;
  readonly decimalMark: DecimalMark;
  readonly headerLine?: number | undefined;
  /** The lines above the rows, but for the header. */
  readonly preamble: readonly string[];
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

export function headerMistake(format: LogFormat, file: string, message: string, hint: string): MistakeError {
  const line = format.headerLine ?? format.lines[0] ?? 1;
  return new MistakeError({ message, hint, location: { file, line, column: 1 } });
}

/** The column that the setting `param` names, or a mistake that suggests another. */
export function wantedColumn(format: LogFormat, file: string, param: string, wanted: string): number {
  const column = columnIndex(format.columns, wanted);
  if (column >= 0) return column;
  const names = format.columns.map(({ name }) => name);
  throw headerMistake(
    format,
    file,
    `There is no column ${quoted(wanted)} for \`${param}\`.`,
    suggest(wanted, names),
  );
}

/** The times of the first rows, as written. */
export function writtenTimes(
  columns: readonly Column[],
  { columns: places, join }: TimeSource,
): readonly string[] {
  const cells = columns[places[0] as number]?.cells ?? [];
  return join ? cells.map((_, row) => join(places.map((at) => columns[at]?.cells[row] ?? ""))) : cells;
}
