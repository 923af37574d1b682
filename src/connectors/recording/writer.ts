import { crc32 } from "node:zlib";
import { McapChunkBuilder, McapRecordBuilder, type McapTypes } from "@mcap/core";
import { MAIN_PORT } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { type Encoding, encodeValue, MANIFEST_RECORD, type Manifest, RECORDING_VERSION } from "./format.ts";

const CHUNK_BYTES = 2 ** 19;

/**
 * Writes indexed MCAP. The library's own writer is asynchronous, and cannot be made to end a chunk, so a slow
 * sensor's last hours would go with the process.
 */
export class RecordingWriter {
  private readonly write: (bytes: Uint8Array) => void;
  private readonly records = new McapRecordBuilder();
  private readonly chunk = new McapChunkBuilder({ useMessageIndex: true });
  private readonly channels = new Map<string, McapTypes.Channel>();
  private readonly counts = new Map<number, bigint>();
  private readonly chunkIndexes: McapTypes.ChunkIndex[] = [];
  private readonly manifestIndexes: McapTypes.MetadataIndex[] = [];
  private written = 0;
  messageCount = 0;

  /** `write` is not called before the first flush, and must not keep the bytes. */
  constructor(write: (bytes: Uint8Array) => void) {
    this.write = write;
    this.records.writeMagic();
    this.records.writeHeader({ profile: "", library: "tuttiflow" });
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
    return this.chunk.byteLength >= CHUNK_BYTES;
  }

  /** Throws, having added nothing, if the value is not data. */
  add(sensor: string, port: string, time: Micros, value: unknown): void {
    const [encoding, data] = encodeValue(value);
    const channelId = this.channelFor(sensor, port, encoding);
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
  }

  flush(): void {
    if (this.chunk.numMessages > 0) this.endChunk();
    this.write(this.records.buffer);
    this.written += this.records.length;
    this.records.reset();
  }

  end(): void {
    this.flush();
    const { records, chunkIndexes } = this;
    records.writeDataEnd({ dataSectionCrc: 0 });
    const summaryStart = this.position;
    for (const channel of this.channels.values()) records.writeChannel(channel);
    let [messageStartTime, messageEndTime] = [chunkIndexes[0]?.messageStartTime ?? 0n, 0n];
    for (const index of chunkIndexes) {
      records.writeChunkIndex(index);
      if (index.messageStartTime < messageStartTime) messageStartTime = index.messageStartTime;
      if (index.messageEndTime > messageEndTime) messageEndTime = index.messageEndTime;
    }
    for (const index of this.manifestIndexes) records.writeMetadataIndex(index);
    records.writeStatistics({
      messageCount: BigInt(this.messageCount),
      schemaCount: 0,
      channelCount: this.channels.size,
      attachmentCount: 0,
      metadataCount: this.manifestIndexes.length,
      chunkCount: chunkIndexes.length,
      messageStartTime,
      messageEndTime,
      channelMessageCounts: this.counts,
    });
    records.writeFooter({ summaryStart, summaryOffsetStart: 0n, summaryCrc: 0 });
    records.writeMagic();
    this.flush();
  }

  private get position(): bigint {
    return BigInt(this.written + this.records.length);
  }

  private channelFor(sensor: string, port: string, messageEncoding: Encoding): number {
    const name = `${messageEncoding} ${sensor}.${port}`;
    let channel = this.channels.get(name);
    if (!channel) {
      const topic = port === MAIN_PORT ? sensor : `${sensor}.${port}`;
      channel = { id: this.channels.size, schemaId: 0, topic, messageEncoding, metadata: new Map() };
      this.channels.set(name, channel);
      this.records.writeChannel(channel);
    }
    return channel.id;
  }

  private endChunk(): void {
    const { chunk, records } = this;
    const { messageStartTime, messageEndTime, buffer } = chunk;
    const uncompressedSize = BigInt(buffer.length);
    const common = { messageStartTime, messageEndTime, uncompressedSize, compression: "" };
    const chunkStartOffset = this.position;
    const chunkLength = records.writeChunk({ ...common, uncompressedCrc: crc32(buffer), records: buffer });
    const messageIndexOffsets = new Map<number, bigint>();
    for (const index of chunk.indices) {
      messageIndexOffsets.set(index.channelId, this.position);
      records.writeMessageIndex(index);
    }
    this.chunkIndexes.push({
      ...common,
      chunkStartOffset,
      chunkLength,
      compressedSize: uncompressedSize,
      messageIndexOffsets,
      messageIndexLength: this.position - chunkStartOffset - chunkLength,
    });
    chunk.reset();
  }
}
