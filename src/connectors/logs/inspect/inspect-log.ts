import type { Batch } from "../../../core/context.ts";
import { MistakeError } from "../../../core/errors.ts";
import type { Micros } from "../../../core/time.ts";
import { checkTimeSettings } from "../read/check-settings.ts";
import type { LogFormat } from "../read/format.ts";
import { LogFile } from "../read/log-file.ts";
import { batchesAsWritten, formatOfFile, scan, timingOfFile } from "../read/recorded.ts";
import { sortBatches } from "../read/sort.ts";
import type { TimeSettings, Timing } from "../read/timing.ts";
import { type ColumnReport, ColumnTallies } from "./columns.ts";
import { measurePace, type PaceReport } from "./pace.ts";

const PROBLEMS_LISTED = 5;

export interface TimeReport extends PaceReport {
  readonly column: string;
  readonly unit: Timing["unit"];
  /** Rows that are earlier than the row before them. */
  readonly outOfOrder: number;
}

export interface LogReport {
  readonly version: 1;
  readonly file: string;
  readonly format: LogFormat["name"];
  readonly delimiter: string | null;
  readonly decimalComma: boolean;
  readonly encoding: string;
  readonly headerLine: number | null;
  readonly rows: number;
  readonly columns: readonly ColumnReport[];
  readonly time: TimeReport | null;
  readonly unreadable: {
    readonly count: number;
    readonly first: readonly { line: number; problem: string }[];
  };
}

export interface Inspection {
  readonly report: LogReport;
  /** Why the times cannot be read. The rest of the report may help to put it right. */
  readonly mistake: MistakeError | undefined;
}

async function reportOn(file: LogFile, format: LogFormat, timing: Timing | undefined): Promise<LogReport> {
  const tallies = new ColumnTallies();
  const unreadable = { count: 0, first: [] as { line: number; problem: string }[] };
  let [start, end, previous, outOfOrder] = [Infinity, -Infinity, -Infinity, 0];
  const row = (time: Micros, value: unknown): void => {
    tallies.add(value);
    if (time < previous) outOfOrder++;
    previous = time;
    start = Math.min(start, time);
    end = Math.max(end, time);
  };
  const skip = (line: number, problem: string): void => {
    if (unreadable.count++ < PROBLEMS_LISTED) unreadable.first.push({ line, problem });
  };
  await scan(file, format, { time: timing }, { row, unreadable: skip });
  const { rows } = tallies;
  let time: TimeReport | null = null;
  if (timing && rows > 0) {
    const names = [timing, timing.second].flatMap((part) => format.columns[part?.column ?? -1]?.name ?? []);
    const inOrder = (): AsyncIterable<Batch> => {
      const value = format.columns[timing.column]?.name;
      const batches = batchesAsWritten(file, format, { time: timing, value }, () => {});
      return outOfOrder > 0 ? sortBatches(batches, file.size) : batches;
    };
    const pace = await measurePace(inOrder, { start, end, rows });
    time = { column: names.join(" + "), unit: timing.unit, ...pace, outOfOrder };
  }
  const empty = (): ColumnReport[] => format.columns.map(({ name }) => ({ name, type: "empty", missing: 0 }));
  return {
    version: 1,
    file: file.name,
    format: format.name,
    delimiter: format.delimiter ?? null,
    decimalComma: format.decimalMark === ",",
    encoding: file.encoding,
    headerLine: format.headerLine ?? null,
    rows,
    columns: rows > 0 ? tallies.report() : empty(),
    time,
    unreadable,
  };
}

/** Describes a log as `log-in` would read it with these settings. */
export async function inspectLog(
  path: string,
  settings: TimeSettings,
  note: (message: string) => void,
): Promise<Inspection> {
  const wrong = checkTimeSettings(settings);
  if (wrong.length > 0) throw new MistakeError(...wrong);
  const file = new LogFile(path);
  try {
    await file.open();
    const format = await formatOfFile(file, settings, note);
    if (!format) throw new MistakeError({ message: "This file has no rows.", location: { file: file.name } });
    let timing: Timing | undefined;
    let mistake: MistakeError | undefined;
    try {
      if (format.lines.length > 0) timing = await timingOfFile(file, format, settings, note);
    } catch (error) {
      if (!(error instanceof MistakeError)) throw error;
      mistake = error;
    }
    return { report: await reportOn(file, format, timing), mistake };
  } finally {
    await file.close();
  }
}
