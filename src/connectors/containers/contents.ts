import type { Micros } from "../../core/time.ts";
import type { FileBytes } from "./file-bytes.ts";

/** Messages that a file does not group are read about this much at a time. */
export const CHUNK_BYTES = 2 ** 20;

export interface Channel {
  readonly topic: string;
  /** How its messages are written, such as `cdr` or `json`. */
  readonly encoding: string;
  /** The name of its messages' type, or empty. */
  readonly type: string;
  /** The type's description, where the file has one. */
  readonly schema?: { readonly encoding: string; readonly text: string };
  readonly metadata?: ReadonlyMap<string, string>;
}

export interface StoredMessage {
  readonly channel: number;
  /** When it was logged. */
  readonly time: Micros;
  readonly data: Buffer;
}

/** Messages that are read from a file together. */
export interface Chunk {
  readonly offset: number;
  readonly earliest: Micros;
  readonly latest: Micros;
  /** Absent where it may hold any. */
  readonly channels?: readonly number[];
  /** Throws if the chunk is damaged. The messages' bytes hold only until another chunk is read. */
  read(file: FileBytes): StoredMessage[];
}

/** Why a file could not be read to its end, and how far it could. */
export interface Flaw {
  readonly kind: "cut" | "damaged";
  readonly offset: number;
}

/** What a file of timed messages holds, whatever its format. */
export class Contents {
  readonly channels = new Map<number, Channel>();
  readonly chunks: Chunk[] = [];
  /** How many messages each channel has. */
  readonly counts = new Map<number, number>();
  flaw: Flaw | undefined;

  count(channel: number, messages: number): void {
    this.counts.set(channel, (this.counts.get(channel) ?? 0) + messages);
  }

  /** For a file with no index: notes a chunk by the messages that were found in it. */
  addChunk(offset: number, found: readonly Omit<StoredMessage, "data">[], read: Chunk["read"]): void {
    if (found.length === 0) return;
    const channels = [...new Set(found.map(({ channel }) => channel))];
    if (!channels.every((id) => this.channels.has(id))) throw new Error("a message has no channel");
    let [earliest, latest] = [Infinity, -Infinity];
    for (const { channel, time } of found) {
      this.count(channel, 1);
      earliest = Math.min(earliest, time);
      latest = Math.max(latest, time);
    }
    this.chunks.push({ offset, earliest, latest, channels, read });
  }

  chunksWith(channels: ReadonlySet<number>): Chunk[] {
    return this.chunks.filter((chunk) => chunk.channels?.some((id) => channels.has(id)) ?? true);
  }
}

/** Long work that yields now and then, so that a caller can let other things run. */
export type Steps<Result> = Generator<void, Result>;

export function runSteps<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Rounded down, as the times in logs are. */
export function microsOf(nanoseconds: bigint): Micros {
  const time = Number((nanoseconds - (nanoseconds < 0n ? 999n : 0n)) / 1_000n);
  if (!Number.isSafeInteger(time)) throw new Error("a time is out of range");
  return time;
}
