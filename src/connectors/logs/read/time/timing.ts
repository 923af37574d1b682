import { type Micros, SECOND } from "../../../../core/time.ts";
import {
  columnIndex,
  headerMistake,
  type LogFormat,
  type TimeCells,
  type TimeSource,
  wantedColumn,
  writtenTimes,
} from "../format.ts";
import { quoted } from "../reporter.ts";
import type { LogSettings, Unit } from "../settings.ts";
import {
  epochUnit,
  holdsDates,
  holdsDigitDates,
  holdsNumbers,
  isClockAlone,
  mostly,
  numbersOf,
  spelledDigits,
} from "./cell-kinds.ts";
import { findTimeSource, type TimeChoice } from "./column.ts";
import { unitInName } from "./names.ts";
import { listedParts, withNeighbour } from "./parts.ts";
import { findCounter, findRates } from "./rate.ts";
import { dateReading, numberReading, type Reading } from "./readers.ts";
import { type Sample, sampleTimes, type TimingContext } from "./sample.ts";
import { bareStart, statedStart, statementsIn } from "./stated.ts";
import { Steps, usualRise } from "./steps.ts";
import { findUnit } from "./unit.ts";
import { warnOfUnusedColumns } from "./unused-columns.ts";
import { MIDNIGHT, type Wrap, wrapsOfNumbers } from "./wraps.ts";

/** How a log's rows get their times. */
export interface Timing extends Pick<Reading, "untilRepeat"> {
  /** Absent where the rows themselves are counted. */
  readonly cells: TimeCells | undefined;
  /** Of the columns, for people. */
  readonly name: string;
  readonly unit: Unit | "date" | "frames";
  /** For frames, which `cells` reads as if they were seconds. */
  readonly rate?: number;
  /** What the preamble says that the times count from. */
  readonly start?: Micros | undefined;
  readonly wraps: readonly Wrap[];
  readonly isNewestFirst: boolean;
  /** Whether the times say the day, unlike those of a clock that starts with its device. */
  readonly isDated: boolean;
}

interface Log extends TimingContext {
  readonly format: LogFormat;
  readonly settings: LogSettings;
  readonly statements: readonly string[];
}

const NO_TIME_HINT =
  "Name one with `time`, give the rows a `rate`, or set `live: true` to stamp rows as they are read.";

function noTimeColumn(format: LogFormat, file: string): Error {
  const names = format.columns.slice(0, 8).map(({ name }) => quoted(name));
  const end = format.columns.length > names.length ? ", …" : ".";
  return headerMistake(format, file, `No column looks like a time: ${names.join(", ")}${end}`, NO_TIME_HINT);
}

function namedSource({ format, file, settings }: Log, time: readonly string[]): TimeSource {
  // A flag gives several columns with commas between them.
  const [first = ""] = time;
  const names = time.length === 1 && columnIndex(format.columns, first) < 0 ? first.split(",") : time;
  const columns = names.map((name) => wantedColumn(format, file, "time", name));
  const beside = withNeighbour(format.columns, columns[0] as number);
  if (columns.length === 1 || beside.columns.join() === columns.join()) return beside;
  const parts = settings.format === undefined ? listedParts(format.columns, columns) : undefined;
  return parts ?? { columns, join: (cells) => cells.join(" ") };
}

