import { isUtf8 } from "node:buffer";
import type { LiveSensorContext } from "../core/context.ts";
import { messageOf } from "../core/errors.ts";
import { DEEPEST_NESTING, inJsonForm, nestsTooDeep, parseReadings } from "./json.ts";

export type PayloadFormat = "auto" | "json" | "text" | "bytes";

/** Throws where the message is not in the format that was asked for, or nests too deep. */
export function decodePayload(payload: Uint8Array, format: PayloadFormat): unknown {
  if (format === "bytes" || (format === "auto" && !isUtf8(payload))) return new Uint8Array(payload);
  if (!isUtf8(payload)) throw new Error("it is not UTF-8 text");
  const text = new TextDecoder().decode(payload);
  if (format === "text") return text;
  let value: unknown;
  try {
    value = parseReadings(text);
  } catch (error) {
    if (format === "json") throw error;
    return text;
  }
  if (text.length > 2 * DEEPEST_NESTING && nestsTooDeep(value))
    throw new Error(`it nests more than ${DEEPEST_NESTING} deep`);
  return value;
}

/** Gives `undefined`, having counted the loss, for a message that cannot be read. */
export function readPayload(
  payload: Uint8Array,
  origin: string,
  { params, drop }: Pick<LiveSensorContext<{ format: PayloadFormat; maxBytes: number }>, "params" | "drop">,
): unknown {
  if (payload.length > params.maxBytes) {
    drop("too-large", `a message ${origin} has ${payload.length} bytes, and maxBytes is ${params.maxBytes}`);
    return undefined;
  }
  try {
    return decodePayload(payload, params.format);
  } catch (error) {
    const asked = params.format === "auto" ? "" : ` as ${params.format}`;
    drop("unreadable", `cannot read a message ${origin}${asked}: ${messageOf(error)}`);
    return undefined;
  }
}

/** Text and bytes go as they are, and all else as JSON. */
export function encodePayload(value: unknown): string | Buffer {
  if (typeof value === "string") return value;
  if (value instanceof Uint8Array) return Buffer.from(value);
  return JSON.stringify(value, inJsonForm) ?? "null";
}
