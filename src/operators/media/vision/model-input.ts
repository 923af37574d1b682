import type { VideoFrame } from "../../../core/kinds.ts";
import { fastestLoops } from "./fastest-loops.ts";
import type { TensorLayout } from "./pixel-loops.ts";
import { inFormat, resizeSmoothly } from "./scaling.ts";

/** Resizes a frame to `width` by `height`, and lays it out as a model's numbers. */
export function modelInput(
  frame: VideoFrame,
  width: number,
  height: number,
  layout: TensorLayout,
): Float32Array {
  const picture = inFormat(
    resizeSmoothly(frame, width, height),
    layout.channels.length === 3 ? "rgb24" : "gray8",
  );
  const tensor = new Float32Array(layout.width * layout.height * layout.channels.length);
  fastestLoops().fillTensor(picture, layout, tensor);
  return tensor;
}
