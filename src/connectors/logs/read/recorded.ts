import type { Batch } from "../../../core/context.ts";
import { FaultError } from "../../../core/errors.ts";
import type { Micros } from "../../../core/time.ts";
import { nothingReadable } from "./detect.ts";
import { feed } from "./feed.ts";
import type { RowSink } from "./format.ts";
import { orderFiles, surveyOrder } from "./order.ts";
import type { Part, RecordedLog } from "./recorded-log.ts";
import type { Reporter } from "./reporter.ts";
import { sortBatches } from "./sort.ts";
import { RowClock } from "./time/row-clock.ts";

/** One file's rows. Their `share` is of that file. */
async function* batchesOf(
  part: Part,
  clock: RowClock,
  value: string | undefined,
  reporter: Reporter,
): AsyncGenerator<Batch> {
  const { file, format, timing } = part;
  let times: Micros[] = [];
  let values: unknown[] = [];
  let hasRows = false;
  let firstProblem: [line: number, problem: string] | undefined;
  const sink: RowSink = {
    row(time, row) {
      times.push(time);
      values.push(row);
    },
    rows(rowTimes, rows) {
      const known = times.length;
      if (known === 0) times = new Array(rows.length);
      for (let row = 0; row < rows.length; row++) times[known + row] = rowTimes[row] as Micros;
      values = known === 0 ? rows : values.concat(rows);
    },
    unreadable(line, problem) {
      firstProblem ??= [line, problem];
      reporter.unreadable(file.name, line, problem);
    },
  };
  const parser = format.parser(
    { time: timing.cells, value, warn: reporter.warn },
    clock.timing(timing, sink),
  );
  for await (const share of feed(file, parser)) {
    if (times.length === 0) continue;
    hasRows = true;
    yield { times, values, share };
    times = [];
    values = [];
  }
  if (!hasRows && firstProblem) throw nothingReadable(file.name, ...firstProblem);
  if (file.isCutOff) reporter.warn(`${file.name} is cut off. The rows before the break were read.`);
}

/** The rows in the order of the files. */
export async function* batchesAsWritten(log: RecordedLog, reporter: Reporter): AsyncGenerator<Batch> {
  const { settings, size } = log;
  const clock = new RowClock(settings, reporter.note);
  let before = 0;
  for await (const part of log.parts()) {
    for await (const { times, values, share = 0 } of batchesOf(part, clock, settings.value, reporter))
      yield { times, values, share: (before + share * part.file.size) / size };
    before += part.file.size;
  }
}

function neverFall(times: ArrayLike<Micros>, from: Micros): boolean {
  for (let row = 1; row < times.length; row++)
    if ((times[row] as Micros) < (times[row - 1] as Micros)) return false;
  return (times[0] as Micros) >= from;
}

async function* checkedOrder(batches: AsyncIterable<Batch>, name: string): AsyncGenerator<Batch> {
  let newest = -Infinity;
  for await (const batch of batches) {
    if (!neverFall(batch.times, newest))
      throw new FaultError("input-changed", `${name} was changed while it was being read.`);
    newest = batch.times[batch.times.length - 1] as Micros;
    yield batch;
  }
}

/** The rows of a log in time order, and in the files' order among equal times. */
export async function* readRecorded(log: RecordedLog, reporter: Reporter): AsyncGenerator<Batch> {
  await orderFiles(log);
  const { isSorted, warning } = await surveyOrder(log);
  const batches = batchesAsWritten(log, reporter);
  if (isSorted) return yield* checkedOrder(batches, log.name);
  if (warning) reporter.warn(warning);
  else reporter.note(`${log.name} is out of time order, and is sorted first.`);
  yield* sortBatches(batches, log.textSize);
}
