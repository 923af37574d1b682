import type { Batch } from "../../../core/context.ts";
import { FaultError } from "../../../core/errors.ts";
import type { Micros } from "../../../core/time.ts";
import {
  checkValueColumn,
  findFormat,
  isFilled,
  type LogSettings,
  SAMPLE_CHARACTERS,
  SAMPLE_ROWS,
  sampleOf,
} from "./detect.ts";
import type { LogFormat, RowOptions, RowSink } from "./format.ts";
import type { LogFile } from "./log-file.ts";
import type { Reporter } from "./reporter.ts";
import { sortBatches } from "./sort.ts";
import { findTiming, type Timing, type TimingContext } from "./timing.ts";

/** Gives nothing for a file with no lines but blanks and comments. */
export async function formatOfFile(
  file: LogFile,
  settings: LogSettings,
  note: Reporter["note"],
): Promise<LogFormat | undefined> {
  let text = "";
  let rows = 0;
  for await (const block of file.blocks()) {
    text += block.text;
    rows += block.text.split("\n").filter(isFilled).length;
    if (rows >= SAMPLE_ROWS || text.length >= (rows > 2 ? 1 : 32) * SAMPLE_CHARACTERS) break;
  }
  return rows === 0 ? undefined : findFormat(sampleOf(text), settings, file.name, note);
}

/** Parses the file until `isDone`. */
export async function scan(
  file: LogFile,
  format: LogFormat,
  options: RowOptions,
  sink: RowSink,
  isDone = (): boolean => false,
): Promise<void> {
  const parser = format.parser(options, sink);
  for await (const { text } of file.blocks()) {
    parser.write(text);
    if (isDone()) return;
  }
  parser.end();
}

const IGNORE: RowSink = { row() {}, unreadable() {} };

export function timingOfFile(
  file: LogFile,
  format: LogFormat,
  settings: LogSettings,
  note: Reporter["note"],
): Promise<Timing> {
  const survey: TimingContext["survey"] = (source, look) => {
    let isDone = false;
    const read = (text: string, start: number, end: number): Micros => {
      isDone ||= look(text.slice(start, end).trim());
      return 0;
    };
    return scan(file, format, { time: { ...source, read }, timesOnly: true }, IGNORE, () => isDone);
  };
  return findTiming(format, settings, { file: file.name, note, survey });
}

/** A pass over the times alone costs a fraction of reading the rows, and spares most logs the sort. */
async function isInOrder(file: LogFile, format: LogFormat, time: Timing): Promise<boolean> {
  const newest = new Float64Array([-Infinity]);
  let falls = false;
  const row = (rowTime: Micros): void => {
    if (rowTime < (newest[0] as number)) falls = true;
    newest[0] = rowTime;
  };
  await scan(file, format, { time, timesOnly: true }, { ...IGNORE, row }, () => falls);
  return !falls;
}

/** The rows in the file's own order. */
export async function* batchesAsWritten(
  file: LogFile,
  format: LogFormat,
  options: RowOptions,
  unreadable: Reporter["unreadable"],
): AsyncGenerator<Batch> {
  let times: Micros[] = [];
  let values: unknown[] = [];
  const row = (time: Micros, value: unknown): void => {
    times.push(time);
    values.push(value);
  };
  const parser = format.parser(options, { row, unreadable });
  for await (const { text, share } of file.blocks()) {
    parser.write(text);
    if (times.length === 0) continue;
    yield { times, values, share };
    times = [];
    values = [];
  }
  parser.end();
  if (times.length > 0) yield { times, values, share: 1 };
}

async function* checkedOrder(batches: AsyncIterable<Batch>, name: string): AsyncGenerator<Batch> {
  let newest = -Infinity;
  for await (const batch of batches) {
    for (let row = 0; row < batch.times.length; row++) {
      const time = batch.times[row] as Micros;
      if (time < newest)
        throw new FaultError("input-changed", `${name} was changed while it was being read.`);
      newest = time;
    }
    yield batch;
  }
}

/** The rows of an open log in time order, and in the file's order among equal times. */
export async function* readRecorded(
  file: LogFile,
  settings: LogSettings,
  reporter: Reporter,
): AsyncGenerator<Batch> {
  const { note, unreadable } = reporter;
  const format = await formatOfFile(file, settings, note);
  if (!format || format.lines.length === 0) {
    if (format) await scan(file, format, { time: undefined }, { row() {}, unreadable });
    note(`${file.name} has no rows that can be read.`);
    return;
  }
  checkValueColumn(format, settings, file.name);
  const time = await timingOfFile(file, format, settings, note);
  const batches = batchesAsWritten(file, format, { time, value: settings.value, note }, unreadable);
  if (await isInOrder(file, format, time)) {
    yield* checkedOrder(batches, file.name);
  } else {
    note(`${file.name} is out of time order, and is sorted first.`);
    yield* sortBatches(batches, file.size);
  }
}