/** Completes a timing by what the first times show, and refuses one that reads none of them. */
function timingBy(
  { settings }: Log,
  sample: Sample,
  source: TimeSource,
  unit: Timing["unit"],
  { read: readAny, shift, untilRepeat }: Reading,
): Timing {
  const most = Number.MAX_SAFE_INTEGER - Math.abs(settings.offset ?? 0);
  const read: TimeCells["read"] = (text, start, end) => {
    const time = readAny(text, start, end);
    return Math.abs(time) <= most ? time : Number.NaN;
  };
  const { name, cells } = sample;
  const steps = Steps.of(cells.map((cell) => read(cell, 0, cell.length)));
  if (steps.count === 0) {
    const what = unit === "date" ? "a time" : unit === "frames" ? "a frame's number" : `a time in ${unit}`;
    const hint = {
      date: "Set `format` to its pattern, such as DD/MM/YY HH:mm:ss, or `time` to another column.",
      frames: "With `rate`, `time` names the column that counts frames.",
    }[unit as string];
    throw sample.mistake(
      `${quoted(cells[0] ?? "")} in column ${quoted(name)} cannot be read as ${what}.`,
      hint ?? "Set `unit` to s, ms, us or ns. A time must be within 285 years of 1970.",
    );
  }
  const isClock = unit === "date" && mostly(cells, isClockAlone);
  const isDated = unit === "date" ? !isClock : unit === "spreadsheet" || epochUnit(cells) !== undefined;
  const wraps = isClock ? [MIDNIGHT] : isDated || shift === undefined ? [] : wrapsOfNumbers(10 ** shift);
  return {
    cells: { ...source, read, shift },
    name,
    unit,
    wraps: steps.areShuffled || settings.order === "time" ? [] : wraps,
    ...(untilRepeat && !steps.areShuffled && { untilRepeat }),
    isNewestFirst: steps.falls > Math.max(steps.rises, 1),
    isDated,
  };
}

/** Gives nothing for numbers whose unit is not known. */
async function columnTiming(log: Log, given: TimeSource): Promise<Timing | undefined> {
  const { format, settings, statements } = log;
  let sample = sampleTimes(format, given, log);
  const hasUnit = settings.unit ?? settings.format ?? unitInName(sample.heading);
  const isDigits = !hasUnit && !given.join && holdsDigitDates(sample.cells);
  const source: TimeSource = isDigits
    ? { ...given, join: ([cell = ""]) => spelledDigits(cell) ?? cell }
    : given;
  if (isDigits) sample = sampleTimes(format, source, log);
  if (settings.format !== undefined || holdsDates(sample.cells) || !holdsNumbers(sample.cells))
    return timingBy(log, sample, source, "date", await dateReading(sample, settings, statements));
  const unit = settings.unit ?? (await findUnit(sample));
  return unit && timingBy(log, sample, source, unit, await numberReading(sample, unit, settings, statements));
}

async function rateTiming(log: Log, rate: number, counter: TimeSource | undefined): Promise<Timing> {
  if (!counter)
    return {
      cells: undefined,
      name: "",
      unit: "frames",
      rate,
      wraps: [],
      isNewestFirst: false,
      isDated: false,
    };
  const sample = sampleTimes(log.format, counter, log);
  const reading = await numberReading(sample, "s", log.settings, log.statements);
  const timing = timingBy(log, sample, counter, "frames", reading);
  return { ...timing, rate, wraps: timing.wraps.filter(({ name }) => name.endsWith("bits")) };
}

/** Reads a start time from the preamble as if it were the one row of a log. */
async function readStart(log: Log, written: string | undefined): Promise<Micros | undefined> {
  if (written === undefined) return undefined;
  const format = { ...log.format, columns: [{ name: "start", isNamed: true, cells: [written] }], lines: [1] };
  const settings = { ...log.settings, unit: undefined };
  const timing = await columnTiming({ ...log, format, settings, survey: async () => {} }, { columns: [0] });
  return timing?.cells?.read(written, 0, written.length);
}

/** Times the rows by the rate in the preamble, if it has one. */
async function statedTiming(log: Log): Promise<Timing | undefined> {
  const { format, file, statements } = log;
  const counter = findCounter(format.columns);
  const rates = findRates(statements, counter !== undefined);
  const [rate] = rates;
  if (rate === undefined) return undefined;
  const [first, second] = rates.map((each) => Number(each.toPrecision(6)));
  if (second !== undefined) {
    const message = `No column is a time, and the log states more than one rate: ${first} and ${second} a second.`;
    throw headerMistake(format, file, message, "Set `rate` to that of the rows.");
  }
  log.note(`${file} is timed by the rate that it states, ${first} a second. Set \`rate\` if that is wrong.`);
  const timing = await rateTiming(log, rate, counter);
  const start = await readStart(log, statedStart(statements));
  if (start === undefined) return timing;
  // The start is that of the first row, whatever its frame's number.
  const firstFrame = counter ? Number(writtenTimes(format.columns, counter)[0]) || 0 : 0;
  return { ...timing, start: start - Math.floor((firstFrame * SECOND) / rate), isDated: true };
}

