import type { AudioBlock, VideoFrame } from "../../core/kinds.ts";
import { LARGEST_SIDE, newFrame } from "../../operators/media/values.ts";
import type { ByteReader } from "./byte-reader.ts";
import type { Mode } from "./device-modes.ts";

const GARBLED = "ffmpeg wrote a header that makes no sense";
const LARGEST_WAVE_CHUNK_BYTES = 2 ** 20;

/** What to ask of ffmpeg, and how to read what it then writes. */
export interface Decoding<Value> {
  readonly medium: "video" | "audio";
  /** What would suit best, of a device that offers several sizes and rates. */
  readonly mode: Mode;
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
    mode: { width, height, fps },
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

function channelOf(woven: Float32Array, count: number, channel: number): Float32Array {
  const own = new Float32Array(woven.length / count);
  for (let index = 0; index < own.length; index++) own[index] = woven[index * count + channel] as number;
  return own;
}

/** Keeps the power of unrelated sounds, which for two channels is ffmpeg's own mix. */
function mixOf(woven: Float32Array, count: number): Float32Array {
  const mix = new Float32Array(woven.length / count);
  const gain = 1 / Math.sqrt(count);
  for (let index = 0; index < mix.length; index++) {
    let sum = 0;
    for (let channel = 0; channel < count; channel++) sum += woven[index * count + channel] as number;
    mix[index] = gain * sum;
  }
  return mix;
}

/**
 * Sound comes as WAV, whose header gives the rate and the channels. ffmpeg is not told how many are wanted, since it
 * would take microphones for a layout of speakers and remix them.
 */
export function audioDecoding({ rate, channels, samples }: AudioSettings): Decoding<AudioBlock> {
  const format = `aformat=sample_fmts=flt${rate ? `:sample_rates=${rate}` : ""}`;
  const filters = [format, `asetnsamples=n=${samples}:p=0`, ...printTimes("a")];
  return {
    medium: "audio",
    mode: { rate, channels },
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
      const wanted = channels ?? count;
      if (wanted > count && count > 1)
        throw new Error(`it has ${count} channels, and the node asks for ${wanted}`);
      const woven = new Float32Array(samples * count);
      for (;;) {
        const length = Math.floor((await output.fill(new Uint8Array(woven.buffer))) / 4 / count);
        if (length === 0) return;
        const block = woven.subarray(0, length * count);
        const split = Array.from({ length: wanted }, (_, channel) =>
          wanted === 1 ? mixOf(block, count) : channelOf(block, count, channel % count),
        );
        yield { rate: header.rate, channels: split };
      }
    },
  };
}
