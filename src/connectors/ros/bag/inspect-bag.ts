import type { Batch } from "../../../core/context.ts";
import { MistakeError } from "../../../core/errors.ts";
import type { Micros } from "../../../core/time.ts";
import type { Channel, StoredMessage } from "../../containers/contents.ts";
import { GAP_FACTOR, measurePace, type PaceReport } from "../../logs/inspect/pace.ts";
import { Bag, type BagFile, flawText } from "./bag.ts";
import { problemOf } from "./decoders.ts";
import { readChunk, Topic, topicsOf } from "./topic.ts";

const LEAST_BURSTS = 20;
const LARGEST_BURST = 6;

export interface TopicReport {
  readonly topic: string;
  readonly type: string;
  readonly messages: number;
  /** What `bag-in` times it by. */
  readonly timedBy: "stamp" | "logged";
  /** Messages with an earlier time than the one before. */
  readonly outOfOrder: number;
  /** Null where it has no messages. */
  readonly time: PaceReport | null;
  /** Why `bag-in` cannot read it. */
  readonly problem: string | null;
}

export interface BagReport {
  readonly format: BagFile["format"];
  readonly files: readonly string[];
  readonly messages: number;
  /** When the first and last message were logged. Null where there is none. */
  readonly logged: { readonly start: Micros; readonly end: Micros } | null;
  readonly topics: readonly TopicReport[];
  /** Cuts, damage and missing files. */
  readonly problems: readonly string[];
  readonly isDamaged: boolean;
}

function paceOf(times: Float64Array): Promise<PaceReport> {
  async function* inOrder(): AsyncGenerator<Batch> {
    yield { times, values: [] };
  }
  return measurePace(inOrder, { start: times[0] as Micros, end: times.at(-1) as Micros, rows: times.length });
}

/** Where several publishers send together, as on `/tf`, pauses are the rule, and gaps are sought between the bursts. */
async function paceWithBursts(times: Float64Array): Promise<PaceReport> {
  const pace = await paceOf(times);
  if (pace.gaps.count < Math.max(LEAST_BURSTS, times.length / LARGEST_BURST)) return pace;
  const pause = GAP_FACTOR * (pace.medianInterval as Micros);
  const ends = times.filter((time, index) => (times[index + 1] ?? Infinity) - time > pause);
  return { ...pace, gaps: (await paceOf(ends)).gaps };
}

/** A topic's times, at eight bytes each. */
class Tally {
  readonly topic: Topic;
  type = "";
  problem: string | null = null;
  private stamped = 0;
  private outOfOrder = 0;
  private times = new Float64Array(64);
  private count = 0;

  constructor(topic: Topic) {
    this.topic = topic;
  }

  add(part: BagFile, message: StoredMessage): void {
    if (this.count === 0) this.tryDecoding(part, message);
    const stamp = this.topic.stampOf(part, message);
    const time = stamp ?? message.time;
    if (stamp !== undefined) this.stamped++;
    if (this.count === this.times.length) {
      const larger = new Float64Array(2 * this.count);
      larger.set(this.times);
      this.times = larger;
    }
    if (time < (this.times[this.count - 1] ?? time)) this.outOfOrder++;
    this.times[this.count++] = time;
  }

  private tryDecoding(part: BagFile, message: StoredMessage): void {
    try {
      this.topic.decoderOf(part, message)?.decode(message.data);
    } catch (error) {
      this.problem = `The first message of ${this.topic.name} cannot be read: ${problemOf(error)}.`;
    }
  }

  async report(): Promise<TopicReport> {
    const { type, problem, outOfOrder, count: rows } = this;
    const times = this.times.subarray(0, rows).sort();
    const time = rows === 0 ? null : await paceWithBursts(times);
    const timedBy = this.stamped > 0 ? "stamp" : "logged";
    return { topic: this.topic.name, type, messages: rows, timedBy, outOfOrder, time, problem };
  }
}

async function describe(bag: Bag, problems: string[]): Promise<BagReport> {
  const { files } = bag;
  const tallies = new Map(topicsOf(files).map((name) => [name, new Tally(new Topic(files, name))]));
  for (const tally of tallies.values()) {
    await tally.topic.prepare([]).catch((error: unknown) => {
      if (!(error instanceof MistakeError)) throw error;
      tally.problem = error.diagnostics
        .map(({ message, hint }) => [message, hint].join(" ").trim())
        .join(" ");
    });
  }
  let isDamaged = files.some(({ contents }) => contents.flaw?.kind === "damaged");
  const onDamage = (message: string): void => {
    isDamaged = true;
    problems.push(message);
  };
  let [start, end] = [Infinity, -Infinity];
  for (const part of files) {
    const { channels, chunks } = part.contents;
    const tallyOf = (channel: Channel | undefined): Tally | undefined =>
      channel && tallies.get(channel.topic);
    for (const channel of channels.values()) (tallyOf(channel) as Tally).type ||= channel.type;
    for (const chunk of chunks) {
      for (const message of readChunk(part, chunk, onDamage)) {
        tallyOf(channels.get(message.channel))?.add(part, message);
        [start, end] = [Math.min(start, message.time), Math.max(end, message.time)];
      }
      await bag.pause();
    }
  }
  const topics = await Promise.all([...tallies.values()].map((tally) => tally.report()));
  return {
    format: (files[0] as BagFile).format,
    files: files.map(({ file }) => file.path),
    messages: topics.reduce((sum, { messages }) => sum + messages, 0),
    logged: start <= end ? { start, end } : null,
    topics,
    problems: [...files.flatMap((part) => flawText(part) ?? []), ...problems],
    isDamaged,
  };
}

/** Reads a bag once through, and times its topics as `bag-in` would. */
export async function inspectBag(path: string): Promise<BagReport> {
  const bag = new Bag();
  const problems: string[] = [];
  try {
    await bag.open([path], (message) => problems.push(message));
    return await describe(bag, problems);
  } finally {
    await bag.close();
  }
}
