import { deserialize, serialize } from "node:v8";
import type { Batch } from "../../../core/context.ts";
import { Heap } from "../../../core/heap.ts";
import type { Micros } from "../../../core/time.ts";
import { ScratchFile } from "../../scratch-file.ts";

/** How much of the input is sorted in memory at once. */
const RUN_BYTES = 4 * 2 ** 20;
/** A run is read back in this many pages, so the merge holds a small part of each. */
const PAGES_IN_RUN = 256;
const BATCH_ROWS = 1_024;

interface Rows {
  times: Micros[];
  values: unknown[];
}

/** A sorted stretch of the input in the scratch file, with the page that is being merged. */
interface Run {
  readonly index: number;
  /** The sizes in bytes of the pages still to read, the next one last. */
  readonly pageSizes: number[];
  position: number;
  page: Rows;
  row: number;
}

function* sortedPages({ times, values }: Rows, pageRows: number): Generator<Rows> {
  const order = times.map((_, row) => row).sort((a, b) => (times[a] as Micros) - (times[b] as Micros));
  for (let start = 0; start < order.length; start += pageRows) {
    const rows = order.slice(start, start + pageRows);
    yield { times: rows.map((row) => times[row] as Micros), values: rows.map((row) => values[row]) };
  }
}

async function writeRun(scratch: ScratchFile, rows: Rows, index: number): Promise<Run> {
  const pages = Array.from(sortedPages(rows, Math.ceil(rows.times.length / PAGES_IN_RUN)), (page) =>
    serialize(page),
  );
  const position = scratch.size;
  await scratch.append(Buffer.concat(pages));
  return {
    index,
    position,
    pageSizes: pages.map(({ length }) => length).reverse(),
    page: { times: [], values: [] },
    row: 0,
  };
}

async function turnPage(scratch: ScratchFile, run: Run): Promise<boolean> {
  const size = run.pageSizes.pop();
  if (size === undefined) return false;
  const { buffer } = await scratch.handle.read(Buffer.allocUnsafe(size), 0, size, run.position);
  run.position += size;
  run.page = deserialize(buffer);
  run.row = 0;
  return true;
}

async function* merge(scratch: ScratchFile, runs: readonly Run[], total: number): AsyncGenerator<Batch> {
  const timeOf = ({ page, row }: Run): Micros => page.times[row] as Micros;
  const heap = new Heap<Run>((a, b) => (timeOf(a) - timeOf(b) || a.index - b.index) < 0);
  for (const run of runs) if (await turnPage(scratch, run)) heap.push(run);
  let batch: Rows = { times: [], values: [] };
  let merged = 0;
  for (let run = heap.pop(); run; run = heap.pop()) {
    batch.times.push(timeOf(run));
    batch.values.push(run.page.values[run.row++]);
    if (run.row < run.page.times.length || (await turnPage(scratch, run))) heap.push(run);
    if (++merged % BATCH_ROWS !== 0 && heap.size > 0) continue;
    yield { ...batch, share: merged / total };
    batch = { times: [], values: [] };
  }
}

/** A stable sort by time of an input of `size` bytes. What is more than one run goes through a temporary file. */
export async function* sortBatches(
  batches: AsyncIterable<Batch>,
  size: number,
  runBytes = RUN_BYTES,
): AsyncGenerator<Batch> {
  const runs: Run[] = [];
  let scratch: ScratchFile | undefined;
  let held: Rows = { times: [], values: [] };
  let total = 0;
  let runEnd = runBytes;
  try {
    for await (const { times, values, share = 0 } of batches) {
      for (const [row, value] of values.entries()) {
        held.times.push(times[row] as Micros);
        held.values.push(value);
      }
      total += values.length;
      if (share * size < runEnd) continue;
      scratch ??= await ScratchFile.create();
      runs.push(await writeRun(scratch, held, runs.length));
      held = { times: [], values: [] };
      runEnd = share * size + runBytes;
    }
    if (scratch) {
      runs.push(await writeRun(scratch, held, runs.length));
      held = { times: [], values: [] };
      yield* merge(scratch, runs, total);
      return;
    }
    let given = 0;
    for (const page of sortedPages(held, BATCH_ROWS)) {
      given += page.times.length;
      yield { ...page, share: given / total };
    }
  } finally {
    await scratch?.handle.close();
  }
}
