import { crc32 } from "node:zlib";
import { MCAP_MAGIC, McapChunkBuilder, McapRecordBuilder, type McapTypes } from "@mcap/core";
import { MAIN_PORT } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { compressZstd } from "../containers/compression.ts";
import { ChannelTable } from "./channels.ts";
import { encodeValue, type ToJpeg } from "./encode.ts";
import { LIBRARY, MANIFEST_RECORD, type Manifest, RECORDING_VERSION } from "./format.ts";

const CHUNK_BYTES = 2 ** 19;
/** A message of this size gets a chunk of its own, so that reading another sensor does not unpack it. */
const LARGE_MESSAGE_BYTES = 2 ** 16;
const LEAST_COMPRESSED_BYTES = 512;

/**
 * Writes indexed MCAP. The library's own writer is asynchronous, and cannot be made to end a chunk, so a slow
 * sensor's last hours would go with the process.
 */
export class RecordingWriter {
  private readonly write: (bytes: Uint8Array) => void;
  private readonly records = new McapRecordBuilder();
  private readonly chunk = new McapChunkBuilder({ useMessageIndex: true });
  private readonly table = new ChannelTable((schema, channel) => {
    this.records.writeSchema(schema);
    this.records.writeChannel(channel);
  });
  private readonly counts = new Map<number, bigint>();
  /** As they will stand in the summary, which takes far less memory than as objects. */
  private readonly chunkIndexes = new McapRecordBuilder();
  private readonly manifestIndexes: McapTypes.MetadataIndex[] = [];
  private readonly toJpeg: ToJpeg | undefined;
  private written = 0;
  private chunkCount = 0;
  private earliest: bigint | undefined;
  private latest = 0n;
  messageCount = 0;

  /** `write` is not called before the first flush, and must not keep the bytes. `toJpeg` makes frames lossy. */
  constructor(write: (bytes: Uint8Array) => void, toJpeg?: ToJpeg) {
    this.write = write;
    this.toJpeg = toJpeg;
    this.records.writeMagic();
    this.records.writeHeader({ profile: "", library: LIBRARY });
  }

  describe(manifest: Manifest): void {
    const metadata = new Map([
      ["version", RECORDING_VERSION],
      ["manifest", JSON.stringify(manifest)],
    ]);
    const offset = this.position;
    const length = this.records.writeMetadata({ name: MANIFEST_RECORD, metadata });
    this.manifestIndexes.push({ name: MANIFEST_RECORD, offset, length });
  }

  get isFull(): boolean {
    return this.chunk.byteLength + this.records.length >= CHUNK_BYTES;
  }

  /** Throws, having added nothing, if the value is not data. */
  add(sensor: string, port: string, time: Micros, value: unknown): void {
    const topic = port === MAIN_PORT ? sensor : `${sensor}.${port}`;
    const message = encodeValue(value, time, topic, this.toJpeg);
    const { data } = message;
    const isLarge = data.length >= LARGE_MESSAGE_BYTES;
    if (isLarge) this.endChunk();
    const channelId = this.table.idFor(topic, message);
    const count = this.counts.get(channelId) ?? 0n;
    const nanoseconds = BigInt(time) * 1_000n;
    this.chunk.addMessage({
      channelId,
      sequence: Number(BigInt.asUintN(32, count)),
      // MCAP has no times before zero, so the exact one is kept in two's complement.
      logTime: time < 0 ? 0n : nanoseconds,
      publishTime: BigInt.asUintN(64, nanoseconds),
      data,
    });
    this.counts.set(channelId, count + 1n);
    this.messageCount++;
    if (isLarge) this.endChunk();
  }

  flush(): void {
    this.endChunk();
    this.write(this.records.buffer);
    this.written += this.records.length;
    this.records.reset();
  }

  end(): void {
    const { records, table } = this;
    this.endChunk();
    records.writeDataEnd({ dataSectionCrc: 0 });
    this.flush();

    const summaryStart = this.position;
    const summary = new McapRecordBuilder();
    for (const schema of table.schemas) summary.writeSchema(schema);
    for (const channel of table.channels) summary.writeChannel(channel);
    for (const index of this.manifestIndexes) summary.writeMetadataIndex(index);
    summary.writeStatistics({
      messageCount: BigInt(this.messageCount),
      schemaCount: table.schemas.length,
      channelCount: table.channels.length,
      attachmentCount: 0,
      metadataCount: this.manifestIndexes.length,
      chunkCount: this.chunkCount,
      messageStartTime: this.earliest ?? 0n,
      messageEndTime: this.latest,
      channelMessageCounts: this.counts,
    });
    records.writeFooter({ summaryStart, summaryOffsetStart: 0n, summaryCrc: 0 });
    const tail = Buffer.concat([summary.buffer, this.chunkIndexes.buffer, records.buffer]);
    // The footer ends with the checksum of all from the summary's start up to there.
    tail.writeUInt32LE(crc32(tail.subarray(0, -4)), tail.length - 4);
    this.write(Buffer.concat([tail, Buffer.from(MCAP_MAGIC)]));
  }

  private get position(): bigint {
    return BigInt(this.written + this.records.length);
  }

  private endChunk(): void {
    const { chunk, records } = this;
    if (chunk.numMessages === 0) return;
    const { messageStartTime, messageEndTime, buffer } = chunk;
    const compressed = buffer.length < LEAST_COMPRESSED_BYTES ? buffer : compressZstd(buffer);
    const [compression, stored] = compressed.length < buffer.length ? ["zstd", compressed] : ["", buffer];
    const common = { messageStartTime, messageEndTime, uncompressedSize: BigInt(buffer.length), compression };
    const chunkStartOffset = this.position;
    const chunkLength = records.writeChunk({ ...common, uncompressedCrc: crc32(buffer), records: stored });
    const messageIndexOffsets = new Map<number, bigint>();
    for (const index of chunk.indices) {
      messageIndexOffsets.set(index.channelId, this.position);
      records.writeMessageIndex(index);
    }
    this.chunkIndexes.writeChunkIndex({
      ...common,
      chunkStartOffset,
      chunkLength,
      compressedSize: BigInt(stored.length),
      messageIndexOffsets,
      messageIndexLength: this.position - chunkStartOffset - chunkLength,
    });
    this.chunkCount++;
    if (this.earliest === undefined || messageStartTime < this.earliest) this.earliest = messageStartTime;
    if (messageEndTime > this.latest) this.latest = messageEndTime;
    chunk.reset();
  }
}
