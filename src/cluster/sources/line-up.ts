import { hashText } from "../../core/hash.ts";
import type { Micros } from "../../core/time.ts";
import { MILLISECOND } from "../../core/time.ts";

/** The standby may be this many objects behind the owner. */
const MOST_BEHIND = 8;
/** Copies of one object do not reach two peers further apart than this, unless one of them was stalled. */
const NEAR = 2 * MILLISECOND;

/** An object as one peer heard it. */
export interface Heard {
  readonly hash: number;
  readonly at: Micros;
}

export interface Alignment {
  /** How many of the standby's objects the owner had, counted from its first. It may be more than it has yet. */
  readonly had: number;
  /** Whether one more or less fits nearly as well. */
  readonly isInDoubt: boolean;
}

export function hashOf(value: unknown, port: string): number {
  return hashText(
    port + JSON.stringify(value, (_, part) => (typeof part === "bigint" ? String(part) : part)),
  );
}

function median(numbers: number[]): number {
  return numbers.sort((a, b) => a - b)[numbers.length >> 1] ?? Infinity;
}

/**
 * Finds where the owner's last objects end among those that a standby heard. Each place is scored by how many
 * payloads agree, going back from it. Where equal payloads leave several, the times of arrival decide.
 */
export function lineUp(owner: readonly Heard[], standby: readonly Heard[]): Alignment {
  const last = owner.at(-1);
  if (!last) return { had: 0, isInDoubt: false };
  const fits: { had: number; isWhole: boolean; matched: number; lag: Micros }[] = [];
  for (let had = 1; had <= standby.length + MOST_BEHIND; had++) {
    const lags: Micros[] = [];
    let back = Math.max(0, had - standby.length);
    for (; back < Math.min(had, owner.length); back++) {
      const [theirs, ours] = [owner[owner.length - 1 - back], standby[had - 1 - back]] as [Heard, Heard];
      if (theirs.hash !== ours.hash) break;
      lags.push(Math.abs(theirs.at - ours.at));
    }
    if (lags.length > 0)
      fits.push({
        had,
        isWhole: back >= Math.min(had, owner.length),
        matched: lags.length,
        lag: median(lags),
      });
  }
  // A fit that matches all the way back is short only for want of objects, so it ranks with the longest.
  const longest = Math.max(0, ...fits.map(({ matched }) => matched));
  const [best, second] = fits
    .filter(({ isWhole, matched }) => isWhole || matched === longest)
    .sort((a, b) => a.lag - b.lag);
  const byTime = standby.filter(({ at }) => at <= last.at + NEAR).length;
  // The owner's last object came before all that the standby has, or the two copies differ.
  const isBefore = byTime === 0 && (best?.lag ?? Infinity) > (standby[0]?.at ?? Infinity) - last.at;
  if (!best || isBefore) return { had: byTime, isInDoubt: byTime > 0 };
  return { had: best.had, isInDoubt: second !== undefined && second.lag < 2 * best.lag + NEAR };
}
