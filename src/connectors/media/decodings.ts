import type { AudioBlock, VideoFrame } from "../../core/kinds.ts";
import { LARGEST_SIDE, newFrame } from "../../operators/media/values.ts";
import type { ByteReader } from "./byte-reader.ts";

const GARBLED = "ffmpeg wrote a header that makes no sense";
const LARGEST_WAVE_CHUNK_BYTES = 2 ** 20;

/** What to ask of ffmpeg, and how to read what it then writes. */
export interface Decoding<Value> {
  readonly medium: "video" | "audio";
  /** For a device, which may offer several sizes and rates. */
  readonly deviceOptions: readonly string[];
  readonly outputOptions: readonly string[];
  values(output: ByteReader): AsyncGenerator<Value>;
}

/**
 * Filters that print each frame's time on descriptor 3. It is in nanoseconds because ffmpeg rounds to the nearest
 * unit, and Tutti's times are rounded down. `prefix` is `a` for sound.
 */
function printTimes(prefix: string): string[] {
  return [
    `${prefix}settb=1/1000000000`,
    `${prefix}metadata=add:key=tutti:value=1`,
    `${prefix}metadata=print:key=tutti:direct=1:file='pipe\\:3'`,
  ];
}

export interface VideoSettings {
  readonly width: number | undefined;
  readonly height: number | undefined;
  readonly fps: number | undefined;
  readonly format: VideoFrame["format"];
}

/** Frames come as PPM or PGM pictures, whose headers give the size with no need to probe the source first. */
export function videoDecoding({ width, height, fps, format }: VideoSettings): Decoding<VideoFrame> {
  const filters = [
    // Keeps the first frame of each period, with its own time. The margin allows for stamps in milliseconds.
    ...(fps ? [`select='isnan(prev_t)+not(eq(floor((t+0.001)*${fps}),floor((prev_t+0.001)*${fps})))'`] : []),
    ...(width || height ? [`scale=${width ?? -1}:${height ?? -1}:flags=area`] : []),
    ...printTimes(""),
  ];
  const [codec, pixels] = format === "rgb24" ? ["ppm", "rgb24"] : ["pgm", "gray"];
  return {
    medium: "video",
    deviceOptions: [
      ...(width && height ? ["-video_size", `${width}x${height}`] : []),
      ...(fps ? ["-framerate", String(fps)] : []),
    ],
    outputOptions: [
      ...[
        "-map",
        "0:v:0",
        "-vf",
        filters.join(","),
        "-fps_mode",
        "passthrough",
        "-enc_time_base",
        "1/1000000",
      ],
      // With more threads, each frame comes out one late.
      ...["-threads", "1", "-c:v", codec, "-pix_fmt", pixels, "-f", "image2pipe"],
    ],
    async *values(output) {
      while (await output.line()) {
        const [columns = 0, rows = 0] = ((await output.line()) ?? "").split(" ").map(Number);
        if (!(await output.line())) return;
        if (![columns, rows].every((side) => Number.isInteger(side) && side > 0)) throw new Error(GARBLED);
        if (Math.max(columns, rows) > LARGEST_SIDE) {
          throw new Error(
            `its frames are ${columns}×${rows}: set width so that no side passes ${LARGEST_SIDE}`,
          );
        }
        const frame = newFrame(columns, rows, format);
        if ((await output.fill(frame.data)) < frame.data.length) return;
        yield frame;
      }
    },
  };
}

export interface AudioSettings {
  readonly rate: number | undefined;
  readonly channels: number | undefined;
  readonly samples: number;
}

async function readWaveHeader(output: ByteReader): Promise<{ rate: number; count: number } | undefined> {
  let layout: { rate: number; count: number } | undefined;
  await output.bytes("RIFF....WAVE".length);
  for (let head = await output.bytes(8); head.length === 8; head = await output.bytes(8)) {
    const name = head.toString("latin1", 0, 4);
    if (name === "data") {
      if (!layout?.count || !layout.rate) throw new Error(GARBLED);
      return layout;
    }
    const size = head.readUInt32LE(4);
    if (size > LARGEST_WAVE_CHUNK_BYTES) throw new Error(GARBLED);
    const body = await output.bytes(size + (size % 2));
    if (name === "fmt " && body.length >= 8)
      layout = { count: body.readUInt16LE(2), rate: body.readUInt32LE(4) };
  }
  return undefined;
}

/** Sound comes as WAV, whose header gives the rate and the channels. */
export function audioDecoding({ rate, channels, samples }: AudioSettings): Decoding<AudioBlock> {
  const layout = `${rate ? `:sample_rates=${rate}` : ""}${channels ? `:channel_layouts=${channels}c` : ""}`;
  const filters = [`aformat=sample_fmts=flt${layout}`, `asetnsamples=n=${samples}:p=0`, ...printTimes("a")];
  return {
    medium: "audio",
    deviceOptions: [
      ...(rate ? ["-sample_rate", String(rate)] : []),
      ...(channels ? ["-channels", String(channels)] : []),
    ],
    outputOptions: [
      "-map",
      "0:a:0",
      "-af",
      filters.join(","),
      "-map_metadata",
      "-1",
      "-c:a",
      "pcm_f32le",
      "-f",
      "wav",
    ],
    async *values(output) {
      const header = await readWaveHeader(output);
      if (!header) return;
      const { count } = header;
      const woven = new Float32Array(samples * count);
      for (;;) {
        const length = Math.floor((await output.fill(new Uint8Array(woven.buffer))) / 4 / count);
        if (length === 0) return;
        const split = Array.from({ length: count }, (_, channel) => {
          const own = new Float32Array(length);
          for (let index = 0; index < length; index++) own[index] = woven[index * count + channel] as number;
          return own;
        });
        yield { rate: header.rate, channels: split };
      }
    },
  };
}
