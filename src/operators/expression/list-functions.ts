import { toNumber } from "./values.ts";

/** Takes a list's items, and what its `item => …` gives for one of them. */
export type ListFunction = (items: unknown[], of: (item: unknown, index: number) => unknown) => unknown;

type Rank = number | string | null;

/** Text is put in order as text only where all is text, so that "10" and 9 from one log compare as numbers. */
function ranksOf(name: string, results: unknown[]): Rank[] {
  const isText = results.every((result) => result === null || typeof result === "string");
  return isText ? (results as Rank[]) : results.map((result) => toNumber(result, name));
}

/** Null comes last. */
function compare(a: Rank, b: Rank): number {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  return a < b ? -1 : Number(a > b);
}

/** The first of equals wins, and nulls are passed over. */
function extreme(name: string, sign: number): [string, ListFunction] {
  const call: ListFunction = (items, of) => {
    let best: Rank = null;
    let found: unknown = null;
    for (const [index, rank] of ranksOf(name, items.map(of)).entries()) {
      if (rank !== null && (best === null || sign * compare(rank, best) < 0))
        [best, found] = [rank, items[index]];
    }
    return found ?? null;
  };
  return [name, call];
}

const sortBy: ListFunction = (items, of) => {
  const ranks = ranksOf("sortBy", items.map(of));
  const order = [...items.keys()].sort((a, b) => compare(ranks[a] as Rank, ranks[b] as Rank));
  return order.map((index) => items[index]);
};

export const LIST_FUNCTIONS: ReadonlyMap<string, ListFunction> = new Map<string, ListFunction>([
  ["map", (items, of) => items.map(of)],
  ["filter", (items, of) => items.filter(of)],
  ["find", (items, of) => items.find(of) ?? null],
  ["any", (items, of) => items.some(of)],
  ["all", (items, of) => items.every(of)],
  ["count", (items, of) => items.filter(of).length],
  ["sortBy", sortBy],
  extreme("minBy", 1),
  extreme("maxBy", -1),
]);
