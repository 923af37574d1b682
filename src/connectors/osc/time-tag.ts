import { type Micros, SECOND } from "../../core/time.ts";

const SECONDS_FROM_1900_TO_1970 = 2_208_988_800;
const WORD = 2 ** 32;

/** Tags wrap round in 2036, and those that would be before 1968 are read as after it. */
export function readTimeTag(bytes: Buffer, at: number): Micros {
  const seconds = bytes.readUInt32BE(at);
  const since1970 = seconds + (seconds < WORD / 2 ? WORD : 0) - SECONDS_FROM_1900_TO_1970;
  return since1970 * SECOND + Math.floor((bytes.readUInt32BE(at + 4) * SECOND) / WORD);
}

/** Tag 1 means now. Some senders write 0 for it. */
export function isImmediate(bytes: Buffer, at: number): boolean {
  return bytes.readUInt32BE(at) === 0 && bytes.readUInt32BE(at + 4) <= 1;
}

/** Rounds up, so that reading the tag, which rounds down, gives the same microsecond. */
export function writeTimeTag(bytes: Buffer, at: number, time: Micros): number {
  const seconds = Math.floor(time / SECOND);
  bytes.writeUInt32BE((seconds + SECONDS_FROM_1900_TO_1970) >>> 0, at);
  return bytes.writeUInt32BE(Math.ceil(((time - seconds * SECOND) * WORD) / SECOND), at + 4);
}
