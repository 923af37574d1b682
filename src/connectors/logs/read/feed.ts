import {
  canDoJobs,
  copy,
  freeSlots,
  type JobResult,
  type NumericForm,
  type Slot,
  takeSlot,
} from "../numeric/jobs.ts";
import { runJob } from "../numeric/run-job.ts";
import type { RowParser } from "./format.ts";
import type { Chunk, LogFile } from "./input/log-file.ts";

/** Few enough that a step's rows die young, which keeps the heap flat and the collector quick. */
const ROWS_PER_STEP = 1_024;
/** Smaller files are read before the kernels would have loaded. */
const LEAST_BYTES = 2 ** 16;
/** How many chunks are being read as numbers while one is in use. */
const CHUNKS_AHEAD = 2;
const LINE_FEED = 0x0a;

/** A chunk in a slot. From `start`, which is that of its first whole line, it is being read as numbers. */
interface Started extends Chunk {
  readonly slot: Slot;
  readonly start: number;
  readonly result: JobResult | Promise<JobResult>;
}

async function* startedAhead(file: LogFile, form: NumericForm): AsyncGenerator<Started> {
  const started: Started[] = [];
  try {
    for await (const { bytes, share } of file.chunks()) {
      const slot = takeSlot();
      copy(bytes, slot.text);
      const start = bytes.indexOf(LINE_FEED) + 1 || bytes.length;
      const result = runJob({ form, start, end: bytes.length }, slot);
      started.push({ bytes: slot.text.subarray(0, bytes.length), share, slot, start, result });
      if (started.length <= CHUNKS_AHEAD) continue;
      yield started[0] as Started;
      freeSlots.push((started.shift() as Started).slot);
    }
    yield* started;
  } finally {
    for (const { slot, result } of started) void Promise.resolve(result).then(() => freeSlots.push(slot));
  }
}

/**
 * Gives a file to a parser step by step, and after each step yields the share of it that has been read. Lines of
 * plain numbers take a quicker way, on another core if there is one. All others go as text.
 */
export async function* feed(file: LogFile, parser: RowParser): AsyncGenerator<number> {
  const { numeric } = parser;
  if (!numeric || file.size < LEAST_BYTES || !file.isAsciiBased || !canDoJobs()) {
    for await (const { text, share } of file.blocks()) {
      parser.write(text);
      yield share;
    }
  } else {
    const step = numeric.form.columns > 0 ? ROWS_PER_STEP : Infinity;
    const cutter = file.cutter();
    for await (const { bytes, share, slot, start, result } of startedAhead(file, numeric.form)) {
      const { rows, end } = await result;
      parser.write([...file.textOf(bytes.subarray(0, start), cutter)].join(""));
      const taken = numeric.isReady() && !cutter.isSkipping ? rows : 0;
      for (let row = 0; row < taken; row += step) {
        const times = slot.times.subarray(row, Math.min(row + step, taken));
        numeric.write(times, slot.cells.subarray(row * numeric.form.columns));
        yield share;
      }
      for (const text of file.textOf(bytes.subarray(taken > 0 ? end : start), cutter)) {
        parser.write(text);
        yield share;
      }
    }
    parser.write(file.lastLine(cutter));
  }
  parser.end();
  yield 1;
}
