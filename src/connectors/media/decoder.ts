import type { Readable } from "node:stream";
import { FaultError } from "../../core/errors.ts";
import { formatDuration, type Micros } from "../../core/time.ts";
import { killGroupIfOrphaned } from "../process-group.ts";
import { timerMs } from "../timer-span.ts";
import { type Address, ffmpegSource } from "./address.ts";
import { ByteReader } from "./byte-reader.ts";
import type { Decoding } from "./decodings.ts";
import { Ffmpeg } from "./ffmpeg.ts";

export const STALLED = "stalled";

export interface Timeouts {
  readonly startTimeout: Micros;
  readonly timeout: Micros;
}

export interface Decoded<Value> {
  readonly value: Value;
  /** By the source's own stamps. It never falls. */
  readonly time: Micros;
}

function inputOf(
  address: Address,
  decoding: Decoding<unknown>,
  isLive: boolean,
): { options: string[]; name: string } {
  if (address.kind === "device") {
    const { driver, name } = address;
    const { medium, deviceOptions } = decoding;
    // These two drivers refuse to be told the rate and the channels.
    const isFixed = medium === "audio" && (driver === "avfoundation" || driver === "jack");
    const options = ["-f", driver, ...(isFixed ? [] : deviceOptions)];
    if (driver === "dshow") return { options, name: `${medium}=${name}` };
    return { options, name: driver === "avfoundation" && medium === "audio" ? `:${name}` : name };
  }
  const { options, name } = ffmpegSource(address);
  if (!isLive) return { options: [...options, "-copyts"], name };
  // Files and playlists would otherwise come as fast as they can be read.
  const isStored =
    address.kind === "file" ||
    (address.kind === "stream" && /^http.*\.(m3u8|mpd|mp4|mov|mkv|webm|wav)(\?|$)/i.test(name));
  // Decoding several frames at once holds each of them back.
  const pace = isStored ? ["-re"] : ["-analyzeduration", "500000", "-thread_type", "slice"];
  return { options: [...options, ...pace], name };
}

/** One run of ffmpeg on a source, under a watchdog. */
export class Decoder<Value> {
  private readonly ffmpeg: Ffmpeg;
  private readonly target: string;
  private readonly values: AsyncGenerator<Value>;
  private readonly stamps: ByteReader;
  private readonly timeouts: Timeouts;
  private readonly medium: string;
  private time: Micros | undefined;
  private isClosed = false;

  constructor(address: Address, decoding: Decoding<Value>, timeouts: Timeouts, isLive: boolean) {
    const { options, name } = inputOf(address, decoding, isLive);
    this.ffmpeg = new Ffmpeg(
      [...options, "-i", name, ...decoding.outputOptions, "-flush_packets", "1", "pipe:1"],
      [address.kind === "standard" ? "inherit" : "ignore", "pipe", "pipe", "pipe"],
    );
    // A stalled ffmpeg writes nothing, so it would never notice that this process was killed.
    killGroupIfOrphaned(this.ffmpeg.child);
    const { stdio } = this.ffmpeg.child;
    this.values = decoding.values(new ByteReader(stdio[1] as Readable));
    this.stamps = new ByteReader(stdio[3] as Readable);
    this.target = name;
    this.timeouts = timeouts;
    this.medium = decoding.medium;
  }

  /** Gives `undefined` after the last value, or once closed. Throws, with the reason alone, if the source fails. */
  async next(): Promise<Decoded<Value> | undefined> {
    const limit = this.time === undefined ? this.timeouts.startTimeout : this.timeouts.timeout;
    let isStalled = false;
    // The wait is in two halves, so that a pause of this process cannot use it all up.
    const half = timerMs(limit / 2);
    let watchdog = setTimeout(() => {
      watchdog = setTimeout(() => {
        isStalled = true;
        void this.ffmpeg.kill();
      }, half);
    }, half);
    try {
      const { done, value } = await this.values.next();
      if (!done) return { value, time: await this.nextTime() };
      const endedWell = await this.ffmpeg.ended;
      this.ffmpeg.checkInstalled();
      if (this.isClosed) return undefined;
      if (isStalled) throw new FaultError(STALLED, `no ${this.medium} came for ${formatDuration(limit)}`);
      if (endedWell && this.time !== undefined) return undefined;
      const complaint = this.complaint();
      const isAbsent = endedWell ? complaint === "" : complaint.includes("matches no streams");
      throw new Error(isAbsent ? `it holds no ${this.medium}` : complaint || "ffmpeg was stopped");
    } finally {
      clearTimeout(watchdog);
    }
  }

  complaint(): string {
    return this.ffmpeg.complaint(this.target);
  }

  close(): Promise<void> {
    this.isClosed = true;
    return this.ffmpeg.kill();
  }

  private async nextTime(): Promise<Micros> {
    let line = await this.stamps.line();
    while (line !== undefined && !line.startsWith("frame:")) line = await this.stamps.line();
    // A frame with no stamp, or with one that goes back, takes the time of the one before.
    const nanoseconds = /pts:(-?\d+)/.exec(line ?? "")?.[1];
    const stamp = nanoseconds === undefined ? undefined : BigInt(nanoseconds);
    const stamped = stamp === undefined ? Number.NaN : Number((stamp < 0n ? stamp - 999n : stamp) / 1_000n);
    const time = Number.isSafeInteger(stamped) ? stamped : (this.time ?? 0);
    this.time = Math.max(time, this.time ?? time);
    return this.time;
  }
}
