/** Stands in the place of a line that was too long. */
export const TOO_LONG = Symbol("too long");

const LINE_END = /[\r\n]/;

/** Cuts a stream of bytes into lines, and leaves out the empty ones. It never holds much more than one line. */
export class LineSplitter {
  /** Here each byte is one character, which makes searching and joining cheap. */
  private unfinished = "";
  private isSkipping = false;
  private readonly delimiter: string | RegExp;
  /** The end of what has come may be the start of a delimiter, up to this length. */
  private readonly overlap: number;
  private tail = "";
  private readonly maxBytes: number;

  constructor(delimiter: string | undefined, maxBytes: number) {
    const written = delimiter === undefined ? undefined : Buffer.from(delimiter).toString("latin1");
    this.delimiter = written ?? LINE_END;
    this.overlap = (written?.length ?? 1) - 1;
    this.maxBytes = maxBytes;
  }

  /** A line that is too long is reported as soon as it is, and the rest of it is passed over. */
  write(chunk: Buffer): (Buffer | typeof TOO_LONG)[] {
    const lines: (Buffer | typeof TOO_LONG)[] = [];
    const pieces = (this.tail + chunk.toString("latin1")).split(this.delimiter);
    const last = pieces.pop() as string;
    for (const piece of pieces) {
      this.extend(piece, lines);
      if (this.unfinished !== "") lines.push(Buffer.from(this.unfinished, "latin1"));
      this.unfinished = "";
      this.isSkipping = false;
    }
    const certain = Math.max(0, last.length - this.overlap);
    this.extend(last.slice(0, certain), lines);
    this.tail = last.slice(certain);
    return lines;
  }

  /** The last line, if it had no end. */
  end(): (Buffer | typeof TOO_LONG)[] {
    const lines: (Buffer | typeof TOO_LONG)[] = [];
    this.extend(this.tail, lines);
    return this.unfinished === "" ? lines : [Buffer.from(this.unfinished, "latin1")];
  }

  private extend(piece: string, lines: (Buffer | typeof TOO_LONG)[]): void {
    if (this.isSkipping) return;
    this.isSkipping = this.unfinished.length + piece.length > this.maxBytes;
    this.unfinished = this.isSkipping ? "" : this.unfinished + piece;
    if (this.isSkipping) lines.push(TOO_LONG);
  }
}
