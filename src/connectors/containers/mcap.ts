import { crc32 } from "node:zlib";
import { MCAP_MAGIC, McapStreamReader, type McapTypes, Opcode } from "@mcap/core";
import { CHUNK_BYTES, type Chunk, Contents, type Flaw, microsOf, type Steps } from "./contents.ts";
import { type FileBytes, LARGEST_RECORD_BYTES } from "./file-bytes.ts";
import {
  lengthOfRecord,
  messageIn,
  messagesIn,
  RECORD_HEAD_BYTES,
  recordsIn,
  unpackChunk,
} from "./mcap-chunks.ts";

const MAGIC = Buffer.from(MCAP_MAGIC);
const FOOTER_BYTES = RECORD_HEAD_BYTES + 20;
const DESCRIPTIONS: ReadonlySet<unknown> = new Set([
  Opcode.HEADER,
  Opcode.SCHEMA,
  Opcode.CHANNEL,
  Opcode.METADATA,
]);
const TEXT = new TextDecoder();

export class McapContents extends Contents {
  /** In the file's order. */
  readonly metadata: McapTypes.Metadata[] = [];
  readonly schemas = new Map<number, McapTypes.Schema>();
  /** Who wrote the file, where it had to be read through. */
  library: string | undefined;
  private readonly parser = new McapStreamReader({ noMagicPrefix: true });

  /** Parses a record that is neither a chunk nor a message, and notes what it describes. */
  take(bytes: Buffer): McapTypes.TypedMcapRecord | undefined {
    this.parser.append(bytes);
    const record = this.parser.nextRecord();
    if (record?.type === "Schema") this.schemas.set(record.id, record);
    else if (record?.type === "Header") this.library = record.library;
    else if (record?.type === "Metadata") this.metadata.push(record);
    else if (record?.type === "Channel") {
      const { id, schemaId, topic, messageEncoding: encoding, metadata } = record;
      const found = this.schemas.get(schemaId);
      if (schemaId !== 0 && !found) throw new Error("a channel has no schema");
      const schema = found && { encoding: found.encoding, text: TEXT.decode(found.data) };
      this.channels.set(id, { topic, encoding, type: found?.name ?? "", schema, metadata });
    }
    return record;
  }
}

export function isMcap(file: FileBytes): boolean {
  return file.holds(0, MAGIC);
}

function hasEnd(file: FileBytes): boolean {
  return file.size > MAGIC.length && file.holds(file.size - MAGIC.length, MAGIC);
}

function chunkReader(offset: number, length: number, isWhole = true): Chunk["read"] {
  return (file) => messagesIn(unpackChunk(file.borrow(offset, length), isWhole));
}

function chunkOf(index: McapTypes.ChunkIndex, file: FileBytes): Chunk {
  const offset = Number(index.chunkStartOffset);
  const read = chunkReader(offset, Number(index.chunkLength));
  const { messageStartTime: start, messageEndTime: end, messageIndexOffsets: indexes } = index;
  const channels = indexes.size > 0 ? [...indexes.keys()] : undefined;
  let [earliest, latest] = [microsOf(start), microsOf(end)];
  if (start === 0n) {
    // The index gives times before zero as zero.
    const times = read(file).map(({ time }) => time);
    earliest = times.reduce((a, b) => Math.min(a, b), times[0] ?? 0);
    latest = times.reduce((a, b) => Math.max(a, b), earliest);
  }
  return { offset, earliest, latest, channels, read };
}

