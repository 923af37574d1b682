import { isAscii } from "node:buffer";
import type { Micros } from "../../core/time.ts";
import { decodeText } from "../text.ts";
import { LONGEST_ADDRESS } from "./pattern.ts";
import { isImmediate, readTimeTag } from "./time-tag.ts";

/** For bundles in bundles, and for arrays in arrays. */
const DEEPEST_NESTING = 32;
const HASH = 0x23;

/** Addresses and types repeat, and finding one again is quicker than making a string of it. */
const RECENT_STRINGS = 1_024;
const recentStrings: string[] = Array(RECENT_STRINGS).fill("");

export interface OscMessage {
  readonly address: string;
  readonly args: unknown[];
}

export interface PacketSink {
  /** `time` is the tag of the bundle that held it, unless that means now. */
  message(message: OscMessage, time: Micros | undefined): void;
  malformed(problem: string): void;
}

class Malformed extends Error {}

/** Reads one stretch of a packet from left to right. */
class Cursor {
  readonly bytes: Buffer;
  readonly end: number;
  at: number;

  constructor(bytes: Buffer, start: number, end: number) {
    this.bytes = bytes;
    this.at = start;
    this.end = end;
  }

  /** Passes `size` bytes and their padding, and gives where they start. */
  take(size: number): number {
    const start = this.at;
    if (size < 0 || start + size > this.end) throw new Malformed("it is cut short");
    this.at += (size + 3) & ~3;
    return start;
  }

  string(): string {
    const { bytes, at: start } = this;
    let end = start;
    let hash = 0;
    while (end < this.end && bytes[end] !== 0)
      hash = (hash * 31 + (bytes[end++] as number)) & (RECENT_STRINGS - 1);
    this.take(end - start + 1);
    const known = recentStrings[hash] as string;
    let isKnown = known.length === end - start;
    for (let at = start; isKnown && at < end; at++) isKnown = known.charCodeAt(at - start) === bytes[at];
    if (isKnown) return known;
    const written = bytes.subarray(start, end);
    if (!isAscii(written)) return decodeText(written);
    const text = written.toString("latin1");
    if (text.length <= LONGEST_ADDRESS) recentStrings[hash] = text;
    return text;
  }
}

function readArgument(type: string, cursor: Cursor): unknown {
  const { bytes } = cursor;
  switch (type) {
    case "f":
      return bytes.readFloatBE(cursor.take(4));
    case "i":
      return bytes.readInt32BE(cursor.take(4));
    case "s":
    case "S":
      return cursor.string();
    case "d":
      return bytes.readDoubleBE(cursor.take(8));
    case "h": {
      const long = bytes.readBigInt64BE(cursor.take(8));
      return Number.isSafeInteger(Number(long)) ? Number(long) : String(long);
    }
    case "b": {
      const size = bytes.readInt32BE(cursor.take(4));
      const start = cursor.take(size);
      return new Uint8Array(bytes.subarray(start, start + size));
    }
    case "t":
      return readTimeTag(bytes, cursor.take(8));
    case "c": {
      const code = bytes.readUInt32BE(cursor.take(4));
      return String.fromCodePoint(code <= 0x10ffff ? code : code & 0xff);
    }
    case "r":
      return `#${bytes.toString("hex", cursor.take(4), cursor.at)}`;
    case "m":
      return [...bytes.subarray(cursor.take(4), cursor.at)];
    case "T":
    case "I":
      return true;
    case "F":
      return false;
    case "N":
      return null;
    default:
      throw new Malformed(`it has the unknown type ${JSON.stringify(type)}`);
  }
}

function readMessage(cursor: Cursor): OscMessage {
  if (cursor.bytes[cursor.at] !== 0x2f) throw new Malformed("it does not start with an address");
  const address = cursor.string();
  if (address.length > LONGEST_ADDRESS)
    throw new Malformed(`its address is over ${LONGEST_ADDRESS} characters`);
  // Old senders leave the types out where there are no arguments.
  const types = cursor.at < cursor.end ? cursor.string() : ",";
  if (types[0] !== ",") throw new Malformed("it does not give its arguments' types");
  const outer: unknown[][] = [];
  let args: unknown[] = [];
  for (let index = 1; index < types.length; index++) {
    const type = types[index] as string;
    if (type === "[") {
      if (outer.push(args) > DEEPEST_NESTING) throw new Malformed("its arrays nest too deep");
      args = [];
    } else if (type === "]") {
      const holder = outer.pop();
      if (!holder) throw new Malformed("it closes an array that is not open");
      holder.push(args);
      args = holder;
    } else args.push(readArgument(type, cursor));
  }
  if (outer.length > 0) throw new Malformed("it leaves an array open");
  return { address, args };
}

function readBundle(cursor: Cursor, outerTime: Micros | undefined, depth: number, sink: PacketSink): void {
  const { bytes } = cursor;
  if (cursor.string() !== "#bundle") throw new Malformed("it does not start with an address");
  if (depth === DEEPEST_NESTING) throw new Malformed("its bundles nest too deep");
  const tag = cursor.take(8);
  const time = isImmediate(bytes, tag) ? outerTime : readTimeTag(bytes, tag);
  while (cursor.at < cursor.end) {
    const size = bytes.readInt32BE(cursor.take(4));
    if (size === 0) throw new Malformed("a bundle has an empty element");
    const start = cursor.take(size);
    readElement(new Cursor(bytes, start, start + size), time, depth + 1, sink);
  }
}

function readElement(cursor: Cursor, time: Micros | undefined, depth: number, sink: PacketSink): void {
  try {
    if (cursor.bytes[cursor.at] === HASH) readBundle(cursor, time, depth, sink);
    else sink.message(readMessage(cursor), time);
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    sink.malformed(error.message);
  }
}

/** Gives a packet's messages in order. A bad one in a bundle costs only itself. */
export function decodePacket(packet: Buffer, sink: PacketSink): void {
  readElement(new Cursor(packet, 0, packet.length), undefined, 0, sink);
}
