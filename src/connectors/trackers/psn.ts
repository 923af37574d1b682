// PosiStageNet 2. A packet is a tree of chunks, each with a 16-bit id, a 15-bit length and a bit that says whether it
// holds others. The npm package for it never returns from a chunk that it does not know, which a reader must skip.
import { type Micros, SECOND } from "../../core/time.ts";
import { decodeText } from "../text.ts";
import {
  BadPacket,
  checkRoom,
  inBatches,
  MOST_SENDERS,
  MOST_TRACKS,
  numberOr,
  type Reader,
  type Track,
  type Writer,
} from "./protocol.ts";

const [DATA_PACKET, INFO_PACKET, VERSION_1_PACKETS] = [0x6755, 0x6756, [0x6754, 0x503c]];
const HEADER = 0;
const DATA_TRACKERS = 1;
const [SYSTEM_NAME, INFO_TRACKERS, TRACKER_NAME] = [1, 2, 0];
const [POSITION, SPEED, ORIENTATION, STATUS] = [0, 1, 2, 3];
const HOLDS_CHUNKS = 0x8000;
const VERSION = [2, 3];
/** Some servers send each tracker in a frame of its own, so one that a frame lacks is kept for this long. */
const ABSENCE = 0.25 * SECOND;
const LONGEST_NAME = 64;
/** These keep a packet within an Ethernet frame. */
const [TRACKERS_PER_PACKET, NAMES_PER_PACKET] = [22, 6];

/** Which of PosiStageNet's axes points up. In Tutti, `x` and `y` are on the floor and `z` is the height. */
export type Up = "y" | "z";
type Vector = readonly [number, number, number];

/** Changing the axes over and changing them back are the same. */
function turned([x, y, z]: Vector, up: Up): Vector {
  return up === "y" ? [x, z, y] : [x, y, z];
}

function chunksIn(bytes: Buffer | undefined): Map<number, Buffer> {
  const chunks = new Map<number, Buffer>();
  for (let at = 0; bytes && at + 4 <= bytes.length; ) {
    const end = at + 4 + (bytes.readUInt16LE(at + 2) & ~HOLDS_CHUNKS);
    if (end > bytes.length) throw new BadPacket("it is cut short");
    const id = bytes.readUInt16LE(at);
    // Zeros that pad a packet read as empty chunks with the id 0.
    if (!chunks.has(id)) chunks.set(id, bytes.subarray(at + 4, end));
    at = end;
  }
  return chunks;
}

function vectorIn(bytes: Buffer | undefined): Vector | undefined {
  if (!bytes || bytes.length < 12) return undefined;
  const vector = [bytes.readFloatLE(0), bytes.readFloatLE(4), bytes.readFloatLE(8)] as const;
  return vector.every(Number.isFinite) ? vector : undefined;
}

/** Nothing for a tracker that has no position just now. */
function trackOf(id: number, fields: ReadonlyMap<number, Buffer>, up: Up): Track | undefined {
  const [position, speed, orientation] = [POSITION, SPEED, ORIENTATION].map((field) =>
    vectorIn(fields.get(field)),
  );
  if (!position) return undefined;
  const [x, y, z] = turned(position, up);
  const track: Track = { id, x, y, z };
  if (speed) [track.vx, track.vy, track.vz] = turned(speed, up);
  if (orientation) track.orientation = orientation;
  const status = fields.get(STATUS);
  if (status && status.length >= 4) track.validity = numberOr(status.readFloatLE(0), 0);
  return track;
}

interface Entry {
  readonly track: Track;
  isInFrame: boolean;
  /** When a complete frame first lacked it. */
  missedAt?: Micros;
}

interface Server {
  readonly entries: Map<number, Entry>;
  readonly names: Map<number, string>;
  frame: number;
  /** How many packets of that frame have come. */
  packets: number;
  heardAt: Micros;
}

export class PsnReader implements Reader {
  private readonly up: Up;
  private readonly servers = new Map<string, Server>();

  constructor(up: Up) {
    this.up = up;
  }

  hear(packet: Buffer, address: string, now: Micros): boolean {
    const kind = packet.length >= 4 ? packet.readUInt16LE(0) : 0;
    if (VERSION_1_PACKETS.includes(kind))
      throw new BadPacket("it is of version 1, and only version 2 is read");
    if (kind !== DATA_PACKET && kind !== INFO_PACKET) throw new BadPacket("it is not PosiStageNet");
    const chunks = chunksIn(chunksIn(packet).get(kind));
    const header = chunks.get(HEADER);
    if (!header || header.length < 12) throw new BadPacket("it has no header");
    const list = chunksIn(chunks.get(kind === DATA_PACKET ? DATA_TRACKERS : INFO_TRACKERS));
    const trackers = [...list].map(([id, bytes]) => [id, chunksIn(bytes)] as const);
    const server = this.serverAt(address, now);
    if (kind === INFO_PACKET) {
      for (const [id, fields] of trackers) {
        const name = fields.get(TRACKER_NAME);
        if (name) server.names.set(id, decodeText(name).replace(/\0.*/s, "").slice(0, LONGEST_NAME));
      }
      // The oldest go, since a server that numbers its people afresh names ever more.
      for (const id of [...server.names.keys()].slice(0, -MOST_TRACKS)) server.names.delete(id);
      return false;
    }
    const tracks = trackers.flatMap(([id, fields]) => trackOf(id, fields, this.up) ?? []);
    const added = tracks.filter(({ id }) => !server.entries.has(id));
    checkRoom(server.entries.size + added.length, MOST_TRACKS, "tracks");
    const [frame, count] = [header.readUInt8(10), header.readUInt8(11)];
    // A frame that lost a packet ends when the next begins.
    const wasCut = frame !== server.frame && server.packets > 0;
    if (wasCut) this.endFrame(server, now);
    Object.assign(server, { frame, packets: server.packets + 1, heardAt: now });
    for (const track of tracks) server.entries.set(track.id, { track, isInFrame: true });
    if (server.packets < count) return wasCut;
    this.endFrame(server, now);
    return true;
  }

