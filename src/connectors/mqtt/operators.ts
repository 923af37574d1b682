import { defineOperator } from "../../core/operator.ts";
import type { ParamMistake } from "../../core/params.ts";
import { FORMAT_PARAM, MAX_BYTES_PARAM } from "../shared-params.ts";
import { BROKER_PARAMS, brokerAccess, checkBroker, QOS_PARAM, WILL_PARAM } from "./params.ts";
import { filterMistake, isGrouped, topicMistake } from "./topics.ts";

function topicMistakes(messages: readonly (string | undefined)[]): ParamMistake[] {
  return messages.flatMap((message) => (message === undefined ? [] : [{ param: "topic", message }]));
}

export const mqttIn = defineOperator({
  name: "mqtt-in",
  role: "sensor",
  standby({ clientId, topic, will }) {
    if (clientId !== undefined) return 'the broker allows one client for each "clientId"';
    if ([topic].flat().some(isGrouped)) return "a second client would take half of a shared subscription";
    return !will || will.birth !== undefined || 'a second client\'s will has no "birth" to undo it';
  },
  summary: "Subscribes to MQTT topics, and emits `{ topic, payload }`.",
  description:
    "What the broker had retained leaves by the port `retained`, so that an old button press can seed state but fires no event. A message that several filters match is emitted once.",
  example: { url: "mqtt://127.0.0.1:1883", topic: "home/+/temperature" },
  params: {
    topic: { type: "list", of: { type: "string" }, required: true, summary: "Filters, with `+` and `#`." },
    qos: QOS_PARAM,
    ...BROKER_PARAMS,
    will: WILL_PARAM,
    format: FORMAT_PARAM,
    maxBytes: MAX_BYTES_PARAM,
  },
  output: "record",
  ports: () => ({ retained: "record" }),
  check: (params) => [
    ...checkBroker(params),
    ...topicMistakes(
      params.topic.length > 0 ? params.topic.map(filterMistake) : ["Name at least one topic."],
    ),
  ],
  access: brokerAccess,
  listen: async (context) => (await import("./subscriber.ts")).subscribe(context),
});

export const mqttOut = defineOperator({
  name: "mqtt-out",
  role: "actuator",
  physical: true,
  summary: "Publishes each value to an MQTT topic.",
  description:
    "Text and bytes go as they are, and all else as JSON. During an outage only the newest value of each topic is kept, and it is sent when the broker is back.",
  example: { topic: "home/{key}/lamp/set" },
  params: {
    topic: {
      type: "string",
      required: true,
      summary: "The topic. `{key}` stands for the object's key, and `{room}` for the value's member `room`.",
    },
    payload: { type: "string", summary: "The path of the member to publish. The whole value if absent." },
    qos: QOS_PARAM,
    ...BROKER_PARAMS,
    will: WILL_PARAM,
    retain: { type: "boolean", default: false, summary: "Has the broker keep the last value." },
  },
  check: (params) => [...checkBroker(params), ...topicMistakes([topicMistake(params.topic)])],
  access: brokerAccess,
  open: async (context) => (await import("./publisher.ts")).openPublisher(context),
  process: (value, { resource, key }) => resource.publish(value, key),
  close: (publisher) => publisher.close(),
});
