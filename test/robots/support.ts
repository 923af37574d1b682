import { McapWriter, TempBuffer } from "@mcap/core";
import { bagIn } from "../../src/connectors/ros/bag/bag-in.ts";
import { connectorContext } from "../support/connector.ts";

/** All that bag-in gives and says for one topic. */
export async function readBag(path, topic, more = {}) {
  const params = { path: [path].flat(), topic, time: "stamp", frames: true, definitions: [], ...more };
  const { context, told, close } = connectorContext(params);
  const rows = [];
  try {
    for await (const { times, values } of bagIn.read(context))
      rows.push(...values.map((value, index) => ({ time: times[index], value })));
  } finally {
    await close();
  }
  return { rows, ...told };
}

const SEPARATOR = `\n${"=".repeat(80)}\nMSG: `;
export const READING = {
  type: "rover/msg/Reading",
  definition: `std_msgs/Header header\nint32 level${SEPARATOR}std_msgs/Header\nbuiltin_interfaces/Time stamp\nstring frame_id`,
  /** In CDR, with an empty frame_id. */
  encode(sec, level) {
    return Buffer.from(Int32Array.of(0x100, sec, 0, 1, 0, level).buffer);
  },
};

/** An MCAP bag with the one topic /a. Each message is its time of logging in seconds, and its bytes. */
export async function mcapOf(messages, options = {}) {
  const {
    type = READING.type,
    definition = READING.definition,
    schema = "ros2msg",
    encoding = "cdr",
  } = options;
  const writable = new TempBuffer();
  const writer = new McapWriter({ writable, chunkSize: 200, ...options.writer });
  await writer.start({ profile: "ros2", library: "test" });
  const schemaId = await writer.registerSchema({
    name: type,
    encoding: schema,
    data: Buffer.from(definition),
  });
  const channel = { schemaId, topic: "/a", messageEncoding: encoding, metadata: new Map() };
  const channelId = await writer.registerChannel(channel);
  for (const [sequence, [second, data]] of messages.entries()) {
    const logTime = BigInt(second) * 10n ** 9n;
    await writer.addMessage({ channelId, sequence, logTime, publishTime: logTime, data });
  }
  await writer.end();
  return Buffer.from(writable.get());
}
