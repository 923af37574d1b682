import type { VideoFrame } from "../../../core/kinds.ts";
import { fastestLoops } from "./fastest-loops.ts";
import { Grid } from "./grid.ts";
import type { Region } from "./regions.ts";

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

/** Otsu's split of the brightness, then the middle between the two sides. `flip` is 255 to invert the frame. */
export function automaticThreshold(frame: VideoFrame, flip: number): number {
  // The coarsest grid is enough for a histogram.
  const counts = fastestLoops().countLevels(new Grid(frame, frame.width), flip);
  let total = 0;
  let sum = 0;
  for (let level = 0; level < 256; level++) {
    total += counts[level] as number;
    sum += level * (counts[level] as number);
  }
  let countBelow = 0;
  let sumBelow = 0;
  let widest = 0;
  let dark = sum / total;
  let light = dark;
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
