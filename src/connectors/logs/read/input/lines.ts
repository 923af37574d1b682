import { MistakeError } from "../../../../core/errors.ts";
import { LineDecoder } from "../../../line-decoder.ts";
import type { LogSettings } from "../settings.ts";

/** In characters. A longer line is one unreadable row. */
export const LONGEST_LINE = 8 * 2 ** 20;
/** A line this long will never end, so the input is refused. */
const ENDLESS_LINE = 8 * LONGEST_LINE;
const MOST_LINES_ABOVE_HEADER = 500;
/** Stands in for a line that was too long. Unicode keeps this character for such inner uses. */
export const OVERLONG_MARK = "\uffff";
export const OVERLONG_PROBLEM = `The line is longer than ${LONGEST_LINE / 2 ** 20} MiB.`;

/**
 * Cuts bytes into blocks of whole lines, each ending in a line feed whatever it ended in before. Lines that `skip`
 * passes over are left blank, so that the others keep their numbers.
 */
export class LineCutter {
  readonly decoder: LineDecoder;
  private readonly file: string;
  private readonly settings: LogSettings;
  private readonly skip: number;
  private unfinished = "";
  private unfinishedLength = 0;
  private afterReturn = false;
  private linesSeen = 0;

  constructor(file: string, settings: LogSettings = {}) {
    this.file = file;
    this.settings = settings;
    // A log's form is judged from its first lines, which must reach the header.
    this.skip = Math.max(settings.skip ?? 0, (settings.header?.lines[0] ?? 0) - MOST_LINES_ABOVE_HEADER);
    this.decoder = new LineDecoder(settings.encoding);
  }

  write(bytes: Uint8Array): string {
    return this.blankSkipped(this.cut(this.decoder.write(bytes)));
  }

  end(): string {
    const lines = this.cut(this.decoder.end());
    return this.blankSkipped(this.unfinishedLength > 0 ? `${lines}${this.unfinished}\n` : lines);
  }

  get isSkipping(): boolean {
    return this.linesSeen < this.skip;
  }

  private blankSkipped(lines: string): string {
    const { skip, settings } = this;
    const { header } = settings;
    if (!this.isSkipping) return lines;
    return lines.replace(/[^\n]*\n/g, (line) =>
      ++this.linesSeen > skip || header?.lines.includes(this.linesSeen) ? line : "\n",
    );
  }

  private cut(decoded: string): string {
    if (decoded === "") return "";
    let text = this.afterReturn && decoded.startsWith("\n") ? decoded.slice(1) : decoded;
    this.afterReturn = text.endsWith("\r");
    if (text.includes("\r")) text = text.replace(/\r\n?/g, "\n");
    const firstEnd = text.indexOf("\n");
    if (firstEnd < 0) {
      this.extend(text);
      return "";
    }
    this.extend(text.slice(0, firstEnd));
    const lastEnd = text.lastIndexOf("\n") + 1;
    // Joining makes one flat string, which is faster to scan than a sum of two.
    const lines = [this.unfinished, text.slice(firstEnd, lastEnd)].join("");
    this.unfinished = text.slice(lastEnd);
    this.unfinishedLength = this.unfinished.length;
    return lines;
  }

  private extend(text: string): void {
    this.unfinishedLength += text.length;
    this.unfinished = this.unfinishedLength > LONGEST_LINE ? OVERLONG_MARK : this.unfinished + text;
    if (this.unfinishedLength <= ENDLESS_LINE) return;
    throw new MistakeError({
      message: `A line has no end after ${ENDLESS_LINE / 2 ** 20} MiB.`,
      hint: "A log is text with one row on each line.",
      location: { file: this.file },
    });
  }
}

/** `#` and `%` start a comment, but for a colour or a spreadsheet's error in the first cell. */
export function isComment(line: string): boolean {
  return /^\s*[#%]/.test(line) && !/^#(?:[\da-f]{6}|N\/A|[a-z/0]+[!?])[,;|\t ]/i.test(line);
}

/** Spreadsheets save an empty row as its delimiters alone. */
export function isBlank(line: string): boolean {
  return /^[\s,;|"]*$/.test(line) && line.trim() !== '"';
}

export function isFilled(line: string): boolean {
  return !isBlank(line) && !isComment(line);
}
