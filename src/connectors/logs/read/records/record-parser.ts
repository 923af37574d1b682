import { pathReader } from "../../../../core/value-path.ts";
import {
  type Column,
  columnIndex,
  type LogFormat,
  type RowOptions,
  type RowParser,
  type RowSink,
} from "../format.ts";
import { isComment, isFilled, OVERLONG_MARK, OVERLONG_PROBLEM } from "../input/lines.ts";
import { quoted } from "../reporter.ts";

/** A row whose members name themselves, with the line that it came from. */
export interface LogRecord {
  readonly value: unknown;
  readonly text: string;
  readonly line: number;
}

/** Takes the lines of one pass through a log. */
export interface RecordDecoder {
  /** Gives what is wrong with the line, if anything. */
  take(text: string, line: number): string | undefined;
  end?(): void;
}

/** One way to write records as lines. */
export interface RecordSyntax {
  readonly name: LogFormat["name"];
  decoder(give: (record: LogRecord) => void, isLive: boolean): RecordDecoder;
  /** Makes a reader of a member as it was written, since parsing may have rounded its last digits. */
  written(path: string): (record: LogRecord) => string | undefined;
}

/** A bare number counts columns from 1, as in a table, and is no index into a list. */
function valuePath(columns: readonly Column[], value: string): string {
  if (!/^\d+$/.test(value)) return value;
  if (columns[0]?.isNamed === false) return `[${Number(value) - 1}]`;
  return columns[columnIndex(columns, value)]?.name ?? value;
}

class RecordParser implements RowParser {
  private readonly sink: RowSink;
  private readonly options: RowOptions;
  private readonly decoder: RecordDecoder;
  private readonly timeName: string;
  private readonly timeOf: (record: LogRecord) => string | undefined;
  private readonly pick: (value: unknown) => unknown;
  private line = 0;

  constructor(syntax: RecordSyntax, columns: readonly Column[], options: RowOptions, sink: RowSink) {
    const { time, value, live = false } = options;
    this.sink = sink;
    this.options = options;
    const paths = time?.columns.map((at) => columns[at]?.name ?? "") ?? [];
    const readers = paths.map(syntax.written);
    this.timeName = paths.join(" + ");
    this.timeOf = (record) => time?.join?.(readers.map((read) => read(record) ?? "")) ?? readers[0]?.(record);
    this.pick = value === undefined ? (row) => row : pathReader(valuePath(columns, value));
    this.decoder = syntax.decoder((record) => this.report(record.line, this.send(record)), live);
  }

  write(lines: string): void {
    for (const text of lines.split("\n").slice(0, -1)) {
      const line = ++this.line;
      if (text.trim() === "" || isComment(text)) continue;
      this.report(line, text === OVERLONG_MARK ? OVERLONG_PROBLEM : this.decoder.take(text, line));
    }
  }

  end(): void {
    this.decoder.end?.();
  }

  private report(line: number, problem: string | undefined): void {
    if (problem) this.sink.unreadable(line, problem);
  }

  private send(record: LogRecord): string | undefined {
    let time = 0;
    if (this.options.time) {
      const written = this.timeOf(record);
      if (written === undefined) return `The row has no time in ${quoted(this.timeName)}.`;
      time = this.options.time.read(written, 0, written.length);
      if (Number.isNaN(time)) return `${quoted(written)} in ${quoted(this.timeName)} is not a time.`;
    }
    const value = this.pick(record.value);
    if (value === undefined) return `The row has no ${quoted(this.options.value as string)}.`;
    this.sink.row(time, value, record.line);
    return undefined;
  }
}

/** The records that can be read in the first lines of a log. */
export function recordsIn(sample: readonly string[], syntax: RecordSyntax): LogRecord[] {
  const records: LogRecord[] = [];
  const decoder = syntax.decoder((record) => records.push(record), false);
  for (const [index, text] of sample.entries()) if (isFilled(text)) decoder.take(text, index + 1);
  decoder.end?.();
  return records;
}

/** Describes a log of `records`, with a column for each of `paths`. */
export function recordFormat(
  syntax: RecordSyntax,
  records: readonly LogRecord[],
  paths: Iterable<string>,
): LogFormat {
  const columns = Array.from(paths, (path): Column => {
    const read = syntax.written(path);
    const isItem = Array.isArray(records[0]?.value) && /^\d+$/.test(path);
    return {
      name: isItem ? `[${path}]` : path,
      isNamed: !isItem,
      cells: records.map((each) => read(each) ?? ""),
    };
  });
  return {
    name: syntax.name,
    decimalMark: ".",
    preamble: [],
    columns,
    lines: records.map(({ line }) => line),
    parser: parserOf(syntax, columns),
  };
}

/** Apart from `recordFormat`, so that it keeps no hold on the first records, which may be large. */
function parserOf(syntax: RecordSyntax, columns: readonly Column[]): LogFormat["parser"] {
  return (options, sink) => new RecordParser(syntax, columns, options, sink);
}
