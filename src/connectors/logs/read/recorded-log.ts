import { MistakeError } from "../../../core/errors.ts";
import type { Micros } from "../../../core/time.ts";
import {
  checkValueColumn,
  findFormat,
  nothingReadable,
  SAMPLE_CHARACTERS,
  SAMPLE_ROWS,
  sampleOf,
} from "./detect.ts";
import { feed } from "./feed.ts";
import { type LogFormat, type RowOptions, type RowSink, type TimeSource, writtenTimes } from "./format.ts";
import { isFilled } from "./input/lines.ts";
import type { LogFile } from "./input/log-file.ts";
import { quoted, type Remarks, SILENT } from "./reporter.ts";
import type { LogSettings } from "./settings.ts";
import type { TimingContext } from "./time/sample.ts";
import { findTiming, type Timing } from "./time/timing.ts";

/** Each holds a thousand rows. Files of yet other forms are judged again at each pass. */
const MOST_MODELS = 16;

export const IGNORE: RowSink = { row() {}, unreadable() {} };

/** One file of a log, with how to read it. */
export interface Part {
  readonly file: LogFile;
  readonly format: LogFormat;
  readonly timing: Timing;
}

/** Parses the file until `isDone`. */
export async function scan(
  { file, format }: Omit<Part, "timing">,
  options: RowOptions,
  sink: RowSink,
  isDone = (): boolean => false,
): Promise<void> {
  for await (const _ of feed(file, format.parser(options, sink))) if (isDone()) return;
}

async function firstLines(file: LogFile, leastRows = SAMPLE_ROWS): Promise<string[]> {
  let text = "";
  let rows = 0;
  for await (const block of file.blocks()) {
    text += block.text;
    rows += block.text.split("\n").filter(isFilled).length;
    if (rows >= leastRows || text.length >= (rows > 2 ? 1 : 32) * SAMPLE_CHARACTERS) break;
  }
  return rows === 0 ? [] : sampleOf(text);
}

/** What files of one form have in common: the lines above their rows, and the first row but for its digits. */
function startOf(lines: readonly string[], format: LogFormat): string | undefined {
  const at = (format.lines[0] ?? 1) - 1;
  // The length of a count from 1970 shows its unit.
  const row = lines[at]?.replace(/(?:(?<!\d)-)?(\d+)/g, (_, { length }) => (length < 9 ? "0" : `0${length}`));
  return row && [...lines.slice(0, at), row].join("\n");
}

/** The open files that are read as one log. Each is judged by itself, with help from the others where it lacks it. */
export class RecordedLog {
  readonly name: string;
  readonly settings: LogSettings;
  /** In the order in which they are read. */
  files: readonly LogFile[];
  private readonly remarks: Remarks;
  /** Files that were judged in full, for others that start alike. */
  private readonly models: { readonly part: Part; readonly start: string }[] = [];
  private readonly known = new Map<LogFile, Part | undefined>();
  private firstFormat: { file: LogFile; format: LogFormat } | undefined;
  private readonly firstTimes = new Map<LogFile, string>();

  constructor(files: readonly LogFile[], settings: LogSettings, remarks: Remarks) {
    const name = files[0]?.name ?? "";
    this.name = files.length > 1 ? `${name} with ${files.length - 1} more` : name;
    this.files = files;
    this.settings = settings;
    this.remarks = remarks;
  }

  get size(): number {
    return this.files.reduce((sum, { size }) => sum + size, 0);
  }

  get textSize(): number {
    return this.files.reduce((sum, { textSize }) => sum + textSize, 0);
  }

  /** Leaves out the files that have no rows. */
  async *parts(): AsyncGenerator<Part> {
    for (const file of this.files) {
      const part = this.known.has(file) ? this.known.get(file) : await this.partFor(file);
      if (part) yield part;
    }
  }

  /** Gives nothing for a file with no lines but blanks and comments. */
  async formatOf(file: LogFile, remarks = this.remarks): Promise<LogFormat | undefined> {
    const { settings } = this;
    const sample = await firstLines(file);
    if (sample.length === 0) return undefined;
    const format = await findFormat(sample, settings, file.name, remarks);
    this.firstFormat ??= { file, format };
    const first = this.firstFormat;
    const [names = [], firstNames = []] = [format, first.format].map(({ columns }) =>
      columns.map(({ name }) => name),
    );
    if (format.delimiter === undefined || names.join() === firstNames.join()) return format;
    // A log that was cut into pieces has its header in the first alone.
    const lacksHeader = format.headerLine === undefined && names.length === firstNames.length;
    if (lacksHeader)
      return findFormat(
        sample,
        { ...settings, header: { lines: [], names: firstNames } },
        file.name,
        remarks,
      );
    const odd =
      names.find((name) => !firstNames.includes(name)) ?? firstNames.find((name) => !names.includes(name));
    if (odd !== undefined)
      remarks.warn(`Only one of ${first.file.name} and ${file.name} has a column ${quoted(odd)}.`);
    return format;
  }

  private timingOf(file: LogFile, format: LogFormat): Promise<Timing> {
    const survey: TimingContext["survey"] = async (source, look) => {
      let isDone = false;
      const read = (text: string, start: number, end: number): Micros => {
        isDone ||= look(text.slice(start, end).trim());
        return 0;
      };
      await scan({ file, format }, { time: { ...source, read }, timesOnly: true }, IGNORE, () => isDone);
      for (const other of this.files)
        isDone ||= other !== file && look(await this.firstTimeOf(other, source));
    };
    const { note, warn } = this.remarks;
    return findTiming(format, this.settings, { file: file.name, note, warn, survey });
  }

  private async firstTimeOf(file: LogFile, source: TimeSource): Promise<string> {
    const time =
      this.firstTimes.get(file) ??
      writtenTimes((await this.formatOf(file, SILENT))?.columns ?? [], source)[0] ??
      "";
    this.firstTimes.set(file, time);
    return time;
  }

  private async partFor(file: LogFile): Promise<Part | undefined> {
    const opening = this.files.length > 1 ? await firstLines(file, 1) : [];
    const model = this.models.find(({ part, start }) => startOf(opening, part.format) === start);
    const part = model ? { ...model.part, file } : await this.judge(file);
    const isModel = part !== undefined && !model && this.models.length < MOST_MODELS;
    if (isModel) this.models.push({ part, start: startOf(opening, part.format) ?? "" });
    if (!part || model || isModel) this.known.set(file, part);
    return part;
  }

  private async judge(file: LogFile): Promise<Part | undefined> {
    const format = await this.formatOf(file);
    if (format && format.lines.length > 0) {
      checkValueColumn(format, this.settings, file.name);
      return { file, format, timing: await this.timingOf(file, format) };
    }
    if (format) await refuseUnreadRows({ file, format });
    if (file.isCutOff)
      throw new MistakeError({
        message: "This compressed file is cut off before its first row.",
        location: { file: file.name },
      });
    this.remarks.note(`${file.name} has no rows that can be read.`);
    return undefined;
  }
}

/** For a file whose first lines show no row. It is a mistake unless nothing follows them. */
async function refuseUnreadRows(part: Omit<Part, "timing">): Promise<void> {
  const refuse = (line: number, problem: string): never => {
    throw nothingReadable(part.file.name, line, problem);
  };
  const row: RowSink["row"] = (_time, _value, line) => refuse(line, "The first row is too far down.");
  await scan(part, { time: undefined }, { row, unreadable: refuse });
}
