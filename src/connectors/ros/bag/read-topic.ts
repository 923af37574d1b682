import type { Batch, NodeContext } from "../../../core/context.ts";
import { MistakeError } from "../../../core/errors.ts";
import { sizeOf } from "../../../core/size.ts";
import { suggest } from "../../../core/suggest.ts";
import { formatDuration, type Micros, SECOND } from "../../../core/time.ts";
import { Batcher } from "../../containers/batches.ts";
import { inTimeOrder } from "../../containers/time-order.ts";
import { pictureOf } from "../images.ts";
import { plainValue } from "../values.ts";
import { type Bag, flawText } from "./bag.ts";
import { type Decoder, problemOf } from "./decoders.ts";
import { countOf, type Source, Topic, topicsOf } from "./topic.ts";

/** Stamps further than this from the recorder's clock come from another one. */
const OTHER_CLOCK: Micros = 60 * SECOND;
/** Publishers of one topic are out of step by less than this. */
const CLOCK_RESET: Micros = 2 * SECOND;

/** A thin topic among pictures would otherwise read far ahead, and keep the thread for seconds. */
const MOST_CHUNKS_IN_BATCH = 2;

export interface TopicSettings {
  readonly path: readonly string[];
  readonly topic: string | undefined;
  readonly time: "stamp" | "logged";
  readonly offset: Micros | undefined;
  readonly frames: boolean;
  readonly definitions: readonly string[];
}

type Reporter = Pick<NodeContext, "note" | "warn" | "drop">;

interface Message {
  readonly time: Micros;
  readonly data: Buffer;
  readonly decoder: Decoder;
}

function chooseTopic({ files }: Bag, { path, topic }: TopicSettings): string {
  const topics = topicsOf(files);
  // ROS 1 keeps a name as it was given, with or without its first slash.
  const spellings = topic === undefined ? [] : [topic, `/${topic}`, topic.replace(/^\//, "")];
  const chosen = spellings.find((name) => topics.includes(name));
  if (chosen !== undefined) return chosen;
  if (topic === undefined && topics.length === 1) return topics[0] as string;
  const location = { file: path[0] as string };
  if (topics.length === 0) throw new MistakeError({ message: "This bag has no whole message.", location });
  const message =
    topic === undefined ? "This bag has several topics, so set `topic`." : `This bag has no topic ${topic}.`;
  throw new MistakeError({ message, hint: suggest(topic ?? "", topics), location });
}

/** The index has only the times of logging, so the earliest stamp in each chunk takes a pass of its own. */
async function earliestStamps(bag: Bag, topic: Topic, reporter: Reporter): Promise<Micros[]> {
  const earliest: Micros[] = [];
  let [stamped, unstamped, lag, previous, longestFall] = [0, 0, 0, -Infinity, 0];
  for (const source of topic.sources) {
    let least = Infinity;
    for (const message of topic.messagesOf(source, () => {})) {
      const stamp = topic.stampOf(source.part, message);
      if (stamp === undefined) unstamped++;
      else if (stamped++ === 0) lag = message.time - stamp;
      least = Math.min(least, stamp ?? message.time);
      longestFall = Math.max(longestFall, previous - (stamp ?? previous) || 0);
      previous = stamp ?? previous;
    }
    earliest.push(least === Infinity ? source.chunk.earliest : least);
    await bag.pause();
  }
  if (stamped > 0 && unstamped > 0)
    reporter.warn(
      `${unstamped} of ${topic.name}'s messages have no stamp, and are timed as they were logged.`,
    );
  if (longestFall > CLOCK_RESET) {
    reporter.warn(
      `${topic.name}'s stamps go back by ${formatDuration(longestFall)}, as when a clock is reset. Its messages are sorted by stamp. ` +
        "Set time: logged to keep the recorder's order.",
    );
  }
  if (Math.abs(lag) > OTHER_CLOCK) {
    reporter.note(
      `${topic.name}'s stamps are ${formatDuration(Math.abs(lag))} ${lag > 0 ? "behind" : "ahead of"} the recorder's clock. ` +
        "To fuse it with a topic on another clock, set time: logged on both.",
    );
  }
  return earliest;
}

/** A topic's messages as values, in time order. */
export async function* readTopic(
  bag: Bag,
  settings: TopicSettings,
  reporter: Reporter,
): AsyncGenerator<Batch> {
  await bag.open(settings.path, (message) => reporter.warn(message));
  for (const text of bag.files.map(flawText)) if (text) reporter.warn(text);
  const topic = new Topic(bag.files, chooseTopic(bag, settings));
  const total = countOf(bag.files, topic.name);
  if (total === 0) return reporter.warn(`${topic.name} has no messages.`);
  await topic.prepare(settings.definitions);

  const isByStamp = settings.time === "stamp" && topic.hasStamps;
  const earliest = isByStamp
    ? await earliestStamps(bag, topic, reporter)
    : topic.sources.map(({ chunk }) => chunk.earliest);
  let chunksRead = 0;
  const messagesOf = (index: number): Message[] => {
    const source = topic.sources[index] as Source;
    chunksRead++;
    return topic
      .messagesOf(source, (text) => reporter.warn(text))
      .map((message) => ({
        time: (isByStamp ? topic.stampOf(source.part, message) : undefined) ?? message.time,
        data: Buffer.from(new Uint8Array(message.data).buffer),
        decoder: topic.decoderOf(source.part, message) as Decoder,
      }));
  };
  const location = { file: settings.path[0] as string };
  const tooTangled = (message: string): Error =>
    new MistakeError({ message, hint: "Set time: logged.", location });

  const batcher = new Batcher();
  let [seen, unreadable, firstProblem] = [0, 0, ""];
  for (const { time, data, decoder } of inTimeOrder(earliest, messagesOf, tooTangled)) {
    seen++;
    try {
      const message = decoder.decode(data);
      const picture = settings.frames ? pictureOf(message) : undefined;
      const value = picture ? await picture : plainValue(message);
      batcher.add(time + (settings.offset ?? 0), value, picture ? sizeOf(value) : data.length);
    } catch (error) {
      const problem = problemOf(error);
      firstProblem ||= problem;
      unreadable++;
      reporter.drop("unreadable", `Message ${seen} of ${topic.name} cannot be read: ${problem}.`);
      await bag.pause();
    }
    if (!batcher.isFull && chunksRead < MOST_CHUNKS_IN_BATCH) continue;
    chunksRead = 0;
    yield* batcher.take(Math.min(1, seen / total));
    await bag.pause();
  }
  yield* batcher.take(1);
  // The index says how many the damaged chunks held. A count that is beyond belief is damaged too.
  const lost = Math.min(total - seen, Math.max(...bag.files.map(({ file }) => file.size)));
  for (let count = 0; count < lost; count++) reporter.drop("damaged");
  if (seen === unreadable) {
    const message = `No message of ${topic.name} can be read: ${firstProblem || "the bag is damaged"}.`;
    throw new MistakeError({ message, location });
  }
}
