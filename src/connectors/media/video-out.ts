import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { FaultError, messageOf } from "../../core/errors.ts";
import { defineOperator } from "../../core/operator.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import { checkedFrame } from "../../operators/media/values.ts";
import { accessTo, addressMistakes, parseAddress } from "./address.ts";
import type { Encoder } from "./encoder.ts";

const RETRY_PAUSE: Micros = 2 * SECOND;

interface Output {
  readonly start: () => Encoder;
  readonly isStream: boolean;
  encoder: Encoder | undefined;
  retryAt: Micros;
}

export const videoOut = defineOperator({
  name: "video-out",
  role: "actuator",
  summary: "Writes frames to a video file, to pictures or to a stream, through ffmpeg.",
  description:
    "The file's ending picks its format. `shot.png` keeps the last frame, and `shot-%04d.png` keeps each. All " +
    "frames take the size of the first. A stream that breaks is opened again, and frames are dropped meanwhile.",
  example: { url: "result.mp4" },
  params: {
    url: { type: "path", required: true, summary: "The file to write over, or a stream's URL." },
    fps: {
      type: "number",
      min: 0.001,
      max: 1_000,
      summary:
        "A steady rate, kept by repeating or skipping frames. If absent: the frames' own times, or else 30.",
    },
  },
  check: ({ url }) => addressMistakes(url, "out"),
  access: ({ url }) => accessTo(url, "write"),
  input: "video",
  async open({ params: { url, fps } }): Promise<Output> {
    const { Encoder } = await import("./encoder.ts");
    const address = parseAddress(url);
    // ffmpeg says why, if the folder cannot be had.
    if (address.kind === "file") await mkdir(dirname(address.path), { recursive: true }).catch(() => {});
    const isStream = address.kind === "stream";
    return { start: () => new Encoder(url, fps), isStream, encoder: undefined, retryAt: -Infinity };
  },
  async process(value, context): Promise<void> {
    const { resource: output, time, clock } = context;
    const frame = checkedFrame(value);
    if (clock.now() < output.retryAt) return context.drop("offline");
    output.encoder ??= output.start();
    try {
      await output.encoder.write(frame, time);
      context.setStatus();
    } catch (error) {
      const isPassing = output.isStream && error instanceof FaultError && error.code === "output-failed";
      output.encoder = undefined;
      // Starting again would write over what the file holds.
      output.retryAt = isPassing ? clock.now() + RETRY_PAUSE : Infinity;
      if (!isPassing) return context.fail(error);
      context.setStatus("offline");
      context.drop("offline", messageOf(error));
    }
  },
  close: ({ encoder }) => encoder?.finish(),
});
