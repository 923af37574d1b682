import type { Micros } from "../../core/time.ts";

/** What is known of some numbers in a row. All members but `count` mean nothing while that is 0. */
export interface Summary {
  readonly count: number;
  readonly sum: number;
  /** The sum of squared distances from the mean, which unlike a sum of squares keeps its digits. */
  readonly spread: number;
  readonly min: number;
  readonly max: number;
  readonly first: number;
  readonly last: number;
}

/** Numbers that will all leave the window together. */
interface Pane {
  readonly time: Micros;
  summary: Summary;
  /** Kept only for a median. */
  readonly numbers: number[];
}

/**
 * A queue made of two stacks, as plain data. Each pane in `leaving` also sums up those behind it, so the
 * window's summary costs the same however long the window is, and nothing is ever subtracted.
 */
export interface Panes {
  /** Oldest last. */
  leaving: Pane[];
  /** Newest last. */
  arriving: Pane[];
  arrived: Summary;
}

const NOTHING: Summary = { count: 0, sum: 0, spread: 0, min: 0, max: 0, first: 0, last: 0 };

function join(earlier: Summary, later: Summary): Summary {
  if (earlier.count === 0 || later.count === 0) return earlier.count === 0 ? later : earlier;
  const count = earlier.count + later.count;
  const gap = later.sum / later.count - earlier.sum / earlier.count;
  return {
    count,
    sum: earlier.sum + later.sum,
    spread: earlier.spread + later.spread + (gap * gap * earlier.count * later.count) / count,
    min: Math.min(earlier.min, later.min),
    max: Math.max(earlier.max, later.max),
    first: earlier.first,
    last: later.last,
  };
}

export function noPanes(): Panes {
  return { leaving: [], arriving: [], arrived: NOTHING };
}

export function paneCount({ leaving, arriving }: Panes): number {
  return leaving.length + arriving.length;
}

export function newestTime({ leaving, arriving }: Panes): Micros | undefined {
  return (arriving.at(-1) ?? leaving[0])?.time;
}

/** `time` names the pane, and may not fall. A null makes a pane, and adds nothing to it. */
export function addNumber(panes: Panes, time: Micros, number: number | null, keep: boolean): void {
  if (panes.arriving.at(-1)?.time !== time) panes.arriving.push({ time, summary: NOTHING, numbers: [] });
  if (number === null) return;
  const pane = panes.arriving.at(-1) as Pane;
  const one = { count: 1, sum: number, spread: 0, min: number, max: number, first: number, last: number };
  pane.summary = join(pane.summary, one);
  panes.arrived = join(panes.arrived, one);
  if (keep) pane.numbers.push(number);
}

export function forgetBefore(panes: Panes, time: Micros): void {
  while (((panes.leaving.at(-1) ?? panes.arriving[0])?.time ?? Infinity) < time) {
    if (panes.leaving.length === 0) {
      let behind = NOTHING;
      panes.leaving = panes.arriving.reverse();
      for (const pane of panes.leaving) behind = pane.summary = join(pane.summary, behind);
      panes.arriving = [];
      panes.arrived = NOTHING;
    }
    panes.leaving.pop();
  }
}

export function summaryOf({ leaving, arrived }: Panes): Summary {
  return join(leaving.at(-1)?.summary ?? NOTHING, arrived);
}

export function medianOf({ leaving, arriving }: Panes): number {
  const sorted = Float64Array.from([...leaving, ...arriving].flatMap(({ numbers }) => numbers)).sort();
  return ((sorted[(sorted.length - 1) >> 1] as number) + (sorted[sorted.length >> 1] as number)) / 2;
}
