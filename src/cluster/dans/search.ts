import { type Cell, cellAt } from "../directory/grid.ts";
import type { PeerId } from "../substrate.ts";
import type { Harvest } from "./range.ts";

/** `range` neighbouring hyperplanes of a grid `2 ** level` wide, across the sender's own axis. */
interface Tracks {
  readonly dimensions: number;
  readonly level: number;
  readonly axis: number;
  readonly start: number;
  readonly range: number;
}

export type CellFinder = (cell: Cell, found: (instances: readonly PeerId[]) => void) => void;

/**
 * Gathers the instances on some tracks (3.2.1). A cell group that is empty widens along the sender's axis, one
 * cell each way and then twice as many each round, until it has an instance or has wrapped.
 *
 * So the senders of all inputs share a candidate whenever the pool has one. Take an instance that no other
 * beats in distance from every sender's tracks: on its line along any sender's axis nothing is nearer to that
 * sender's tracks, so the widening reaches it.
 */
export function searchTracks(
  { dimensions, level, axis, start, range }: Tracks,
  find: CellFinder,
  done: (candidates: ReadonlySet<PeerId>, firstRound: Harvest) => void,
): void {
  const width = 2 ** level;
  const candidates = new Set<PeerId>();
  const harvest = { groups: width ** (dimensions - 1), emptyGroups: 0, instances: 0 };
  let unfinished = harvest.groups;

  const searchGroup = (others: readonly number[], searched: ReadonlySet<number>, margin: number): void => {
    const span = Math.min(width, range + 2 * margin);
    const tracks = Array.from({ length: span }, (_, step) => (start - margin + step) & (width - 1));
    const fresh = tracks.filter((track) => !searched.has(track));
    let awaited = fresh.length;
    let count = 0;
    const found = (instances: readonly PeerId[]): void => {
      for (const instance of instances) candidates.add(instance);
      count += instances.length;
      if (--awaited > 0) return;
      if (margin === 0) {
        harvest.instances += count;
        if (count === 0) harvest.emptyGroups++;
      }
      if (count === 0 && span < width) searchGroup(others, new Set(tracks), Math.max(1, 2 * margin));
      else if (--unfinished === 0) done(candidates, harvest);
    };
    for (const track of fresh) find(cellAt(others.toSpliced(axis, 0, track), level), found);
  };

  for (let group = 0; group < harvest.groups; group++) {
    const others = Array.from(
      { length: dimensions - 1 },
      (_, index) => (group >> (index * level)) & (width - 1),
    );
    searchGroup(others, new Set(), 0);
  }
}
