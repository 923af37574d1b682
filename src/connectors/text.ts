import { isAscii, isUtf8 } from "node:buffer";

const LINE_FEED = 0x0a;
const LONGEST_UTF8_CHARACTER = 4;
const NOTHING = Buffer.alloc(0);

export type Encoding = "utf-8" | "utf-16le" | "utf-16be" | "windows-1252";

/** With no byte order mark, UTF-16 shows by the zero half of its first character, which text never holds. */
function encodingByStart([first, second]: Uint8Array): Encoding {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "utf-16be";
  return "utf-8";
}

/** Where the last character starts if the next chunk may complete it, and otherwise the end. */
function endOfWholeCharacters(bytes: Buffer): number {
  for (let back = 1; back < LONGEST_UTF8_CHARACTER && back <= bytes.length; back++) {
    const byte = bytes[bytes.length - back] as number;
    if (byte < 0x80) break;
    if (byte >= 0xc0) return bytes.length - back;
  }
  return bytes.length;
}

/**
 * Turns bytes into text as they come, however they were saved: UTF-8 or UTF-16, with or without a byte order
 * mark. A line that is not valid UTF-8 is read as Windows-1252.
 */
export class TextStreamDecoder {
  /** What the bytes so far have shown. */
  encoding: Encoding | undefined;
  private held: Buffer = NOTHING;
  private decoder: InstanceType<typeof TextDecoder> | undefined;
  private atStart = true;

  /** Keeps no hold on `chunk`, so the caller may fill it again. */
  write(chunk: Uint8Array): string {
    const view = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
    return this.decode(this.held.length > 0 ? Buffer.concat([this.held, view]) : view, false);
  }

  /** Gives what was held back in case more came. */
  end(): string {
    return this.decode(this.held, true);
  }

  private decode(bytes: Buffer, isLast: boolean): string {
    if (this.encoding === undefined && bytes.length < 2 && !isLast) return this.holdFrom(bytes, 0);
    this.encoding ??= encodingByStart(bytes);
    if (this.encoding.startsWith("utf-16")) {
      this.held = NOTHING;
      this.decoder ??= new TextDecoder(this.encoding);
      return this.decoder.decode(bytes, { stream: !isLast });
    }
    return this.holdFrom(bytes, isLast ? bytes.length : endOfWholeCharacters(bytes));
  }

  private holdFrom(bytes: Buffer, end: number): string {
    this.held = end === bytes.length ? NOTHING : Buffer.from(bytes.subarray(end));
    if (end === 0) return "";
    const hasMark = this.atStart && bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
    this.atStart = false;
    const whole = bytes.subarray(hasMark ? 3 : 0, end);
    if (isAscii(whole)) return whole.toString("latin1");
    return isUtf8(whole) ? whole.toString("utf8") : this.decodeByLine(whole);
  }

  private decodeByLine(bytes: Buffer): string {
    this.encoding = "windows-1252";
    this.decoder ??= new TextDecoder(this.encoding);
    const lines: string[] = [];
    for (let start = 0; start < bytes.length; ) {
      const line = bytes.subarray(start, bytes.indexOf(LINE_FEED, start) + 1 || bytes.length);
      // Without `stream`, some versions of Node read this encoding as Latin-1 and lose the euro sign.
      lines.push(isUtf8(line) ? line.toString("utf8") : this.decoder.decode(line, { stream: true }));
      start += line.length;
    }
    return lines.join("");
  }
}

/** A whole file's text, by the rules of `TextStreamDecoder`. Line ends are left as they are. */
export function decodeText(bytes: Uint8Array): string {
  const decoder = new TextStreamDecoder();
  return decoder.write(bytes) + decoder.end();
}
