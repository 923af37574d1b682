import type { VideoFrame } from "../../../core/kinds.ts";
import { isRecord } from "../../../core/value-path.ts";
import { isWholeFrame } from "../values.ts";
import { resizeNearest } from "./scaling.ts";

/** A frame that is only for looking at. */
export interface SmallFrame extends VideoFrame {
  /** The size that it had in the workflow. */
  readonly shrunkFrom?: Pick<VideoFrame, "width" | "height">;
}

/** Shrinks a frame to fit a square. */
export function smallFrame(frame: SmallFrame, side: number): SmallFrame {
  const { width, height, shrunkFrom = { width, height } } = frame;
  const scale = side / Math.max(width, height);
  if (scale >= 1) return frame;
  return { ...resizeNearest(frame, Math.ceil(width * scale), Math.ceil(height * scale)), shrunkFrom };
}

/** Shrinks a value that is a frame, or the frames that a fused value holds. */
export function withSmallFrames(value: unknown, side: number): unknown {
  const shrink = (part: unknown): unknown => (isWholeFrame(part) ? smallFrame(part, side) : part);
  if (isWholeFrame(value) || !isRecord(value) || !Object.values(value).some(isWholeFrame))
    return shrink(value);
  return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, shrink(part)]));
}
