import { closeSync, fstatSync, openSync, statSync } from "node:fs";
import { crc32 } from "node:zlib";
import { MCAP_MAGIC, McapStreamReader, Opcode } from "@mcap/core";
import { MistakeError, messageOf } from "../../core/errors.ts";
import { MAIN_PORT } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { isRecord } from "../../core/value-path.ts";
import { MANIFEST_RECORD, type Manifest, RECORDING_VERSION } from "./format.ts";
import { messagesIn, RECORD_HEAD_BYTES, readAt } from "./records.ts";

const LARGEST_RECORD_BYTES = 2 ** 30;
/** A chunk's times, size and checksum, an empty name of its compression, and the length of its records. */
const CHUNK_HEAD_BYTES = 40;

/** A stretch of the file that holds some of one sensor's messages. */
export interface Stretch {
  readonly offset: number;
  readonly length: number;
  readonly earliest: Micros;
}

export interface Recording {
  readonly file: string;
  readonly manifest: Manifest;
  readonly channels: ReadonlyMap<number, { readonly sensor: string; readonly port: string }>;
  readonly stretches: ReadonlyMap<string, readonly Stretch[]>;
  readonly objects: number;
  /** The greatest time of any object. */
  readonly latest: Micros;
  /** Why the file could not be read to its end, and how far it could. */
  readonly flaw?: { readonly kind: "cut" | "damaged"; readonly offset: number };
}

function parseManifest(text = ""): Manifest {
  const manifest: unknown = JSON.parse(text);
  const { sensors, plan, end } = isRecord(manifest) ? manifest : ({} as Record<string, unknown>);
  const areNames = (list: unknown): boolean =>
    Array.isArray(list) && list.every((name) => typeof name === "string");
  const isNamed = areNames(sensors) && isRecord(plan) && areNames(Object.values(plan));
  const wholeEnd = typeof end === "number" ? Math.floor(end) : (end ?? undefined);
  if (isNamed && Number.isSafeInteger(wholeEnd ?? 0))
    return { ...(manifest as Manifest), end: wholeEnd as Micros | undefined };
  throw new Error("the manifest is incomplete");
}

/** Goes through a file once, checking it and noting where each sensor's messages are. */
class Scan {
  readonly channels = new Map<number, { sensor: string; port: string }>();
  readonly stretches = new Map<string, Stretch[]>();
  manifest: Manifest | undefined;
  objects = 0;
  latest: Micros = -Infinity;
  private readonly file: string;
  private readonly parser = new McapStreamReader({ noMagicPrefix: true });

  constructor(file: string) {
    this.file = file;
  }

  mistake(message: string, hint?: string): MistakeError {
    return new MistakeError({ message, hint, location: { file: this.file } });
  }

  run(descriptor: number): Recording["flaw"] {
    const { size } = fstatSync(descriptor);
    const magic = Buffer.from(MCAP_MAGIC);
    if (!readAt(descriptor, 0, magic.length).equals(magic)) {
      throw this.mistake(
        size === 0 ? "This file is empty." : "This is not an MCAP recording.",
        "Make one with tutti record.",
      );
    }
    const kindOfOverrun =
      readAt(descriptor, size - magic.length, magic.length).equals(magic) && size > magic.length
        ? "damaged"
        : "cut";
    for (let offset = magic.length; ; ) {
      const head = readAt(descriptor, offset, RECORD_HEAD_BYTES);
      // After a power cut, a file may end in zeros.
      if (head.length < RECORD_HEAD_BYTES || head[0] === 0) return { kind: kindOfOverrun, offset };
      if (head[0] === Opcode.FOOTER) return kindOfOverrun === "cut" ? { kind: "cut", offset } : undefined;
      const length = RECORD_HEAD_BYTES + Number(head.readBigUInt64LE(1));
      const isWhole = offset + length <= size;
      if (length > LARGEST_RECORD_BYTES || (!isWhole && kindOfOverrun === "damaged"))
        return { kind: "damaged", offset };
      try {
        if (head[0] === Opcode.CHUNK) this.takeChunk(readAt(descriptor, offset, length), offset, isWhole);
        else if (isWhole && (head[0] === Opcode.CHANNEL || head[0] === Opcode.METADATA)) {
          this.takeDescription(readAt(descriptor, offset, length));
        }
      } catch (error) {
        if (error instanceof MistakeError) throw error;
        return { kind: "damaged", offset };
      }
      if (!isWhole) return { kind: "cut", offset: size };
      offset += length;
    }
  }

  private takeDescription(bytes: Buffer): void {
    this.parser.append(bytes);
    const record = this.parser.nextRecord();
    if (record?.type === "Channel") {
      const [sensor = "", ...port] = record.topic.split(".");
      if (!this.manifest?.sensors.includes(sensor)) throw new Error("the channel is no sensor's");
      this.channels.set(record.id, { sensor, port: port.join(".") || MAIN_PORT });
    } else if (record?.type === "Metadata" && record.name === MANIFEST_RECORD) {
      const version = record.metadata.get("version");
      if (version !== RECORDING_VERSION) {
        throw this.mistake(
          `This recording has format ${version}, and this Tutti reads format ${RECORDING_VERSION}.`,
          "Upgrade Tutti.",
        );
      }
      this.manifest = parseManifest(record.metadata.get("manifest"));
    }
  }

  private takeChunk(record: Buffer, recordOffset: number, isWhole: boolean): void {
    const start = RECORD_HEAD_BYTES + CHUNK_HEAD_BYTES;
    if (!isWhole && record.length < start) return;
    if (!this.manifest) throw new Error("the manifest comes first");
    const records = record.subarray(start);
    if (isWhole && record.readUInt32LE(RECORD_HEAD_BYTES + 24) !== crc32(records))
      throw new Error("wrong checksum");
    const offset = recordOffset + start;
    const earliest = new Map<string, Micros>();
    let count = 0;
    for (const { channel, time } of messagesIn(records, offset)) {
      const sensor = this.channels.get(channel)?.sensor;
      if (sensor === undefined) throw new Error("a message has no channel");
      earliest.set(sensor, Math.min(time, earliest.get(sensor) ?? time));
      this.latest = Math.max(this.latest, time);
      count++;
    }
    this.objects += count;
    for (const [sensor, time] of earliest) {
      const stretches = this.stretches.get(sensor) ?? [];
      this.stretches.set(sensor, stretches);
      stretches.push({ offset, length: records.length, earliest: time });
    }
  }
}

/** Opens a recording as far as it is sound. Throws where that is not at all. */
export function scanRecording(file: string): Recording {
  const scan = new Scan(file);
  let descriptor: number;
  try {
    if (!statSync(file).isFile()) throw new Error("it is not a file");
    descriptor = openSync(file, "r");
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
    throw scan.mistake(isMissing ? "There is no such file." : `It cannot be read: ${messageOf(error)}`);
  }
  try {
    const flaw = scan.run(descriptor);
    const { manifest, channels, stretches, objects, latest } = scan;
    if (manifest) return { file, manifest, channels, stretches, objects, latest, flaw };
    if (flaw?.kind === "cut") throw scan.mistake("This recording was cut off before its first object.");
    throw scan.mistake("This MCAP file was not made by tutti record, or its start is damaged.");
  } finally {
    closeSync(descriptor);
  }
}
