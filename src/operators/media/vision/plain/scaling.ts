import type { VideoFrame } from "../../../../core/kinds.ts";
import { luma } from "../../color.ts";
import { bytesPerPixel } from "../../values.ts";
import { blendsFor, nearestTo, WHOLE } from "../filter.ts";

export function resizeNearest(frame: VideoFrame, { width, height, data }: VideoFrame): void {
  const depth = bytesPerPixel(frame.format);
  for (let y = 0, out = 0; y < height; y++) {
    const row = nearestTo(y, frame.height, height) * frame.width;
    for (let x = 0; x < width; x++) {
      const at = (row + nearestTo(x, frame.width, width)) * depth;
      for (let channel = 0; channel < depth; channel++) data[out++] = frame.data[at + channel] as number;
    }
  }
}

export function resizeSmoothly(frame: VideoFrame, { width, height, data }: VideoFrame): void {
  const depth = bytesPerPixel(frame.format);
  const columns = blendsFor(frame.width, width);
  let out = 0;
  for (const down of blendsFor(frame.height, height)) {
    for (const across of columns) {
      for (let channel = 0; channel < depth; channel++) {
        let sum = 0;
        for (let y = 0; y < down.shares.length; y++) {
          let at = ((down.first + y) * frame.width + across.first) * depth + channel;
          for (let x = 0; x < across.shares.length; x++, at += depth) {
            sum += (down.shares[y] as number) * (across.shares[x] as number) * (frame.data[at] as number);
          }
        }
        data[out++] = Math.round(sum / (WHOLE * WHOLE));
      }
    }
  }
}

export function convert({ data: from }: VideoFrame, { width, height, format, data: to }: VideoFrame): void {
  for (let pixel = 0, at = 0; pixel < width * height; pixel++, at += 3) {
    if (format === "gray8")
      to[pixel] = luma(from[at] as number, from[at + 1] as number, from[at + 2] as number);
    else to[at] = to[at + 1] = to[at + 2] = from[pixel] as number;
  }
}
