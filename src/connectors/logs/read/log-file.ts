import { type FileHandle, open } from "node:fs/promises";
import type { Readable } from "node:stream";
import type { Encoding } from "../../text.ts";
import { inputKind, inputName, openStream, unreadableFile } from "./input.ts";
import { LineCutter } from "./lines.ts";
import { ScratchFile } from "./scratch-file.ts";

/** Small enough that a block's rows die young, which keeps the heap flat. */
const BLOCK_BYTES = 32 * 1_024;
const PATIENCE_MS = 3_000;

export interface Block {
  /** Whole lines. */
  readonly text: string;
  /** How much of the input has been read, from 0 to 1. */
  readonly share: number;
}

/** Recorded input, which can be read any number of times. A stream is first copied to a temporary file. */
export class LogFile {
  readonly name: string;
  encoding: Encoding = "utf-8";
  /** Fixed when it opens, so that every pass sees the same rows of a file that still grows. */
  size = 0;
  private readonly path: string;
  private handle: FileHandle | undefined;
  private stream: Readable | undefined;
  isClosed = false;

  constructor(path: string) {
    this.path = path;
    this.name = inputName(path);
  }

  async open(note?: (message: string) => void): Promise<void> {
    if (inputKind(this.path) !== "file") return this.copyStream(note);
    try {
      this.handle = await open(this.path);
      this.size = (await this.handle.stat()).size;
    } catch (error) {
      throw unreadableFile(this.name, error);
    }
  }

  private async copyStream(note?: (message: string) => void): Promise<void> {
    const copy = await ScratchFile.create();
    this.handle = copy.handle;
    if (this.isClosed) return;
    this.stream = openStream(this.path);
    const waiting = setTimeout(
      () => note?.(`Reading ${this.name} to its end first. Set \`live: true\` to handle rows as they come.`),
      PATIENCE_MS,
    );
    // It refuses a line with no end before that fills the disk.
    const guard = new LineCutter(this.name);
    try {
      for await (const chunk of this.stream) {
        guard.write(chunk);
        await copy.append(chunk);
      }
      this.size = copy.size;
    } finally {
      clearTimeout(waiting);
    }
  }

  async *blocks(): AsyncGenerator<Block> {
    const cutter = new LineCutter(this.name);
    const buffer = Buffer.allocUnsafe(8 * BLOCK_BYTES);
    for (let position = 0; position < this.size && this.handle; ) {
      const { bytesRead } = await this.handle.read(
        buffer,
        0,
        Math.min(buffer.length, this.size - position),
        position,
      );
      if (bytesRead === 0) break;
      for (let start = 0; start < bytesRead; start += BLOCK_BYTES) {
        const end = Math.min(start + BLOCK_BYTES, bytesRead);
        const text = cutter.write(buffer.subarray(start, end));
        if (this.encoding === "utf-8") this.encoding = cutter.decoder.encoding ?? "utf-8";
        yield { text, share: (position + end) / this.size };
      }
      position += bytesRead;
    }
    yield { text: cutter.end(), share: 1 };
  }

  /** Also breaks off a read that is under way. */
  async close(): Promise<void> {
    this.isClosed = true;
    this.stream?.destroy();
    await this.handle?.close();
  }
}
