import { isUtf8 } from "node:buffer";
import type { LiveSensorContext } from "../../core/context.ts";
import { messageOf } from "../../core/errors.ts";

export type PayloadFormat = "auto" | "json" | "text" | "bytes";

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

function quoteIfInexact(token: string): string {
  return /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
}

/** Like a log's, an integer beyond 2^53 stays a string of its digits. */
function parseJson(text: string): unknown {
  const value: unknown = JSON.parse(text);
  return /\d{16}/.test(text) ? JSON.parse(text.replace(STRING_OR_NUMBER, quoteIfInexact)) : value;
}

/** Throws where the message is not in the format that was asked for. */
export function decodePayload(payload: Uint8Array, format: PayloadFormat): unknown {
  if (format === "bytes" || (format === "auto" && !isUtf8(payload))) return new Uint8Array(payload);
  if (!isUtf8(payload)) throw new Error("it is not UTF-8 text");
  const text = new TextDecoder().decode(payload);
  if (format === "text") return text;
  try {
    return parseJson(text);
  } catch (error) {
    if (format === "json") throw error;
    return text;
  }
}

/** Gives `undefined`, having counted the loss, for a message that cannot be read. */
export function readPayload(
  payload: Uint8Array,
  origin: string,
  { params, drop }: LiveSensorContext<{ format: PayloadFormat; maxBytes: number }>,
): unknown {
  if (payload.length > params.maxBytes) {
    drop("too-large", `a message ${origin} has ${payload.length} bytes, and maxBytes is ${params.maxBytes}`);
    return undefined;
  }
  try {
    return decodePayload(payload, params.format);
  } catch (error) {
    drop("unreadable", `cannot read a message ${origin} as ${params.format}: ${messageOf(error)}`);
    return undefined;
  }
}

function jsonMember(this: Record<string, unknown>, name: string, member: unknown): unknown {
  // A Buffer has been through its own `toJSON` by now.
  const original = this[name];
  if (ArrayBuffer.isView(original)) return Array.from(original as Uint8Array);
  return typeof member === "bigint" ? String(member) : member;
}

/** Text and bytes go as they are, and all else as JSON. */
export function encodePayload(value: unknown): string | Buffer {
  if (typeof value === "string") return value;
  if (value instanceof Uint8Array) return Buffer.from(value);
  return JSON.stringify(value, jsonMember) ?? "null";
}
