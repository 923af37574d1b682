import { pathReader } from "../../../core/value-path.ts";
import { parseExactJson, replaceNumbers } from "../../json.ts";
import {
  type Column,
  columnIndex,
  type LogFormat,
  type RowOptions,
  type RowParser,
  type RowSink,
} from "./format.ts";
import { isBlank, isComment, OVERLONG_MARK, OVERLONG_PROBLEM, quoted } from "./lines.ts";

const DEEPEST_NESTING = 200;
/** Bounds on the members that are looked through for the time. */
const DEEPEST_COLUMN = 4;
const MOST_COLUMNS = 500;

function nestsTooDeep(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === DEEPEST_NESTING || Object.values(value).some((member) => nestsTooDeep(member, depth + 1));
}

/** Python writes these for a missing reading, and JSON lacks them. */
const NO_READING = /NaN|Infinity/;

function parseOrNothing(line: string, mend?: (number: string) => string): unknown {
  try {
    return parseExactJson(mend ? replaceNumbers(line, mend) : line);
  } catch {
    return undefined;
  }
}

/** Gives nothing for a line that is not JSON. */
function parseLine(line: string): unknown {
  const value = parseOrNothing(line);
  if (value !== undefined || !NO_READING.test(line)) return value;
  return parseOrNothing(line, (number) => (NO_READING.test(number) ? "null" : number));
}

/** Makes a reader of a member as it was written, since parsing may have rounded its last digits. */
function writtenReader(path: string): (value: unknown, line: string) => string | undefined {
  const read = pathReader(path);
  return (value, line) => {
    const member = read(value);
    if (typeof member !== "number") return typeof member === "string" ? member.trim() : undefined;
    const shortest = String(member);
    const at = line.indexOf(shortest);
    if (at >= 0 && !/[\d.eE]/.test(line.charAt(at + shortest.length))) return shortest;
    return String(read(parseOrNothing(line, (number) => `"${number}"`)) ?? shortest);
  };
}

/** A bare number counts columns from 1, as in a table, and is no index into a list. */
function valuePath(columns: readonly Column[], value: string): string {
  if (!/^\d+$/.test(value)) return value;
  if (columns[0]?.isNamed === false) return `[${Number(value) - 1}]`;
  return columns[columnIndex(columns, value)]?.name ?? value;
}

class JsonParser implements RowParser {
  private readonly sink: RowSink;
  private readonly options: RowOptions;
  private readonly timeName: string;
  private readonly timeOf: (value: unknown, line: string) => string | undefined;
  private readonly pick: (value: unknown) => unknown;
  private line = 0;

  constructor(columns: readonly Column[], options: RowOptions, sink: RowSink) {
    const { time, value } = options;
    this.sink = sink;
    this.options = options;
    this.timeName = columns[time?.column ?? -1]?.name ?? "";
    const first = writtenReader(this.timeName);
    const second = writtenReader(columns[time?.second?.column ?? -1]?.name ?? "");
    this.timeOf = (row, line) =>
      time?.second?.join(first(row, line) ?? "", second(row, line) ?? "") ?? first(row, line);
    this.pick = value === undefined ? (row) => row : pathReader(valuePath(columns, value));
  }

  write(lines: string): void {
    for (const text of lines.split("\n").slice(0, -1)) {
      this.line++;
      const problem = text.trim() === "" || isComment(text) ? undefined : this.readLine(text);
      if (problem) this.sink.unreadable(this.line, problem);
    }
  }

  end(): void {}

  private readLine(text: string): string | undefined {
    const row = parseLine(text);
    if (row === undefined) return text === OVERLONG_MARK ? OVERLONG_PROBLEM : `${quoted(text)} is not JSON.`;
    if (text.length > 2 * DEEPEST_NESTING && nestsTooDeep(row, 0)) {
      return `The row nests more than ${DEEPEST_NESTING} deep.`;
    }
    let time = 0;
    if (this.options.time) {
      const written = this.timeOf(row, text);
      if (written === undefined) return `The row has no time in ${quoted(this.timeName)}.`;
      time = this.options.time.read(written, 0, written.length);
      if (Number.isNaN(time)) return `${quoted(written)} in ${quoted(this.timeName)} is not a time.`;
    }
    const value = this.pick(row);
    if (value === undefined) return `The row has no ${quoted(this.options.value as string)}.`;
    this.sink.row(time, value);
    return undefined;
  }
}

/** The paths of the rows' plain members, the shallowest first. */
function memberPaths(rows: readonly unknown[]): Set<string> {
  const paths = new Set<string>();
  let level = rows.map((row) => ({ prefix: "", holder: row }));
  for (let depth = 0; depth < DEEPEST_COLUMN; depth++) {
    const deeper: typeof level = [];
    for (const { prefix, holder } of level) {
      if (typeof holder !== "object" || holder === null) continue;
      for (const [name, member] of Object.entries(holder).slice(0, MOST_COLUMNS)) {
        const isBranch = typeof member === "object" && member !== null && !Array.isArray(member);
        if (isBranch) deeper.push({ prefix: `${prefix}${name}.`, holder: member });
        else if (paths.size < MOST_COLUMNS) paths.add(prefix + name);
      }
    }
    level = deeper;
  }
  return paths;
}

/** Gives nothing unless the sample is JSON Lines. `time` is the user's path to the time, if any. */
export function findJsonFormat(sample: readonly string[], time: string | undefined): LogFormat | undefined {
  const filled = [...sample.entries()].filter(([, text]) => !isBlank(text) && !isComment(text));
  const rows = filled
    .filter(([, text]) => /^\s*[{[]/.test(text))
    .map(([index, text]) => ({ line: index + 1, text, value: parseLine(text) }))
    .filter(({ value }) => value !== undefined && !nestsTooDeep(value, 0));
  const startsAsJson = rows[0] !== undefined && rows[0].line === (filled[0]?.[0] ?? 0) + 1;
  if (!startsAsJson && (rows.length === 0 || rows.length * 3 < filled.length)) return undefined;
  const paths = memberPaths(rows.map(({ value }) => value));
  if (
    time !== undefined &&
    !/^\d+$/.test(time) &&
    rows.some(({ value }) => pathReader(time)(value) !== undefined)
  ) {
    paths.add(time);
  }
  const columns = [...paths].map((path): Column => {
    const read = writtenReader(path);
    const isItem = Array.isArray(rows[0]?.value) && /^\d+$/.test(path);
    return {
      name: isItem ? `[${path}]` : path,
      isNamed: !isItem,
      cells: rows.map(({ value, text }) => read(value, text) ?? ""),
    };
  });
  return {
    name: "jsonl",
    decimalMark: ".",
    columns,
    lines: rows.map(({ line }) => line),
    parser: (options, sink) => new JsonParser(columns, options, sink),
  };
}
