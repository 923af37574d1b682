import { isAscii, isUtf8 } from "node:buffer";
import { createRequire } from "node:module";

/** A name from the WHATWG Encoding Standard, such as `utf-8`, `utf-16le`, `windows-1250` or `shift_jis`. */
export type Encoding = string;

const NOTHING = Buffer.alloc(0);
const LONGEST_UNFINISHED_CHARACTER = 3;
/** Without this, some versions of Node read Windows-1252 as Latin-1, and lose the euro sign. */
const STREAM = { stream: true };

export function isEncoding(name: string): boolean {
  try {
    return Boolean(new TextDecoder(name));
  } catch {
    return false;
  }
}

/**
 * This detector goes by a byte order mark or a zero byte. Those that weigh the text, as `chardet` and `jschardet`
 * do, expect prose, and misread tables of numbers. It is not loaded for text that starts with plain ASCII.
 */
function detectUtf16(start: Buffer): Encoding | undefined {
  if (isAscii(start) && !start.includes(0)) return undefined;
  const { detect }: typeof import("encoding-japanese") = createRequire(import.meta.url)("encoding-japanese");
  const found = detect(start, ["UTF16LE", "UTF16BE"]);
  return found && start.some(Boolean) ? found.replace("UTF", "utf-") : undefined;
}

/**
 * Turns bytes into text as they come. Unless an encoding is named or the start shows UTF-16, each line is UTF-8 if
 * it can be, and else Windows-1252, since programs add to each other's logs.
 */
export class TextStreamDecoder {
  /** The one that was named, or what the bytes so far have shown. */
  encoding: Encoding | undefined;
  /** Set where one encoding holds for all the bytes. */
  private decoder: InstanceType<typeof TextDecoder> | undefined;
  private held: Buffer = NOTHING;
  private atStart = true;

  constructor(encoding?: Encoding) {
    this.use(encoding);
  }

  /** Keeps no hold on `chunk`, so the caller may fill it again. */
  write(chunk: Uint8Array): string {
    const view = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
    const bytes = this.held.length > 0 ? Buffer.concat([this.held, view]) : view;
    this.held = NOTHING;
    if (this.encoding === undefined) {
      if (bytes.length < 2) return this.decodeUpTo(0, bytes);
      this.use(detectUtf16(bytes.subarray(0, 2)));
    }
    if (this.decoder) return this.decoder.decode(bytes, STREAM);
    this.encoding ??= "utf-8";
    const tail = bytes.subarray(-LONGEST_UNFINISHED_CHARACTER);
    const lastStart = tail.findLastIndex((byte) => byte >> 6 !== 0b10);
    const mayGoOn = (tail[lastStart] ?? 0) >= 0x80;
    return this.decodeUpTo(bytes.length - (mayGoOn ? tail.length - lastStart : 0), bytes);
  }

  /** Gives what was held back in case more came. */
  end(): string {
    return this.decoder?.decode() ?? this.decodeUpTo(this.held.length, this.held);
  }

  private use(encoding: Encoding | undefined): void {
    this.decoder = encoding === undefined ? undefined : new TextDecoder(encoding);
    this.encoding = this.decoder?.encoding;
  }

  private decodeUpTo(end: number, bytes: Buffer): string {
    this.held = end < bytes.length ? Buffer.from(bytes.subarray(end)) : NOTHING;
    if (end === 0) return "";
    const hasMark = this.atStart && bytes.toString("utf8", 0, 3) === "\ufeff";
    this.atStart = false;
    const whole = bytes.subarray(hasMark ? 3 : 0, end);
    if (isUtf8(whole)) return whole.toString(isAscii(whole) ? "latin1" : "utf8");
    this.encoding = "windows-1252";
    const legacy = new TextDecoder(this.encoding);
    const lines = whole
      .toString("latin1")
      .split("\n")
      .map((line) => Buffer.from(line, "latin1"));
    return lines.map((line) => (isUtf8(line) ? line.toString() : legacy.decode(line, STREAM))).join("\n");
  }
}

/** A whole file's text, by the rules of `TextStreamDecoder`. Line ends are left as they are. */
export function decodeText(bytes: Uint8Array, encoding?: Encoding): string {
  const decoder = new TextStreamDecoder(encoding);
  return decoder.write(bytes) + decoder.end();
}
