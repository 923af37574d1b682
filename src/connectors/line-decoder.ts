import { isAscii } from "node:buffer";
import { decodeText, detectEncoding, type Encoding } from "./text.ts";

const NOTHING = Buffer.alloc(0);
/** Each byte is one character here. Control characters, such as the zeros after a power cut, end a line too. */
const LINE = /[ -\xff]+/g;
const NOT_ASCII = /[\x80-\xff]/;
const MAY_GO_ON = /[\xc0-\xff][\x80-\xbf]{0,2}$/;

/**
 * Cuts a file's bytes, as they come, into the pieces that `decodeText` can read. Programs add to each other's logs, and
 * the first accent may come after a million rows, so each line is a text of its own. UTF-16 holds for a whole file.
 */
export class LineDecoder {
  /** The one that was named, or what the bytes so far have shown. */
  encoding: Encoding | undefined;
  /** Set where one encoding holds for all the bytes: one that was named, or UTF-16. */
  private decoder: InstanceType<typeof TextDecoder> | undefined;
  private held: Buffer = NOTHING;

  constructor(encoding?: Encoding) {
    this.decoder = encoding === undefined ? undefined : new TextDecoder(encoding);
    this.encoding = this.decoder?.encoding;
  }

  /** Keeps no hold on `chunk`, so the caller may fill it again. */
  write(chunk: Uint8Array): string {
    const view = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
    const bytes = this.held.length > 0 ? Buffer.concat([this.held, view]) : view;
    if (this.encoding === undefined) {
      if (bytes.length < 2) return this.decodeUpTo(0, bytes);
      const found = detectEncoding(bytes.subarray(0, 2));
      if (found.startsWith("utf-16") && bytes.readUInt16LE() !== 0) this.decoder = new TextDecoder(found);
      this.encoding = this.decoder?.encoding ?? "utf-8";
      this.held = NOTHING;
    }
    if (this.decoder) return this.decoder.decode(bytes, { stream: true });
    const unfinished = MAY_GO_ON.exec(bytes.subarray(-3).toString("latin1"))?.[0] ?? "";
    return this.decodeUpTo(bytes.length - unfinished.length, bytes);
  }

  /** Gives what was held back in case more came. */
  end(): string {
    return this.decoder?.decode() ?? this.decodeUpTo(this.held.length, this.held);
  }

  private decodeUpTo(end: number, bytes: Buffer): string {
    this.held = end < bytes.length ? Buffer.from(bytes.subarray(end)) : NOTHING;
    const whole = bytes.subarray(0, end);
    if (isAscii(whole)) return whole.toString("latin1");
    if (detectEncoding(whole) === "utf-8") return decodeText(whole, "utf-8");
    return whole.toString("latin1").replace(LINE, (line) => {
      if (!NOT_ASCII.test(line)) return line;
      const written = Buffer.from(line, "latin1");
      const found = detectEncoding(written);
      if (found === "windows-1252") this.encoding = found;
      return decodeText(written, found);
    });
  }
}

/** For a whole file that more than one program may have written to. */
export function decodeByLine(bytes: Uint8Array): string {
  const decoder = new LineDecoder();
  return decoder.write(bytes) + decoder.end();
}
