import { defineOperator, LATENESS_PARAM } from "../../../core/operator.ts";
import type { ParamMistake } from "../../../core/params.ts";
import { checkUrl, MAX_BYTES_PARAM, urlAccess, WEBSOCKET_SCHEMES } from "../../shared-params.ts";
import { FRAMES_PARAM } from "../params.ts";

const TOPIC_NAME = /^[/~]?\w+(\/\w+)*$/;
const TYPE_NAME = /^\w+\/(msg\/)?\w+$/;

const TOPIC_PARAMS = {
  url: { type: "string", default: "ws://127.0.0.1:9090", summary: "The robot's rosbridge server." },
  topic: { type: "string", required: true, summary: "The topic, as `/odom`." },
} as const;

function check({
  url,
  topic,
  type,
}: {
  url: string;
  topic: string;
  type: string | undefined;
}): ParamMistake[] {
  const mistakes = checkUrl(url, WEBSOCKET_SCHEMES);
  if (!TOPIC_NAME.test(topic)) {
    const hint = "Write letters, digits and _ between slashes, as in /camera/image_raw.";
    mistakes.push({ param: "topic", message: `${JSON.stringify(topic)} is not a topic's name.`, hint });
  }
  if (type !== undefined && !TYPE_NAME.test(type)) {
    const hint = "Write it as geometry_msgs/msg/Twist for ROS 2, or geometry_msgs/Twist for ROS 1.";
    mistakes.push({ param: "type", message: `${JSON.stringify(type)} is not a message type.`, hint });
  }
  return mistakes;
}

const access = ({ url }: { url: string }): string[] => [urlAccess(url, WEBSOCKET_SCHEMES)];

export const rosIn = defineOperator({
  name: "ros-in",
  role: "sensor",
  summary: "Emits each message of a topic on a live robot, through rosbridge.",
  description:
    "A message is timed by its header's stamp, or else as it arrives. Images become frames. See [Robots](robots.md).",
  example: { url: "ws://192.168.1.20:9090", topic: "/odom" },
  params: {
    ...TOPIC_PARAMS,
    type: {
      type: "string",
      summary: "The topic's type, as `nav_msgs/msg/Odometry`. The robot finds it if absent.",
    },
    time: {
      type: "choice",
      choices: ["stamp", "arrival"],
      default: "stamp",
      summary: "`arrival` times every message by this machine's clock, whatever its header says.",
    },
    lateness: LATENESS_PARAM,
    throttle: { type: "duration", summary: "The robot sends at most one message in this time." },
    format: {
      type: "choice",
      choices: ["json", "cbor"],
      default: "json",
      summary: "How the robot sends messages. `cbor` is smaller, and keeps bytes and infinities.",
    },
    frames: FRAMES_PARAM,
    maxBytes: { ...MAX_BYTES_PARAM, default: 2 ** 26 },
  },
  check,
  access,
  timing: ({ time }) => (time === "stamp" ? "stamped" : "arrival"),
  listen: async (context) => (await import("./subscriber.ts")).subscribe(context),
});

export const rosOut = defineOperator({
  name: "ros-out",
  role: "actuator",
  physical: true,
  summary: "Publishes each value on a topic of a live robot, through rosbridge.",
  description:
    "A record is the message, a frame becomes an image, and any other value is the message's `data`. " +
    "See [Robots](robots.md).",
  example: { url: "ws://192.168.1.20:9090", topic: "/cmd_vel", type: "geometry_msgs/msg/Twist", last: {} },
  params: {
    ...TOPIC_PARAMS,
    type: {
      type: "string",
      required: true,
      summary: "The message type, as `geometry_msgs/msg/Twist` for ROS 2 or `geometry_msgs/Twist` for ROS 1.",
    },
    latch: {
      type: "boolean",
      default: false,
      summary: "Whether a later subscriber gets the newest message.",
    },
    last: {
      type: "any",
      summary: "A value to publish when the node closes, such as one that stops the robot.",
    },
  },
  check,
  access,
  open: async (context) => (await import("./publisher.ts")).Publisher.open(context),
  process: (value, { resource, wallTime }) => resource.publish(value, wallTime),
  close: (publisher) => publisher.close(),
});
