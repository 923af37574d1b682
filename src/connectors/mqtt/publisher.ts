import type { NodeContext } from "../../core/context.ts";
import { pathReader } from "../../core/value-path.ts";
import { encodePayload } from "../payload.ts";
import type { BrokerParams, Qos } from "./params.ts";
import { connectionFor, join } from "./pool.ts";
import { compileTopic } from "./topic-template.ts";

interface PublisherParams extends BrokerParams {
  readonly topic: string;
  readonly payload: string | undefined;
  readonly qos: number;
  readonly retain: boolean;
}

export interface Publisher {
  /** Gives a promise only while the broker is behind, so that later values wait in the node's queue. */
  publish(value: unknown, key: string | undefined): Promise<void> | undefined;
  close(): Promise<void>;
}

export async function openPublisher(context: NodeContext<PublisherParams>): Promise<Publisher> {
  const { topic, payload: path, qos, retain } = context.params;
  const topicOf = compileTopic(topic);
  const pick = path === undefined ? undefined : pathReader(path);
  const connection = connectionFor(context, []);
  const { outbox } = connection;
  const leave = await join(connection, { context, onLeave: () => outbox.finish(context) });
  return {
    publish(value, key): Promise<void> | undefined {
      const picked = pick ? pick(value) : value;
      if (picked === undefined) throw new Error(`this value has no "${path}" to publish`);
      const payload = encodePayload(picked);
      return outbox.publish({
        author: context,
        topic: topicOf(value, key),
        payload,
        qos: qos as Qos,
        retain,
      });
    },
    close: leave,
  };
}
