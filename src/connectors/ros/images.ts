import { isRecord } from "../../core/value-path.ts";
import { checkSides, newFrame } from "../../operators/media/values.ts";
import { loadJpeg } from "../containers/jpeg.ts";
import { type Picture, pictureOfRaw, pictureOfSamples, type RawImage, WHITE } from "./raw-images.ts";

const PNG_START = Buffer.from("\x89PNG\r\n\x1a\n", "latin1");
/** `compressedDepth` puts a format and two numbers before its PNG. */
const DEPTH_HEAD_BYTES = 12;

const RAW_MEMBERS = "data,encoding,header,height,is_bigendian,step,width";
const COMPRESSED_MEMBERS = "data,format,header";

async function pictureOfPng(bytes: Buffer, format: string): Promise<Picture> {
  const { PNG } = await import("pngjs");
  checkSides(bytes.readUInt32BE(16), bytes.readUInt32BE(20));
  const isDeepGray = bytes[24] === 16 && bytes[25] === 0;
  // The library gives four channels for every kind of PNG.
  const { width, height, data, color } = PNG.sync.read(bytes, { skipRescale: isDeepGray });
  if (isDeepGray) {
    const samples = new Uint16Array(width * height).map((_, at) => data[at * 4] as number);
    return pictureOfSamples(width, height, samples, /16UC1/i.test(format) ? WHITE.millimetres : WHITE.light);
  }
  if (color) return pictureOfRaw({ width, height, encoding: "rgba8", step: width * 4, data });
  const frame = newFrame(width, height, "gray8");
  for (let at = 0; at < frame.data.length; at++) frame.data[at] = data[at * 4] as number;
  return frame;
}

async function pictureOfDepth(bytes: Buffer, format: string): Promise<Picture> {
  const picture = await pictureOfPng(bytes.subarray(DEPTH_HEAD_BYTES), "16UC1");
  if (!/32FC1/i.test(format) || !picture.samples) return picture;
  // Metres are stored as their inverse, and 0 stands for no reading.
  const [scale, shift] = [bytes.readFloatLE(4), bytes.readFloatLE(8)];
  const metres = Float32Array.from(picture.samples, (level) =>
    level ? scale / (level - shift) : Number.NaN,
  );
  return pictureOfSamples(picture.width, picture.height, metres, WHITE.metres);
}

async function pictureOfCompressed(data: Uint8Array, format: string): Promise<Picture> {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
  const hasPngAt = (start: number): boolean =>
    bytes.subarray(start, start + PNG_START.length).equals(PNG_START);
  if (hasPngAt(0)) return pictureOfPng(bytes, format);
  if (hasPngAt(DEPTH_HEAD_BYTES)) return pictureOfDepth(bytes, format);
  if (bytes[0] === 0xff && bytes[1] === 0xd8) return (await loadJpeg()).decode(bytes);
  throw new Error(
    `its ${JSON.stringify(format)} picture is neither JPEG nor PNG; set frames: false to get its bytes`,
  );
}

/** Rosbridge's JSON has bytes as base64 or as a list. */
function bytesOf(data: unknown): Uint8Array {
  if (data instanceof Uint8Array) return data;
  if (typeof data === "string") return Buffer.from(data, "base64");
  if (Array.isArray(data)) return Uint8Array.from(data);
  throw new Error("its image has no bytes");
}

/**
 * The frame that a `sensor_msgs/Image` or `CompressedImage` holds, and nothing for any other message. They are
 * known by their members, since rosbridge does not say a message's type.
 */
export function pictureOf(message: unknown): Picture | Promise<Picture> | undefined {
  if (!isRecord(message) || message.data === undefined || message.header === undefined) return undefined;
  const members = Object.keys(message).sort().join();
  const { data, encoding, format } = message;
  if (members === RAW_MEMBERS && typeof encoding === "string")
    return pictureOfRaw({ ...(message as unknown as RawImage), data: bytesOf(data) });
  if (members === COMPRESSED_MEMBERS && typeof format === "string")
    return pictureOfCompressed(bytesOf(data), format);
  return undefined;
}
