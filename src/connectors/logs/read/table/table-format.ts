import type { Column, LogFormat } from "../format.ts";
import { isFilled } from "../input/lines.ts";
import { type DecimalMark, hasDecimalComma, plainNumber } from "../numbers.ts";
import type { Remarks } from "../reporter.ts";
import type { LogSettings } from "../settings.ts";
import { isReading, splitCells } from "./cells.ts";
import { findTableLayout, type TableLayout } from "./layout.ts";
import { joinQuotedLines } from "./lines.ts";
import { fitCells, isOtherHeader, repeatsHeader } from "./row-fit.ts";
import { TableParser } from "./table-parser.ts";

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

export function findTableFormat(
  firstLines: readonly string[],
  settings: LogSettings,
  { note, warn }: Remarks,
): LogFormat {
  const sample = joinQuotedLines(firstLines);
  const layout = findTableLayout(sample, settings);
  const { delimiter, written, units, headerLine, skip, doubt } = layout;
  if (doubt) warn(`${doubt} Set \`header\` to a list of names if that is wrong.`);
  const lines: number[] = [];
  const rows: string[][] = [];
  for (const [index, line] of sample.entries()) {
    if (index < skip || !isFilled(line)) continue;
    const split = splitCells(line, delimiter);
    if (repeatsHeader(split, layout)) continue;
    if (!settings.live && rows[0]?.some(isReading) && isOtherHeader(split, layout)) break;
    const cells = fitCells(split, layout);
    if (cells.length !== written.length) continue;
    rows.push(cells);
    lines.push(index + 1);
  }
  const columns = uniqueNames(written).map(
    (name, at): Column => ({
      name,
      isNamed: written[at] !== "",
      unit: units[at]?.replace(/^[([](.*)[)\]]$/, "$1") || undefined,
      cells: rows.map((row) => row[at] as string),
    }),
  );
  const decimalMark = findDecimalMark(layout, rows.flat(), note);
  return {
    name: delimiter === " " ? "spaces" : delimiter === "\t" ? "tsv" : "csv",
    delimiter,
    decimalMark,
    headerLine,
    preamble: sample.slice(0, skip).filter((_, index) => index + 1 !== headerLine),
    columns,
    lines,
    parser: (options, sink) => new TableParser({ layout, columns, decimalMark }, options, sink),
  };
}
