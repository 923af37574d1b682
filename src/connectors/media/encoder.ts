import type { Writable } from "node:stream";
import { FaultError } from "../../core/errors.ts";
import type { VideoFrame } from "../../core/kinds.ts";
import { hidePasswords } from "../../core/redact.ts";
import { formatDuration, MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import { inFormat, resizeNearest } from "../../operators/media/vision/scaling.ts";
import { killGroupIfOrphaned } from "../process-group.ts";
import { type Address, ffmpegTarget, isPicture, parseAddress } from "./address.ts";
import { Ffmpeg } from "./ffmpeg.ts";
import { frameRateOf, USUAL_FPS } from "./frame-rate.ts";
import { frameHeader, streamHeader } from "./matroska.ts";

/** How long ffmpeg may take to accept a frame, or to finish. */
const PATIENCE: Micros = 30 * SECOND;
/** MPEG's clock, which divides evenly into the usual frame rates. */
const TICKS_A_SECOND = 30_000;
/** A film's first frames are held for this long, or until they are this large, to find their rate. */
const [SAMPLE_SPAN, SAMPLE_BYTES] = [SECOND, 2 ** 27];
const STREAM_FORMATS: Readonly<Record<string, string>> = {
  rtmp: "flv",
  rtmps: "flv",
  rtsp: "rtsp",
  rtsps: "rtsp",
  rtp: "rtp_mpegts",
};

/** The number in a series of pictures, such as `shot-%04d.png`. It counts only in the file's own name. */
const PICTURE_NUMBER = /%\d*d(?=[^/\\]*$)/;

/** Of a series, every other percent sign is doubled, or ffmpeg would write to another folder than was named. */
function escapeSeries(name: string): string {
  const numberAt = isPicture(name) ? name.search(PICTURE_NUMBER) : -1;
  return numberAt < 0 ? name : name.replace(/%/g, (sign, at) => (at === numberAt ? sign : "%%"));
}

function outputOptions(address: Address, fps: number | undefined): string[] {
  // Players expect this pixel format, which needs even sides.
  const playable = ["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-pix_fmt", "yuv420p"];
  const steady = (rate: number): string[] => ["-fps_mode", "cfr", "-r", String(rate)];
  if (address.kind === "stream") {
    const codec = ["-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency", "-g", "30"];
    return [
      ...steady(fps ?? USUAL_FPS),
      ...playable,
      ...codec,
      "-f",
      STREAM_FORMATS[address.scheme] ?? "mpegts",
    ];
  }
  const path = address.kind === "file" ? address.path : "";
  const timing = fps ? steady(fps) : ["-fps_mode", "passthrough", "-enc_time_base", `1/${TICKS_A_SECOND}`];
  if (isPicture(path)) return [...timing, "-update", PICTURE_NUMBER.test(path) ? "0" : "1"];
  if (/\.gif$/i.test(path)) return timing;
  // These hold only a steady rate.
  if (/\.(avi|mpe?g|y4m|ogv)$/i.test(path)) return [...steady(fps ?? USUAL_FPS), ...playable, "-q:v", "4"];
  return [
    ...timing,
    ...playable,
    ...(/\.webm$/i.test(path) ? ["-deadline", "realtime"] : ["-preset", "veryfast"]),
  ];
}

/** One run of ffmpeg that writes frames at the size of the first. */
export class Encoder {
  private readonly ffmpeg: Ffmpeg;
  private readonly input: Writable;
  private readonly url: string;
  private readonly target: string;
  private first: { readonly width: number; readonly height: number; readonly time: Micros } | undefined;
  private tick = -1;
  /** The rate to declare, once it is known. */
  private fps: number | undefined;
  private readonly held: { readonly time: Micros; readonly data: Uint8Array }[] = [];
  private hasBegun = false;
  private isStalled = false;

  constructor(url: string, fps: number | undefined) {
    const address = parseAddress(url) as Exclude<Address, { kind: "device" }>;
    const { options, name } = ffmpegTarget(address);
    const input = ["-probesize", "32", "-f", "matroska", "-i", "pipe:0"];
    this.ffmpeg = new Ffmpeg(
      [
        ...input,
        ...outputOptions(address, fps),
        ...options,
        "-y",
        address.kind === "file" ? escapeSeries(name) : name,
      ],
      ["pipe", "ignore", "pipe"],
      address.kind === "file",
    );
    // A file needs no guard: when this process dies, ffmpeg's input ends and it finishes the file.
    if (address.kind === "stream") killGroupIfOrphaned(this.ffmpeg.child);
    // A broken pipe is reported by the write that meets it.
    this.input = (this.ffmpeg.child.stdin as Writable).on("error", () => {});
    this.url = url;
    this.target = name;
    this.fps = fps ?? (address.kind === "file" && !isPicture(address.path) ? undefined : USUAL_FPS);
  }

  /** Settles once ffmpeg has taken the frame, unless it is one of the first, which are held. */
  async write(frame: VideoFrame, time: Micros): Promise<void> {
    this.first ??= { width: frame.width, height: frame.height, time };
    const { data } = inFormat(resizeNearest(frame, this.first.width, this.first.height), "rgb24");
    const since = time - this.first.time;
    this.held.push({ time: since, data });
    const isSampled = since >= SAMPLE_SPAN || (this.held.length - 1) * data.length >= SAMPLE_BYTES;
    if (this.fps !== undefined || isSampled) await this.sendHeld(this.first);
  }

  async finish(): Promise<void> {
    if (!this.first) return this.ffmpeg.kill();
    await this.sendHeld(this.first);
    this.input.end();
    await this.expect(this.ffmpeg.ended);
  }

  private async sendHeld({ width, height }: { width: number; height: number }): Promise<void> {
    this.fps ??= frameRateOf(this.held.map(({ time }) => time));
    if (!this.hasBegun) this.input.write(streamHeader(width, height, this.fps));
    this.hasBegun = true;
    for (const { time, data } of this.held.splice(0)) {
      this.tick = Math.max(this.tick + 1, Math.round((time / SECOND) * TICKS_A_SECOND));
      this.input.write(frameHeader((this.tick * SECOND) / TICKS_A_SECOND, data.length));
      await this.expect(new Promise((resolve) => this.input.write(data, (error) => resolve(!error))));
    }
  }

  private async expect(success: Promise<boolean>): Promise<void> {
    const watchdog = setTimeout(() => {
      this.isStalled = true;
      void this.ffmpeg.kill();
    }, PATIENCE / MILLISECOND);
    try {
      if ((await success) && !this.isStalled) return;
      await this.ffmpeg.ended;
    } finally {
      clearTimeout(watchdog);
    }
    this.ffmpeg.checkInstalled();
    const reason = this.isStalled
      ? `it took nothing for ${formatDuration(PATIENCE)}`
      : this.ffmpeg.complaint(this.target) || "ffmpeg was stopped";
    throw new FaultError("output-failed", `Cannot write ${hidePasswords(this.url)}: ${reason}`);
  }
}
