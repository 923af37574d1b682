import type { NodeContext } from "../../core/context.ts";
import type { VideoFrame } from "../../core/kinds.ts";
import { defineOperator, type Timing } from "../../core/operator.ts";
import type { ParamMistake, ParamsOf } from "../../core/params.ts";
import { FRAME_SCALING_BEHAVIORS, FRAME_SCALING_PARAMS } from "../../operators/media/frame-scaling.ts";
import { bytesPerPixel, LARGEST_SIDE } from "../../operators/media/values.ts";
import { frameAgreement, resizeNearest, scaledSide } from "../../operators/media/vision/scaling.ts";
import { accessTo, addressMistakes, parseAddress } from "./address.ts";
import { audioDecoding, videoDecoding } from "./decodings.ts";
import type { Finish } from "./sources.ts";

const SOURCE_PARAMS = {
  url: {
    type: "path",
    required: true,
    summary:
      "A file, `-` for standard input, a device such as `/dev/video0` or `alsa://hw:0`, or a stream's URL.",
  },
  live: {
    type: "boolean",
    summary: "Whether objects are stamped as they arrive. If absent: true for devices and streams.",
  },
  loop: { type: "boolean", default: false, summary: "Plays a file live, over and over." },
  timeout: {
    type: "duration",
    default: "5s",
    summary: "The source has stalled once nothing has come for this long.",
  },
  startTimeout: { type: "duration", default: "20s", summary: "The same, for its first object." },
} as const;

type SourceParams = ParamsOf<typeof SOURCE_PARAMS>;

function timing({ url, live, loop }: SourceParams): Timing {
  return (live ?? (loop || ["device", "stream"].includes(parseAddress(url).kind))) ? "arrival" : "recorded";
}

function check({ url, live, loop }: SourceParams): ParamMistake[] {
  const mistakes = addressMistakes(url, "in");
  if (!loop || mistakes.length > 0) return mistakes;
  if (parseAddress(url).kind !== "file") return [{ param: "loop", message: "Only a file can loop." }];
  return live === false
    ? [
        {
          param: "loop",
          message: "A loop never ends, so it cannot be recorded input.",
          hint: "Remove live: false.",
        },
      ]
    : [];
}

/** Done here and not by ffmpeg, so that a change of plan does not open the camera again. */
function scaleFrames(context: NodeContext<{ scale: number; frameStep: number }>): Finish<VideoFrame> {
  let count = 0;
  return (frame) => {
    const { scale, frameStep } = context.params;
    if (count++ % frameStep !== 0) return undefined;
    return resizeNearest(frame, scaledSide(frame.width, scale), scaledSide(frame.height, scale));
  };
}

const SIDE = { type: "number", integer: true, min: 1, max: LARGEST_SIDE } as const;

export const videoIn = defineOperator({
  name: "video-in",
  role: "sensor",
  summary: "Reads video from a file, a camera or a stream, through ffmpeg.",
  description:
    "A file is recorded input, timed by its own frame stamps. A device or a stream is live, and is opened again " +
    "when it stalls or ends.",
  example: { url: "rehearsal.mp4" },
  params: {
    ...SOURCE_PARAMS,
    width: { ...SIDE, summary: "The width to scale to. With one side given, the proportions are kept." },
    height: { ...SIDE, summary: "The height to scale to." },
    fps: { type: "number", min: 0.001, max: 1_000, summary: "The most frames a second to take." },
    format: { type: "choice", choices: ["rgb24", "gray8"], default: "rgb24", summary: "The frames' format." },
    ...FRAME_SCALING_PARAMS,
  },
  check,
  access: ({ url }) => accessTo(url, "read"),
  output: "video",
  timing,
  rules: ({ width, height, fps, format, scale, frameStep }) => ({
    ...(width &&
      height && { size: scaledSide(width, scale) * scaledSide(height, scale) * bytesPerPixel(format) }),
    ...(fps && { frequency: fps / frameStep }),
  }),
  behaviors: FRAME_SCALING_BEHAVIORS,
  compare: frameAgreement,
  async *read(context) {
    const { readSource } = await import("./sources.ts");
    yield* readSource(context, videoDecoding(context.params), scaleFrames(context));
  },
  async listen(context) {
    const { listenToSource } = await import("./sources.ts");
    await listenToSource(context, videoDecoding(context.params), scaleFrames(context));
  },
});

export const audioIn = defineOperator({
  name: "audio-in",
  role: "sensor",
  summary: "Reads sound from a file, a microphone or a stream, through ffmpeg.",
  description:
    "A file is recorded input, and each block has the time of its first sample. A device or a stream is live, " +
    "and is opened again when it stalls or ends.",
  example: { url: "rehearsal.wav" },
  params: {
    ...SOURCE_PARAMS,
    rate: {
      type: "number",
      integer: true,
      min: 1_000,
      max: 384_000,
      summary: "Samples a second. The source's own if absent.",
    },
    channels: {
      type: "number",
      integer: true,
      min: 1,
      max: 64,
      summary: "How many to take, from the first. 1 mixes them all. All if absent.",
    },
    samples: {
      type: "number",
      integer: true,
      min: 64,
      max: 1 << 20,
      default: 1_024,
      summary: "The samples of each channel in a block. A file's last block may be shorter.",
    },
  },
  check,
  access: ({ url }) => accessTo(url, "read"),
  output: "audio",
  timing,
  rules: ({ rate, channels, samples }) => ({
    ...(channels && { size: samples * channels * 4 }),
    ...(rate && { frequency: rate / samples }),
  }),
  async *read(context) {
    const { readSource } = await import("./sources.ts");
    yield* readSource(context, audioDecoding(context.params), (block) => block);
  },
  async listen(context) {
    const { listenToSource } = await import("./sources.ts");
    await listenToSource(context, audioDecoding(context.params), (block) => block);
  },
});
