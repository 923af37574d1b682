export const CHANNEL_COUNT = 512;

/** What sets one DMX protocol apart from the other, for one universe. */
export interface Wire {
  /** How often in a row the first levels must go out, to be sure that a receiver takes them. */
  readonly openingSends: number;
  /** The next packet, which has the next sequence number. */
  packet(levels: Uint8Array): Buffer;
  /** What ends the stream, if the protocol has such a thing. */
  farewell(levels: Uint8Array): Buffer[];
  /** Says that a receiver may still remember this stream's sequence from another process. */
  takeOver(): void;
}

/** One packet's levels, and what a receiver needs to weigh them against other senders'. */
export interface Frame {
  readonly universe: number;
  /** The sender's own id, where the protocol has one. */
  readonly source?: string;
  readonly sequence: number | undefined;
  readonly priority: number;
  readonly isLast: boolean;
  readonly levels: Uint8Array;
}

/** A receiver ignores a packet that is fewer than this many behind the last one that it took. */
export const SEQUENCE_WINDOW = 20;

const SACN_START = Buffer.from("\0\x10\0\0ASC-E1.17\0\0\0", "latin1");
const SACN_HEADER_BYTES = 126;
const PREVIEW = 0x80;
const STREAM_TERMINATED = 0x40;
const HIGHEST_PRIORITY = 200;

/** The data packet of ANSI E1.31: a root, a framing and a DMP layer, each of which starts with its length. */
export function sacnWire(universe: number, priority: number, cid: Uint8Array): Wire {
  // Fewer channels are legal, but not every receiver takes them.
  const blank = Buffer.alloc(SACN_HEADER_BYTES + CHANNEL_COUNT);
  const startLayer = (offset: number): number =>
    blank.writeUInt16BE(0x7000 | (blank.length - offset), offset);
  blank.set(SACN_START);
  blank.writeUInt32BE(4, startLayer(16));
  blank.set(cid, 22);
  blank.writeUInt32BE(2, startLayer(38));
  blank.write("Tutti", 44);
  blank[108] = priority;
  blank.writeUInt16BE(universe, 113);
  // Set a property of bytes, from address 0 in steps of 1. The first of them is DMX's start code, 0.
  blank.set([0x02, 0xa1, 0, 0, 0, 1], startLayer(115));
  blank.writeUInt16BE(CHANNEL_COUNT + 1, 123);

  let sequence = 0;
  let step = 1;
  const packet = (levels: Uint8Array, options = 0): Buffer => {
    const bytes = Buffer.from(blank);
    bytes[111] = sequence;
    bytes[112] = options;
    bytes.set(levels, SACN_HEADER_BYTES);
    sequence = (sequence + step) % 256;
    step = 1;
    return bytes;
  };
  return {
    // After a crash the same source counts from 0 again, and a receiver may ignore a whole window of its packets.
    openingSends: SEQUENCE_WINDOW + 1,
    packet,
    farewell: (levels) => Array.from({ length: 3 }, () => packet(levels, STREAM_TERMINATED)),
    takeOver(): void {
      // Of two numbers this far apart, a receiver takes at least one, whichever it saw last.
      step = SEQUENCE_WINDOW;
    },
  };
}

export function sacnGroup(universe: number): string {
  return `239.255.${universe >> 8}.${universe & 0xff}`;
}

/** Gives nothing for a sound packet that holds no levels for the stage, and throws for one that is not sound. */
export function readSacn(packet: Buffer): Frame | undefined {
  if (packet.length < 44 || !SACN_START.equals(packet.subarray(0, 16))) throw new Error("it is not sACN");
  // Discovery and synchronisation.
  if (packet.readUInt32BE(18) !== 4) return undefined;
  const count = packet.length < SACN_HEADER_BYTES ? 0 : packet.readUInt16BE(123);
  if (count < 1 || count > CHANNEL_COUNT + 1 || SACN_HEADER_BYTES - 1 + count > packet.length) {
    throw new Error("its count of channels does not fit its size, or a universe");
  }
  const [priority, options] = [packet.readUInt8(108), packet.readUInt8(112)];
  if (packet.readUInt32BE(40) !== 2 || packet[117] !== 2 || priority > HIGHEST_PRIORITY) {
    throw new Error("its header is not that of sACN levels");
  }
  // Other start codes carry other things, such as a priority for each channel.
  if (options & PREVIEW || packet[125] !== 0) return undefined;
  return {
    universe: packet.readUInt16BE(113),
    source: packet.toString("hex", 22, 38),
    sequence: packet[111],
    priority,
    isLast: (options & STREAM_TERMINATED) !== 0,
    levels: packet.subarray(SACN_HEADER_BYTES, SACN_HEADER_BYTES - 1 + count),
  };
}

export const ARTNET_PORT = 6454;
export const ARTNET_START = Buffer.from("Art-Net\0");
const ARTNET_HEADER_BYTES = 18;
const OP_DMX = 0x5000;
const ARTNET_VERSION = 14;

/** Art-Net's ArtDmx packet. Its length must be even, and a sequence number of 0 would mean "none". */
export function artnetWire(universe: number): Wire {
  let sequence = 0;
  return {
    openingSends: 0,
    packet(levels): Buffer {
      const length = Math.max(2, levels.length + (levels.length % 2));
      const bytes = Buffer.alloc(ARTNET_HEADER_BYTES + length);
      sequence = (sequence % 255) + 1;
      bytes.set(ARTNET_START);
      bytes.writeUInt16LE(OP_DMX, 8);
      bytes.writeUInt16BE(ARTNET_VERSION, 10);
      bytes[12] = sequence;
      bytes.writeUInt16LE(universe, 14);
      bytes.writeUInt16BE(length, 16);
      bytes.set(levels, ARTNET_HEADER_BYTES);
      return bytes;
    },
    farewell: () => [],
    takeOver(): void {},
  };
}

export function artnetOpcodeOf(packet: Buffer): number | undefined {
  return packet.length >= 10 && ARTNET_START.equals(packet.subarray(0, 8))
    ? packet.readUInt16LE(8)
    : undefined;
}

/** As `readSacn`. */
export function readArtnet(packet: Buffer): Frame | undefined {
  const opcode = artnetOpcodeOf(packet);
  if (opcode === undefined) throw new Error("it is not Art-Net");
  if (opcode !== OP_DMX) return undefined;
  const count = packet.length < ARTNET_HEADER_BYTES ? Infinity : packet.readUInt16BE(16);
  if (count > CHANNEL_COUNT || ARTNET_HEADER_BYTES + count > packet.length) {
    throw new Error("its count of channels does not fit its size, or a universe");
  }
  // Some desks send this for a universe that has nothing patched.
  if (count === 0) return undefined;
  return {
    universe: packet.readUInt16LE(14) & 0x7fff,
    sequence: packet[12] || undefined,
    priority: 0,
    isLast: false,
    levels: packet.subarray(ARTNET_HEADER_BYTES, ARTNET_HEADER_BYTES + count),
  };
}
