import type { Micros } from "../../../core/time.ts";
import { isReading } from "./cells.ts";
import {
  checkValueColumn,
  findFormat,
  isFilled,
  type LogSettings,
  SAMPLE_CHARACTERS,
  sampleOf,
} from "./detect.ts";
import type { LogFormat, RowParser, RowSink } from "./format.ts";
import { LineCutter } from "./lines.ts";
import type { Reporter } from "./reporter.ts";
import { findTiming } from "./timing.ts";

/** A live log's form is judged from its first row. This many lines without one are taken as they are. */
const MOST_LINES_AWAITED = 50;
/** Rows may start with whole times, as in 0, 0.5, so an unknown unit is an error only after this many. */
const ROWS_AWAITED_FOR_UNIT = 3;

export interface LiveRow {
  /** Absent where rows are stamped on arrival. */
  readonly time: Micros | undefined;
  readonly value: unknown;
}

/** Whether there is a row to go by. A line of words alone may still turn out to be a title or a header. */
function showsRow({ name, columns, lines }: LogFormat): boolean {
  if (lines.length === 0) return false;
  if (name === "jsonl" || columns.some(({ isNamed }) => isNamed) || lines.length > 1) return true;
  return columns.some(({ cells }) => cells.some(isReading));
}

/** Turns a stream's bytes into rows as soon as each is whole. */
export class LiveReader {
  private readonly file: string;
  private readonly settings: LogSettings;
  private readonly reporter: Reporter;
  private readonly cutter: LineCutter;
  private parser: RowParser | undefined;
  /** The lines that came before the form was clear. */
  private held = "";
  private rows: LiveRow[] = [];

  constructor(file: string, settings: LogSettings, reporter: Reporter) {
    this.file = file;
    this.settings = settings;
    this.reporter = reporter;
    this.cutter = new LineCutter(file);
  }

  /** Takes the next bytes, or none at the end of the input. */
  async take(bytes: Uint8Array | undefined): Promise<LiveRow[]> {
    let text = bytes ? this.cutter.write(bytes) : this.cutter.end();
    if (!this.parser) {
      this.held += text;
      if (!bytes || text.split("\n").some(isFilled) || this.held.length > SAMPLE_CHARACTERS) {
        this.parser = await this.findParser(!bytes);
      }
      if (!this.parser) return [];
      [text, this.held] = [this.held, ""];
    }
    this.parser.write(text);
    if (!bytes) this.parser.end();
    const { rows } = this;
    this.rows = [];
    return rows;
  }

  private async findParser(hasEnded: boolean): Promise<RowParser | undefined> {
    const { file, settings, reporter } = this;
    const { note, unreadable } = reporter;
    const sample = sampleOf(this.held);
    const filled = sample.filter(isFilled).length;
    if (filled === 0) {
      if (this.held.length > SAMPLE_CHARACTERS) this.held = "";
      return undefined;
    }
    const mustDecide = hasEnded || filled > MOST_LINES_AWAITED || this.held.length > SAMPLE_CHARACTERS;
    const format = findFormat(sample, settings, file, note);
    if (!mustDecide && !showsRow(format)) return undefined;
    const isStamped = settings.time !== undefined && (format.lines.length > 0 || !hasEnded);
    const row: RowSink["row"] = (time, value) =>
      this.rows.push({ time: isStamped ? time : undefined, value });
    try {
      checkValueColumn(format, settings, file);
      const time = isStamped ? await findTiming(format, settings, { file, note }) : undefined;
      return format.parser({ time, value: settings.value, live: true, note }, { row, unreadable });
    } catch (mistake) {
      if (mustDecide || format.lines.length >= ROWS_AWAITED_FOR_UNIT) throw mistake;
      return undefined;
    }
  }
}
