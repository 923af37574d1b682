import { DECOMPRESSORS, type Decompressors, decompress } from "../../containers/compression.ts";
import {
  type Chunk,
  Contents,
  type Flaw,
  type Steps,
  type StoredMessage,
} from "../../containers/contents.ts";
import { withoutProcessHandlers } from "../../containers/emscripten.ts";
import type { FileBytes } from "../../containers/file-bytes.ts";
import { timeOf } from "../values.ts";

export const ROS1_MAGIC = Buffer.from("#ROSBAG V2.0\n");
const OP = { message: 2, chunk: 5, chunkInfo: 6, connection: 7 } as const;
const LARGEST_HEAD_BYTES = 2 ** 20;

let bzip2Module: Promise<{ decompress(bytes: Uint8Array, size: number): Uint8Array }> | undefined;

const EQUALS = 0x3d;

/** A header: lengths, each followed by `name=value`. It is searched in place, as every message has one. */
class Fields {
  private readonly bytes: Buffer;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  has(name: string): boolean {
    return this.find(name) !== undefined;
  }

  text(name: string): string {
    return this.bytes.toString("utf8", ...this.span(name));
  }

  number(name: string): number {
    const [start, end] = this.span(name);
    return end - start === 8
      ? Number(this.bytes.readBigUInt64LE(start))
      : this.bytes.readUIntLE(start, end - start);
  }

  time(name: string): number {
    const [start] = this.span(name);
    return timeOf(this.bytes.readUInt32LE(start), this.bytes.readUInt32LE(start + 4));
  }

  private span(name: string): [start: number, end: number] {
    const span = this.find(name);
    if (!span) throw new Error(`a record has no ${name}`);
    return span;
  }

  private find(name: string): [start: number, end: number] | undefined {
    const { bytes } = this;
    for (let start = 4, end = 0; end < bytes.length; start = end + 4) {
      end = start + bytes.readUInt32LE(end);
      if (end > bytes.length) throw new Error("a record's header is wrong");
      let same = 0;
      while (same < name.length && bytes[start + same] === name.charCodeAt(same)) same++;
      if (same === name.length && start + same < end && bytes[start + same] === EQUALS)
        return [start + same + 1, end];
    }
    return undefined;
  }
}

interface Head {
  readonly op: number;
  readonly fields: Fields;
  /** Where its data starts and ends. */
  readonly start: number;
  readonly end: number;
}

type Read = (offset: number, length: number) => Buffer;

/** Nothing where the bytes end within it, or in the zeros that a power cut leaves. */
function headAt(read: Read, offset: number): Head | undefined {
  const first = read(offset, 4);
  const length = first.length < 4 ? 0 : first.readUInt32LE();
  if (length > LARGEST_HEAD_BYTES) throw new Error("a record's header is too long");
  const bytes = read(offset + 4, length + 4);
  if (length === 0 || bytes.length < length + 4) return undefined;
  const fields = new Fields(bytes.subarray(0, length));
  const start = offset + 8 + length;
  return { op: fields.number("op"), fields, start, end: start + bytes.readUInt32LE(length) };
}

interface BagRecord {
  readonly op: number;
  readonly fields: Fields;
  readonly data: Buffer;
}

function* recordsIn(bytes: Buffer, isWhole: boolean): Generator<BagRecord> {
  const read: Read = (offset, length) => bytes.subarray(offset, offset + length);
  for (let offset = 0; offset < bytes.length; ) {
    const head = headAt(read, offset);
    if (!head || head.end > bytes.length) {
      if (isWhole) throw new Error("its records do not fill it");
      return;
    }
    yield { op: head.op, fields: head.fields, data: bytes.subarray(head.start, head.end) };
    offset = head.end;
  }
}

function messagesAmong(records: Iterable<BagRecord>): StoredMessage[] {
  const messages: StoredMessage[] = [];
  for (const { op, fields, data } of records)
    if (op === OP.message) messages.push({ channel: fields.number("conn"), time: fields.time("time"), data });
  return messages;
}

function noteConnections(contents: Contents, records: readonly BagRecord[]): void {
  for (const { fields, data } of records.filter(({ op }) => op === OP.connection)) {
    const details = new Fields(data);
    contents.channels.set(fields.number("conn"), {
      topic: fields.text("topic"),
      encoding: "ros1",
      type: details.text("type"),
      schema: { encoding: "ros1msg", text: details.text("message_definition") },
    });
  }
}

