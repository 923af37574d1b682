import type { VideoFrame } from "../../../core/kinds.ts";

/** Deeper values take the careful way, which also finds cycles. */
const DEEPEST_GLANCE = 8;

function isPlainData(value: unknown, depth: number): boolean {
  if (typeof value !== "object") return typeof value !== "bigint";
  if (value === null) return true;
  if (depth === DEEPEST_GLANCE) return false;
  if (Array.isArray(value)) return value.every((item) => isPlainData(item, depth + 1));
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  for (const name in value) {
    const member = (value as Record<string, unknown>)[name];
    if (typeof member !== "number" && !isPlainData(member, depth + 1)) return false;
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
  return (isPlainData(value, 0) ? JSON.stringify(value) : JSON.stringify(value, replace)) ?? "null";
}

export function jsonLine(time: number, key: string | undefined, value: unknown): string {
  const keyMember = key === undefined ? "" : `"key":${JSON.stringify(key)},`;
  return `{"time":${time},${keyMember}"value":${toJson(value)}}\n`;
}
