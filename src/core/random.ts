import { mixHash } from "./hash.ts";

/** Gives numbers from 0 up to, but not including, 1. */
export type Random = () => number;

export function seededRandom(seed: number): Random {
  let draws = 0;
  return () => mixHash(seed, draws++) / 2 ** 52;
}

/** A whole number from `least` to `most`, both included. */
export function randomInteger(random: Random, least: number, most: number): number {
  return least + Math.floor(random() * (most - least + 1));
}

export function pick<Item>(random: Random, items: readonly Item[]): Item {
  return items[randomInteger(random, 0, items.length - 1)] as Item;
}
