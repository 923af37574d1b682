import type { VideoFrame } from "../../../core/kinds.ts";
import { isFrame, newFrame } from "../values.ts";
import { fastestLoops } from "./fastest-loops.ts";

export function scaledSide(side: number, scale: number): number {
  return Math.max(1, Math.round(side * scale));
}

/** Takes the pixel under each new pixel's centre. */
export function resizeNearest(frame: VideoFrame, width: number, height: number): VideoFrame {
  if (width === frame.width && height === frame.height) return frame;
  const result = newFrame(width, height, frame.format);
  fastestLoops().resizeNearest(frame, result);
  return result;
}

/** Averages the pixels under each new one, and interpolates where it enlarges. */
export function resizeSmoothly(frame: VideoFrame, width: number, height: number): VideoFrame {
  if (width === frame.width && height === frame.height) return frame;
  const result = newFrame(width, height, frame.format);
  fastestLoops().resizeSmoothly(frame, result);
  return result;
}

export function inFormat(frame: VideoFrame, format: VideoFrame["format"]): VideoFrame {
  if (frame.format === format) return frame;
  const result = newFrame(frame.width, frame.height, format);
  fastestLoops().convert(frame, result);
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
