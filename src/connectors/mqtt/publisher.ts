import type { MqttClient } from "mqtt";
import type { NodeContext } from "../../core/context.ts";
import { encodePayload } from "../payload.ts";
import { joinBroker } from "./broker.ts";
import type { BrokerParams, Qos } from "./params.ts";
import { topicMistake } from "./topics.ts";

const MOST_UNDER_WAY = 256;
const MOST_BYTES_UNDER_WAY = 2 ** 23;
const MOST_HELD_TOPICS = 4_096;
const FLUSH_TIMEOUT_MS = 3_000;

interface Message {
  readonly topic: string;
  readonly payload: string | Buffer;
}

type PublisherContext = NodeContext<BrokerParams & { readonly topic: string; readonly retain: boolean }>;

export interface Publisher {
  /** Gives a promise only while the broker is behind, which the node's queue then answers for. */
  publish(value: unknown, key: string | undefined): Promise<void> | undefined;
  close(): Promise<void>;
}

function topicFor(template: string, key: string | undefined): string {
  if (!template.includes("{key}")) return template;
  if (key === undefined) throw new Error("the topic has {key}, and this object has no key");
  const topic = template.replaceAll("{key}", () => key);
  const mistake = topicMistake(topic);
  if (mistake) throw new Error(mistake);
  return topic;
}

export async function openPublisher(context: PublisherContext): Promise<Publisher> {
  const options = { qos: context.params.qos as Qos, retain: context.params.retain };
  /** The newest message of each topic, while there is no broker. */
  const held = new Map<string, Message>();
  /** Sent, and not yet written or acknowledged. */
  const underWay = new Set<Message>();
  let bytesUnderWay = 0;
  let online: MqttClient | undefined;
  let waiting: (() => void)[] = [];

  const drained = (): Promise<void> => new Promise((resolve) => waiting.push(resolve));

  function wakeIfDrained(): void {
    if (underWay.size > 0) return;
    for (const wake of waiting) wake();
    waiting = [];
  }

  function hold(message: Message): void {
    if (held.delete(message.topic)) context.drop("superseded");
    held.set(message.topic, message);
    if (held.size <= MOST_HELD_TOPICS) return;
    held.delete(held.keys().next().value as string);
    context.drop("offline", `more than ${MOST_HELD_TOPICS} topics are waiting for the broker`);
  }

  function send(client: MqttClient, message: Message): void {
    underWay.add(message);
    bytesUnderWay += message.payload.length;
    client.publish(message.topic, message.payload, options, (error) => {
      if (error || online !== client || !underWay.delete(message)) return;
      bytesUnderWay -= message.payload.length;
      wakeIfDrained();
    });
  }

  function goOffline(): void {
    online = undefined;
    for (const message of underWay) hold(message);
    underWay.clear();
    bytesUnderWay = 0;
    wakeIfDrained();
  }

  const leave = await joinBroker(context, (client, attempt) => {
    goOffline();
    online = client;
    // The library waits for a full socket with one listener for each message.
    client.stream.setMaxListeners(0);
    client.on("close", () => online === client && goOffline());
    attempt.up();
    for (const message of held.values()) send(client, message);
    held.clear();
  });

  return {
    publish(value, key): Promise<void> | undefined {
      const message = { topic: topicFor(context.params.topic, key), payload: encodePayload(value) };
      if (online) send(online, message);
      else hold(message);
      return underWay.size >= MOST_UNDER_WAY || bytesUnderWay >= MOST_BYTES_UNDER_WAY ? drained() : undefined;
    },
    async close(): Promise<void> {
      const deadline = setTimeout(goOffline, FLUSH_TIMEOUT_MS);
      if (underWay.size > 0) await drained();
      clearTimeout(deadline);
      for (const topic of held.keys())
        context.drop("offline", `the last value for ${topic} was not delivered`);
      await leave();
    },
  };
}
