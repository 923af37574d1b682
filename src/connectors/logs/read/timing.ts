import { MistakeError } from "../../../core/errors.ts";
import { suggest } from "../../../core/suggest.ts";
import type { Micros } from "../../../core/time.ts";
import { type DateOrder, dateMicros, dateParts, parseDateFormat, type Zone } from "./dates.ts";
import { columnIndex, type LogFormat, type TimeReader, type TimeSource } from "./format.ts";
import { quoted } from "./lines.ts";
import { rememberingMinutes } from "./minute-cache.ts";
import { type DecimalMark, plainNumber, writtenMicros } from "./numbers.ts";
import { epochUnit, findTimeColumn, holdsDates, holdsNumbers, SHIFTS, timeSourceAt } from "./time-column.ts";
import { type Unit, unitInName } from "./time-names.ts";
import { loadZone } from "./zones.ts";

/** What a spreadsheet makes of a date in these decades. */
const SPREADSHEET_DAY = /^4\d{4}(?:[.,]\d+)?$/;

export interface TimeSettings {
  readonly time?: string | undefined;
  readonly unit?: Unit | undefined;
  readonly zone?: string | undefined;
  readonly format?: string | undefined;
  readonly offset?: Micros | undefined;
}

export interface Timing extends TimeSource {
  readonly unit: Unit | "date";
  readonly read: TimeReader;
}

export interface TimingContext {
  readonly file: string;
  note(message: string): void;
  /** Shows `look` each time in the whole input until it returns true. Absent on live input. */
  survey?(source: TimeSource, look: (written: string) => boolean): Promise<void>;
}

/** The times of the first rows, as written. */
interface Sample {
  readonly name: string;
  readonly source: TimeSource;
  readonly cells: readonly string[];
  readonly decimalMark: DecimalMark;
  mistake(message: string, hint: string, row?: number): MistakeError;
}

export function missingColumn(format: LogFormat, file: string, param: string, wanted: string): MistakeError {
  const names = format.columns.map(({ name }) => name);
  return new MistakeError({
    message: `There is no column ${quoted(wanted)} for \`${param}\`.`,
    hint: suggest(wanted, names),
    location: { file, line: format.headerLine ?? format.lines[0] ?? 1, column: 1 },
  });
}

function chooseColumn(format: LogFormat, { time }: TimeSettings, { file, note }: TimingContext): number {
  const { columns } = format;
  if (time !== undefined) {
    const column = columnIndex(columns, time);
    if (column < 0) throw missingColumn(format, file, "time", time);
    return column;
  }
  const found = findTimeColumn(columns);
  if (found?.isGuess)
    note(
      `Column ${quoted(columns[found.column]?.name ?? "")} is taken as the time. Set \`time\` if it is not.`,
    );
  if (found) return found.column;
  const names = columns.slice(0, 8).map(({ name }) => quoted(name));
  throw new MistakeError({
    message: `No column looks like a time: ${names.join(", ")}${columns.length > names.length ? ", …" : "."}`,
    hint: "Name one with `time`, or set `live: true` to stamp rows as they are read.",
    location: { file, line: format.headerLine ?? format.lines[0] ?? 1, column: 1 },
  });
}

async function findUnit(
  { name, cells, source, decimalMark, mistake }: Sample,
  context: TimingContext,
): Promise<Unit> {
  const named = unitInName(name);
  if (named === "longer") {
    throw mistake(
      `Column ${quoted(name)} counts in minutes or more.`,
      "Times must be in s, ms, us or ns: see `unit`.",
    );
  }
  const unit = named ?? epochUnit(cells);
  if (unit) return unit;
  const hasFraction = (cell: string): boolean => /\.\d|e-/i.test(plainNumber(cell, decimalMark) ?? "");
  let found = cells.some(hasFraction);
  const look = (written: string): boolean => {
    found = hasFraction(written);
    return found;
  };
  if (!found) await context.survey?.(source, look);
  if (found && cells.every((cell) => SPREADSHEET_DAY.test(cell))) {
    context.note(
      `Times such as ${cells[0]} are read as seconds. If they are a spreadsheet's days, export them as dates.`,
    );
  }
  if (found) return "s";
  throw mistake(
    `The unit of the times in column ${quoted(name)}, such as ${cells[0]}, is not known.`,
    "Set `unit` to s, ms, us or ns.",
  );
}

