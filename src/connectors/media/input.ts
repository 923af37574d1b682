import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { type Address, ffmpegSource, isPlaylist } from "./address.ts";
import type { Decoding } from "./decodings.ts";
import { type Mode, modeOptions } from "./device-modes.ts";
import { Ffmpeg } from "./ffmpeg.ts";

/** Formats that open whatever other files their text names, or run it as a script. */
const LEADING_FORMATS = /\b(?:hls|dash|concat|imf|avisynth|vapoursynth|vobsub)\b/;
const DEMUXER_LINE = /^ D[ E][ d]? +(\w[\w,]*) /gm;
/** DirectShow otherwise hands over half a second of sound at a time. */
const DSHOW_BUFFER_MS = 20;

/** How to make ffmpeg open a source. */
export interface Input {
  readonly options: readonly string[];
  readonly name: string;
}

export interface Reading {
  readonly isLive: boolean;
  readonly loop: boolean;
  /** What a device is asked for. */
  readonly mode: Mode;
}

let plainFormats: Promise<string> | undefined;

/** ffmpeg goes by a file's content, and can be told only which formats to allow, not which to refuse. */
async function listPlainFormats(): Promise<string> {
  const ffmpeg = new Ffmpeg(["-demuxers"], ["ignore", "pipe", "pipe"]);
  const listing = await text(ffmpeg.child.stdout as Readable).catch(() => "");
  const names = [...listing.matchAll(DEMUXER_LINE)].map(([, name]) => name as string);
  if (!(await ffmpeg.ended) || names.length === 0) {
    plainFormats = undefined;
    ffmpeg.checkInstalled();
    throw new Error(`ffmpeg does not list its formats: ${ffmpeg.complaint("")}`);
  }
  return names.filter((name) => !LEADING_FORMATS.test(name)).join(",");
}

/** Whether it would come as fast as it can be read, and not at its own pace. */
export function isStored(address: Address): boolean {
  if (address.kind !== "stream") return address.kind === "file";
  return /^http.*\.(m3u8|mpd|mp4|mov|mkv|webm|wav)(\?|$)/i.test(address.url);
}

function deviceInput(driver: string, name: string, medium: Decoding<unknown>["medium"], mode: Mode): Input {
  // These two drivers refuse to be told the rate and the channels.
  const isFixed = medium === "audio" && (driver === "avfoundation" || driver === "jack");
  const options = ["-f", driver, ...(isFixed ? [] : modeOptions(mode))];
  if (driver !== "dshow")
    return { options, name: driver === "avfoundation" && medium === "audio" ? `:${name}` : name };
  if (medium === "audio") options.push("-audio_buffer_size", String(DSHOW_BUFFER_MS));
  return { options, name: `${medium}=${name}` };
}

export async function inputOf(
  address: Address,
  medium: Decoding<unknown>["medium"],
  { isLive, loop, mode }: Reading,
): Promise<Input> {
  if (address.kind === "device") return deviceInput(address.driver, address.name, medium, mode);
  const { options, name } = ffmpegSource(address);
  if (address.kind === "file" && !isPlaylist(address.path)) {
    plainFormats ??= listPlainFormats();
    options.push("-format_whitelist", await plainFormats);
  }
  if (loop) options.push("-stream_loop", "-1");
  if (!isLive) options.push("-copyts");
  // Decoding several frames at once holds each of them back.
  else if (!isStored(address)) options.push("-analyzeduration", "500000", "-thread_type", "slice");
  return { options, name };
}
