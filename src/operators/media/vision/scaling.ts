import type { VideoFrame } from "../../../core/kinds.ts";
import { luma } from "../color.ts";
import { bytesPerPixel, isFrame, newFrame } from "../values.ts";

export function scaledSide(side: number, scale: number): number {
  return Math.max(1, Math.round(side * scale));
}

function pickRow(from: Uint8Array, offsets: Int32Array, row: number, to: Uint8Array, out: number): void {
  for (let index = 0; index < offsets.length; index++) {
    to[(out + index) | 0] = from[(row + (offsets[index] as number)) | 0] as number;
  }
}

/** Takes the pixel under each new pixel's centre. */
export function resizeNearest(frame: VideoFrame, width: number, height: number): VideoFrame {
  if (width === frame.width && height === frame.height) return frame;
  const result = newFrame(width, height, frame.format);
  const depth = bytesPerPixel(frame.format);
  const offsets = new Int32Array(width * depth).map(
    (_, at) => Math.floor(((Math.floor(at / depth) + 0.5) * frame.width) / width) * depth + (at % depth),
  );
  for (let y = 0; y < height; y++) {
    const row = Math.floor(((y + 0.5) * frame.height) / height) * frame.width * depth;
    pickRow(frame.data, offsets, row | 0, result.data, (y * offsets.length) | 0);
  }
  return result;
}

/** Shares are whole numbers of this part, so that a level times two of them fits 32 bits. */
const WHOLE = 1 << 11;

/** Along one side: the old pixels that each new one draws on, and their shares. Its own end at `ends[index]`. */
interface Filter {
  readonly ends: Int32Array;
  /** In bytes. */
  readonly offsets: Int32Array;
  readonly shares: Int32Array;
}

/** Averages over the new pixel's extent, or over one old pixel's if that is larger, which interpolates. */
function filterFor(oldSide: number, newSide: number, stride: number): Filter {
  const ratio = oldSide / newSide;
  const extent = Math.max(1, ratio);
  const offsets: number[] = [];
  const shares: number[] = [];
  const ends = new Int32Array(newSide).map((_, index) => {
    const start = Math.max(0, Math.min(oldSide - extent, (index + 0.5) * ratio - extent / 2));
    for (let old = Math.floor(start), given = 0; given < WHOLE; old++) {
      const share = Math.min(WHOLE, Math.round(((old + 1 - start) / extent) * WHOLE)) - given;
      given += share;
      offsets.push(old * stride);
      shares.push(share);
    }
    return shares.length;
  });
  return { ends, offsets: Int32Array.from(offsets), shares: Int32Array.from(shares) };
}

/** Adds a share of one old row to the sums of a new one. */
function addRow(sums: Int32Array, data: Uint8Array, row: number, share: number, across: Filter): void {
  const { ends, offsets, shares } = across;
  const isColor = sums.length > ends.length;
  for (let x = 0, tap = 0, out = 0; x < ends.length; x++) {
    let red = 0;
    let green = 0;
    let blue = 0;
    for (const end = ends[x] as number; tap < end; tap++) {
      const at = (row + (offsets[tap] as number)) | 0;
      const own = shares[tap] as number;
      red = (red + Math.imul(own, data[at] as number)) | 0;
      if (!isColor) continue;
      green = (green + Math.imul(own, data[(at + 1) | 0] as number)) | 0;
      blue = (blue + Math.imul(own, data[(at + 2) | 0] as number)) | 0;
    }
    (sums[out++] as number) += Math.imul(share, red);
    if (!isColor) continue;
    (sums[out++] as number) += Math.imul(share, green);
    (sums[out++] as number) += Math.imul(share, blue);
  }
}

export function resizeSmoothly(frame: VideoFrame, width: number, height: number): VideoFrame {
  if (width === frame.width && height === frame.height) return frame;
  const result = newFrame(width, height, frame.format);
  const { data } = result;
  const depth = bytesPerPixel(frame.format);
  const across = filterFor(frame.width, width, depth);
  const down = filterFor(frame.height, height, frame.width * depth);
  const sums = new Int32Array(width * depth);
  for (let y = 0, tap = 0, out = 0; y < height; y++) {
    sums.fill((WHOLE * WHOLE) / 2);
    for (; tap < (down.ends[y] as number); tap++) {
      addRow(sums, frame.data, down.offsets[tap] as number, down.shares[tap] as number, across);
    }
    for (let at = 0; at < sums.length; at++) data[out++] = (sums[at] as number) >> 22;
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