  expire(now: Micros, timeout: Micros): boolean {
    let hasLost = false;
    for (const [address, { entries, heardAt }] of this.servers) {
      const isSilent = now - heardAt > timeout;
      for (const [id, { missedAt = now }] of entries) {
        if (isSilent || now - missedAt > ABSENCE) hasLost = entries.delete(id);
      }
      if (isSilent) this.servers.delete(address);
    }
    return hasLost;
  }

  *tracks(): Iterable<readonly [string, Track]> {
    for (const [address, { entries, names }] of this.servers) {
      for (const [id, { track }] of entries)
        yield [address, names.has(id) ? { ...track, name: names.get(id) } : track];
    }
  }

  private serverAt(address: string, now: Micros): Server {
    const known = this.servers.get(address);
    if (known) return known;
    checkRoom(this.servers.size + 1, MOST_SENDERS, "senders");
    const server = { entries: new Map(), names: new Map(), frame: 0, packets: 0, heardAt: now };
    this.servers.set(address, server);
    return server;
  }

  private endFrame(server: Server, now: Micros): void {
    server.packets = 0;
    for (const entry of server.entries.values()) {
      if (!entry.isInFrame) entry.missedAt ??= now;
      entry.isInFrame = false;
    }
  }
}

/** Takes its bytes, or the chunks that it holds. */
function chunk(id: number, content: Buffer | Buffer[]): Buffer {
  const body = Array.isArray(content) ? Buffer.concat(content) : content;
  const head = Buffer.alloc(4);
  head.writeUInt16LE(id, 0);
  head.writeUInt16LE(body.length + (Array.isArray(content) ? HOLDS_CHUNKS : 0), 2);
  return Buffer.concat([head, body]);
}

/**
 * An empty list is written twice, and not marked as holding chunks. Python's pypsn fails on a packet whose last chunk
 * is the only empty one, and the npm package misreads the length of one that is marked.
 */
function listChunks(id: number, trackers: Buffer[]): Buffer[] {
  return trackers.length > 0 ? [chunk(id, trackers)] : Array(2).fill(chunk(id, Buffer.alloc(0)));
}

function floats(numbers: readonly number[]): Buffer {
  const bytes = Buffer.alloc(4 * numbers.length);
  for (const [index, number] of numbers.entries()) bytes.writeFloatLE(number, 4 * index);
  return bytes;
}

function headerChunk(elapsed: Micros, frame: number, packets: number): Buffer {
  const bytes = Buffer.alloc(12);
  bytes.writeBigUInt64LE(BigInt(Math.round(elapsed)));
  bytes.set([...VERSION, frame % 256, packets], 8);
  return chunk(HEADER, bytes);
}

export interface PsnSettings {
  readonly name: string;
  readonly up: Up;
  readonly height: number;
  readonly area: readonly number[] | undefined;
}

export function psnWriter({ name, up, height, area: [across = 1, down = 1] = [] }: PsnSettings): Writer {
  let [dataFrame, infoFrame, namedAt, named] = [0, 0, -Infinity, ""];
  const text = (words: string): Buffer => Buffer.from(words.slice(0, LONGEST_NAME));

  function dataChunk(track: Track): Buffer {
    const { id, x, y, z, vx, vy, vz, orientation, validity, score } = track;
    const speed: Vector = [numberOr(vx, 0) * across, numberOr(vy, 0) * down, numberOr(vz, 0)];
    const turn = Array.isArray(orientation) ? orientation : [];
    return chunk(id, [
      chunk(POSITION, floats(turned([x * across, y * down, numberOr(z, height)], up))),
      chunk(SPEED, floats(turned(speed, up))),
      chunk(ORIENTATION, floats([0, 1, 2].map((axis) => numberOr(turn[axis], 0)))),
      chunk(STATUS, floats([numberOr(validity, numberOr(score, 1))])),
    ]);
  }

  /** Once a second, and whenever the list changes. */
  function infoPackets(tracks: readonly Track[], elapsed: Micros): Buffer[] {
    const names = tracks.map(
      ({ id, name }) => [id, typeof name === "string" ? name : `Tracker ${id}`] as const,
    );
    if (elapsed - namedAt < SECOND && String(names) === named) return [];
    [namedAt, named] = [elapsed, String(names)];
    const batches = inBatches(
      names.map(([id, own]) => chunk(id, [chunk(TRACKER_NAME, text(own))])),
      NAMES_PER_PACKET,
    );
    const head = [headerChunk(elapsed, ++infoFrame, batches.length), chunk(SYSTEM_NAME, text(name))];
    return batches.map((batch) => chunk(INFO_PACKET, [...head, ...listChunks(INFO_TRACKERS, batch)]));
  }

  return {
    highestId: 65_535,
    repeatMs: 100,
    packets(tracks, elapsed): Buffer[] {
      const batches = inBatches(tracks.map(dataChunk), TRACKERS_PER_PACKET);
      const header = headerChunk(elapsed, ++dataFrame, batches.length);
      const data = batches.map((batch) => chunk(DATA_PACKET, [header, ...listChunks(DATA_TRACKERS, batch)]));
      return [...infoPackets(tracks, elapsed), ...data];
    },
  };
}
