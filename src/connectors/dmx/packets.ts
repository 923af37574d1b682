import { randomUUID } from "node:crypto";
import { CHANNEL_COUNT } from "./look.ts";

/** What sets one DMX protocol apart from the other, for one universe. */
export interface Wire {
  /** The next packet, which has the next sequence number. */
  packet(levels: Uint8Array): Buffer;
  /** What ends the stream, if the protocol has such a thing. */
  farewell(levels: Uint8Array): Buffer[];
}

const SACN_HEADER_BYTES = 126;
const STREAM_TERMINATED = 0x40;

/** The data packet of ANSI E1.31: a root, a framing and a DMP layer, each of which starts with its length. */
export function sacnWire(universe: number, priority: number): Wire {
  const sourceId = Buffer.from(randomUUID().replaceAll("-", ""), "hex");
  let sequence = 0;
  const packet = (levels: Uint8Array, options = 0): Buffer => {
    // Fewer channels are legal, but not every receiver takes them.
    const bytes = Buffer.alloc(SACN_HEADER_BYTES + CHANNEL_COUNT);
    const startLayer = (offset: number): number =>
      bytes.writeUInt16BE(0x7000 | (bytes.length - offset), offset);
    bytes.writeUInt16BE(0x10, 0);
    bytes.write("ASC-E1.17", 4);
    bytes.writeUInt32BE(4, startLayer(16));
    sourceId.copy(bytes, 22);
    bytes.writeUInt32BE(2, startLayer(38));
    bytes.write("Tutti", 44);
    bytes[108] = priority;
    bytes[111] = sequence;
    bytes[112] = options;
    bytes.writeUInt16BE(universe, 113);
    // Set a property of bytes, from address 0 in steps of 1. The first of them is DMX's start code, 0.
    bytes.set([0x02, 0xa1, 0, 0, 0, 1], startLayer(115));
    bytes.writeUInt16BE(CHANNEL_COUNT + 1, 123);
    bytes.set(levels, SACN_HEADER_BYTES);
    sequence = (sequence + 1) % 256;
    return bytes;
  };
  return { packet, farewell: (levels) => Array.from({ length: 3 }, () => packet(levels, STREAM_TERMINATED)) };
}

export function sacnGroup(universe: number): string {
  return `239.255.${universe >> 8}.${universe & 0xff}`;
}

const ARTNET_HEADER_BYTES = 18;
const OP_DMX = 0x5000;
const ARTNET_VERSION = 14;

/** Art-Net's ArtDmx packet. Its length must be even, and a sequence number of 0 would mean "none". */
export function artnetWire(universe: number): Wire {
  let sequence = 0;
  return {
    packet(levels): Buffer {
      const length = Math.max(2, levels.length + (levels.length % 2));
      const bytes = Buffer.alloc(ARTNET_HEADER_BYTES + length);
      sequence = (sequence % 255) + 1;
      bytes.write("Art-Net", 0);
      bytes.writeUInt16LE(OP_DMX, 8);
      bytes.writeUInt16BE(ARTNET_VERSION, 10);
      bytes[12] = sequence;
      bytes.writeUInt16LE(universe, 14);
      bytes.writeUInt16BE(length, 16);
      bytes.set(levels, ARTNET_HEADER_BYTES);
      return bytes;
    },
    farewell: () => [],
  };
}
