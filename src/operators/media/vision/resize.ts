import { defineOperator } from "../../../core/operator.ts";
import { FRAME_BYTES, measured } from "../measured.ts";
import { bytesPerPixel, checkedFrame, LARGEST_SIDE } from "../values.ts";
import { frameAgreement, inFormat, resizeNearest, resizeSmoothly, scaledSide } from "./scaling.ts";

const SIDE = { type: "number", integer: true, min: 1, max: LARGEST_SIDE, adjustable: true } as const;

export const resize = defineOperator({
  name: "resize",
  summary: "Changes each frame's size or format.",
  description: "Give `scale`, or `width` or `height` to keep the proportions, or both sides to stretch.",
  example: { width: 320 },
  params: {
    width: { ...SIDE, summary: "The new width in pixels." },
    height: { ...SIDE, summary: "The new height in pixels." },
    scale: {
      type: "number",
      min: 0.001,
      max: 16,
      adjustable: true,
      summary: "What to multiply both sides by.",
    },
    format: { type: "choice", choices: ["rgb24", "gray8"], summary: "The new format. Unchanged if absent." },
    method: {
      type: "choice",
      choices: ["smooth", "nearest"],
      default: "smooth",
      adjustable: true,
      summary: "Average the pixels under each new one, or take the nearest.",
    },
  },
  check: ({ width, height, scale }) =>
    scale !== undefined && (width ?? height) !== undefined
      ? [
          {
            param: "scale",
            message: '"scale" cannot go with "width" or "height".',
            hint: "Keep one of them.",
          },
        ]
      : [],
  input: "video",
  output: "video",
  stateless: true,
  rules({ width, height, scale = 1, format = "rgb24" }) {
    const depth = bytesPerPixel(format);
    // With one side given, the other is guessed from 4:3.
    if (width !== undefined) return { size: width * (height ?? width * 0.75) * depth };
    if (height !== undefined) return { size: (height / 0.75) * height * depth };
    return { size: { gain: (scale * scale * depth) / 3 } };
  },
  behaviors: {
    smooth: measured({ method: "smooth" }, 1, 0.11, FRAME_BYTES),
    nearest: measured({ method: "nearest" }, 0.91, 0.097, FRAME_BYTES),
  },
  compare: frameAgreement,
  process(value, { params }): unknown {
    const frame = checkedFrame(value);
    const scale =
      params.scale ??
      (params.width ? params.width / frame.width : (params.height ?? frame.height) / frame.height);
    const width = params.width ?? scaledSide(frame.width, scale);
    const height = params.height ?? scaledSide(frame.height, scale);
    if (Math.max(width, height) > LARGEST_SIDE) {
      throw new Error(`a ${width}×${height} frame is too large: no side may pass ${LARGEST_SIDE} pixels`);
    }
    const resized = (params.method === "smooth" ? resizeSmoothly : resizeNearest)(frame, width, height);
    return inFormat(resized, params.format ?? frame.format);
  },
});
