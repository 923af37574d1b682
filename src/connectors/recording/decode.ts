import { allocateBytes } from "../../core/frames.ts";
import type { AudioBlock, VideoFrame } from "../../core/kinds.ts";
import { ownMember } from "../../core/value-path.ts";
import { checkedFrame } from "../../operators/media/values.ts";
import type { Jpeg } from "../containers/jpeg.ts";
import { unpack } from "../packed-value.ts";
import { COMPRESSED_IMAGE, PACKED_VALUE, type Packed, RAW_AUDIO, RAW_IMAGE } from "./message-types.ts";

const LINE_FEED = 0x0a;
const MOST_SOUND_CHANNELS = 2 ** 16;

function unpacked({ tuttiJson, tuttiArrays }: Packed): unknown {
  const json: unknown = JSON.parse(tuttiJson);
  return tuttiJson.includes('"$type"') ? unpack(json, tuttiArrays) : json;
}

/** JSON, and in version 1 perhaps a line feed and the bytes of typed arrays. */
function decodeLine(data: Buffer): unknown {
  const end = data.indexOf(LINE_FEED) + 1 || data.length;
  return unpacked({ tuttiJson: data.toString("utf8", 0, end), tuttiArrays: data.subarray(end) });
}

function frameOf(message: Packed, pixels: Uint8Array): VideoFrame {
  const rest = unpacked(message) as VideoFrame;
  const { buffer } = pixels;
  return checkedFrame({ ...rest, data: Buffer.isBuffer(rest.data) ? Buffer.from(buffer) : pixels });
}

function decodeFrame(data: Buffer): VideoFrame {
  const message = RAW_IMAGE.decode(data);
  const pixels = allocateBytes(message.data.length);
  pixels.set(message.data);
  return frameOf(message, pixels);
}

function decodeJpeg(data: Buffer, jpeg: Jpeg | undefined): VideoFrame {
  if (!jpeg) throw new Error("there is no JPEG decoder");
  const message = COMPRESSED_IMAGE.decode(data);
  return frameOf(message, jpeg.decode(message.data).data);
}

function decodeSound(data: Buffer): AudioBlock {
  const message = RAW_AUDIO.decode(data);
  const block = unpacked(message) as AudioBlock;
  if (block.channels.length > 0) return block;
  const count = message.numberOfChannels;
  if (count < 1 || count > MOST_SOUND_CHANNELS) throw new Error(`it has ${count} channels of sound`);
  const samples = new Int16Array(new Uint8Array(message.data).buffer);
  const channels = Array.from({ length: count }, (_, index) =>
    new Float32Array(samples.length / count).map((_, at) => (samples[at * count + index] as number) / 32_768),
  );
  return { ...block, channels };
}

/** `form` is absent in version 1. */
export function decodeValue(form: string | undefined, data: Buffer, jpeg?: Jpeg): unknown {
  switch (form) {
    case undefined:
    case "record":
      return decodeLine(data);
    case "wrapped":
      return ownMember(decodeLine(data), "value");
    case "packed":
      return unpacked(PACKED_VALUE.decode(data));
    case "frame":
      return decodeFrame(data);
    case "jpeg":
      return decodeJpeg(data, jpeg);
    case "sound":
      return decodeSound(data);
    default:
      throw new Error(`its form, ${JSON.stringify(form)}, is not known`);
  }
}
