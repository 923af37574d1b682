import type { ParamMistake } from "../../../core/params.ts";
import type { Micros } from "../../../core/time.ts";
import { isZone } from "../../../core/time-zone.ts";
import { isEncoding } from "../../text.ts";
import { parseDateFormat } from "./dates.ts";

export const UNITS = ["s", "ms", "us", "ns", "min", "h", "d", "spreadsheet"] as const;
export type Unit = (typeof UNITS)[number];
export const ORDERS = ["time", "file"] as const;

/** The most lines that `header` and `skip` may count. */
export const MOST_LINES_SKIPPED = 100_000;
export const LEAST_RATE = 0.000_001;

/** Where a table's names are: on these lines, counted from 1; or here. Both are empty for a table with none. */
export interface HeaderSetting {
  readonly lines: readonly number[];
  readonly names: readonly string[];
}

/** What the user has said of a log. The rest is worked out from it. */
export interface LogSettings {
  /** One column, or those that make the time together. */
  readonly time?: readonly string[] | undefined;
  readonly value?: string | undefined;
  readonly unit?: Unit | undefined;
  readonly rate?: number | undefined;
  readonly zone?: string | undefined;
  readonly format?: string | undefined;
  readonly offset?: Micros | undefined;
  readonly order?: (typeof ORDERS)[number] | undefined;
  readonly header?: HeaderSetting | undefined;
  readonly skip?: number | undefined;
  readonly encoding?: string | undefined;
  readonly live?: boolean | undefined;
}

/** The settings as a user writes them. */
export type WrittenSettings = Omit<LogSettings, "time" | "value" | "header"> & {
  readonly time?: unknown;
  readonly value?: unknown;
  readonly header?: unknown;
};

const isCount = (value: unknown): value is number => Number.isInteger(value) && Number(value) >= 1;
const isName = (value: unknown): value is string => typeof value === "string" && value !== "";
const isColumn = (value: unknown): boolean => isCount(value) || isName(value);

/** Gives nothing for what is no header setting. */
function readHeader(header: unknown, skip: number): HeaderSetting | undefined {
  if (header === false || header === 0) return { lines: [], names: [] };
  const items: unknown[] = header === true ? [skip + 1] : [header].flat();
  if (items.length === 0) return undefined;
  if (Array.isArray(header) && items.every(isName)) return { lines: [], names: items };
  const isLine = (item: unknown): item is number => isCount(item) && item <= MOST_LINES_SKIPPED + 1;
  return items.every(isLine) ? { lines: items.toSorted((a, b) => a - b), names: [] } : undefined;
}

export function settingsOf({ time, value, header, ...rest }: WrittenSettings): LogSettings {
  return {
    ...rest,
    time: time === undefined ? undefined : [time].flat().map(String),
    value: value?.toString(),
    header: readHeader(header, rest.skip ?? 0),
  };
}

export function checkSettings(settings: WrittenSettings): ParamMistake[] {
  const { time, value, zone, format, header, encoding, rate, unit, skip } = settings;
  const mistakes: ParamMistake[] = [];
  const refuse = (param: string, message: string, hint?: string): void => {
    mistakes.push({ param, message, ...(hint && { hint }) });
  };
  const timeColumns = [time].flat();
  if (time !== undefined && !(timeColumns.length > 0 && timeColumns.every(isColumn)))
    refuse("time", "`time` must be a column's name, its number from 1, or a list of these.");
  if (value !== undefined && !isColumn(value))
    refuse("value", "`value` must be a column's name, or its number from 1.");
  if (zone !== undefined && !isZone(zone)) {
    const hint = "Write a name such as Europe/Paris, or an offset such as +01:00.";
    refuse("zone", `There is no time zone "${zone}".`, hint);
  }
  if (format !== undefined && !parseDateFormat(format)) {
    const hint = "Write one such as DD/MM/YYYY, or MM/DD/YY HH:mm:ss. The kind of file is found by itself.";
    refuse("format", `"${format}" is not a pattern for a date, with a year, a month and a day.`, hint);
  }
  if (header !== undefined && !readHeader(header, 0))
    refuse(
      "header",
      "`header` must be a line's number from 1, a list of such numbers or of names, or false.",
    );
  if (encoding !== undefined && !isEncoding(encoding))
    refuse("encoding", `There is no encoding "${encoding}".`, "Write one such as windows-1250 or shift_jis.");
  if (rate !== undefined && !(rate >= LEAST_RATE && rate < Infinity))
    refuse("rate", "`rate` must be a number above 0.");
  if (skip !== undefined && !(Number.isInteger(skip) && skip >= 0 && skip <= MOST_LINES_SKIPPED))
    refuse("skip", `\`skip\` must be a whole number from 0 to ${MOST_LINES_SKIPPED}.`);
  if (rate !== undefined && (unit !== undefined || format !== undefined))
    refuse(
      "rate",
      "With `rate`, times are counts, and have no `unit` or `format`.",
      "Leave one of them out.",
    );
  return mistakes;
}
