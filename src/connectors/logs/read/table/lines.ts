import { isComment, isFilled } from "../input/lines.ts";
import { hasDecimalComma } from "../numbers.ts";
import { DELIMITERS, type Delimiter, isReading, splitCells } from "./cells.ts";

/** One of a table's first lines that is neither blank nor a comment. */
export interface Line {
  /** From 0. */
  readonly index: number;
  readonly text: string;
  readonly cells: readonly string[];
  /** How many of its cells are numbers or dates. */
  readonly readings: number;
}

/** Excel's way to name the delimiter. */
function declaredDelimiter(line: string | undefined): Delimiter | undefined {
  return DELIMITERS.find((delimiter) => line === `sep=${delimiter}`);
}

export function splitLines(lines: readonly string[], delimiter: Delimiter): Line[] {
  return lines.flatMap((text, index) => {
    if (!isFilled(text) || declaredDelimiter(text)) return [];
    const cells = splitCells(text, delimiter);
    return [{ index, text, cells, readings: cells.filter(isReading).length }];
  });
}

/** Leaves out lines such as `Channels,2` that come before the first to start with a reading. */
function withoutSettings(lines: readonly Line[]): readonly Line[] {
  const rowsAt = lines.findIndex(({ cells }) => isReading(cells[0] ?? ""));
  const rows = lines.slice(rowsAt).filter(({ cells }) => isReading(cells[0] ?? ""));
  // One such line alone may be a footer, under rows that start with words.
  return rows.length < 2 ? lines : lines.filter(({ readings }, at) => at >= rowsAt || readings === 0);
}

/** The most common number of fields. Rows of readings count for more than prose above them. */
export function usualWidth(lines: readonly Line[]): number {
  const weights = new Map<number, number>();
  for (const { cells, readings } of withoutSettings(lines)) {
    const weight = cells.length === 0 ? 0 : readings > 0 ? 1 + readings / cells.length : 0.5;
    weights.set(cells.length, (weights.get(cells.length) ?? 0) + weight);
  }
  return [...weights].sort((a, b) => b[1] - a[1])[0]?.[0] || 1;
}

/** The one that splits the most lines into the same number of fields, and finds readings in them. */
export function findDelimiter(lines: readonly string[]): Delimiter {
  let best: Delimiter = ",";
  // A lone number on each line is a table too, which prose above it must not outvote.
  let bestScore = 2 * lines.filter((line) => /^\s*-?[\d.]+\s*$/.test(line)).length;
  for (const delimiter of DELIMITERS) {
    if (!lines.some((line) => line.includes(delimiter))) continue;
    const split = splitLines(lines, delimiter);
    const width = usualWidth(split);
    const isFalseSplit = ({ cells: [first = ""] }: Line): boolean =>
      delimiter === " " && /[,;|]/.test(first) && !hasDecimalComma(first);
    const score = withoutSettings(split)
      .filter((line) => width > 1 && line.cells.length === width && !isFalseSplit(line))
      .reduce((sum, { readings }) => sum + 1 + Math.min(readings, 2), 0);
    if (score > bestScore) [best, bestScore] = [delimiter, score];
  }
  return declaredDelimiter(lines[0]) ?? best;
}

/** Puts each row that spans lines on its first, and leaves the others blank so that line numbers hold. */
export function joinQuotedLines(sample: readonly string[]): string[] {
  const lines = [...sample];
  const isOdd = lines.map((line) => line.split('"').length % 2 === 0);
  for (let first = isOdd.indexOf(true); first >= 0; first = isOdd.indexOf(true, first + 1)) {
    const last = isOdd.indexOf(true, first + 1);
    const opens = /(?:^|[,;|\t]) ?"/.test(lines[first] as string) && !isComment(lines[first] as string);
    if (!opens || !/^(?:[^"]|"")*"(?:[,;|\t]|$)/.test(lines[last]?.slice(0, 10_000) ?? "")) continue;
    lines[first] = lines.slice(first, last + 1).join("\n");
    lines.fill("", first + 1, last + 1);
    first = last;
  }
  return lines;
}