/** A number over 12 is a day. Dates with dots put the day first wherever they are used. */
async function findOrder({ cells, source, mistake }: Sample, context: TimingContext): Promise<DateOrder> {
  const orders = new Set<DateOrder>();
  let unclear: string | undefined;
  const look = (written: string): boolean => {
    const parts = dateParts(written);
    const [first, second] = [Number(parts?.first), Number(parts?.second)];
    if (first > 12 !== second > 12) orders.add(first > 12 ? "dmy" : "mdy");
    else if (parts?.first && first !== second) unclear ??= written;
    return orders.size > 0;
  };
  if (!cells.some((cell) => dateParts(cell)?.first)) return "ymd";
  for (const cell of cells) look(cell);
  if (orders.size === 0) await context.survey?.(source, look);
  if (orders.size === 1) return [...orders][0] as DateOrder;
  if (orders.size === 0 && unclear === undefined && context.survey) return "dmy";
  const example = unclear ?? (cells[0] as string);
  if (orders.size === 0 && /^\d+\./.test(example)) {
    context.note(
      `Dates such as ${quoted(example)} are read with the day first. Set \`format\` if it is not.`,
    );
    return "dmy";
  }
  throw mistake(
    `It is not clear whether the day or the month comes first in ${quoted(example)}.`,
    "Set `format` to DD/MM/YYYY or MM/DD/YYYY.",
    Math.max(0, cells.indexOf(example)),
  );
}

async function dateReader(
  sample: Sample,
  settings: TimeSettings,
  context: TimingContext,
): Promise<TimeReader> {
  const format = settings.format === undefined ? undefined : parseDateFormat(settings.format);
  const order = format?.order ?? (await findOrder(sample, context));
  const partsOf = format?.parts ?? dateParts;
  let hasSaid = false;
  const assumeUtc: Zone = (wallSeconds) => {
    if (!hasSaid) context.note("Times with no zone are read as UTC. Set `zone` if they are local.");
    hasSaid = true;
    return wallSeconds;
  };
  const zone = settings.zone === undefined ? assumeUtc : await loadZone(settings.zone, context.note);
  const read: TimeReader = (text, start, end) => {
    const parts = partsOf(text.slice(start, end));
    return parts && !(parts.first && order === "ymd") ? dateMicros(parts, order, zone) : Number.NaN;
  };
  return format ? read : rememberingMinutes(read);
}

/** Works out where a log's times are and how to read them, or says what the user must set. */
export async function findTiming(
  format: LogFormat,
  settings: TimeSettings,
  context: TimingContext,
): Promise<Timing> {
  const { columns, lines, decimalMark } = format;
  const source = timeSourceAt(columns, chooseColumn(format, settings, context));
  const { name = "", cells: firsts = [] } = columns[source.column] ?? {};
  const { second } = source;
  const cells = firsts.map(
    (cell, row) => second?.join(cell, columns[second.column]?.cells[row] ?? "") ?? cell,
  );
  const mistake = (message: string, hint: string, row = 0): MistakeError =>
    new MistakeError({ message, hint, location: { file: context.file, line: lines[row] ?? 1, column: 1 } });
  const sample = { name, source, cells, decimalMark, mistake };
  const { offset = 0, format: pattern } = settings;
  const isDate = pattern !== undefined || holdsDates(cells) || !holdsNumbers(cells);
  const unit = isDate ? "date" : (settings.unit ?? (await findUnit(sample, context)));
  const shift = unit === "date" ? 0 : SHIFTS[unit];
  const readDate = isDate ? await dateReader(sample, settings, context) : undefined;
  const read: TimeReader = (text, start, end) => {
    const time =
      (readDate ? readDate(text, start, end) : writtenMicros(text, start, end, shift, decimalMark)) + offset;
    return Math.abs(time) <= Number.MAX_SAFE_INTEGER ? time : Number.NaN;
  };
  if (cells.every((cell) => Number.isNaN(read(cell, 0, cell.length)))) {
    throw mistake(
      `${quoted(cells[0] ?? "")} in column ${quoted(name)} cannot be read as a time${isDate ? "" : ` in ${unit}`}.`,
      isDate
        ? "Set `format` to its pattern, such as DD/MM/YY HH:mm:ss, or `time` to another column."
        : "Set `unit` to s, ms, us or ns. A time must be within 285 years of 1970.",
    );
  }
  return { ...source, unit, read };
}
