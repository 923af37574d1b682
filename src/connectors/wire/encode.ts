import type { NodeContext } from "../../core/context.ts";
import { messageOf } from "../../core/errors.ts";
import { encodePayload } from "../payload.ts";
import type { WriteParams } from "./params.ts";

function isByte(value: unknown): value is number {
  return Number.isInteger(value) && (value as number) >= 0 && (value as number) <= 255;
}

function bytesOf(value: unknown): Buffer {
  if (typeof value === "string") {
    const groups = value.split(/[\s,:]+/).map((group) => group.replace(/^0x/i, ""));
    if (groups.every((group) => group.length % 2 === 0 && !/[^\da-f]/i.test(group)))
      return Buffer.from(groups.join(""), "hex");
    throw new Error('it is not hexadecimal, as "02 00 FF" is');
  }
  const list = ArrayBuffer.isView(value) ? Array.from(value as Uint8Array) : [value].flat();
  if (list.every(isByte)) return Buffer.from(list);
  throw new Error("a byte is a whole number from 0 to 255");
}

function encode(value: unknown, { write, delimiter }: WriteParams): Buffer {
  const payload = write === "bytes" ? bytesOf(value) : encodePayload(value);
  if (typeof payload !== "string") return payload;
  const line =
    delimiter !== "" && payload.endsWith(delimiter) ? payload.slice(0, -delimiter.length) : payload;
  const breaksLine = /[\r\n]/.test(delimiter) && /[\r\n][^\r\n]/.test(line);
  // Otherwise text from outside could carry a second command.
  if (breaksLine || (delimiter !== "" && line.includes(delimiter)))
    throw new Error("it holds the end of a line");
  return Buffer.from(line + delimiter);
}

/** Gives `undefined`, having counted the loss, for a value that cannot be sent. */
export function encodeMessage(
  value: unknown,
  { params, drop }: NodeContext<WriteParams>,
): Buffer | undefined {
  try {
    return encode(value, params);
  } catch (error) {
    drop("unsendable", `cannot send a value as ${params.write}: ${messageOf(error)}`);
    return undefined;
  }
}
