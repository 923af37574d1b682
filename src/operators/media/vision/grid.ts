import type { VideoFrame } from "../../../core/kinds.ts";
import type { Box, Point } from "../positions/points.ts";
import { bytesPerPixel } from "../values.ts";
import type { Region } from "./regions.ts";

/** A coarse step on a frame that was already shrunk would see nothing, and save next to no time. */
const LEAST_COLUMNS = 80;

export const STEP_PARAM = {
  type: "number",
  integer: true,
  min: 1,
  max: 64,
  default: 1,
  adjustable: true,
  summary: `Looks at one pixel in this many each way, but at no fewer than ${LEAST_COLUMNS} across.`,
} as const;

export const MIN_AREA_PARAM = {
  type: "number",
  min: 0,
  max: 1,
  adjustable: true,
  summary: "Leaves out whatever covers less than this share of the frame.",
} as const;

export const LIMIT_PARAM = {
  type: "number",
  integer: true,
  min: 1,
  default: 256,
  adjustable: true,
  summary: "Lists no more than this many.",
} as const;

export interface Blob extends Point {
  readonly area: number;
}

/** The pixels of a frame that a detector looks at: one in `step` each way, centred on the frame. */
export class Grid {
  readonly columns: number;
  readonly rows: number;
  /** Bytes from one sample to the next in its row. */
  readonly stride: number;
  /** Bytes from a pixel's red to its green, and on to its blue: 0 in a gray frame, which so reads like any other. */
  readonly channel: number;
  readonly frame: VideoFrame;
  readonly step: number;
  /** The first sample's place in the frame. */
  readonly firstX: number;
  readonly firstY: number;

  constructor(frame: VideoFrame, wantedStep: number) {
    const step = Math.max(1, Math.min(wantedStep, Math.floor(frame.width / LEAST_COLUMNS)));
    this.frame = frame;
    this.step = step;
    this.columns = Math.ceil(frame.width / step);
    this.rows = Math.ceil(frame.height / step);
    this.firstX = ((frame.width - 1) % step) >> 1;
    this.firstY = ((frame.height - 1) % step) >> 1;
    this.stride = step * bytesPerPixel(frame.format);
    this.channel = frame.format === "rgb24" ? 1 : 0;
  }

  /** The index in the frame's data of the row's first sample. */
  rowStart(row: number): number {
    const { width, format } = this.frame;
    return ((this.firstY + row * this.step) * width + this.firstX) * bytesPerPixel(format);
  }

  samplesIn(share: number): number {
    return share * this.columns * this.rows;
  }

  blobOf({ count, sumX, sumY }: Region): Blob {
    return { x: this.xOf(sumX / count), y: this.yOf(sumY / count), area: count / this.samplesIn(1) };
  }

  boxOf(region: Region): Box {
    const left = Math.max(0, this.xOf(region.left - 0.5));
    const top = Math.max(0, this.yOf(region.top - 0.5));
    const width = Math.min(1, this.xOf(region.right - 0.5)) - left;
    return { left, top, width, height: Math.min(1, this.yOf(region.bottom - 0.5)) - top };
  }

  private xOf(column: number): number {
    return (this.firstX + column * this.step + 0.5) / this.frame.width;
  }

  private yOf(row: number): number {
    return (this.firstY + row * this.step + 0.5) / this.frame.height;
  }
}
