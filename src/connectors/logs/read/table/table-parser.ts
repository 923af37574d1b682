import {
  type Column,
  columnIndex,
  type NumericInlet,
  type RowOptions,
  type RowParser,
  type RowSink,
  sendRows,
} from "../format.ts";
import { isBlank, isComment, LONGEST_LINE, OVERLONG_MARK, OVERLONG_PROBLEM } from "../input/lines.ts";
import type { DecimalMark } from "../numbers.ts";
import { quoted } from "../reporter.ts";
import { CellValues } from "./cell-values.ts";
import { splitCells, splitRow } from "./cells.ts";
import type { TableLayout } from "./layout.ts";
import { fitCells, isOtherHeader, repeatsHeader } from "./row-fit.ts";
import { RowForm, type RowMaker } from "./row-maker.ts";

/** A quote that is still open after this many lines was a stray one. */
const MOST_LINES_IN_ROW = 200;
const STRAY_QUOTE = "A quote is not closed where its cell ends.";
const SPACE = 0x20;
const QUOTE = 0x22;
const HASH = 0x23;
const PERCENT = 0x25;

export interface Table {
  readonly layout: TableLayout;
  readonly columns: readonly Column[];
  readonly decimalMark: DecimalMark;
}

/** Turns lines into rows. Plain rows are read in place, and any other is split into cells first. */
export class TableParser implements RowParser {
  readonly numeric: NumericInlet | undefined;
  private readonly table: Table;
  private readonly options: RowOptions;
  private readonly sink: RowSink;
  private readonly names: readonly string[];
  private readonly make: RowMaker;
  /** The values of the row in hand. */
  private readonly cells: unknown[];
  private readonly values: CellValues;
  /** Columns that only a delimiter at the edge of each line makes. They appear if they hold something. */
  private readonly isPadding: readonly boolean[];
  private readonly valueColumn: number;
  private readonly timeColumn: number;
  private readonly readsInPlace: boolean;
  /** The start and end of each field of the row in hand. */
  private readonly bounds: Int32Array;
  private line = 0;
  /** The line of the header of another table in the same file, while its rows go by. */
  private otherTable: number | undefined;
  /** The lines of a row whose quote is still open. */
  private open: string[] = [];

  constructor(table: Table, options: RowOptions, sink: RowSink) {
    const { columns, layout, decimalMark } = table;
    this.table = table;
    this.options = options;
    this.sink = sink;
    this.names = columns.map(({ name }) => name);
    this.values = new CellValues(columns, decimalMark, options.warn);
    const hasNames = columns.some(({ isNamed }) => isNamed) || layout.headerLine !== undefined;
    this.isPadding = columns.map(
      ({ isNamed, cells }) => hasNames && !isNamed && cells.every((cell) => cell === ""),
    );
    this.valueColumn = options.value === undefined ? -1 : columnIndex(columns, options.value);
    this.timeColumn = options.time?.columns[0] ?? -1;
    this.readsInPlace = options.time !== undefined && !options.time.join && layout.splitDate === undefined;
    this.bounds = new Int32Array(2 * columns.length);
    this.cells = columns.map(() => null);
    const form = new RowForm(this.names, this.isPadding, this.valueColumn);
    this.make = form.rowMaker();
    this.numeric = this.numericInlet(form);
  }

