import { type FileHandle, open, stat } from "node:fs/promises";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { FaultError, MistakeError, messageOf } from "../../../../core/errors.ts";
import { identityOf } from "../../../file-claims.ts";
import { ScratchFile } from "../../../scratch-file.ts";
import type { Encoding } from "../../../text.ts";
import { TEXT_BYTES } from "../../numeric/jobs.ts";
import type { LogSettings } from "../settings.ts";
import { LineCutter } from "./lines.ts";
import { inputKind, inputName, openStream, unreadableFile } from "./open.ts";

/** Small enough that a block's rows die young, which keeps the heap flat. */
const BLOCK_BYTES = 32 * 1_024;
const READ_BYTES = TEXT_BYTES;
const GZIP_START = Buffer.of(0x1f, 0x8b);
const PATIENCE_MS = 3_000;

export interface Block {
  /** Whole lines. */
  readonly text: string;
  /** How much of the input has been read, from 0 to 1. */
  readonly share: number;
}

/** Bytes of text, which hold only until the next are asked for. */
export interface Chunk {
  readonly bytes: Uint8Array;
  readonly share: number;
}

/** Recorded input, which can be read any number of times. A stream is first copied to a temporary file. */
export class LogFile {
  readonly name: string;
  encoding: Encoding = "utf-8";
  /** Fixed when it opens, so that every pass sees the same rows of a file that still grows. */
  size = 0;
  /** The size when unpacked, as far as it has been read. */
  textSize = 0;
  /** Set once a pass has found that a compressed file breaks off. */
  isCutOff = false;
  isClosed = false;
  private readonly path: string;
  private readonly settings: LogSettings;
  /** Holds the copy of a stream. A file is open only while it is read, since a log may have thousands. */
  private copy: FileHandle | undefined;
  private identity = "";
  private readonly handles = new Set<FileHandle>();
  private stream: Readable | undefined;

  constructor(path: string, settings: LogSettings) {
    this.path = path;
    this.settings = settings;
    this.name = inputName(path);
  }

  async open(note?: (message: string) => void): Promise<void> {
    if (inputKind(this.path) !== "file") return this.copyStream(note);
    try {
      const stats = await stat(this.path, { bigint: true });
      this.identity = identityOf(stats);
      this.size = Number(stats.size);
      this.textSize = this.size;
    } catch (error) {
      throw unreadableFile(this.name, error);
    }
  }

  private async copyStream(note?: (message: string) => void): Promise<void> {
    const copy = await ScratchFile.create();
    this.copy = copy.handle;
    this.handles.add(copy.handle);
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
      this.textSize = this.size;
    } finally {
      clearTimeout(waiting);
    }
  }

  /** Whether, as far as it has been read, digits and line ends are the bytes that they are in ASCII. */
  get isAsciiBased(): boolean {
    return /^(?:utf-8|windows-125|iso-8859)/.test(this.encoding);
  }

  /** For one pass through the file. */
  cutter(): LineCutter {
    return new LineCutter(this.name, this.settings);
  }

  /** The lines that the next bytes of a pass complete, a block at a time. */
  *textOf(bytes: Uint8Array, cutter: LineCutter): Generator<string> {
    for (let start = 0; start < bytes.length; start += BLOCK_BYTES) {
      const text = cutter.write(bytes.subarray(start, start + BLOCK_BYTES));
      if (this.encoding === "utf-8") this.encoding = cutter.decoder.encoding ?? "utf-8";
      yield text;
    }
  }

  /** What is left at the end of a pass. Half a line of a file that is cut off may hold half a number. */
  lastLine(cutter: LineCutter): string {
    return this.isCutOff ? "" : cutter.end();
  }

  async *blocks(): AsyncGenerator<Block> {
    const cutter = this.cutter();
    for await (const { bytes, share } of this.chunks())
      for (const text of this.textOf(bytes, cutter)) yield { text, share };
    yield { text: this.lastLine(cutter), share: 1 };
  }

  /** Also breaks off a read that is under way. */
  async close(): Promise<void> {
    this.isClosed = true;
    this.stream?.destroy();
    await Promise.all(Array.from(this.handles, (handle) => handle.close()));
  }

  private async openFile(): Promise<FileHandle> {
    try {
      return await open(this.path);
    } catch (error) {
      throw unreadableFile(this.name, error);
    }
  }

  async *chunks(): AsyncGenerator<Chunk> {
    if (this.isClosed) return;
    const handle = this.copy ?? (await this.openFile());
    this.handles.add(handle);
    try {
      if (!this.copy && identityOf(await handle.stat({ bigint: true })) !== this.identity)
        throw new FaultError("input-changed", `${this.name} was replaced while it was being read.`);
      const { buffer: start } = await handle.read(Buffer.alloc(GZIP_START.length), 0, GZIP_START.length, 0);
      yield* start.equals(GZIP_START) ? this.unpacked(handle) : this.stored(handle);
    } finally {
      if (!this.copy && this.handles.delete(handle)) await handle.close();
    }
  }

  /** Reads into one buffer while the other is in use. */
  private async *stored(handle: FileHandle): AsyncGenerator<Chunk> {
    const { size } = this;
    const read = (buffer: Buffer, position: number): Promise<Buffer> => {
      const reading = handle.read(buffer, 0, Math.min(buffer.length, size - position), position);
      const bytes = reading.then(({ bytesRead }) => buffer.subarray(0, bytesRead));
      // A pass that stops early never waits for its last read.
      bytes.catch(() => {});
      return bytes;
    };
    const buffers = [0, 1].map(() => Buffer.allocUnsafe(Math.min(READ_BYTES, size)));
    let position = 0;
    for (let bytes = await read(buffers[0] as Buffer, 0); bytes.length > 0; ) {
      const next = read(buffers.reverse()[0] as Buffer, position + bytes.length);
      position += bytes.length;
      yield { bytes, share: position / size };
      bytes = await next;
    }
  }

  private async *unpacked(handle: FileHandle): AsyncGenerator<Chunk> {
    const gunzip = createGunzip({ chunkSize: 4 * BLOCK_BYTES });
    const stored = this.stored(handle);
    const copies = async function* (): AsyncGenerator<Buffer> {
      for await (const { bytes } of stored) yield Buffer.from(bytes);
    };
    pipeline(copies, gunzip, () => {});
    try {
      let size = 0;
      for await (const bytes of gunzip) {
        size += bytes.length;
        this.textSize = Math.max(this.textSize, size);
        // A stream joins the chunks that have been waiting.
        for (let start = 0; start < bytes.length; start += READ_BYTES)
          yield { bytes: bytes.subarray(start, start + READ_BYTES), share: gunzip.bytesWritten / this.size };
      }
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === "Z_BUF_ERROR") this.isCutOff = true;
      else if (!code?.startsWith("Z_")) throw error;
      else {
        const message = `This compressed file is damaged: ${messageOf(error)}.`;
        throw new MistakeError({ message, location: { file: this.name } });
      }
    }
  }
}
