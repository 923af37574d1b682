import { basename, dirname } from "node:path";
import type { Batch } from "../../../core/context.ts";
import { defineOperator } from "../../../core/operator.ts";
import { claimInput } from "../../file-claims.ts";
import { looksLikeUrl } from "../../shared-params.ts";
import { FRAMES_PARAM, METADATA } from "../params.ts";

export const bagIn = defineOperator({
  name: "bag-in",
  role: "sensor",
  summary: "Reads one topic of a ROS 1 or ROS 2 bag.",
  description:
    "Each message is one object, timed by its header's stamp, or else as it was logged. Images become frames. " +
    "See [Robots](robots.md).",
  example: { path: "drive.mcap", topic: "/imu" },
  params: {
    path: {
      type: "list",
      of: { type: "path" },
      required: true,
      summary: "A `.bag`, `.mcap` or `.db3` file, a folder of them, or a list, read as one bag.",
    },
    topic: { type: "string", summary: "The topic, as `/imu`. It may be left out if the bag has only one." },
    time: {
      type: "choice",
      choices: ["stamp", "logged"],
      default: "stamp",
      summary: "`logged` times every message as the recorder did, whatever its header says.",
    },
    offset: { type: "duration", signed: true, summary: "Added to each time." },
    frames: FRAMES_PARAM,
    definitions: {
      type: "list",
      of: { type: "path" },
      default: [],
      summary:
        "Folders of packages with `.msg` files, for types that a ROS 2 bag defines wrongly or not at all.",
    },
  },
  check: ({ path }) =>
    path.length > 0 && path.every((each) => each !== "-" && !looksLikeUrl(each))
      ? []
      : [{ param: "path", message: "A bag is read from a file or a folder, and not from a pipe or a URL." }],
  access: ({ path, definitions }) =>
    [...path, ...definitions].map((each) => `read:${basename(each) === METADATA ? dirname(each) : each}`),
  read(context) {
    // Claimed now, so that no writer can empty a file before its first message is read.
    for (const path of context.params.path) context.onClose(claimInput(path, context.node));
    return (async function* (): AsyncGenerator<Batch> {
      const [{ Bag }, { readTopic }] = await Promise.all([import("./bag.ts"), import("./read-topic.ts")]);
      const bag = new Bag();
      context.onClose(() => bag.close());
      try {
        yield* readTopic(bag, context.params, context);
      } catch (error) {
        // A run that is stopped closes the bag under its reader.
        if (!bag.isClosed) throw error;
      }
    })();
  },
});
