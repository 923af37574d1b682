import { bitLength, clockwise, RING_BITS, RING_SIZE } from "../ring.ts";
import type { PeerId, Substrate } from "../substrate.ts";
import { cellAround, cellKey, LISTED_PER_CELL } from "./grid.ts";
import type { Watch } from "./roster.ts";

/** How many members each side a member keeps in touch with. */
export const NEIGHBOURS = 4;

/** A search moves by this many bits, so by cells eight times larger or smaller. */
const DEPTH_STEP = 3;

/**
 * The keys that a member lists itself under: each cell that it is among the first of, down to cells a quarter
 * of its share of the ring. That is a few keys on average, and it restructures the grid with no agreement:
 * as the pool grows or shrinks each member adds or drops a depth, and the widths near the right one all work.
 */
export function keysToList(pool: string, { point, after, before }: Watch): string[] {
  const [last, first] = [after[NEIGHBOURS - 1], before[NEIGHBOURS - 1]];
  const root = cellKey(pool, cellAround(point, 0));
  if (!last || !first || new Set([...after, ...before]).size < 2 * NEIGHBOURS - 1) return [root];
  const stretch = clockwise(first.position, point) + clockwise(point, last.position);
  const deepest = Math.min(RING_BITS, bitLength((2 * NEIGHBOURS * RING_SIZE) / stretch) + 1);
  const rival = before[LISTED_PER_CELL - 1]?.position ?? point;
  const keys: string[] = [];
  for (let depth = 0; depth <= deepest; depth++) {
    const cell = cellAround(point, depth);
    if (rival > point || cellAround(rival, depth).prefix !== cell.prefix) keys.push(cellKey(pool, cell));
  }
  return keys;
}

/** Finds peers that are listed in the smallest cell around a watch's point that has any. */
export function locate(
  substrate: Substrate,
  pool: string,
  watch: Watch,
  done: (providers: readonly PeerId[]) => void,
): void {
  const search = (depth: number, direction: "either" | "up" | "down", best: readonly PeerId[]): void =>
    substrate.find(cellKey(pool, cellAround(watch.point, depth)), (providers) => {
      if (providers.length === 0) {
        if (direction === "down" || depth === 0) done(best);
        else search(Math.max(0, depth - DEPTH_STEP), "up", best);
      } else if (direction === "up" || providers.length < LISTED_PER_CELL || depth + DEPTH_STEP > RING_BITS) {
        done(providers);
      } else search(depth + DEPTH_STEP, "down", providers);
    });
  // Starting near the expected depth keeps the lookups of a large pool away from its root key.
  search(Math.max(0, bitLength(watch.estimateSize()) - DEPTH_STEP - 1), "either", []);
}
