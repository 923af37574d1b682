// What a peer's settings file and a file of machines read alike.
import type { Place } from "../workflow/place.ts";
import { describe } from "../workflow/read.ts";

/** One item stands for a list of one. */
export function readEach<Item>(
  value: unknown,
  place: Place,
  read: (item: unknown, place: Place) => Item,
): Item[] {
  if (Array.isArray(value)) return value.map((item, index) => read(item, place.at(index)));
  return value === undefined || value === null ? [] : [read(value, place)];
}

export function checkVersion(version: unknown, root: Place, known: number): void {
  if (version === known) return;
  const message = `The version is ${describe(version)}, but this Tutti reads version ${known}.`;
  root.at("version").report(message, `Write "version: ${known}", or upgrade Tutti.`);
}
