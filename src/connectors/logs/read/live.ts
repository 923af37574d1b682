import type { Micros } from "../../../core/time.ts";
import { ADDRESS, withoutBootText } from "./boot-text.ts";
import { checkValueColumn, findFormat, nothingReadable, SAMPLE_CHARACTERS, sampleOf } from "./detect.ts";
import type { LogFormat, RowParser, RowSink } from "./format.ts";
import { isFilled, LineCutter } from "./input/lines.ts";
import { type Remarks, type Reporter, SILENT } from "./reporter.ts";
import type { LogSettings } from "./settings.ts";
import { isReading } from "./table/cells.ts";
import { RowClock } from "./time/row-clock.ts";
import { findTiming } from "./time/timing.ts";

/** A live log's form is judged from its first row. This many lines without one are taken as they are. */
const MOST_LINES_AWAITED = 50;
/** Rows may start with whole times, as in 0, 0.5, so an unknown unit is an error only after this many. */
const ROWS_AWAITED_FOR_UNIT = 3;
/** A form that was judged from a device's greeting is given up when this many lines in a row do not fit it. */
const MISFITS_FOR_DOUBT = 3;
/** After this many rows, the form is beyond doubt. */
const ROWS_FOR_PROOF = 10;

export interface LiveRow {
  /** Absent where rows are stamped on arrival. */
  readonly time: Micros | undefined;
  readonly value: unknown;
}

/** Whether there is a row to go by. A line with words may still turn out to be a greeting or a header. */
function showsRow({ name, columns, lines, headerLine }: LogFormat, sample: readonly string[]): boolean {
  const last = lines.at(-1);
  if (last === undefined) return false;
  if (name === "jsonl" || name === "nmea") return true;
  const row = columns.map(({ cells }) => cells.at(-1) ?? "").filter(Boolean);
  const mayBeBooting = lines.length <= MISFITS_FOR_DOUBT && sample.some((line) => ADDRESS.test(line));
  if (row.every(isReading)) return name !== "labelled" || columns.length > 1 || lines.length > 1;
  if (headerLine !== undefined) return !mayBeBooting || isReading(row[0] ?? "");
  return !mayBeBooting && lines.length > 1 && sample.slice(last).every((line) => !isFilled(line));
}

/** Turns a stream's bytes into rows as soon as each is whole. */
export class LiveReader {
  private readonly file: string;
  private readonly settings: LogSettings;
  private readonly reporter: Reporter;
  private readonly cutter: LineCutter;
  private parser: RowParser | undefined;
  /** The lines that came before the form was clear, and then all of them for as long as it is in doubt. */
  private held = "";
  /** How many lines came before those that the parser has seen. */
  private linesBefore = 0;
  private rows: LiveRow[] = [];
  private rowCount = 0;
  private isInDoubt = false;
  /** The lines since the last row that could not be read. While the form is in doubt, they are not yet reported. */
  private misfits: [line: number, problem: string][] = [];
  private firstMisfit: [line: number, problem: string] | undefined;

  constructor(file: string, settings: LogSettings, reporter: Reporter) {
    this.file = file;
    this.settings = settings;
    this.reporter = reporter;
    this.cutter = new LineCutter(file, settings);
  }

  /** Takes the next bytes, or none at the end of the input. */
  async take(bytes: Uint8Array | undefined): Promise<LiveRow[]> {
    const text = bytes ? this.cutter.write(bytes) : this.cutter.end();
    if (!this.parser || this.isInDoubt) this.held += text;
    this.parser?.write(text);
    if (this.isInDoubt && this.misfits.length >= MISFITS_FOR_DOUBT) this.forgetForm();
    if (!this.parser && (!bytes || text.split("\n").some(isFilled) || this.held.length > SAMPLE_CHARACTERS)) {
      this.parser = await this.findParser(!bytes);
      this.parser?.write(this.withoutGreeting());
    }
    if (this.parser && (!bytes || this.rowCount >= ROWS_FOR_PROOF || this.held.length > SAMPLE_CHARACTERS))
      this.isInDoubt = false;
    if (!bytes) this.parser?.end();
    if (this.parser && !this.isInDoubt) {
      this.held = "";
      this.reportMisfits();
    }
    if (!bytes && this.rowCount === 0 && this.firstMisfit)
      throw nothingReadable(this.file, ...this.firstMisfit);
    const { rows } = this;
    this.rows = [];
    return rows;
  }

  /** Goes back to the first of the lines that did not fit. */
  private forgetForm(): void {
    const passed = (this.misfits[0]?.[0] as number) - 1;
    this.held = this.held.split("\n").slice(passed).join("\n");
    this.linesBefore += passed;
    this.parser = undefined;
    this.isInDoubt = false;
    this.misfits = [];
  }

  private withoutGreeting(): string {
    return this.settings.header ? this.held : withoutBootText(this.held);
  }

  private reportMisfits(): void {
    for (const [line, problem] of this.misfits.splice(0)) {
      this.firstMisfit ??= [this.linesBefore + line, problem];
      this.reporter.unreadable(this.file, this.linesBefore + line, problem);
    }
  }

  private sink(isStamped: boolean): RowSink {
    return {
      row: (time, value) => {
        if (this.misfits.length > 0) this.reportMisfits();
        this.rowCount++;
        this.rows.push({ time: isStamped ? time : undefined, value });
      },
      unreadable: (line, problem) => this.misfits.push([line, problem]),
    };
  }

  private async findParser(hasEnded: boolean): Promise<RowParser | undefined> {
    const { file, settings, reporter } = this;
    const sample = sampleOf(this.withoutGreeting());
    const filled = sample.filter(isFilled).length;
    const isFull = this.held.length > SAMPLE_CHARACTERS;
    if (filled === 0 && isFull) this.held = "";
    if (filled === 0 || (!hasEnded && sample.length < (settings.header?.lines.at(-1) ?? 0))) return undefined;
    const mustDecide = hasEnded || filled > MOST_LINES_AWAITED || isFull;
    const formatBy = (remarks: Remarks): Promise<LogFormat> => findFormat(sample, settings, file, remarks);
    const draft = await formatBy(SILENT);
    if (!mustDecide && !showsRow(draft, sample)) return undefined;
    try {
      const parser = await this.parserFor(draft, hasEnded);
      await formatBy(reporter);
      // Where lines name their own members, or a header or the user names them, a misfit is only a bad line.
      const isGuess =
        draft.name === "labelled" || (draft.delimiter !== undefined && !draft.columns[0]?.isNamed);
      this.isInDoubt = isGuess && !mustDecide && !settings.header && draft.headerLine === undefined;
      return parser;
    } catch (mistake) {
      if (mustDecide || draft.lines.length >= ROWS_AWAITED_FOR_UNIT) throw mistake;
      return undefined;
    }
  }

  private async parserFor(format: LogFormat, hasEnded: boolean): Promise<RowParser> {
    const { file, settings } = this;
    const { note, warn } = this.reporter;
    checkValueColumn(format, settings, file);
    const options = { value: settings.value, live: true, warn };
    const hasTimes = settings.time !== undefined || settings.rate !== undefined;
    if (!hasTimes || (format.lines.length === 0 && hasEnded))
      return format.parser({ ...options, time: undefined }, this.sink(false));
    const timing = await findTiming(format, settings, { file, note, warn });
    return format.parser(
      { ...options, time: timing.cells },
      new RowClock(settings, note).timing(timing, this.sink(true)),
    );
  }
}
