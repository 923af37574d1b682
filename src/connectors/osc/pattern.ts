/** Matching takes at most the product of the two lengths, so both are bounded. */
export const LONGEST_ADDRESS = 1_024;

type Step =
  | { readonly kind: "texts"; readonly texts: readonly string[] }
  | { readonly kind: "one"; accepts(character: string): boolean }
  /** `*` stays within one part of the address, and `//` crosses any number of them. */
  | { readonly kind: "*" | "//" };

const TOKEN = /\[[^\]]*\]|\{[^}]*\}|\/\/+|\*+|\?|[^[{*?/]+|./gs;

export function isPattern(address: string): boolean {
  return /[*?[{]|\/\//.test(address);
}

function characterSet(inside: string): (character: string) => boolean {
  const isNegated = inside.startsWith("!");
  const ranges = Array.from(
    inside.slice(isNegated ? 1 : 0).matchAll(/(.)(?:-(.))?/gs),
    ([, low = "", high = low]) => [low, high].sort(),
  ) as [string, string][];
  return (character) => ranges.some(([low, high]) => character >= low && character <= high) !== isNegated;
}

function stepOf(token: string): Step | undefined {
  if (token === "[" || token === "{") return undefined;
  if (token === "?") return { kind: "one", accepts: () => true };
  if (token.startsWith("*")) return { kind: "*" };
  if (token.startsWith("//")) return { kind: "//" };
  if (token.startsWith("[")) return { kind: "one", accepts: characterSet(token.slice(1, -1)) };
  return { kind: "texts", texts: token.startsWith("{") ? token.slice(1, -1).split(",") : [token] };
}

/** From the places that the steps so far can reach, in rising order, those that one more step can. */
function advance(step: Step, address: string, places: readonly number[]): number[] {
  if (step.kind === "one") {
    const fits = (at: number): boolean =>
      at < address.length && address[at] !== "/" && step.accepts(address[at] as string);
    return places.filter(fits).map((at) => at + 1);
  }
  const next: number[] = [];
  if (step.kind === "texts") {
    for (const text of step.texts) {
      for (const at of places) if (address.startsWith(text, at)) next.push(at + text.length);
    }
    return step.texts.length > 1 ? [...new Set(next)].sort((a, b) => a - b) : next;
  }
  let covered = -1;
  for (const from of places) {
    if (from <= covered || (step.kind === "//" && address[from] !== "/")) continue;
    for (covered = from; covered <= address.length; covered++) {
      const isSlash = address[covered] === "/";
      if (step.kind === "*") next.push(covered);
      else if (isSlash) next.push(covered + 1);
      if (step.kind === "*" && isSlash) break;
    }
  }
  return next;
}

/**
 * Makes a test of addresses from an OSC pattern, or nothing if a bracket is left open. It follows every way
 * to match at once and never backtracks, so no pattern can make it slow.
 */
export function compilePattern(pattern: string): ((address: string) => boolean) | undefined {
  if (!isPattern(pattern)) return (address) => address === pattern;
  const steps = (pattern.match(TOKEN) ?? []).map(stepOf);
  if (!steps.every((step) => step !== undefined)) return undefined;
  return (address) => {
    let places = [0];
    for (const step of steps) {
      places = advance(step, address, places);
      if (places.length === 0) return false;
    }
    return places.at(-1) === address.length;
  };
}
