import type { Micros } from "../core/time.ts";
import type { Entry } from "./entry.ts";
import type { Needs } from "./needs.ts";
import type { Side } from "./side.ts";

/** Whether every combination of `lead` is held. */
export function hasAllCombinations(
  lead: Entry,
  sides: readonly Side[],
  window: Micros,
  needs: Needs,
): boolean {
  const until = lead.time + window;
  const isBarren = (side: Side): boolean =>
    side.progress >= until && side.pool.firstIn(lead.key, lead.time - window + 1, until) === undefined;
  if (sides.some(isBarren)) return true;
  let hasAll = true;
  for (const side of sides) if (!needs.require(side, until)) hasAll = false;
  return hasAll;
}

export function hasCandidates({ key, time }: Entry, sides: readonly Side[], window: Micros): boolean {
  return sides.every(({ pool }) => pool.firstIn(key, time - window + 1, time + window) !== undefined);
}

/** Visits each valid combination of `lead`, in the order of the first input, then the second, and so on. */
export function forEachCombination(
  lead: Entry,
  sides: readonly Side[],
  window: Micros,
  visit: (members: readonly Entry[]) => void,
): void {
  const members: Entry[] = [];
  const extend = (place: number, key: string | undefined, earliest: Micros, latest: Micros): void => {
    const side = sides[place];
    if (side === undefined) {
      visit(members);
      return;
    }
    for (const entry of side.pool.allIn(key, latest - window + 1, earliest + window)) {
      members[place] = entry;
      extend(place + 1, key ?? entry.key, Math.min(earliest, entry.time), Math.max(latest, entry.time));
    }
  };
  extend(0, lead.key, lead.time, lead.time);
}
