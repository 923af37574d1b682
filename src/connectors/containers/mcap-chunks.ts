import { crc32 } from "node:zlib";
import { Opcode } from "@mcap/core";
import { decompress } from "./compression.ts";
import { microsOf, type StoredMessage } from "./contents.ts";

/** An MCAP record starts with one byte for its kind and eight for its length. */
export const RECORD_HEAD_BYTES = 9;
const MESSAGE_HEAD_BYTES = RECORD_HEAD_BYTES + 22;
/** Where a chunk's members start. Its compression is a length and a name, and its records follow a length. */
const CHUNK = { size: 25, checksum: 33, compression: 37 };

export function lengthOfRecord(bytes: Buffer, start = 0): number {
  return RECORD_HEAD_BYTES + Number(bytes.readBigUInt64LE(start + 1));
}

/** The whole records in some bytes. The library's readers want a whole chunk, and this takes the start of one. */
export function* recordsIn(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start + RECORD_HEAD_BYTES <= bytes.length; ) {
    const end = start + lengthOfRecord(bytes, start);
    if (end > bytes.length) return;
    yield bytes.subarray(start, end);
    start = end;
  }
}

export function messageIn(record: Buffer): StoredMessage {
  const published = record.readBigInt64LE(RECORD_HEAD_BYTES + 14);
  const logged = record.readBigUInt64LE(RECORD_HEAD_BYTES + 6);
  return {
    channel: record.readUInt16LE(RECORD_HEAD_BYTES),
    // MCAP has no times before zero, so a recording keeps those in the other member.
    time: microsOf(logged === 0n && published < 0n ? published : logged),
    data: record.subarray(MESSAGE_HEAD_BYTES),
  };
}

export function messagesIn(records: Buffer): StoredMessage[] {
  return [...recordsIn(records)].filter(([kind]) => kind === Opcode.MESSAGE).map(messageIn);
}

/** The records in a chunk. Of one that is cut off, those before the cut, unless it is compressed. */
export function unpackChunk(chunk: Buffer, isWhole = true): Buffer {
  const name = CHUNK.compression + 4;
  const nameEnd = chunk.length < name ? Infinity : name + chunk.readUInt32LE(CHUNK.compression);
  if (!isWhole) return chunk.subarray(nameEnd === name ? nameEnd + 8 : chunk.length);
  if (chunk[0] !== Opcode.CHUNK || nameEnd + 8 > chunk.length) throw new Error("its head is wrong");
  const stored = chunk.subarray(nameEnd + 8, nameEnd + 8 + Number(chunk.readBigUInt64LE(nameEnd)));
  const size = Number(chunk.readBigUInt64LE(CHUNK.size));
  const compression = chunk.toString("latin1", name, nameEnd);
  const records = compression === "" || size === 0 ? stored : decompress(compression, stored, size);
  const checksum = chunk.readUInt32LE(CHUNK.checksum);
  if (checksum !== 0 && checksum !== crc32(records)) throw new Error("its checksum is wrong");
  let end = 0;
  while (end + RECORD_HEAD_BYTES <= size) end += lengthOfRecord(records, end);
  if (size > 0 && (end !== size || records.length !== size)) throw new Error("its records do not fill it");
  return records.subarray(0, size);
}
