import type { VideoFrame } from "../../../../core/kinds.ts";
import type { TensorLayout } from "../pixel-loops.ts";
import { writeRows } from "./strips.ts";
import { scratchSpace } from "./workspace.ts";

export function fillTensor(picture: VideoFrame, layout: TensorLayout, tensor: Float32Array): void {
  const { width, left, top, isPlanar } = layout;
  const depth = layout.channels.length;
  const space = scratchSpace();
  const channels = layout.channels.map(({ source, levels }) => ({ source, table: space.place(levels) }));
  const pixels = space.place(picture.data);
  const planes = isPlanar ? channels.map((channel) => [channel]) : [channels];
  const planeBytes = tensor.byteLength / planes.length;
  for (const [index, plane] of planes.entries()) {
    const stride = 4 * plane.length;
    const blank = space.reserve(width * stride);
    for (const [channel, { table }] of plane.entries()) {
      for (let x = 0; x < width; x++)
        space.words[(blank + x * stride) / 4 + channel] = space.words[table / 4] as number;
    }
    const bytes = new Uint8Array(tensor.buffer, tensor.byteOffset + index * planeBytes, planeBytes);
    writeRows(space, bytes, width * stride, (row, out) => {
      const isBare = row < top || row >= top + picture.height;
      if (isBare || picture.width < width) space.bytes.copyWithin(out, blank, blank + width * stride);
      if (isBare) return;
      const from = pixels + (row - top) * picture.width * depth;
      for (const [channel, { source, table }] of plane.entries()) {
        space.kernels.lookUp(
          from + source,
          picture.width,
          depth,
          table,
          out + left * stride + 4 * channel,
          stride,
        );
      }
    });
  }
}
