import { messageOf } from "../../../core/errors.ts";
import type { Micros } from "../../../core/time.ts";
import type { Channel, Chunk, StoredMessage } from "../../containers/contents.ts";
import type { BagFile } from "./bag.ts";
import { type Decoder, decoderFor } from "./decoders.ts";

function channelsOf({ contents }: BagFile, topic: string): number[] {
  return [...contents.channels].filter(([, channel]) => channel.topic === topic).map(([id]) => id);
}

export function topicsOf(files: readonly BagFile[]): string[] {
  return [
    ...new Set(files.flatMap(({ contents }) => [...contents.channels.values()].map(({ topic }) => topic))),
  ].sort();
}

export function countOf(files: readonly BagFile[], topic: string): number {
  const counts = files.flatMap((part) =>
    channelsOf(part, topic).map((id) => part.contents.counts.get(id) ?? 0),
  );
  return counts.reduce((sum, count) => sum + count, 0);
}

/** A damaged chunk gives no messages, and is reported. */
export function readChunk(
  { file }: BagFile,
  chunk: Chunk,
  onDamage: (message: string) => void,
): StoredMessage[] {
  try {
    const messages = chunk.read(file);
    if (messages.some(({ time }) => time < chunk.earliest)) throw new Error("its index has the wrong time");
    return messages;
  } catch (error) {
    onDamage(
      `${file.path} is damaged at byte ${chunk.offset} (${messageOf(error)}). That chunk is left out.`,
    );
    return [];
  }
}

/** How many messages are looked at for a stamp that is not 0. */
const MOST_ZEROS = 100;

function stampIn({ data }: StoredMessage, decoder: Decoder | undefined): Micros | undefined {
  try {
    return decoder?.stampIn?.(data);
  } catch {
    // It is counted as unreadable when it is decoded.
    return undefined;
  }
}

export interface Source {
  readonly part: BagFile;
  readonly chunk: Chunk;
}

/** One topic of a bag, across its files and its publishers. */
export class Topic {
  readonly name: string;
  /** The chunks that hold it, in the bag's order. */
  readonly sources: readonly Source[];
  private readonly files: readonly BagFile[];
  private readonly decoders = new Map<BagFile, Map<number, Decoder>>();
  private startsAtZero = false;

  constructor(files: readonly BagFile[], name: string) {
    this.name = name;
    this.files = files;
    this.sources = files.flatMap((part) => {
      const ids = new Set(channelsOf(part, name));
      return ids.size === 0 ? [] : part.contents.chunksWith(ids).map((chunk) => ({ part, chunk }));
    });
  }

  /** Makes the decoders. `folders` hold `.msg` files. */
  async prepare(folders: readonly string[]): Promise<void> {
    const made = new Map<string, Decoder>();
    const decoders = new Map(this.files.map((part) => [part, new Map<number, Decoder>()]));
    for (const [part, byId] of decoders) {
      for (const id of channelsOf(part, this.name)) {
        const channel = part.contents.channels.get(id) as Channel;
        const key = JSON.stringify([channel.encoding, channel.type, channel.schema]);
        const decoder = made.get(key) ?? (await decoderFor(channel, part, folders));
        made.set(key, decoder);
        byId.set(id, decoder);
      }
    }
    for (const [part, byId] of decoders) this.decoders.set(part, byId);
    this.startsAtZero = this.hasStamps && this.isCountedFromZero();
  }

  get hasStamps(): boolean {
    return [...this.decoders.values()].some((byId) => [...byId.values()].some(({ stampIn }) => stampIn));
  }

  decoderOf(part: BagFile, { channel }: StoredMessage): Decoder | undefined {
    return this.decoders.get(part)?.get(channel);
  }

  messagesOf({ part, chunk }: Source, onDamage: (message: string) => void): StoredMessage[] {
    const { channels } = part.contents;
    return readChunk(part, chunk, onDamage).filter(
      ({ channel }) => channels.get(channel)?.topic === this.name,
    );
  }

  /** A stamp of 0 was never set, unless the topic's clock starts there, as a simulator's does. */
  stampOf(part: BagFile, message: StoredMessage): Micros | undefined {
    const stamp = stampIn(message, this.decoderOf(part, message));
    return stamp === 0 && !this.startsAtZero ? undefined : stamp;
  }

  /** Whether the first stamp that is not 0 is nearer to 0 than to when it was logged. */
  private isCountedFromZero(): boolean {
    let zeros = 0;
    for (const source of this.sources.slice(0, MOST_ZEROS)) {
      for (const message of this.messagesOf(source, () => {})) {
        const stamp = stampIn(message, this.decoderOf(source.part, message));
        if (stamp) return Math.abs(stamp) < Math.abs(message.time - stamp);
        if (++zeros >= MOST_ZEROS) return false;
      }
    }
    return false;
  }
}
