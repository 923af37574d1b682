import type { MessageDefinition } from "@foxglove/message-definition";
import { MistakeError, messageOf } from "../../../core/errors.ts";
import type { Micros } from "../../../core/time.ts";
import type { Channel } from "../../containers/contents.ts";
import { parseReadings } from "../../json.ts";
import { stampOf, timeOf } from "../values.ts";
import type { BagFile } from "./bag.ts";
import { resolveType, standardTypes, typesInFolders, typesOfChannel, UnknownType } from "./definitions.ts";
import { inflatedMessage } from "./zstd.ts";

/** CDR may pad a message to a multiple of four bytes. */
const MOST_PADDING_BYTES = 3;

/** Reads one channel's messages. Both calls throw for bytes that do not fit. */
export interface Decoder {
  decode(data: Buffer): unknown;
  /** Absent where the type has no header. */
  readonly stampIn?: (data: Buffer) => Micros | undefined;
}

/** A header that comes first has its stamp at byte 4, after ROS 1's `seq` or CDR's four bytes, so no more is read. */
function stampReader(
  types: MessageDefinition[],
  isRos1: boolean,
  decode: Decoder["decode"],
): Decoder["stampIn"] {
  const fields = (types[0] as MessageDefinition).definitions;
  const header = fields.find(({ name, isComplex, isArray }) => name === "header" && isComplex && !isArray);
  const members = types.find(({ name }) => name === header?.type)?.definitions ?? [];
  if (!members.some(({ name }) => name === "stamp")) return undefined;
  const layout = members.map(({ type, name, isArray }) => `${type}${isArray ? "[]" : ""} ${name}`).join();
  if (header !== fields[0] || !layout.startsWith(isRos1 ? "uint32 seq,time stamp" : "time stamp"))
    return (data) => stampOf(decode(data));
  if (isRos1) return (data) => timeOf(data.readUInt32LE(4), data.readUInt32LE(8));
  return (stored) => {
    const data = inflatedMessage(stored);
    const isPlainLittleEndian = data[0] === 0 && data[1] === 1;
    return isPlainLittleEndian ? timeOf(data.readInt32LE(4), data.readUInt32LE(8)) : stampOf(decode(data));
  };
}

/** A message's arrays are views, which must not run on into other bytes or keep them alive. */
function alone(data: Buffer): Uint8Array {
  return data.length === data.buffer.byteLength ? new Uint8Array(data.buffer) : new Uint8Array(data);
}

async function ros1Decoder(types: MessageDefinition[]): Promise<Decoder> {
  const reader = new (await import("@foxglove/rosmsg-serialization")).MessageReader(types);
  const decode = (data: Buffer): unknown => reader.readMessage(alone(data));
  return { decode, stampIn: stampReader(types, true, decode) };
}

async function cdrDecoder(types: MessageDefinition[]): Promise<Decoder> {
  const reader = new (await import("@foxglove/rosmsg2-serialization")).MessageReader(types);
  const decode = (data: Buffer): unknown => {
    const bytes = alone(inflatedMessage(data));
    const message = reader.readMessage(bytes);
    const rest = bytes.subarray(reader.lastReadByteLength());
    // Some middleware hands over a buffer that is longer than the message, and ends in zeros.
    if (rest.length > MOST_PADDING_BYTES && rest.some((byte) => byte !== 0))
      throw new Error("it is longer than its definition says");
    return message;
  };
  return { decode, stampIn: stampReader(types, false, decode) };
}

/** Why a message could not be decoded, in the user's terms. */
export function problemOf(error: unknown): string {
  return error instanceof RangeError ? "its bytes do not fit its definition" : messageOf(error);
}

function jsonDecoder(): Decoder {
  const decode = (data: Buffer): unknown => parseReadings(data.toString());
  return { decode, stampIn: (data) => stampOf(decode(data)) };
}

async function typesOf(
  channel: Channel,
  { contents }: BagFile,
  folders: readonly string[],
): Promise<MessageDefinition[]> {
  const [own, given] = [await typesOfChannel(channel), typesInFolders(folders)];
  if (channel.encoding !== "cdr") return resolveType(channel.type, own);
  const standard = await standardTypes(contents.distribution);
  return resolveType(channel.type, (name) => given(name) ?? own(name) ?? standard(name));
}

/** `folders` hold `.msg` files for the types that the bag does not define. */
export async function decoderFor(
  channel: Channel,
  part: BagFile,
  folders: readonly string[],
): Promise<Decoder> {
  const { topic, encoding } = channel;
  if (encoding === "json") return jsonDecoder();
  if (encoding !== "cdr" && encoding !== "ros1") {
    const hint = channel.metadata?.has("tutti")
      ? "This is a recording: play it with tutti replay."
      : undefined;
    throw part.file.mistake(
      `${topic} is encoded as ${encoding}, and only ros1, cdr and json can be read.`,
      hint,
    );
  }
  try {
    return await (encoding === "cdr" ? cdrDecoder : ros1Decoder)(await typesOf(channel, part, folders));
  } catch (error) {
    if (error instanceof MistakeError) throw error;
    if (!(error instanceof UnknownType))
      throw part.file.mistake(
        `The definition of ${topic} cannot be used: ${messageOf(error).split("\n")[0]}`,
      );
    const hint = "Set `definitions` to a folder of packages, each with its .msg files in a folder named msg.";
    throw part.file.mistake(`${topic} needs the type ${error.message}, which the bag does not define.`, hint);
  }
}
