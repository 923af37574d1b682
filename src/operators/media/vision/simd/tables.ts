// The tables that steer the kernels. Each depends only on sizes, so it is kept from frame to frame.
import { PerKey } from "../../per-key.ts";
import { type Blend, blendsFor, nearestTo, WHOLE } from "../filter.ts";

export const VECTOR_BYTES = 16;
/** In the order of a swizzle, this gives a byte of 0. */
const NO_BYTE = 0xff;

const known = new PerKey<unknown>();

function remembered<Table>(name: string, make: () => Table): Table {
  return known.get(name, () => true, make) as Table;
}

/** For `gather`. */
export function nearestMovesFor(oldSide: number, newSide: number, depth: number): Uint8Array {
  return remembered(`nearest ${oldSide} ${newSide} ${depth}`, () => {
    const length = newSide * depth;
    const sourceOf = (at: number): number =>
      nearestTo(Math.floor(at / depth), oldSide, newSide) * depth + (at % depth);
    const moves = new DataView(new ArrayBuffer(24 * (length + 3)));
    let end = 0;
    for (let first = 0; first < length; end += 24) {
      const wanted = Array.from({ length: Math.min(VECTOR_BYTES, length - first) }, (_, index) =>
        sourceOf(first + index),
      );
      const from = Math.min(...wanted);
      moves.setUint32(end, from, true);
      moves.setUint32(end + 4, first, true);
      for (const [index, source] of wanted.entries()) {
        if (source >= from + VECTOR_BYTES) break;
        moves.setUint8(end + 8 + index, source - from);
        first++;
      }
    }
    const bytes = new Uint8Array(moves.buffer);
    // Moves are made four at a time, and to repeat the last does no harm.
    for (; end % 96 !== 0; end += 24) bytes.copyWithin(end, end - 24, end);
    return bytes.slice(0, end);
  });
}

interface Filter<Table> {
  /** The most old pixels that a new one draws on, made even. */
  readonly taps: number;
  readonly table: Table;
}

function tapsOf(blends: readonly Blend[]): number {
  const most = blends.reduce((count, { shares }) => Math.max(count, shares.length), 0);
  return most + (most % 2);
}

/** For `blendRows`: `taps` shares for each new row. */
export function rowFilterFor(
  oldSide: number,
  newSide: number,
): Filter<Int16Array> & { blends: readonly Blend[] } {
  return remembered(`rows ${oldSide} ${newSide}`, () => {
    const blends = blendsFor(oldSide, newSide);
    const taps = tapsOf(blends);
    const table = new Int16Array(newSide * taps);
    for (const [index, { shares }] of blends.entries()) table.set(shares, index * taps);
    return { taps, table, blends };
  });
}

/** For `blendColumns`. */
export function columnFilterFor(oldSide: number, newSide: number, depth: number): Filter<Int32Array> {
  return remembered(`columns ${oldSide} ${newSide} ${depth}`, () => {
    const blends = blendsFor(oldSide, newSide);
    const taps = tapsOf(blends);
    const table = new Int32Array(newSide * (1 + taps));
    for (const [index, { first, shares }] of blends.entries()) {
      table.set([4 * first * depth, ...shares], index * (1 + taps));
    }
    return { taps, table };
  });
}

/** For `stretchRow`, where the new side is no shorter than the old. */
export function stretchStepsFor(oldSide: number, newSide: number, depth: number): Uint8Array {
  return remembered(`stretch ${oldSide} ${newSide} ${depth}`, () => {
    const sources = blendsFor(oldSide, newSide).flatMap(({ first, shares: [share = WHOLE] }) =>
      Array.from({ length: depth }, (_, channel) => ({ at: first * depth + channel, share })),
    );
    const steps = new Uint8Array(80 * Math.ceil(sources.length / 8)).fill(NO_BYTE);
    const numbers = new DataView(steps.buffer);
    for (let first = 0, step = 0; first < sources.length; first += 8, step += 80) {
      const eight = sources.slice(first, first + 8);
      const from = Math.min(...eight.map(({ at }) => at));
      numbers.setUint32(step, from, true);
      for (const [lane, { at, share }] of eight.entries()) {
        steps[step + 16 + 4 * lane] = at - from;
        steps[step + 18 + 4 * lane] = at - from + depth;
        numbers.setInt16(step + 48 + 4 * lane, share, true);
        numbers.setInt16(step + 50 + 4 * lane, WHOLE - share, true);
      }
    }
    return steps;
  });
}
