import { isRecord, ownMember, setMember } from "../core/value-path.ts";

const DEEPEST = 200;
const TAG = "$type";

const ARRAY_TYPES = {
  uint8: Uint8Array,
  uint8clamped: Uint8ClampedArray,
  int8: Int8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  uint64: BigUint64Array,
  int64: BigInt64Array,
  float32: Float32Array,
  float64: Float64Array,
  dataview: DataView,
};

/** Gathers the raw bytes of the arrays in a value. */
export class Attachments {
  readonly parts: Uint8Array[] = [];
  length = 0;

  add(type: string, view: ArrayBufferView): unknown {
    const offset = this.length;
    this.parts.push(new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
    this.length += view.byteLength;
    return { [TAG]: type, offset, length: view.byteLength };
  }
}

function tagged(type: string, value?: unknown): unknown {
  return { [TAG]: type, value };
}

function checkDepth(depth: number): void {
  if (depth > DEEPEST) throw new Error(`the value holds itself, or is nested more than ${DEEPEST} deep`);
}

function typeOfView(view: ArrayBufferView): string {
  if (Buffer.isBuffer(view)) return "buffer";
  const known = Object.entries(ARRAY_TYPES).find(([, type]) => view instanceof type);
  if (!known) throw new Error(`the value holds a ${view.constructor.name}, which cannot be stored`);
  return known[0];
}

/**
 * Turns a value into one that JSON holds exactly. What JSON lacks becomes a record with a `$type`, and the
 * bytes of typed arrays go to `attachments`. docs/subprocess.md gives the forms.
 */
export function pack(value: unknown, attachments: Attachments, depth = 0): unknown {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
  if (typeof value === "number") {
    if (Object.is(value, -0)) return tagged("number", "-0");
    return Number.isFinite(value) ? value : tagged("number", String(value));
  }
  if (typeof value === "bigint") return tagged("bigint", String(value));
  if (value === undefined) return tagged("undefined");
  if (typeof value !== "object") throw new Error(`the value holds a ${typeof value}, which is not data`);
  checkDepth(depth);
  const inner = (member: unknown): unknown => pack(member, attachments, depth + 1);
  if (Array.isArray(value)) return Array.from(value, inner);
  if (ArrayBuffer.isView(value)) return attachments.add(typeOfView(value), value);
  if (value instanceof ArrayBuffer) return attachments.add("arraybuffer", new Uint8Array(value));
  if (value instanceof Date) return tagged("date", inner(value.getTime()));
  if (value instanceof Map) return tagged("map", Array.from(value, inner));
  if (value instanceof Set) return tagged("set", Array.from(value, inner));
  if (Object.hasOwn(value, TAG)) return tagged("record", Object.entries(value).map(inner));
  const record: Record<string, unknown> = {};
  for (const name of Object.keys(value)) setMember(record, name, inner((value as typeof record)[name]));
  return record;
}

interface ViewType {
  new (buffer: ArrayBuffer): unknown;
  readonly BYTES_PER_ELEMENT?: number;
}

function isPairs(value: unknown, isKey: (key: unknown) => boolean): boolean {
  return (
    Array.isArray(value) && value.every((pair) => Array.isArray(pair) && pair.length === 2 && isKey(pair[0]))
  );
}

const VALUE_FITS = new Map<string, (value: unknown) => boolean>([
  ["number", (value) => typeof value === "string" || typeof value === "number"],
  ["bigint", (value) => (typeof value === "string" ? /^-?\d+$/.test(value) : Number.isInteger(value))],
  ["date", (value) => typeof value === "number"],
  ["map", (value) => isPairs(value, () => true)],
  ["set", Array.isArray],
  ["record", (value) => isPairs(value, (key) => typeof key === "string")],
]);

function unpackArray(type: string, { offset, length }: Record<string, unknown>, bytes: Uint8Array): unknown {
  const View = ownMember(ARRAY_TYPES, type) as ViewType | undefined;
  if (!View && type !== "buffer" && type !== "arraybuffer")
    throw new Error(`"${type}" is not a known ${TAG}`);
  const isCount = (count: unknown): count is number => Number.isInteger(count) && (count as number) >= 0;
  if (!isCount(offset) || !isCount(length) || offset + length > bytes.length) {
    throw new Error(`a ${type} array lies outside the ${bytes.length} bytes that came with it`);
  }
  const itemBytes = View?.BYTES_PER_ELEMENT ?? 1;
  if (length % itemBytes !== 0)
    throw new Error(`the length of a ${type} array must be a multiple of ${itemBytes}`);
  // A copy is aligned, and does not keep the rest of the message alive.
  const { buffer } = new Uint8Array(bytes.subarray(offset, offset + length));
  if (View) return new View(buffer);
  return type === "buffer" ? Buffer.from(buffer) : buffer;
}

/** Undoes `pack`, in place, on what `JSON.parse` gave. */
export function unpack(json: unknown, bytes: Uint8Array, depth = 0): unknown {
  if (typeof json !== "object" || json === null) return json;
  // A tag adds a level or two that `pack` did not count.
  checkDepth(depth / 2);
  const members = json as Record<string, unknown>;
  if (!isRecord(json) || !Object.hasOwn(json, TAG)) {
    for (const name of Array.isArray(json) ? json.keys() : Object.keys(json)) {
      const member = members[name];
      if (typeof member === "object") members[name] = unpack(member, bytes, depth + 1);
    }
    return json;
  }
  const type = members[TAG];
  if (typeof type !== "string") throw new Error(`a ${TAG} must be text`);
  const value = unpack(members.value, bytes, depth + 1);
  if (VALUE_FITS.get(type)?.(value) === false) throw new Error(`the value of a "${type}" has the wrong form`);
  switch (type) {
    case "number":
      return Number(value);
    case "bigint":
      return BigInt(value as string);
    case "undefined":
      return undefined;
    case "date":
      return new Date(value as number);
    case "map":
      return new Map(value as [unknown, unknown][]);
    case "set":
      return new Set(value as unknown[]);
    case "record":
      return Object.fromEntries(value as [string, unknown][]);
    default:
      return unpackArray(type, members, bytes);
  }
}
