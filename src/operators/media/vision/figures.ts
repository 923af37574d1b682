import type { VideoFrame } from "../../../core/kinds.ts";
import { Grid } from "./grid.ts";
import type { Region, RegionFinder } from "./regions.ts";

export const SHAPES = ["circle", "rectangle", "triangle", "other"] as const;
export type Shape = (typeof SHAPES)[number];

/** Under this difference in brightness, the two halves of a frame are noise and not figure and ground. */
const LEAST_CONTRAST = 40;

/** The first affine moment invariant of each shape, which no turning, stretching or shearing changes. */
const INVARIANTS: readonly (readonly [Shape, value: number, tolerance: number])[] = [
  ["circle", 1 / (16 * Math.PI * Math.PI), 0.045],
  ["rectangle", 1 / 144, 0.08],
  ["triangle", 1 / 108, 0.15],
];

export function shapeOf({ count, sumX, sumY, sumXX, sumXY, sumYY }: Region): Shape {
  // Each sample stands for a unit square, whose own variance is a twelfth.
  const xx = sumXX - (sumX * sumX) / count + count / 12;
  const yy = sumYY - (sumY * sumY) / count + count / 12;
  const xy = sumXY - (sumX * sumY) / count;
  const invariant = (xx * yy - xy * xy) / (count * count * count * count);
  return (
    INVARIANTS.find(([, value, tolerance]) => Math.abs(invariant / value - 1) <= tolerance)?.[0] ?? "other"
  );
}

function brightness(data: Uint8Array, at: number, channel: number, flip: number): number {
  return Math.max(
    (data[at] as number) ^ flip,
    (data[at + channel] as number) ^ flip,
    (data[at + 2 * channel] as number) ^ flip,
  );
}

/** Otsu's split of the brightness, then the middle between the two sides. `flip` is 255 to invert the frame. */
export function automaticThreshold(frame: VideoFrame, flip: number): number {
  // The coarsest grid is enough for a histogram.
  const grid = new Grid(frame, Infinity);
  const counts = new Uint32Array(256);
  let sum = 0;
  for (let row = 0; row < grid.rows; row++) {
    for (let column = 0, at = grid.rowStart(row); column < grid.columns; column++, at += grid.stride) {
      const level = brightness(frame.data, at, grid.channel, flip);
      (counts[level] as number)++;
      sum += level;
    }
  }
  const total = grid.samplesIn(1);
  let [countBelow, sumBelow, widest, dark, light] = [0, 0, 0, sum / total, sum / total];
  for (let level = 0; level < 255; level++) {
    countBelow += counts[level] as number;
    sumBelow += level * (counts[level] as number);
    if (countBelow === 0 || countBelow === total) continue;
    const below = sumBelow / countBelow;
    const above = (sum - sumBelow) / (total - countBelow);
    const spread = countBelow * (total - countBelow) * (above - below) * (above - below);
    if (spread <= widest) continue;
    widest = spread;
    dark = below;
    light = above;
  }
  // With no clear split the figures are too small to show in the histogram, if there are any.
  return Math.floor(light - dark < LEAST_CONTRAST ? (light + 255) / 2 : (dark + light) / 2);
}

/** Whether the pixel at `other` is also part of a figure, but of another hue. Shading makes no difference. */
function isOtherFigure(grid: Grid, at: number, other: number, threshold: number, flip: number): boolean {
  const { channel } = grid;
  const { data } = grid.frame;
  const there = brightness(data, other, channel, flip);
  if (there <= threshold) return false;
  const here = brightness(data, at, channel, flip);
  let difference = 0;
  for (let offset = 0; offset < 3 * channel; offset++) {
    difference += Math.abs(
      ((data[at + offset] as number) ^ flip) * there - ((data[other + offset] as number) ^ flip) * here,
    );
  }
  return 5 * difference > 2 * here * there;
}

/** The first byte from `start` to `end`, by strides, where a pixel may pass the threshold. One read tests all three channels. */
function skipGround(
  bytes: DataView,
  start: number,
  end: number,
  stride: number,
  threshold: number,
  flip: number,
): number {
  const flips = Math.imul(flip, 0x010101);
  const lift = Math.imul(127 - Math.min(127, threshold), 0x010101);
  const last = Math.min(end, bytes.byteLength - 3) | 0;
  const step = stride | 0;
  let at = start | 0;
  for (; at < last; at = (at + step) | 0) {
    const pixel = bytes.getInt32(at, true) ^ flips;
    if (((((pixel & 0x7f7f7f) + lift) | pixel) & 0x808080) !== 0) break;
  }
  return at;
}

/** Gives `finder` the samples above the threshold, less those where two figures of different hues touch. */
export function findFigures(grid: Grid, threshold: number, flip: number, finder: RegionFinder): void {
  const { columns, rows, stride, channel } = grid;
  const { data } = grid.frame;
  const bytes = new DataView(data.buffer, data.byteOffset, data.length);
  // An edge is blurred over a pixel or two, so the very next pixel may hide it.
  const reach = grid.step === 1 ? 2 : 1;
  const right = (reach * stride) | 0;
  const down = (grid.rowStart(reach) - grid.rowStart(0)) | 0;
  for (let row = 0; row < rows; row++) {
    const first = grid.rowStart(row) | 0;
    const end = (first + columns * stride) | 0;
    for (let at = first; at < end; at += stride) {
      const start = skipGround(bytes, at, end, stride, threshold, flip);
      for (at = start; at < end && brightness(data, at, channel, flip) > threshold; at += stride) {
        if (at + right < end && isOtherFigure(grid, at, at + right, threshold, flip)) break;
        if (row + reach < rows && isOtherFigure(grid, at, at + down, threshold, flip)) break;
      }
      if (at > start) finder.add(row, ((start - first) / stride) | 0, ((at - first) / stride) | 0);
    }
  }
}
