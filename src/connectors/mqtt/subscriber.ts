import type { LiveSensorContext } from "../../core/context.ts";
import { type PayloadFormat, readPayload } from "../payload.ts";
import { joinBroker } from "./broker.ts";
import type { BrokerParams, Qos } from "./params.ts";
import { disjointCover, wants } from "./topics.ts";

interface SubscriberParams extends BrokerParams {
  readonly topic: readonly string[];
  readonly format: PayloadFormat;
  readonly maxBytes: number;
}

export async function subscribe(context: LiveSensorContext<SubscriberParams>): Promise<void> {
  const { topic: filters, qos } = context.params;
  const cover = disjointCover(filters);
  const isWider = cover.some((filter) => !filters.includes(filter));
  const leave = await joinBroker(context, (client, attempt) => {
    client.on("message", (topic, bytes, { retain }) => {
      if (isWider && !filters.some((filter) => wants(filter, topic))) return;
      const payload = readPayload(bytes, `on ${topic}`, context);
      if (payload !== undefined) context.emit({ topic, payload }, undefined, retain ? "retained" : undefined);
    });
    client.subscribe(cover, { qos: qos as Qos }, (error) => {
      if (!error) attempt.up();
      else attempt.lost(`cannot subscribe to ${cover.join(", ")}: ${error.message}`, client.connected);
    });
  });
  context.onClose(leave);
}
