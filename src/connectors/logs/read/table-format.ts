import { splitCells } from "./cells.ts";
import type { Column, LogFormat } from "./format.ts";
import { isBlank, isComment } from "./lines.ts";
import { type DecimalMark, hasDecimalComma, plainNumber } from "./numbers.ts";
import { findTableLayout, type TableLayout } from "./table-layout.ts";
import { fitCells, TableParser } from "./table-parser.ts";

/** `1,234` is a thousand or so to some, and just over one to others. */
const MAYBE_GROUPED = /^[+-]?[1-9]\d{0,2}[,.]\d{3}$/;

function uniqueNames(written: readonly string[]): string[] {
  const given = new Set(written);
  const copies = new Map<string, number>();
  return written.map((name, index) => {
    const base = name || `c${index + 1}`;
    let copy = copies.get(base) ?? (name === "" && given.has(base) ? 1 : 0);
    do copy++;
    while (copy > 1 && given.has(`${base}_${copy}`));
    copies.set(base, copy);
    return copy === 1 ? base : `${base}_${copy}`;
  });
}

function findDecimalMark(
  { delimiter }: TableLayout,
  cells: readonly string[],
  note: (message: string) => void,
): DecimalMark {
  const commas = cells.filter(hasDecimalComma);
  const points = cells.filter((cell) => /^[+-]?\d*\.\d+$/.test(cell));
  const [isComma, isPoint] = [commas, points].map((numbers) =>
    numbers.some((cell) => !MAYBE_GROUPED.test(cell)),
  );
  if (isComma && isPoint) return delimiter === "," ? "." : "either";
  const mark = isComma ? "," : isPoint || delimiter === "," ? "." : "either";
  const unclear = mark === "," ? points[0] : commas[0];
  if (unclear !== undefined) note(`Numbers such as ${unclear} are read as ${plainNumber(unclear, mark)}.`);
  return mark;
}

/** Puts each row that spans lines on its first, and leaves the others blank so that line numbers hold. */
function joinQuotedLines(sample: readonly string[]): string[] {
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

export function findTableFormat(
  firstLines: readonly string[],
  wanted: readonly string[],
  note: (message: string) => void,
): LogFormat {
  const sample = joinQuotedLines(firstLines);
  const layout = findTableLayout(sample, wanted);
  const { delimiter, written, header, skip } = layout;
  const lines: number[] = [];
  const rows: string[][] = [];
  for (const [index, line] of sample.entries()) {
    if (index < skip || isBlank(line) || isComment(line)) continue;
    const cells = fitCells(splitCells(line, delimiter), layout);
    if (cells.length !== written.length) continue;
    rows.push(cells);
    lines.push(index + 1);
  }
  const columns = uniqueNames(written).map(
    (name, at): Column => ({
      name,
      isNamed: written[at] !== "",
      cells: rows.map((row) => row[at] as string),
    }),
  );
  const decimalMark = findDecimalMark(layout, rows.flat(), note);
  return {
    name: delimiter === " " ? "spaces" : delimiter === "\t" ? "tsv" : "csv",
    delimiter,
    decimalMark,
    headerLine: header && skip,
    columns,
    lines,
    parser: (options, sink) => new TableParser({ layout, columns, decimalMark }, options, sink),
  };
}
