import type { VideoFrame } from "../../../core/kinds.ts";
import { luma } from "../color.ts";
import { bytesPerPixel, isFrame, newFrame } from "../values.ts";

export function scaledSide(side: number, scale: number): number {
  return Math.max(1, Math.round(side * scale));
}

/** Takes the pixel under each new pixel's centre. */
export function resizeNearest(frame: VideoFrame, width: number, height: number): VideoFrame {
  if (width === frame.width && height === frame.height) return frame;
  const result = newFrame(width, height, frame.format);
  const [from, to, depth] = [frame.data, result.data, bytesPerPixel(frame.format)];
  const offsets = new Int32Array(width).map((_, x) => Math.floor(((x + 0.5) * frame.width) / width) * depth);
  for (let y = 0, out = 0; y < height; y++) {
    const row = Math.floor(((y + 0.5) * frame.height) / height) * frame.width * depth;
    for (let x = 0; x < width; x++) {
      const at = row + (offsets[x] as number);
      to[out++] = from[at] as number;
      if (depth === 1) continue;
      to[out++] = from[at + 1] as number;
      to[out++] = from[at + 2] as number;
    }
  }
  return result;
}

/** For each new pixel along one side: the first old pixel that it draws on, and the shares of `taps` of them. */
interface Filter {
  readonly taps: number;
  readonly firsts: Int32Array;
  readonly shares: Float32Array;
}

/** Averages over the new pixel's extent, or over one old pixel's if that is larger, which interpolates. */
function filterFor(oldSide: number, newSide: number): Filter {
  const ratio = oldSide / newSide;
  const extent = Math.max(1, ratio);
  const taps = Math.min(oldSide, Number.isInteger(ratio) ? ratio : Math.ceil(extent) + 1);
  const firsts = new Int32Array(newSide);
  const shares = new Float32Array(newSide * taps);
  for (let index = 0; index < newSide; index++) {
    const start = Math.max(0, Math.min(oldSide - extent, (index + 0.5) * ratio - extent / 2));
    const first = Math.min(Math.floor(start), oldSide - taps);
    firsts[index] = first;
    for (let tap = 0; tap < taps; tap++) {
      const overlap = Math.min(first + tap + 1, start + extent) - Math.max(first + tap, start);
      shares[index * taps + tap] = Math.max(0, overlap) / extent;
    }
  }
  return { taps, firsts, shares };
}

export function resizeSmoothly(frame: VideoFrame, width: number, height: number): VideoFrame {
  if (width === frame.width && height === frame.height) return frame;
  const result = newFrame(width, height, frame.format);
  const [from, to, depth] = [frame.data, result.data, bytesPerPixel(frame.format)];
  const { taps, firsts, shares } = filterFor(frame.width, width);
  const down = filterFor(frame.height, height);
  const line = new Float32Array(frame.width * depth);
  for (let y = 0, out = 0; y < height; y++) {
    line.fill(0);
    for (let tap = 0; tap < down.taps; tap++) {
      const share = down.shares[y * down.taps + tap] as number;
      const row = ((down.firsts[y] as number) + tap) * line.length;
      if (share === 0) continue;
      for (let at = 0; at < line.length; at++) (line[at] as number) += share * (from[row + at] as number);
    }
    for (let x = 0; x < width; x++) {
      for (let channel = 0; channel < depth; channel++) {
        let sum = 0.5;
        for (let tap = 0, at = (firsts[x] as number) * depth + channel; tap < taps; tap++, at += depth) {
          sum += (shares[x * taps + tap] as number) * (line[at] as number);
        }
        to[out++] = sum;
      }
    }
  }
  return result;
}

export function inFormat(frame: VideoFrame, format: VideoFrame["format"]): VideoFrame {
  if (frame.format === format) return frame;
  const result = newFrame(frame.width, frame.height, format);
  const [from, to] = [frame.data, result.data];
  for (let pixel = 0, at = 0; pixel < frame.width * frame.height; pixel++, at += 3) {
    if (format === "gray8")
      to[pixel] = luma(from[at] as number, from[at + 1] as number, from[at + 2] as number);
    else to[at] = to[at + 1] = to[at + 2] = from[pixel] as number;
  }
  return result;
}

/** A root-mean-square difference of this many levels makes two pictures unrelated. */
const UNRELATED_LEVELS = 64;

/** From 0 to 1: how alike two frames look at the first one's size. */
export function frameAgreement(best: unknown, other: unknown): number {
  if (!isFrame(best) || !isFrame(other)) return 0;
  const { data } = inFormat(resizeSmoothly(other, best.width, best.height), best.format);
  let squares = 0;
  for (let at = 0; at < data.length; at++) {
    const difference = (data[at] as number) - (best.data[at] as number);
    squares += difference * difference;
  }
  return Math.max(0, 1 - Math.sqrt(squares / data.length) / UNRELATED_LEVELS);
}
