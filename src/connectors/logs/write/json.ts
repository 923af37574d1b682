import type { VideoFrame } from "../../../core/kinds.ts";
import type { Micros } from "../../../core/time.ts";
import type { ByteWriter } from "./byte-writer.ts";

/** Deeper values take the careful way, which also finds cycles. */
const DEEPEST_GLANCE = 8;
const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;

function needsEscape(text: string): boolean {
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code < 0x20 || code === QUOTE || code === 0x5c || code >= 0xd800) return true;
  }
  return false;
}

function writeString(text: string, bytes: ByteWriter): void {
  if (needsEscape(text)) {
    bytes.text(JSON.stringify(text));
    return;
  }
  bytes.ascii(QUOTE);
  bytes.text(text);
  bytes.ascii(QUOTE);
}

/** Writes what `JSON.stringify` would, but faster. False, part of the way, if the value is not plain data. */
function writePlain(value: unknown, bytes: ByteWriter, depth: number): boolean {
  if (typeof value === "number" && Number.isFinite(value)) bytes.number(value);
  else if (typeof value === "string") writeString(value, bytes);
  else if (typeof value === "boolean" || value === null) bytes.text(`${value}`);
  else if (typeof value !== "object" || depth === DEEPEST_GLANCE) return false;
  else if (Array.isArray(value)) {
    bytes.text("[");
    for (let index = 0; index < value.length; index++) {
      if (index > 0) bytes.ascii(COMMA);
      if (!writePlain(value[index], bytes, depth + 1)) return false;
    }
    bytes.text("]");
  } else {
    if (value.constructor !== Object) return false;
    bytes.text("{");
    let count = 0;
    for (const name in value) {
      if (count++ > 0) bytes.ascii(COMMA);
      writeString(name, bytes);
      bytes.ascii(COLON);
      if (!writePlain((value as Record<string, unknown>)[name], bytes, depth + 1)) return false;
    }
    bytes.text("}");
  }
  return true;
}

function isFrame(value: object): value is VideoFrame {
  return (
    "width" in value &&
    "height" in value &&
    "format" in value &&
    ArrayBuffer.isView((value as VideoFrame).data)
  );
}

/** The form in a log of what JSON has none for. A frame's pixels would swamp it, so only their count is kept. */
export function loggable(value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof DataView) return [...new Uint8Array(value.buffer, value.byteOffset, value.byteLength)];
  if (ArrayBuffer.isView(value) || value instanceof Set) return [...(value as Iterable<unknown>)];
  if (value instanceof ArrayBuffer) return [...new Uint8Array(value)];
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Error) return { name: value.name, message: value.message };
  if (isFrame(value)) {
    const { data, ...rest } = value;
    return { ...rest, bytes: data.byteLength };
  }
  return "toJSON" in value && typeof value.toJSON === "function" ? value.toJSON() : value;
}

function replace(this: Record<string, unknown>, name: string): unknown {
  return loggable(this[name]);
}

export function toJson(value: unknown): string {
  return JSON.stringify(value, replace) ?? "null";
}

/** Writes nothing if the value has no form in JSON. */
export function writeJsonLine(
  time: Micros,
  key: string | undefined,
  value: unknown,
  bytes: ByteWriter,
): void {
  const lineStart = bytes.length;
  try {
    bytes.text('{"time":');
    bytes.number(time);
    if (key !== undefined) {
      bytes.text(',"key":');
      writeString(key, bytes);
    }
    bytes.text(',"value":');
    const valueStart = bytes.length;
    if (!writePlain(value, bytes, 0)) {
      bytes.length = valueStart;
      bytes.text(toJson(value));
    }
    bytes.text("}\n");
  } catch (error) {
    bytes.length = lineStart;
    throw error;
  }
}
