import { isRecord } from "../../core/value-path.ts";
import { writeTimeTag } from "./time-tag.ts";

/** The most that one UDP packet holds. */
const LARGEST_PACKET_BYTES = 65_507;
const COMMA = 0x2c;
const DEEPEST_NESTING = 32;
const TOO_LARGE = `The message is too large for one packet of ${LARGEST_PACKET_BYTES} bytes.`;

export const OSC_TYPES = "ifsbhdtScrmTFNI";
/** The types that carry no data. */
const BARE_TYPES = /[TFNI]/g;

function flatten(value: unknown, args: unknown[], depth: number): unknown[] {
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) args.push(value);
  else if (depth === DEEPEST_NESTING) throw new Error("The value nests too deep to send.");
  else
    for (const member of Array.isArray(value) ? value : Object.values(value))
      flatten(member, args, depth + 1);
  if (args.length > LARGEST_PACKET_BYTES) throw new Error(TOO_LARGE);
  return args;
}

/** A value's own `args`, or else all that it holds, in order. */
export function argumentsOf(value: unknown): unknown[] {
  if (!isRecord(value) || !("args" in value || typeof value.address === "string"))
    return flatten(value, [], 0);
  if ("args" in value) return value.args === undefined ? [] : flatten(value.args, [], 0);
  const { address: _, ...rest } = value;
  return flatten(rest, [], 0);
}

/** Goes by the kind of value alone. A fader at 0 or 1 must not turn into an integer. */
function usualType(value: unknown): string {
  if (typeof value === "number") return "f";
  if (typeof value === "string") return "s";
  if (typeof value === "boolean") return value ? "T" : "F";
  if (typeof value === "bigint") return "h";
  return value instanceof Uint8Array ? "b" : "N";
}

function refuse(value: unknown, type: string): never {
  const shown = typeof value === "string" ? JSON.stringify(value.slice(0, 40)) : String(value).slice(0, 40);
  throw new Error(`${shown} cannot be sent as OSC type ${type}.`);
}

function numberFor(value: unknown, type: string): number {
  if (typeof value === "number") return value;
  const isNumeric =
    typeof value === "string" ? value.trim() !== "" : /^(?:boolean|bigint)$/.test(typeof value);
  return isNumeric && !Number.isNaN(Number(value)) ? Number(value) : refuse(value, type);
}

function longFor(value: unknown): bigint {
  const isDigits = typeof value === "bigint" || (typeof value === "string" && /^-?\d{1,19}$/.test(value));
  const rounded = isDigits ? value : Math.round(numberFor(value, "h"));
  const long = isDigits || Number.isFinite(rounded) ? BigInt(rounded) : refuse(value, "h");
  return BigInt.asIntN(64, long) === long ? long : refuse(value, "h");
}

function textFor(value: unknown, type: string): string {
  const isText = value !== null && value !== undefined && typeof value !== "object";
  return isText && !String(value).includes("\0") ? String(value) : refuse(value, type);
}

function pad(bytes: Buffer, end: number): number {
  let at = end;
  while (at % 4 !== 0) bytes[at++] = 0;
  return at;
}

function writeString(bytes: Buffer, start: number, text: string): number {
  let at = start;
  // For short ASCII a loop is faster than a call out of JavaScript.
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code >= 0x80) {
      at = start + bytes.write(text, start);
      break;
    }
    bytes[at++] = code;
  }
  bytes[at] = 0;
  return pad(bytes, at + 1);
}

function writeArgument(bytes: Buffer, at: number, type: string, value: unknown): number {
  switch (type) {
    case "f":
      return bytes.writeFloatBE(numberFor(value, type), at);
    case "i": {
      const integer = Math.round(numberFor(value, type));
      return bytes.writeInt32BE((integer | 0) === integer ? integer : refuse(value, type), at);
    }
    case "s":
    case "S":
      return writeString(bytes, at, textFor(value, type));
    case "d":
      return bytes.writeDoubleBE(numberFor(value, type), at);
    case "h":
      return bytes.writeBigInt64BE(longFor(value), at);
    case "b": {
      const blob = value instanceof Uint8Array ? value : refuse(value, type);
      bytes.set(blob, bytes.writeInt32BE(blob.length, at));
      return pad(bytes, at + 4 + blob.length);
    }
    case "t":
      return writeTimeTag(bytes, at, Number.isSafeInteger(value) ? (value as number) : refuse(value, type));
    case "c": {
      const [character, more] = textFor(value, type);
      return bytes.writeUInt32BE(
        (more === undefined && character?.codePointAt(0)) || refuse(value, type),
        at,
      );
    }
    case "r": {
      const color = /^#([\da-f]{6}(?:[\da-f]{2})?)$/i.exec(textFor(value, type))?.[1] ?? refuse(value, type);
      return at + bytes.write(color.padEnd(8, "f"), at, "hex");
    }
    default:
      return at;
  }
}

/** Pairs declared types with values. `m` takes four, and a type with no data takes one if there are enough. */
function declare(types: string, args: readonly unknown[]): { tags: string; values: readonly unknown[] } {
  if (types.length === args.length && !/[TFm]/.test(types)) return { tags: types, values: args };
  const most = types.replaceAll("m", "iiii");
  const takesAll = args.length === most.length;
  const least = most.replace(BARE_TYPES, "").length;
  if (!takesAll && args.length !== least && least > 0) {
    throw new Error(
      `The types "${types}" need ${most.length} value${most.length === 1 ? "" : "s"}, not ${args.length}.`,
    );
  }
  let next = 0;
  let tags = "";
  const values = Array.from(types, (type) => {
    const isSkipped = !takesAll && "TFNI".includes(type);
    const value = isSkipped ? undefined : type === "m" ? args.slice(next, next + 4) : args[next];
    if (!isSkipped) next += type === "m" ? 4 : 1;
    tags += !isSkipped && "TF".includes(type) ? usualType(numberFor(value, type) !== 0) : type;
    return value;
  });
  return { tags, values };
}

function writeMidi(bytes: Buffer, at: number, value: unknown): number {
  const isByte = (item: unknown): boolean => item === ((item as number) & 0xff);
  bytes.set(Array.isArray(value) && value.every(isByte) ? value : refuse(value, "m"), at);
  return at + 4;
}

function mostBytes(value: unknown): number {
  if (typeof value === "string") return 3 * value.length + 12;
  if (typeof value === "bigint") return `${value}`.length + 12;
  return value instanceof Uint8Array ? value.length + 8 : 32;
}

/** Throws if a value does not suit its declared type. */
export function encodeMessage(address: string, args: readonly unknown[], types: string | undefined): Buffer {
  const declared = types === undefined ? undefined : declare(types, args);
  const values = declared?.values ?? args;
  let room = mostBytes(address) + values.length + 8;
  for (const value of values) room += mostBytes(value);
  const bytes = Buffer.allocUnsafe(room);
  const tagsAt = writeString(bytes, 0, address) + 1;
  bytes[tagsAt - 1] = COMMA;
  bytes[tagsAt + values.length] = 0;
  let at = pad(bytes, tagsAt + values.length + 1);
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    const type = declared?.tags[index] ?? usualType(value);
    bytes[tagsAt + index] = type.charCodeAt(0);
    at = type === "m" ? writeMidi(bytes, at, value) : writeArgument(bytes, at, type, value);
  }
  if (at > LARGEST_PACKET_BYTES) throw new Error(TOO_LARGE);
  return bytes.subarray(0, at);
}
