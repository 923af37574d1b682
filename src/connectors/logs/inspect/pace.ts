import type { Batch } from "../../../core/context.ts";
import { type Micros, SECOND } from "../../../core/time.ts";

/** A gap is an interval of more than this many times the median one. */
export const GAP_FACTOR = 3;
const GAPS_LISTED = 5;
/** The median is exact up to this many intervals, and taken from an even sample of more. */
const MOST_INTERVALS_KEPT = 2 ** 18;

export interface Gap {
  readonly after: Micros;
  readonly length: Micros;
}

export interface PaceReport {
  readonly start: Micros;
  readonly end: Micros;
  /** Rows a second over the whole log. Null where no time passes. */
  readonly rateHz: number | null;
  /** Between rows at different times. */
  readonly medianInterval: Micros | null;
  /** Rows at the same time as the one before. */
  readonly repeatedTimes: number;
  readonly gaps: { readonly count: number; readonly longest: readonly Gap[] };
}

async function eachStep(
  batches: AsyncIterable<Batch>,
  visit: (from: Micros, to: Micros) => void,
): Promise<void> {
  let previous: Micros | undefined;
  for await (const { times } of batches) {
    for (let row = 0; row < times.length; row++) {
      const time = times[row] as Micros;
      if (previous !== undefined) visit(previous, time);
      previous = time;
    }
  }
}

async function findGaps(batches: AsyncIterable<Batch>, median: Micros): Promise<PaceReport["gaps"]> {
  let count = 0;
  let longest: Gap[] = [];
  await eachStep(batches, (after, time) => {
    const length = time - after;
    if (length <= GAP_FACTOR * median) return;
    count++;
    if (length <= (longest[GAPS_LISTED - 1]?.length ?? 0)) return;
    longest = [...longest, { after, length }].sort((a, b) => b.length - a.length).slice(0, GAPS_LISTED);
  });
  return { count, longest };
}

/** `inOrder` reads the times anew at each call, so that none need be kept. */
export async function measurePace(
  inOrder: () => AsyncIterable<Batch>,
  { start, end, rows }: { start: Micros; end: Micros; rows: number },
): Promise<PaceReport> {
  // An odd stride does not lock onto rows that come in pairs.
  const stride = Math.ceil(rows / MOST_INTERVALS_KEPT) | 1;
  const kept: Micros[] = [];
  let intervals = 0;
  await eachStep(inOrder(), (from, to) => {
    if (to > from && intervals++ % stride === 0) kept.push(to - from);
  });
  const median = Float64Array.from(kept).sort()[(kept.length - 1) >> 1];
  return {
    start,
    end,
    rateHz: end > start ? ((rows - 1) * SECOND) / (end - start) : null,
    medianInterval: median ?? null,
    repeatedTimes: rows - 1 - intervals,
    gaps: median === undefined ? { count: 0, longest: [] } : await findGaps(inOrder(), median),
  };
}
