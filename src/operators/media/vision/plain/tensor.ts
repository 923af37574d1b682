import type { VideoFrame } from "../../../../core/kinds.ts";
import type { TensorLayout } from "../pixel-loops.ts";

export function fillTensor(picture: VideoFrame, layout: TensorLayout, tensor: Float32Array): void {
  const { width, height, left, top, isPlanar, channels } = layout;
  const stride = isPlanar ? 1 : channels.length;
  for (const [channel, { source, levels }] of channels.entries()) {
    let out = isPlanar ? channel * width * height : channel;
    for (let y = -top; y < height - top; y++) {
      for (let x = -left; x < width - left; x++, out += stride) {
        const isInside = x >= 0 && x < picture.width && y >= 0 && y < picture.height;
        const level = isInside
          ? (picture.data[(y * picture.width + x) * channels.length + source] as number)
          : 0;
        tensor[out] = levels[level] as number;
      }
    }
  }
}
