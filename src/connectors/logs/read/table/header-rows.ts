// A header of several lines: groups above the names, and axes, units and other remarks below them.
import { isReading } from "./cells.ts";
import { MOST_HEADER_LINES } from "./header-line.ts";
import { unitShare } from "./units.ts";

type Row = readonly string[];

export interface Names {
  /** Empty where a column has none. */
  readonly names: Row;
  readonly units: Row;
}

const AXIS = /^[a-z]?[xyzw]\d*$/i;
/** A row of units may hold codes of its logger's own too. */
const LEAST_UNIT_SHARE = 1 / 4;

const isUnitsRow = (row: Row): boolean => unitShare(row) >= LEAST_UNIT_SHARE;

/** Gives each label to the empty cells after it, as a merged cell of a spreadsheet shows it. */
function spread(row: Row, width: number): string[] {
  let label = "";
  return Array.from({ length: width }, (_, at) => {
    label = row[at] || label;
    return label;
  });
}

/** Joins each name to the label above it. `Heel` above `X1` is `Heel X`, since the number only counts the labels. */
function stack(upper: Row, lower: Row): string[] {
  const width = Math.max(upper.length, lower.length);
  const labels = spread(upper, width);
  const isNumbered = lower.every((name) => name === "" || /^[xyz]\d+$/i.test(name));
  return labels.map((label, at) => {
    const name = lower[at] ?? "";
    if (name === "") return upper[at] ?? "";
    return label === "" || label === name ? name : `${label} ${isNumbered ? name.slice(0, 1) : name}`;
  });
}

/** Whether each name needs a label to say what it is: it is missing, or it is not the only one. */
function needsLabels(names: Row): boolean[] {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return names.map((name) => name === "" || counts.get(name) !== 1);
}

const distinct = (names: Row): number => new Set(names.filter(Boolean)).size;

/** Whether `row` has names for the columns that a label of `names` spans. */
function namesSpans(names: Row, row: Row): boolean {
  return !isUnitsRow(row) && (row[0] ?? "") === "" && distinct(stack(names, row)) > distinct(names);
}

/** Whether a line of words under the names belongs to the header. If not, it is a row that cannot be read. */
export function continuesHeader(names: Row, row: Row): boolean {
  return isUnitsRow(row) || namesSpans(names, row);
}

/** Labels in lines above, the nearest first, tell apart names that repeat. A line headed Name goes before others. */
function withGroups(names: Row, above: readonly Row[], hasUnits: boolean): Row {
  const isOfNames = (row: Row): boolean => row.slice(0, 2).some((cell) => /^names?$/i.test(cell));
  const [nearest, ...others] = above.toReversed().slice(0, MOST_HEADER_LINES);
  let grouped = names;
  for (const row of nearest ? [nearest, ...others.filter(isOfNames), ...others] : []) {
    const hasSpans = row.length < names.length || needsLabels(row).some(Boolean);
    if (!hasSpans || row.length > names.length + 1 || row.some(isReading)) continue;
    const needs = needsLabels(grouped);
    const labels = spread(row, names.length);
    const labelled = grouped.map((name, at) => {
      const label = name === "" ? (row[at] ?? "") : (labels[at] as string);
      // A title starts in the first column, and is no label.
      const isTitle = label === row[0];
      return !isTitle && (needs[at] || AXIS.test(name)) ? `${label} ${name}`.trim() : name;
    });
    // Over names that differ already, a lone label is taken for a title unless the header has other lines too.
    const isLoneGroup = grouped === names && hasUnits && row[0] === "";
    if (isLoneGroup || distinct(labelled) > distinct(grouped)) grouped = labelled;
  }
  return grouped;
}

/** The names that a header's main line gives, with the lines `above` and `below` it. */
export function namesAround(main: Row, above: readonly Row[], below: readonly Row[]): Names {
  const units = below.find(isUnitsRow) ?? [];
  const names = below.reduce((upper, row) => (namesSpans(upper, row) ? stack(upper, row) : upper), main);
  return { names: withGroups(names, above, units.length > 0), units };
}

/** The names in the lines that the user lists. Each line adds to them, but for one of units. */
export function namesIn([first = [], ...others]: readonly Row[]): Names {
  const units = others.find(isUnitsRow) ?? [];
  return { names: others.filter((row) => row !== units).reduce(stack, first), units };
}
