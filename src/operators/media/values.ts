import { allocateBytes } from "../../core/frames.ts";
import type { AudioBlock, VideoFrame } from "../../core/kinds.ts";
import { isRecord } from "../../core/value-path.ts";

/** The widest and tallest frame that built-in operators make. */
export const LARGEST_SIDE = 8_192;

export function bytesPerPixel(format: VideoFrame["format"]): number {
  return format === "rgb24" ? 3 : 1;
}

export function checkSides(width: number, height: number): void {
  const fits = (side: number): boolean => Number.isInteger(side) && side >= 1 && side <= LARGEST_SIDE;
  if (!fits(width) || !fits(height))
    throw new Error(`the picture is ${width}×${height}, and a side must be from 1 to ${LARGEST_SIDE}`);
}

export function newFrame(width: number, height: number, format: VideoFrame["format"]): VideoFrame {
  return { width, height, format, data: allocateBytes(width * height * bytesPerPixel(format)) };
}

export function isFrame(value: unknown): value is VideoFrame {
  return (
    isRecord(value) &&
    (value.format === "rgb24" || value.format === "gray8") &&
    value.data instanceof Uint8Array
  );
}

/** Whether it is a frame whose bytes are as many as its sides say. */
export function isWholeFrame(value: unknown): value is VideoFrame {
  if (!isFrame(value)) return false;
  const { width, height, format, data } = value;
  const hasSize = Number.isInteger(width) && Number.isInteger(height) && width > 0 && height > 0;
  return hasSize && data.length === width * height * bytesPerPixel(format);
}

/** A port of kind `any` may bring anything, and the pixel loops trust the sizes. */
export function checkedFrame(value: unknown): VideoFrame {
  if (isWholeFrame(value)) return value;
  if (!isFrame(value)) {
    throw new Error("expected a video frame: { width, height, format: rgb24 or gray8, data: a Uint8Array }");
  }
  throw new Error(
    `${value.data.length} bytes do not make a ${value.width}×${value.height} ${value.format} frame`,
  );
}

export function checkedBlock(value: unknown): AudioBlock {
  if (isRecord(value) && typeof value.rate === "number" && value.rate > 0 && Array.isArray(value.channels)) {
    const { channels } = value;
    const isWhole = (channel: unknown): boolean =>
      channel instanceof Float32Array && channel.length === channels[0].length;
    if (channels.length > 0 && channels.every(isWhole)) return value as unknown as AudioBlock;
  }
  throw new Error("expected an audio block: { rate, channels }, with Float32Arrays of one length");
}
