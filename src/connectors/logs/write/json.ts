import type { Micros } from "../../../core/time.ts";
import { isRecord } from "../../../core/value-path.ts";
import { jsonForm } from "../../json.ts";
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

/** A frame in any format, even one that no built-in operator takes. */
function holdsPixels(value: unknown): value is { data: ArrayBufferView } {
  return (
    isRecord(value) &&
    ArrayBuffer.isView(value.data) &&
    "width" in value &&
    "height" in value &&
    "format" in value
  );
}

/** A value's form in a log. A frame's pixels would swamp it, so only their count is kept. */
export function loggable(value: unknown): unknown {
  if (!holdsPixels(value)) return jsonForm(value);
  const { data, ...rest } = value;
  return { ...rest, bytes: data.byteLength };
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
