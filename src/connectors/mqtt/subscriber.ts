import type { LiveSensorContext } from "../../core/context.ts";
import { type PayloadFormat, readPayload } from "../payload.ts";
import type { BrokerParams, Qos } from "./params.ts";
import { connectionFor, join } from "./pool.ts";

interface SubscriberParams extends BrokerParams {
  readonly topic: readonly string[];
  readonly qos: number;
  readonly format: PayloadFormat;
  readonly maxBytes: number;
}

export async function subscribe(context: LiveSensorContext<SubscriberParams>): Promise<void> {
  const { topic: filters, qos } = context.params;
  function onMessage(topic: string, bytes: Buffer, isRetained: boolean): void {
    const payload = readPayload(bytes, `on ${topic}`, context);
    if (payload !== undefined)
      context.emit({ topic, payload }, undefined, isRetained ? "retained" : undefined);
  }
  const subscriber = { filters, qos: qos as Qos, onMessage };
  context.onClose(await join(connectionFor(context, filters), { context, subscriber }));
}
