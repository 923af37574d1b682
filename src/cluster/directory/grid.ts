import { hashText, mixHash } from "../../core/hash.ts";
import { RING_BITS } from "../ring.ts";
import type { PeerId } from "../substrate.ts";

/**
 * A pool's members stand on a ring, and a cell is the stretch whose positions share their first `depth` bits.
 * Dealing those bits out over k axes makes the cells a k-dimensional grid. So one set of keys serves every
 * number of inputs and every width, and doubling the width splits each cell without moving a member.
 */
export interface Cell {
  readonly depth: number;
  readonly prefix: number;
}

/** Only the first few members of a cell list themselves under its key, so that no key is a hot spot. */
export const LISTED_PER_CELL = 3;

export function positionOf(pool: string, id: PeerId): number {
  return mixHash(hashText(pool), hashText(id));
}

export function cellAround(position: number, depth: number): Cell {
  return { depth, prefix: Math.floor(position / 2 ** (RING_BITS - depth)) };
}

/** The cell at these coordinates in a grid that is `2 ** level` wide. */
export function cellAt(coordinates: readonly number[], level: number): Cell {
  let prefix = 0;
  for (let bit = level - 1; bit >= 0; bit--) {
    for (const coordinate of coordinates) prefix = 2 * prefix + ((coordinate >> bit) & 1);
  }
  return { depth: level * coordinates.length, prefix };
}

export function cellKey(pool: string, { depth, prefix }: Cell): string {
  return `${pool}/${depth}/${prefix}`;
}
