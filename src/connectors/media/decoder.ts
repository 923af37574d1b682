import type { Readable } from "node:stream";
import { FaultError } from "../../core/errors.ts";
import { formatDuration, type Micros } from "../../core/time.ts";
import { killGroupIfOrphaned } from "../process-group.ts";
import { timerMs } from "../timer-span.ts";
import { ByteReader } from "./byte-reader.ts";
import type { Decoding } from "./decodings.ts";
import { describeModes } from "./device-modes.ts";
import { Ffmpeg } from "./ffmpeg.ts";
import type { Input } from "./input.ts";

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

/** Why ffmpeg gave up, in words for the user. */
function reasonOf(complaint: string, complaints: string): string {
  if (complaint.includes("Format not on whitelist"))
    return "it is a list of other files, and so its name must end in .m3u8, .mpd or .ffconcat";
  const modes = describeModes(complaints);
  return `${complaint || "ffmpeg was stopped"}${modes && ` ${modes}`}`;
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

  constructor({ options, name }: Input, decoding: Decoding<Value>, timeouts: Timeouts) {
    const readsStandardInput = name === "pipe:0";
    this.ffmpeg = new Ffmpeg(
      [...options, "-i", name, ...decoding.outputOptions, "-flush_packets", "1", "pipe:1"],
      [readsStandardInput ? "inherit" : "ignore", "pipe", "pipe", "pipe"],
      readsStandardInput,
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
      throw new Error(isAbsent ? `it holds no ${this.medium}` : reasonOf(complaint, this.complaints));
    } finally {
      clearTimeout(watchdog);
    }
  }

  get hasGiven(): boolean {
    return this.time !== undefined;
  }

  get complaints(): string {
    return this.ffmpeg.complaints;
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
