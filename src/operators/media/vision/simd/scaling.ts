import type { VideoFrame } from "../../../../core/kinds.ts";
import { bytesPerPixel } from "../../values.ts";
import { type Blend, nearestTo, WHOLE } from "../filter.ts";
import { evenPicker, nearestPicker, type Picker } from "./picking.ts";
import { RowReader, rowsInStrip, writeRows } from "./strips.ts";
import { columnFilterFor, rowFilterFor, stretchStepsFor } from "./tables.ts";
import { scratchSpace, type Workspace } from "./workspace.ts";

function rowBytesOf({ width, format }: VideoFrame): number {
  return width * bytesPerPixel(format);
}

/** For a job that reads every row, and up to `together` of them at once. */
function readerOf(space: Workspace, frame: VideoFrame, together: number): RowReader {
  const rowBytes = rowBytesOf(frame);
  return new RowReader(space, frame.data, rowBytes, together * Math.ceil(rowsInStrip(rowBytes) / together));
}

export function resizeNearest(frame: VideoFrame, result: VideoFrame): void {
  const space = scratchSpace();
  const skipsRows = result.height < frame.height;
  const reader = skipsRows
    ? new RowReader(space, frame.data, rowBytesOf(frame), 1)
    : readerOf(space, frame, 1);
  const pick = nearestPicker(space, frame, result.width);
  writeRows(space, result.data, rowBytesOf(result), (row, out) =>
    pick(reader.read(nearestTo(row, frame.height, result.height), 1), out),
  );
}

export function convert(frame: VideoFrame, result: VideoFrame): void {
  const space = scratchSpace();
  const reader = readerOf(space, frame, 1);
  const pick: Picker =
    result.format === "rgb24"
      ? evenPicker(space, frame, 0, 1, frame.width, 3)
      : (row, out) => space.kernels.toGray(row, out, frame.width);
  writeRows(space, result.data, rowBytesOf(result), (row, out) => pick(reader.read(row, 1), out));
}

function halve(space: Workspace, frame: VideoFrame, result: VideoFrame): void {
  const reader = readerOf(space, frame, 2);
  const [rowBytes, depth] = [rowBytesOf(frame), bytesPerPixel(frame.format)];
  writeRows(space, result.data, rowBytesOf(result), (row, out) =>
    space.kernels.halve(reader.read(2 * row, 2), rowBytes, out, depth),
  );
}

/** Blends down first, which leaves fewer rows to blend across. */
function shrink(space: Workspace, frame: VideoFrame, result: VideoFrame): void {
  const [rowBytes, depth] = [rowBytesOf(frame), bytesPerPixel(frame.format)];
  const down = rowFilterFor(frame.height, result.height);
  const across = columnFilterFor(frame.width, result.width, depth);
  const reader = readerOf(space, frame, down.taps);
  const [rowShares, filter] = [space.place(down.table), space.place(across.table)];
  const sums = space.reserve(4 * (rowBytes + across.taps * depth));
  writeRows(space, result.data, rowBytesOf(result), (row, out) => {
    const { first, shares } = down.blends[row] as Blend;
    const rows = reader.read(first, shares.length);
    space.kernels.blendRows(rows, rowBytes, shares.length, rowShares + 2 * row * down.taps, sums);
    space.kernels.blendColumns(sums, out, result.width, depth, filter, across.taps);
  });
}

/** Blends each old row across, once, and then makes each new row from two of those. */
function enlarge(space: Workspace, frame: VideoFrame, result: VideoFrame): void {
  const { blends } = rowFilterFor(frame.height, result.height);
  const table = stretchStepsFor(frame.width, result.width, bytesPerPixel(frame.format));
  const reader = readerOf(space, frame, 1);
  const steps = space.place(table);
  const rowBytes = rowBytesOf(result);
  const [even, odd] = [space.reserve(4 * rowBytes), space.reserve(4 * rowBytes)];
  const sumsOf = (row: number): number => (row % 2 === 0 ? even : odd);
  let stretched = 0;
  writeRows(space, result.data, rowBytes, (row, out) => {
    const { first, shares } = blends[row] as Blend;
    for (; stretched < first + shares.length; stretched++) {
      space.kernels.stretchRow(reader.read(stretched, 1), sumsOf(stretched), steps, steps + table.length);
    }
    space.kernels.mixRows(sumsOf(first), sumsOf(first + 1), shares[0] ?? WHOLE, out, rowBytes);
  });
}

export function resizeSmoothly(frame: VideoFrame, result: VideoFrame): void {
  const space = scratchSpace();
  if (frame.width === 2 * result.width && frame.height === 2 * result.height) halve(space, frame, result);
  else if (frame.width <= result.width && frame.height <= result.height) enlarge(space, frame, result);
  else shrink(space, frame, result);
}