/** Reads format 2.0 of ROS 1's bags. The library for them refuses one with no index, as a crash leaves it. */
export class Ros1Bag {
  private readonly file: FileBytes;
  private readonly decompressors: Decompressors;
  private readonly read: Read;

  private constructor(file: FileBytes, decompressors: Decompressors) {
    this.file = file;
    this.decompressors = decompressors;
    this.read = (offset, length) => file.read(offset, length);
  }

  static async open(file: FileBytes): Promise<Ros1Bag> {
    const { default: Bzip2 } = await import("@foxglove/wasm-bz2");
    bzip2Module ??= withoutProcessHandlers(() => Bzip2.init());
    const bzip2 = await bzip2Module;
    const inflate = (bytes: Buffer, size: number): Buffer => {
      const result = bzip2.decompress(bytes, size);
      return Buffer.from(result.buffer, result.byteOffset, result.length);
    };
    return new Ros1Bag(file, new Map([...DECOMPRESSORS, ["bz2", inflate]]));
  }

  *contents(): Steps<Contents> {
    const head = headAt(this.read, ROS1_MAGIC.length);
    if (head?.fields.has("encryptor"))
      throw this.file.mistake("This bag is encrypted.", "Run rosbag decrypt.");
    try {
      const indexed = head && this.readIndex(head.fields);
      if (indexed) return indexed;
    } catch {
      // The index only repeats what the chunks say.
    }
    const contents = new Contents();
    contents.flaw = yield* this.walk(contents, head?.fields.number("index_pos") ?? 0);
    return contents;
  }

  /** A chunk that was still being written has no length yet, and runs to the file's end. */
  private recordsOfChunk(head: Head | undefined): Iterable<BagRecord> {
    if (head?.op !== OP.chunk) throw new Error("there is no chunk there");
    const { fields, start, end } = head;
    const isWhole = end > start && end <= this.file.size;
    const stored = this.file.borrow(start, isWhole ? end - start : Infinity);
    const compression = fields.text("compression");
    if (compression === "none") return recordsIn(stored, isWhole);
    if (!isWhole) return [];
    return recordsIn(decompress(compression, stored, fields.number("size"), this.decompressors), true);
  }

  private chunkReader(offset: number): Chunk["read"] {
    return () => messagesAmong(this.recordsOfChunk(headAt(this.read, offset)));
  }

  private readIndex(header: Fields): Contents | undefined {
    const start = header.number("index_pos");
    if (start === 0 || start > this.file.size) return undefined;
    const contents = new Contents();
    const records = [...recordsIn(this.read(start, Infinity), true)];
    noteConnections(contents, records);
    const infos = records.filter(({ op }) => op === OP.chunkInfo);
    if (infos.length !== header.number("chunk_count")) return undefined;
    for (const { fields, data } of infos) {
      const channels = Array.from({ length: data.length / 8 }, (_, index) => data.readUInt32LE(8 * index));
      for (const [index, id] of channels.entries()) contents.count(id, data.readUInt32LE(8 * index + 4));
      if (!channels.every((id) => contents.channels.has(id))) return undefined;
      const offset = fields.number("chunk_pos");
      const [earliest, latest] = [fields.time("start_time"), fields.time("end_time")];
      if (channels.length > 0)
        contents.chunks.push({ offset, earliest, latest, channels, read: this.chunkReader(offset) });
    }
    return contents;
  }

  private *walk(contents: Contents, indexStart: number): Steps<Flaw> {
    const cut: Flaw = { kind: "cut", offset: this.file.size };
    for (let offset = ROS1_MAGIC.length; ; yield) {
      try {
        const head = headAt(this.read, offset);
        if (!head) return cut;
        if (head.op === OP.chunk && (head.end > head.start || indexStart === 0)) {
          const records = [...this.recordsOfChunk(head)];
          noteConnections(contents, records);
          contents.addChunk(offset, messagesAmong(records), this.chunkReader(offset));
          if (head.end === head.start) return cut;
        }
        offset = head.end;
      } catch {
        return { kind: "damaged", offset };
      }
    }
  }
}
