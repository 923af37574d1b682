import { diff3Merge } from "node-diff3";

/** Lines that both sides changed, each in its own way. */
export interface Clash {
  readonly mine: readonly string[];
  readonly theirs: readonly string[];
  /** From 1, in the merged text if each earlier clash goes to `mine`. */
  readonly line: number;
}

export type Choice = "mine" | "theirs" | "both";

export interface Merge {
  readonly clashes: readonly Clash[];
  /** Takes a choice for each clash. */
  text(choices?: readonly Choice[]): string;
}

type Part = readonly string[] | Omit<Clash, "line">;

/** A diff takes changes to neighbouring lines for one, though a workflow often has a node on each. */
function lineByLine(base: string[], mine: string[], theirs: string[]): Part[] {
  const starts = (lines: string[], head: string[]): boolean =>
    head.every((line, index) => lines[index] === line);
  if (base.length === 0) return [{ mine, theirs }];
  if (mine.length === base.length && theirs.length === base.length) {
    return base.map((line, index) => {
      const [a = "", b = ""] = [mine[index], theirs[index]];
      return a === line ? [b] : b === line || a === b ? [a] : { mine: [a], theirs: [b] };
    });
  }
  // One side changed the lines, and the other only added some after them.
  if (theirs.length === base.length && starts(mine, base)) return [theirs, mine.slice(base.length)];
  if (mine.length === base.length && starts(theirs, base)) return [mine, theirs.slice(base.length)];
  return [{ mine, theirs }];
}

/** Brings together two texts that were each made from `base`. */
export function merge(base: string, mine: string, theirs: string): Merge {
  if (mine === base || mine === theirs) return { clashes: [], text: () => theirs };
  if (theirs === base) return { clashes: [], text: () => mine };
  const parts = diff3Merge(mine.split("\n"), base.split("\n"), theirs.split("\n")).flatMap(
    ({ ok = [], conflict }): Part[] => (conflict ? lineByLine(conflict.o, conflict.a, conflict.b) : [ok]),
  );
  const clashes: Clash[] = [];
  let line = 1;
  for (const part of parts) {
    if ("mine" in part) clashes.push({ ...part, line });
    line += ("mine" in part ? part.mine : part).length;
  }
  const text = (choices: readonly Choice[] = []): string => {
    let next = 0;
    const linesOf = (part: Part): readonly string[] => {
      if (!("mine" in part)) return part;
      const choice = choices[next++] ?? "mine";
      return choice === "both" ? [...part.mine, ...part.theirs] : part[choice];
    };
    return parts.flatMap(linesOf).join("\n");
  };
  return { clashes, text };
}