/** What the summary at the file's end says, where it is there and leaves nothing out. */
function readSummary(file: FileBytes, needsChecksum: boolean): McapContents | undefined {
  const footerOffset = file.size - MAGIC.length - FOOTER_BYTES;
  const footer = file.read(footerOffset, FOOTER_BYTES);
  if (!hasEnd(file) || footer[0] !== Opcode.FOOTER) return undefined;
  const start = Number(footer.readBigUInt64LE(RECORD_HEAD_BYTES));
  const checksum = footer.readUInt32LE(FOOTER_BYTES - 4);
  if (start === 0 || (needsChecksum && checksum === 0)) return undefined;
  const summary = file.read(start, footerOffset - start);
  if (checksum !== 0 && checksum !== crc32(footer.subarray(0, -4), crc32(summary))) return undefined;

  const contents = new McapContents();
  const records = [...recordsIn(summary)];
  const parsed = <Parsed>(kind: Opcode): Parsed[] =>
    records.filter((bytes) => bytes[0] === kind).map((bytes) => contents.take(bytes) as Parsed);
  parsed(Opcode.SCHEMA);
  parsed(Opcode.CHANNEL);
  for (const { offset, length } of parsed<McapTypes.MetadataIndex>(Opcode.METADATA_INDEX))
    contents.take(file.read(Number(offset), Number(length)));
  for (const bytes of records) {
    if (bytes[0] === Opcode.CHUNK_INDEX)
      contents.chunks.push(chunkOf(contents.take(bytes) as McapTypes.ChunkIndex, file));
  }
  contents.chunks.sort((a, b) => a.offset - b.offset);
  const [statistics] = parsed<McapTypes.Statistics>(Opcode.STATISTICS);
  if (!statistics) return undefined;
  let uncounted = statistics.messageCount;
  for (const [channel, count] of statistics.channelMessageCounts) {
    if (!contents.channels.has(channel)) return undefined;
    contents.count(channel, Number(count));
    uncounted -= count;
  }
  const { chunkCount, metadataCount } = statistics;
  const hasChunks = chunkCount > 0 && chunkCount === contents.chunks.length;
  return hasChunks && uncounted === 0n && metadataCount === contents.metadata.length ? contents : undefined;
}

/** Groups the messages that stand outside chunks, as in a file that was written without any. */
class LooseMessages {
  private readonly contents: Contents;
  private found: { channel: number; time: number }[] = [];
  private start = 0;
  private end = 0;

  constructor(contents: Contents) {
    this.contents = contents;
  }

  add(offset: number, record: Buffer): void {
    const { channel, time } = messageIn(record);
    if (!this.contents.channels.has(channel)) throw new Error("a message has no channel");
    if (offset !== this.end || this.end - this.start >= CHUNK_BYTES) this.flush();
    if (this.found.length === 0) this.start = offset;
    this.found.push({ channel, time });
    this.end = offset + record.length;
  }

  flush(): void {
    const { start, end } = this;
    this.contents.addChunk(start, this.found, (file) => messagesIn(file.borrow(start, end - start)));
    this.found = [];
  }
}

/** Reads and checks every record, as far as the file is sound. */
function* walk(file: FileBytes, contents: McapContents, loose: LooseMessages): Steps<Flaw | undefined> {
  const kindOfOverrun = hasEnd(file) ? "damaged" : "cut";
  for (let offset = MAGIC.length; ; yield) {
    const head = file.read(offset, RECORD_HEAD_BYTES);
    const [kind] = head;
    // After a power cut, a file may end in zeros.
    if (head.length < RECORD_HEAD_BYTES || kind === 0) return { kind: kindOfOverrun, offset };
    if (kind === Opcode.FOOTER) return kindOfOverrun === "cut" ? { kind: "cut", offset } : undefined;
    const length = lengthOfRecord(head);
    const isWhole = offset + length <= file.size;
    if (length > LARGEST_RECORD_BYTES || (!isWhole && kindOfOverrun === "damaged"))
      return { kind: "damaged", offset };
    try {
      if (kind === Opcode.CHUNK) {
        loose.flush();
        const records = unpackChunk(file.borrow(offset, length), isWhole);
        for (const record of recordsIn(records)) if (DESCRIPTIONS.has(record[0])) contents.take(record);
        contents.addChunk(offset, messagesIn(records), chunkReader(offset, length, isWhole));
      } else if (isWhole && kind === Opcode.MESSAGE) loose.add(offset, file.read(offset, length));
      else if (isWhole && DESCRIPTIONS.has(kind)) contents.take(file.read(offset, length));
    } catch {
      return { kind: "damaged", offset };
    }
    if (!isWhole) return { kind: "cut", offset: file.size };
    offset += length;
  }
}

/** Lists an MCAP file's contents by its summary, or else by reading it through. */
export function* readMcap(file: FileBytes, { summaryNeedsChecksum = false } = {}): Steps<McapContents> {
  try {
    const summarized = readSummary(file, summaryNeedsChecksum);
    if (summarized) return summarized;
  } catch {
    // The summary only repeats what the records say.
  }
  const contents = new McapContents();
  const loose = new LooseMessages(contents);
  contents.flaw = yield* walk(file, contents, loose);
  loose.flush();
  return contents;
}
