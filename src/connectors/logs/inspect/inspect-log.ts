import type { Batch } from "../../../core/context.ts";
import { MistakeError } from "../../../core/errors.ts";
import type { Micros } from "../../../core/time.ts";
import type { LogFormat } from "../read/format.ts";
import { LogFile } from "../read/input/log-file.ts";
import { filesOf } from "../read/input/patterns.ts";
import { orderFiles, surveyOrder } from "../read/order.ts";
import { batchesAsWritten } from "../read/recorded.ts";
import { type Part, RecordedLog, scan } from "../read/recorded-log.ts";
import { type Remarks, SILENT } from "../read/reporter.ts";
import { checkSettings, settingsOf, type WrittenSettings } from "../read/settings.ts";
import { sortBatches } from "../read/sort.ts";
import type { Timing } from "../read/time/timing.ts";
import { type ColumnReport, ColumnTallies } from "./columns.ts";
import { measurePace, type PaceReport } from "./pace.ts";

const PROBLEMS_LISTED = 5;

export interface TimeReport extends PaceReport {
  /** Empty where the rows are timed by a rate alone. */
  readonly column: string;
  readonly unit: Timing["unit"];
  /** Rows that are earlier than the row before them. */
  readonly outOfOrder: number;
}

interface Problem {
  /** Only where the log has several. */
  readonly file?: string;
  readonly line: number;
  readonly problem: string;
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
    readonly first: readonly Problem[];
  };
}

export interface Inspection {
  readonly report: LogReport;
  /** Why the times cannot be read. The rest of the report may help to put it right. */
  readonly mistake: MistakeError | undefined;
}

/** What one pass through a log's rows shows. */
class Tally {
  readonly columns = new ColumnTallies();
  readonly unreadable = { count: 0, first: [] as Problem[] };
  start = Infinity;
  end = -Infinity;
  outOfOrder = 0;
  private previous = -Infinity;

  readonly row = (time: Micros, value: unknown): void => {
    this.columns.add(value);
    if (time < this.previous) this.outOfOrder++;
    this.previous = time;
    this.start = Math.min(this.start, time);
    this.end = Math.max(this.end, time);
  };

  skip(problem: Problem): void {
    if (this.unreadable.count++ < PROBLEMS_LISTED) this.unreadable.first.push(problem);
  }
}

async function timeReport(log: RecordedLog, tally: Tally, remarks: Remarks): Promise<TimeReport | null> {
  await orderFiles(log);
  const unreadable = (file: string, line: number, problem: string): void =>
    tally.skip({ ...(log.files.length > 1 && { file }), line, problem });
  for await (const { times, values } of batchesAsWritten(log, { ...remarks, unreadable }))
    for (const [row, value] of values.entries()) tally.row(times[row] as Micros, value);
  const { start, end, outOfOrder, columns } = tally;
  if (columns.rows === 0) return null;
  const { warning } = outOfOrder > 0 ? await surveyOrder(log) : { warning: undefined };
  if (warning) remarks.warn(warning);
  const inOrder = (): AsyncIterable<Batch> => {
    const batches = batchesAsWritten(log, SILENT);
    return outOfOrder > 0 ? sortBatches(batches, log.textSize) : batches;
  };
  const { timing } = (await log.parts().next()).value as Part;
  const pace = await measurePace(inOrder, { start, end, rows: columns.rows });
  return { column: timing.name, unit: timing.unit, ...pace, outOfOrder };
}

async function inspectOpenLog(log: RecordedLog, remarks: Remarks): Promise<Inspection> {
  let found: Omit<Part, "timing"> | undefined;
  for (const file of log.files) {
    const format = found ? undefined : await log.formatOf(file);
    if (format) found = { file, format };
  }
  if (!found) throw new MistakeError({ message: "This file has no rows.", location: { file: log.name } });
  const { file, format } = found;
  let tally = new Tally();
  let time: TimeReport | null = null;
  let mistake: MistakeError | undefined;
  try {
    time = await timeReport(log, tally, remarks);
  } catch (error) {
    if (!(error instanceof MistakeError)) throw error;
    mistake = error;
    tally = new Tally();
    await scan(
      found,
      { time: undefined },
      { row: tally.row, unreadable: (line, problem) => tally.skip({ line, problem }) },
    );
  }
  const { rows } = tally.columns;
  const report: LogReport = {
    version: 1,
    file: log.name,
    format: format.name,
    delimiter: format.delimiter ?? null,
    decimalComma: format.decimalMark === ",",
    encoding: file.encoding,
    headerLine: format.headerLine ?? null,
    rows,
    columns:
      rows > 0
        ? tally.columns.report()
        : format.columns.map(({ name }) => ({ name, type: "empty", missing: 0 })),
    time,
    unreadable: tally.unreadable,
  };
  return { report, mistake };
}

/** Describes a log as `log-in` would read it with these settings. */
export async function inspectLog(
  paths: readonly string[],
  written: WrittenSettings,
  remarks: Remarks,
): Promise<Inspection> {
  const wrong = checkSettings(written);
  if (wrong.length > 0) throw new MistakeError(...wrong);
  const settings = settingsOf(written);
  const files = filesOf(paths).map((path) => new LogFile(path, settings));
  try {
    for (const file of files) await file.open();
    return await inspectOpenLog(new RecordedLog(files, settings, remarks), remarks);
  } finally {
    await Promise.all(files.map((file) => file.close()));
  }
}