  write(text: string): void {
    // Not indexOf, which the optimizer moves into the loop, where it scans the whole block for each line.
    let nextQuote = text.search(/"/);
    for (let start = 0, end = 0; start < text.length; start = end + 1) {
      end = text.indexOf("\n", start);
      const isQuoted = nextQuote >= 0 && nextQuote < end;
      if (isQuoted) nextQuote = text.indexOf('"', end);
      if (++this.line <= this.table.layout.skip) continue;
      const isPlain =
        this.readsInPlace && this.isBetweenRows && !(isQuoted && this.table.layout.delimiter === " ");
      if (!isPlain || !this.readInPlace(text, start, end, isQuoted))
        this.readLine(text.slice(start, end), this.line);
    }
  }

  end(): void {
    while (this.open.length > 0) this.giveUpQuote(this.line);
  }

  /** Whether the next line, if it is plain, is a row of this table. */
  private get isBetweenRows(): boolean {
    return this.open.length === 0 && this.otherTable === undefined;
  }

  private numericInlet(rowForm: RowForm): NumericInlet | undefined {
    const { layout, decimalMark } = this.table;
    const { time, timesOnly, live } = this.options;
    const point = decimalMark === "," ? "," : ".";
    const isPlainTime = time ? time.shift !== undefined && !time.join : !timesOnly;
    // The kernel passes over cells by their delimiter, and between spaces a tab is one too.
    const isPlainRow = timesOnly ? layout.delimiter !== " " || this.timeColumn === 0 : !this.values.hasText;
    if (live || !isPlainTime || !isPlainRow || point === layout.delimiter || layout.splitDate !== undefined)
      return undefined;
    const columns = timesOnly ? 0 : this.names.length;
    const make = timesOnly ? () => [] : rowForm.rowsMaker();
    return {
      form: {
        columns,
        timeColumn: this.timeColumn,
        delimiter: layout.delimiter.charCodeAt(0),
        point: point.charCodeAt(0),
        shift: time?.shift ?? 0,
      },
      isReady: () => this.line >= layout.skip && this.isBetweenRows,
      write: (times, cells) => {
        sendRows(this.sink, times, make(cells, times.length), this.line + 1);
        this.line += times.length;
      },
    };
  }

  /** False where the row needs a closer look. */
  private readInPlace(text: string, start: number, end: number, isQuoted: boolean): boolean {
    const { bounds, names, timeColumn, options } = this;
    const first = text.charCodeAt(start);
    if (first === HASH || first === PERCENT || (first === SPACE && isComment(text.slice(start, end))))
      return false;
    // A quote after the time may open a cell that spans lines.
    const needed = options.timesOnly && !isQuoted ? timeColumn + 1 : names.length;
    const rest = this.findFields(text, start, end, needed);
    if (rest < 0 || (rest <= end && needed === names.length)) return false;
    const time = options.time?.read(
      text,
      bounds[2 * timeColumn] as number,
      bounds[2 * timeColumn + 1] as number,
    );
    if (time === undefined || Number.isNaN(time)) return false;
    this.sink.row(time, options.timesOnly ? undefined : this.valueInPlace(text), this.line);
    return true;
  }

  /** Fills `bounds`. Gives where one more field would start, past `end` if there is none, or -1 for an odd row. */
  private findFields(text: string, start: number, end: number, count: number): number {
    const { bounds } = this;
    const delimiter = this.table.layout.delimiter.charCodeAt(0);
    let at = start;
    for (let field = 0; field < count; field++) {
      if (delimiter === SPACE) {
        while (at < end && isGap(text.charCodeAt(at))) at++;
        if (at >= end) return -1;
        bounds[2 * field] = at;
        while (at < end && !isGap(text.charCodeAt(at))) at++;
      } else {
        if (at > end) return -1;
        while (text.charCodeAt(at) === SPACE) at++;
        if (text.charCodeAt(at) === QUOTE) {
          bounds[2 * field] = ++at;
          while (at < end && text.charCodeAt(at) !== QUOTE) at++;
          bounds[2 * field + 1] = at;
          if (at === end || (at + 1 < end && text.charCodeAt(at + 1) !== delimiter)) return -1;
          at += 2;
          continue;
        }
        bounds[2 * field] = at;
        while (at < end && text.charCodeAt(at) !== delimiter) at++;
      }
      bounds[2 * field + 1] = at++;
    }
    return at;
  }

  private valueInPlace(text: string): unknown {
    const { cells } = this;
    if (this.valueColumn >= 0) return this.cellInPlace(text, this.valueColumn);
    for (let column = 0; column < cells.length; column++) cells[column] = this.cellInPlace(text, column);
    return this.make(cells, 0);
  }

  private cellInPlace(text: string, column: number): unknown {
    const { bounds } = this;
    return this.values.inPlace(text, bounds[2 * column] as number, bounds[2 * column + 1] as number, column);
  }

  private readLine(text: string, line: number): void {
    if (this.open.length > 0) this.continueQuote(text, line);
    else if (text === OVERLONG_MARK) this.sink.unreadable(line, OVERLONG_PROBLEM);
    else if (!isBlank(text) && !isComment(text)) {
      const cells = splitRow(text, this.table.layout.delimiter);
      if (cells === "open") this.open.push(text);
      else if (cells === "broken") this.sink.unreadable(line, STRAY_QUOTE);
      else this.readCells(cells, line);
    }
  }

  private continueQuote(text: string, line: number): void {
    const { open, names } = this;
    const { delimiter } = this.table.layout;
    open.push(text);
    const cells = text.includes('"') ? splitRow(open.join("\n"), delimiter) : "open";
    if (typeof cells !== "string" && fitCells(cells, this.table.layout).length === names.length) {
      this.open = [];
      this.readCells(cells, line - open.length + 1);
      return;
    }
    // Live rows must not wait behind a stray quote.
    const isNewRow = this.options.live && splitCells(text, delimiter).length === names.length;
    const size = open.reduce((sum, { length }) => sum + length, 0);
    if (cells !== "open" || isNewRow || open.length > MOST_LINES_IN_ROW || size > LONGEST_LINE)
      this.giveUpQuote(line);
  }

  /** Loses only the line with the stray quote, and reads those after it again. */
  private giveUpQuote(lastLine: number): void {
    const rest = this.open.slice(1);
    const line = lastLine - rest.length;
    this.open = [];
    this.sink.unreadable(line, STRAY_QUOTE);
    for (const [index, text] of rest.entries()) this.readLine(text, line + 1 + index);
  }

  private readCells(split: string[], line: number): void {
    const { names, sink } = this;
    const { layout } = this.table;
    if (repeatsHeader(split, layout)) {
      if (split[0] && split[0] === layout.headerRows[0]?.[0]) this.otherTable = undefined;
      return;
    }
    if (!this.options.live && this.values.hasNumbers && isOtherHeader(split, layout)) {
      this.otherTable = line;
      return;
    }
    if (this.otherTable !== undefined) {
      sink.unreadable(
        line,
        `The row is of another table. Set \`header: ${this.otherTable}\` to read that one.`,
      );
      return;
    }
    const cells = fitCells(split, layout);
    if (cells.length !== names.length) {
      sink.unreadable(
        line,
        `The row has ${cells.length} field${cells.length === 1 ? "" : "s"}, not ${names.length}.`,
      );
      return;
    }
    if (this.options.live && !this.options.time && this.values.isChatter(cells)) {
      sink.unreadable(line, "The row has words in place of all its numbers.");
      return;
    }
    let time = 0;
    if (this.options.time) {
      const { columns, join, read } = this.options.time;
      const written = join?.(columns.map((at) => cells[at] as string)) ?? (cells[this.timeColumn] as string);
      time = read(written, 0, written.length);
      if (Number.isNaN(time)) {
        sink.unreadable(
          line,
          `${quoted(written)} in column ${quoted(columns.map((at) => names[at]).join(" + "))} is not a time.`,
        );
        return;
      }
    }
    sink.row(time, this.options.timesOnly ? undefined : this.valueOfCells(cells), line);
  }

  private valueOfCells(cells: readonly string[]): unknown {
    if (this.valueColumn >= 0) return this.values.of(cells[this.valueColumn] as string, this.valueColumn);
    return this.make(
      cells.map((cell, column) => this.values.of(cell, column)),
      0,
    );
  }
}

function isGap(code: number): boolean {
  return code === SPACE || code === 0x09;
}
