import type { VideoFrame } from "../../core/kinds.ts";
import { bytesPerPixel } from "../../operators/media/values.ts";

/** A rectangle in whole pixels. What lies outside the frame is black. */
export function crop(
  frame: VideoFrame,
  left: number,
  top: number,
  width: number,
  height: number,
): VideoFrame {
  if (left === 0 && top === 0 && width === frame.width && height === frame.height) return frame;
  const depth = bytesPerPixel(frame.format);
  const data = new Uint8Array(width * height * depth);
  const [first, end] = [Math.max(0, left), Math.min(frame.width, left + width)];
  for (let y = Math.max(0, top); y < Math.min(frame.height, top + height) && first < end; y++) {
    const row = frame.data.subarray((y * frame.width + first) * depth, (y * frame.width + end) * depth);
    data.set(row, ((y - top) * width + first - left) * depth);
  }
  return { width, height, format: frame.format, data };
}
