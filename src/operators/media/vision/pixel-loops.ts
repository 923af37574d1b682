import type { VideoFrame } from "../../../core/kinds.ts";
import type { Color } from "../color.ts";
import type { Grid } from "./grid.ts";
import type { RegionFinder } from "./regions.ts";

/** How one frame bears on a background. */
export interface Lesson {
  /** The change in level, from 0 to 255, past which a sample differs. */
  readonly threshold: number;
  /** What the frame counts for or against each sample's level, from 1 to `FULL_VOTES`. */
  readonly votes: number;
  /** How far a level moves toward a sample that is near it, in 32,768ths. */
  readonly share: number;
}

/** The votes that a sample's level holds once it has stood for the whole memory. */
export const FULL_VOTES = 0x7fff;

/**
 * Each sample keeps the level that it has shown most of the time, by a running vote. An average would smear
 * passers-by into it, and leave their ghosts behind.
 */
export interface Background {
  readonly columns: number;
  readonly rows: number;
  /** A sample's votes in the upper half, and its level in 256ths in the lower. It is 0 before the first frame. */
  cellAt(column: number, row: number): number;
  setCell(column: number, row: number, cell: number): void;
  /** Gives `finder` the samples that differ from the background, counts them, and learns the frame. */
  subtract(grid: Grid, lesson: Lesson, finder: RegionFinder): number;
}

/** How many samples away a touching figure is looked for. An edge is blurred, so the very next pixel may hide it. */
export function reachIn({ step }: Grid): number {
  return step === 1 ? 2 : 1;
}

/** Where a picture goes among a model's numbers. What it leaves bare is black. */
export interface TensorLayout {
  readonly width: number;
  readonly height: number;
  readonly left: number;
  readonly top: number;
  /** Whether each channel is a whole plane, or else each pixel's channels lie together. */
  readonly isPlanar: boolean;
  /** For each of the model's channels: which of the picture's it is, and the number for each of its 256 levels. */
  readonly channels: readonly { readonly source: number; readonly levels: Float32Array }[];
}

/** The jobs that touch every pixel. `plain/` and `simd/` each do them all, with the very same results. */
export interface PixelLoops {
  /** Gives `finder` the samples whose squared distance from the color is at most `radiusSquared`. */
  findColor(grid: Grid, color: Color, radiusSquared: number, finder: RegionFinder): void;
  /**
   * Gives `finder` the samples whose brightest channel is above the threshold, less those where two figures of
   * different hues touch. `flip` is 255 to invert the frame, and else 0.
   */
  findFigures(grid: Grid, threshold: number, flip: number, finder: RegionFinder): void;
  /** How many samples have each level in their brightest channel. */
  countLevels(grid: Grid, flip: number): Int32Array;
  newBackground(columns: number, rows: number): Background;
  /** Each of these three fills `result`, which differs from `frame` in size or else in format. */
  resizeNearest(frame: VideoFrame, result: VideoFrame): void;
  resizeSmoothly(frame: VideoFrame, result: VideoFrame): void;
  convert(frame: VideoFrame, result: VideoFrame): void;
  /** The picture has as many channels as the layout, and fits inside it. */
  fillTensor(picture: VideoFrame, layout: TensorLayout, tensor: Float32Array): void;
}
