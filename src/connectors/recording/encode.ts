import type { AudioBlock, VideoFrame } from "../../core/kinds.ts";
import type { Micros } from "../../core/time.ts";
import { isRecord } from "../../core/value-path.ts";
import { bytesPerPixel, isWholeFrame, LARGEST_SIDE } from "../../operators/media/values.ts";
import { Attachments, pack } from "../packed-value.ts";
import { COMPRESSED_IMAGE, PACKED_VALUE, type Packed, RAW_AUDIO, RAW_IMAGE } from "./message-types.ts";
import type { ProtobufType } from "./protobuf.ts";

/** A JPEG's own tables take more than a smaller frame, whose cells are often readings and not a picture. */
const LEAST_LOSSY_PIXELS = 64 * 64;

/** How a value is stored. docs/recordings.md gives each form. */
export type Form = "record" | "wrapped" | "packed" | "frame" | "jpeg" | "sound";

export type Encoded = { readonly form: Form; readonly data: Uint8Array } & (
  | { readonly json: Record<string, unknown> }
  | { readonly type: ProtobufType<unknown> }
);

export type ToJpeg = (frame: VideoFrame) => Uint8Array;

function packed(value: unknown): Packed {
  const attachments = new Attachments();
  const tuttiJson = JSON.stringify(pack(value, attachments));
  return { tuttiJson, tuttiArrays: Buffer.concat(attachments.parts) };
}

function encodeFrame(frame: VideoFrame, time: Micros, frameId: string, toJpeg?: ToJpeg): Encoded {
  const { width, height, format, data } = frame;
  // The frame is packed without its pixels too, to keep its other members, their order and the type of `data`.
  const shared = { frameId, ...packed({ ...frame, data: data.subarray(0, 0) }) };
  if (toJpeg && width * height >= LEAST_LOSSY_PIXELS && Math.max(width, height) <= LARGEST_SIDE) {
    const members = { ...shared, format: "jpeg", data: toJpeg(frame) };
    return { form: "jpeg", type: COMPRESSED_IMAGE, data: COMPRESSED_IMAGE.encode(time, members) };
  }
  const encoding = format === "rgb24" ? "rgb8" : "mono8";
  const members = { ...shared, width, height, encoding, step: width * bytesPerPixel(format), data };
  return { form: "frame", type: RAW_IMAGE, data: RAW_IMAGE.encode(time, members) };
}

function isSound(value: unknown): value is AudioBlock {
  if (!isRecord(value) || !Array.isArray(value.channels)) return false;
  const { rate, channels } = value;
  const isWhole = (channel: unknown): boolean =>
    channel instanceof Float32Array && channel.length === channels[0].length;
  const hasRate = typeof rate === "number" && rate >= 1 && rate < 2 ** 31;
  return hasRate && channels.length > 0 && Array.from(channels).every(isWhole);
}

/** Foxglove plays only 16 bits, so the block itself is kept too, unless those hold it exactly. */
function encodeSound(block: AudioBlock, time: Micros): Encoded {
  const { rate, channels } = block;
  const samples = new Int16Array(channels.length * (channels[0] as Float32Array).length);
  let isExact = true;
  for (const [index, channel] of channels.entries()) {
    for (let frame = 0, at = index; frame < channel.length; frame++, at += channels.length) {
      const level = (channel[frame] as number) * 32_768;
      samples[at] = Math.max(-32_768, Math.min(32_767, Math.round(level)));
      isExact &&= Object.is(samples[at], level);
    }
  }
  const data = RAW_AUDIO.encode(time, {
    ...packed(isExact ? { ...block, channels: [] } : block),
    data: new Uint8Array(samples.buffer),
    format: "pcm-s16",
    sampleRate: Math.round(rate),
    numberOfChannels: channels.length,
  });
  return { form: "sound", type: RAW_AUDIO, data };
}

/** Throws if the value is not data. */
export function encodeValue(value: unknown, time: Micros, topic: string, toJpeg?: ToJpeg): Encoded {
  if (isWholeFrame(value)) return encodeFrame(value, time, topic, toJpeg);
  if (isSound(value)) return encodeSound(value, time);
  const attachments = new Attachments();
  const tagged = pack(value, attachments);
  if (attachments.parts.length > 0) {
    const members = { tuttiJson: JSON.stringify(tagged), tuttiArrays: Buffer.concat(attachments.parts) };
    return { form: "packed", type: PACKED_VALUE, data: PACKED_VALUE.encode(time, members) };
  }
  // Foxglove reads only records. A tagged number is wrapped too, so that it stays on its topic's channel.
  const isBare = isRecord(tagged) && !Object.hasOwn(tagged, "$type");
  const json = isBare ? tagged : { value: tagged };
  return { form: isBare ? "record" : "wrapped", json, data: Buffer.from(JSON.stringify(json)) };
}
