import type { Micros } from "../../core/time.ts";
import { Attachments, pack, unpack } from "../packed-value.ts";

export const RECORDING_VERSION = "1";

/** The name of the MCAP metadata records that hold the `Manifest`. The last one counts. */
export const MANIFEST_RECORD = "tutti";

/** What a recording says of itself. It holds no parameters, and so no secrets. */
export interface Manifest {
  readonly workflow: string;
  /** Every sensor that was recorded, even one that emitted nothing. */
  readonly sensors: readonly string[];
  /** The behavior that each node ran with. */
  readonly plan: Readonly<Record<string, string>>;
  /** How far time had gone when the run ended, which may be long after the last object. */
  readonly end?: Micros;
}

/** `json` is a message that any MCAP tool can show. `tutti` is a line of JSON, then raw bytes. */
export type Encoding = "json" | "tutti";

const LINE_FEED = 0x0a;

export function encodeValue(value: unknown): [Encoding, Uint8Array] {
  const attachments = new Attachments();
  const text = JSON.stringify(pack(value, attachments));
  if (attachments.parts.length === 0) return ["json", Buffer.from(text)];
  return ["tutti", Buffer.concat([Buffer.from(`${text}\n`), ...attachments.parts])];
}

export function decodeValue(data: Buffer): unknown {
  const end = data.indexOf(LINE_FEED) + 1 || data.length;
  const text = data.toString("utf8", 0, end);
  const json: unknown = JSON.parse(text);
  return text.includes('"$type"') ? unpack(json, data.subarray(end)) : json;
}
