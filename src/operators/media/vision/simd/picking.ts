import type { VideoFrame } from "../../../../core/kinds.ts";
import { bytesPerPixel } from "../../values.ts";
import { nearestTo } from "../filter.ts";
import { nearestMovesFor, VECTOR_BYTES } from "./tables.ts";
import type { Workspace } from "./workspace.ts";

/** Makes a row at `out` from some pixels of the row at `row`. */
export type Picker = (row: number, out: number) => void;

/** Takes `count` pixels, one in each `step` from the column `first` on. With a `depth` of 3, gray becomes RGB. */
export function evenPicker(
  space: Workspace,
  frame: VideoFrame,
  first: number,
  step: number,
  count: number,
  depth: number,
): Picker {
  const oldDepth = bytesPerPixel(frame.format);
  const stride = step * oldDepth;
  const atOnce = Math.min(
    Math.floor((VECTOR_BYTES - oldDepth) / stride) + 1,
    Math.floor(VECTOR_BYTES / depth),
  );
  const order = space.reserve(VECTOR_BYTES);
  for (let at = 0; at < VECTOR_BYTES; at++)
    space.bytes[order + at] = Math.floor(at / depth) * stride + (at % oldDepth);
  const { gatherEvenly } = space.kernels;
  return (row, out) =>
    gatherEvenly(row + first * oldDepth, out, count * depth, order, atOnce * stride, atOnce * depth);
}

/** Takes the pixel under the centre of each of `width` new ones. */
export function nearestPicker(space: Workspace, frame: VideoFrame, width: number): Picker {
  const depth = bytesPerPixel(frame.format);
  if (frame.width % width === 0) {
    return evenPicker(space, frame, nearestTo(0, frame.width, width), frame.width / width, width, depth);
  }
  const table = nearestMovesFor(frame.width, width, depth);
  const moves = space.place(table);
  return (row, out) => space.kernels.gather(row, out, moves, moves + table.length);
}
