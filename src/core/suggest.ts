const LONGEST_NAME = 100;

/** Edits needed to turn one text into the other, where swapping two neighbours is one edit. */
function editDistance(a: string, b: string): number {
  let older: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let row = 1; row <= a.length; row++) {
    const current = [row];
    for (let column = 1; column <= b.length; column++) {
      const swapped = a[row - 1] === b[column - 2] && a[row - 2] === b[column - 1];
      current[column] = Math.min(
        (previous[column] as number) + 1,
        (current[column - 1] as number) + 1,
        (previous[column - 1] as number) + (a[row - 1] === b[column - 1] ? 0 : 1),
        swapped ? (older[column - 2] ?? Infinity) + 1 : Infinity,
      );
    }
    [older, previous] = [previous, current];
  }
  return previous[b.length] as number;
}

/** A hint for a name that is not among `known`: the likely one, or else what there is to choose from. */
export function suggest(written: string, known: readonly string[]): string {
  let best: string | undefined;
  let least = Math.max(1, Math.floor(written.length / 3)) + 1;
  for (const name of written.length <= LONGEST_NAME ? known : []) {
    if (Math.abs(name.length - written.length) >= least) continue;
    const distance = editDistance(written.toLowerCase(), name.toLowerCase());
    if (distance < least) [best, least] = [name, distance];
  }
  if (best !== undefined) return `Did you mean "${best}"?`;
  if (known.length === 0) return "There are none to choose from.";
  return `Choose from: ${known.slice(0, 20).join(", ")}${known.length > 20 ? ", …" : "."}`;
}