/** A first column that does not rise at the stated rate holds readings that happen to rise. */
function isAgainstRate({ format, statements }: Log, { source, guessedBy }: TimeChoice): boolean {
  const [rate] = guessedBy === "place" ? findRates(statements, false) : [];
  if (rate === undefined) return false;
  const numbers = numbersOf(writtenTimes(format.columns, source));
  const rise = usualRise(numbers);
  // Readings do not rise evenly. Such a clock is of rows that were thinned out, or the rate is of something else.
  const isEven = numbers.every(
    (number, row) => row === 0 || Math.abs(number - (numbers[row - 1] as number) - rise) < rise / 10,
  );
  if (isEven && !numbers.every(Number.isInteger)) return false;
  const perRow = Math.log10(rise * rate);
  // In seconds or in thousandths of them, and so on.
  return !(Math.abs(perRow - 3 * Math.round(perRow / 3)) < 0.1);
}

function unknownUnit(log: Log, source: TimeSource): Error {
  const { name, cells, mistake } = sampleTimes(log.format, source, log);
  return mistake(
    `The unit of the times in column ${quoted(name)}, such as ${cells[0]}, is not known.`,
    "Set `unit` to s, ms, us or ns. If the column counts frames, name it in `time` and set `rate`.",
  );
}

async function foundTiming(log: Log): Promise<Timing> {
  const { format, file, statements } = log;
  const found = findTimeSource(format.columns);
  const choice = found && !isAgainstRate(log, found) ? found : undefined;
  const isCounter = choice?.guessedBy === "place" && findCounter(format.columns)?.columns[0] === 0;
  const timing = choice && !isCounter && (await columnTiming(log, choice.source));
  if (choice && timing) {
    const guess = `Column ${quoted(timing.name)} is taken as the time. Set \`time\` or \`rate\` if it is not.`;
    if (choice.guessedBy) log.warn(guess);
    if (timing.cells && timing.unit === "date" && timing.isDated)
      warnOfUnusedColumns(format, timing.cells, log.settings, log.warn);
    const countsFromStart =
      !timing.isDated &&
      format.headerLine === undefined &&
      epochUnit(statements.at(-1)?.split("\t", 1) ?? []);
    const start = countsFromStart ? await readStart(log, bareStart(statements.slice(-1))) : undefined;
    return { ...timing, start };
  }
  const stated =
    !choice || choice.guessedBy || findCounter(format.columns) ? await statedTiming(log) : undefined;
  if (stated) return stated;
  throw choice ? unknownUnit(log, choice.source) : noTimeColumn(format, file);
}

/** Works out where a log's times are and how to read them, or says what the user must set. */
export async function findTiming(
  format: LogFormat,
  settings: LogSettings,
  context: TimingContext,
): Promise<Timing> {
  const log = { ...context, format, settings, statements: statementsIn(format.preamble, format.delimiter) };
  const { time, rate } = settings;
  const source = time && namedSource(log, time);
  if (rate !== undefined) {
    const passedOver = source ? undefined : findTimeSource(format.columns);
    if (passedOver && !passedOver.guessedBy) {
      const { name } = sampleTimes(format, passedOver.source, log);
      log.warn(`The rows are timed by \`rate\`, and not by column ${quoted(name)}.`);
    }
    return rateTiming(log, rate, source);
  }
  if (!source) return foundTiming(log);
  const timing = await columnTiming(log, source);
  if (timing) return timing;
  throw unknownUnit(log, source);
}
