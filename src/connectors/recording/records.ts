import { readSync } from "node:fs";
import { Opcode } from "@mcap/core";
import type { Micros } from "../../core/time.ts";

/** An MCAP record starts with one byte for its kind and eight for its length. */
export const RECORD_HEAD_BYTES = 9;
const MESSAGE_HEAD_BYTES = 22;

export interface StoredMessage {
  readonly channel: number;
  readonly time: Micros;
  /** Its place in the file, which orders equal times. */
  readonly offset: number;
  readonly data: Buffer;
}

/** Gives fewer bytes where the file ends. */
export function readAt(descriptor: number, offset: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(descriptor, bytes, 0, length, offset));
}

/**
 * The messages among a chunk's records, which start at `offset` in the file. The library's readers want a
 * whole chunk, and this one also takes the start of one that was cut off.
 */
export function* messagesIn(records: Buffer, offset: number): Generator<StoredMessage> {
  for (let start = 0; start + RECORD_HEAD_BYTES <= records.length; ) {
    const body = start + RECORD_HEAD_BYTES;
    const end = body + Number(records.readBigUInt64LE(start + 1));
    if (end > records.length) return;
    if (records[start] === Opcode.MESSAGE && end >= body + MESSAGE_HEAD_BYTES) {
      yield {
        channel: records.readUInt16LE(body),
        time: Number(records.readBigInt64LE(body + 14) / 1_000n),
        offset: offset + start,
        data: records.subarray(body + MESSAGE_HEAD_BYTES, end),
      };
    }
    start = end;
  }
}
