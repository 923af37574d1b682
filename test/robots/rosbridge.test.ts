import { Encoder } from "cbor-x";
import { expect, test } from "vitest";
import { loadJpeg } from "../../src/connectors/containers/jpeg.ts";
import { misfitOf } from "../../src/connectors/ros/bridge/misfit.ts";
import { rosIn, rosOut } from "../../src/connectors/ros/bridge/operators.ts";
import { pictureOf } from "../../src/connectors/ros/images.ts";
import { eventually, startActuator, startFlow, startSensor } from "../devices/support.ts";
import { jsonLines } from "../support/command.ts";
import { connectorContext } from "../support/connector.ts";
import { startRosbridge } from "./rosbridge.ts";

const TWIST = "geometry_msgs/msg/Twist";
const headerAt = (ms) => ({
  stamp: { sec: 50 + Math.floor(ms / 1e3), nanosec: (ms % 1e3) * 1e6 },
  frame_id: "",
});

async function listen(params = {}) {
  const robot = await startRosbridge(["/a"]);
  const usual = {
    url: robot.url,
    topic: "/a",
    time: "stamp",
    format: "json",
    frames: true,
    maxBytes: 2 ** 26,
  };
  const { context, told } = connectorContext({ ...usual, ...params }, { live: true });
  await rosIn.listen(context);
  await eventually(() => expect(robot.subscriptions.size).toBe(1));
  const values = async (count) => {
    await eventually(() => expect(told.emitted).toHaveLength(count));
    return told.emitted.map(({ value }) => value);
  };
  return { robot, told, values };
}

async function publishAll(type, values, params = {}) {
  const robot = await startRosbridge();
  const { context, told } = connectorContext({ url: robot.url, topic: "/a", type, latch: false, ...params });
  const resource = await rosOut.open(context);
  for (const value of values) await rosOut.process(value, { resource, wallTime: 7_000_001 });
  await rosOut.close(resource);
  return { ...robot, told };
}

function fragmentsOf(msg, size) {
  // Python's ujson escapes each slash, of which base64 has many.
  const text = JSON.stringify({ op: "publish", topic: "/a", msg }).replaceAll("/", "\\/");
  const total = Math.ceil(text.length / size);
  return Array.from({ length: total }, (_, num) =>
    JSON.stringify({ op: "fragment", id: "0", data: text.slice(num * size, (num + 1) * size), num, total }),
  );
}

test("ros-in waits for a topic that comes later, and subscribes again after a cut", async () => {
  const robot = await startRosbridge();
  const run = startSensor("ros-in", { url: robot.url, topic: "/odom", throttle: "20ms" });
  await run.waitFor("stderr", /Nothing has come on \/odom yet/);
  robot.known.add("/odom");
  for (const data of [1, 2]) {
    await eventually(() => expect(robot.subscriptions.size).toBe(1));
    robot.publish("/odom", { data });
    await eventually(() => expect(run.values()).toHaveLength(data));
    robot.cut();
  }
  expect((await run.interrupt()).stderr).toMatch(/lost the connection[\s\S]*back on/);
  expect(run.values()).toEqual([{ data: 1 }, { data: 2 }]);
  expect(robot.heard[0]).toEqual({ op: "subscribe", id: "device", topic: "/odom", throttle_rate: 20 });
});

test("two topics fuse by their stamps, though the robot's clock is a simulator's", async () => {
  const robot = await startRosbridge(["/pose", "/imu"]);
  const topic = (name) => ({ use: "ros-in", with: { url: robot.url, topic: name, lateness: "1min" } });
  const run = startFlow({
    pose: topic("/pose"),
    imu: topic("/imu"),
    both: { from: ["pose", "imu"], window: "200ms", match: "between" },
    out: { use: "log-out", from: "both" },
    seen: { use: "log-out", from: "imu" },
    led: { use: "log-out", from: "pose" },
  });
  await eventually(() => expect(robot.subscriptions.size).toBe(2));
  for (const ms of [100, 200]) robot.publish("/pose", { header: headerAt(ms) });
  for (const ms of [50, 100, 150, 250]) robot.publish("/imu", { header: headerAt(ms), ms });
  await eventually(() => expect(run.values()).toHaveLength(6));
  const { stdout, stderr } = await run.interrupt();
  const fused = jsonLines(stdout).filter(({ value }) => value.imu);
  expect(fused.map(({ time, value }) => [time, value.imu.map(({ ms }) => ms)])).toEqual([
    [50_100_000, [50, 100]],
    [50_200_000, [150]],
  ]);
  expect(stderr).toMatch(/behind this machine's clock.*time: arrival/);
});

test("ROS 1's times have ROS 2's names, and a stamp of 0 counts as none", async () => {
  const { robot, told } = await listen();
  for (const secs of [9, 0]) robot.publish("/a", { header: { stamp: { secs, nsecs: secs * 1e3 } } });
  await eventually(() => expect(told.emitted.map(({ time }) => time)).toEqual([9_000_009, undefined]));
  expect(told.emitted[0].value).toEqual({ header: { stamp: { sec: 9, nanosec: 9_000 } } });
});

test("pictures come whole from fragments, and keep their place among other messages", async () => {
  const { robot, told, values } = await listen();
  const frame = { width: 1_920, height: 1_080, format: "gray8", data: Buffer.alloc(1_920 * 1_080, 255) };
  const { format, data, ...sides } = frame;
  const header = headerAt(0);
  const jpeg = Buffer.from((await loadJpeg()).encode(frame, 85)).toString("base64");
  const raw = {
    header,
    ...sides,
    encoding: "mono8",
    is_bigendian: 0,
    step: 1_920,
    data: data.toString("base64"),
  };
  robot.publish("/a", { header, format: "jpeg", data: jpeg });
  robot.publish("/a", { header, format: "jpeg", data: "AAAA" });
  robot.publish("/a", { data: 1 });
  robot.send("/a", ...fragmentsOf(raw, 1e6));
  const [first, second, third] = await values(3);
  expect([data.equals(first.data), second, data.equals(third.data)]).toEqual([true, { data: 1 }, true]);
  expect(told.drops).toEqual([
    { reason: "unreadable", message: expect.stringMatching(/neither JPEG nor PNG/) },
  ]);
});

test("what cannot be read is counted once, and what follows is read", async () => {
  const { robot, told, values } = await listen({ maxBytes: 1_000 });
  const parts = fragmentsOf({ data: "x".repeat(100) }, 30);
  robot.send(
    "/a",
    ...parts.toSpliced(1, 1),
    ...parts.slice(0, -1),
    ...fragmentsOf({ data: "x".repeat(2_000) }, 300),
  );
  robot.send(
    "/a",
    "<html>",
    `{"op":"publish","topic":"/a","msg":{"a":${"[".repeat(300)}${"]".repeat(300)}}}`,
  );
  robot.send(
    "/a",
    '{"op":"status","level":"error","msg":"no such type"}',
    '{"op":"publish","topic":"/b","msg":{}}',
  );
  robot.send(
    "/a",
    '{"op":"publish","topic":"/a","msg":{"ranges":[1,Infinity,NaN],"id":18446744073709551615}}',
  );
  expect(await values(1)).toEqual([{ ranges: [1, null, null], id: "18446744073709551615" }]);
  expect(told.drops.map(({ message }) => message)).toEqual(
    [/one of its fragments/, /last fragments/, /over maxBytes/, /JSON/, /nested/].map((text) =>
      expect.stringMatching(text),
    ),
  );
  expect(told.warnings).toEqual(["rosbridge says: no such type"]);
});

test("CBOR keeps bytes and infinities", async () => {
  const { robot, values } = await listen({ format: "cbor" });
  const msg = {
    ranges: Float32Array.of(1.5, Infinity),
    bytes: Buffer.of(1, 2),
    many: new Float32Array(5_000),
  };
  robot.send("/a", new Encoder({ useRecords: false }).encode({ op: "publish", topic: "/a", msg }));
  expect(await values(1)).toEqual([{ ranges: [1.5, Infinity], bytes: [1, 2], many: msg.many }]);
  expect(robot.heard[0].compression).toBe("cbor");
});

test("ros-out advertises on each connection, sends nothing stale, and stops the robot at the end", async () => {
  const robot = await startRosbridge();
  const run = startActuator("ros-out", { url: robot.url, topic: "/cmd_vel", type: TWIST, last: {} });
  const drive = (x) => ({ linear: { x } });
  run.send(drive(1));
  await eventually(() => expect(robot.published).toEqual([drive(1)]));
  robot.cut();
  await run.waitFor("stderr", /back on/);
  run.send(drive(2), { linear: { X: 3 } });
  const { status, stderr } = await run.finish();
  expect([status, robot.published]).toEqual([0, [drive(1), drive(2), { linear: { X: 3 } }, {}]]);
  expect(stderr).toMatch(/will discard .*no member linear.X. Did you mean "x"/);
  expect(robot.heard[0]).toMatchObject({ op: "advertise", topic: "/cmd_vel", type: TWIST, latch: false });
});

test("a latched message is sent again on a new connection", async () => {
  const robot = await startRosbridge();
  const run = startActuator("ros-out", {
    url: robot.url,
    topic: "/mode",
    type: "std_msgs/String",
    latch: true,
  });
  run.send("dance");
  await eventually(() => expect(robot.published).toHaveLength(1));
  robot.cut();
  await eventually(() => expect(robot.published).toEqual([{ data: "dance" }, { data: "dance" }]));
});

test("a latched message is not sent again while another peer may have the node", async () => {
  const robot = await startRosbridge();
  let isAllowed = true;
  const params = { url: robot.url, topic: "/mode", type: "std_msgs/String", latch: true };
  let refusals = 0;
  const mayAct = () => {
    if (!isAllowed) refusals++;
    return isAllowed;
  };
  const { context } = connectorContext(params, { live: true, mayAct });
  const resource = await rosOut.open(context);
  await eventually(() => expect(robot.heard).toHaveLength(1));
  rosOut.process("dance", { resource, wallTime: 0 });
  await eventually(() => expect(robot.published).toHaveLength(1));
  isAllowed = false;
  robot.cut();
  await eventually(() => expect(refusals).toBeGreaterThan(3));
  expect(robot.published).toHaveLength(1);
  isAllowed = true;
  await eventually(() => expect(robot.published).toHaveLength(2));
  await rosOut.close(resource);
});

test("times go out by the names of the type's own ROS", async () => {
  const value = { header: headerAt(5), point: { x: 1 } };
  expect((await publishAll("geometry_msgs/msg/PointStamped", [value])).published).toEqual([value]);
  const { published, told } = await publishAll("geometry_msgs/PointStamped", [value]);
  expect([published[0].header.stamp, told.warnings]).toEqual([{ secs: 50, nsecs: 5e6 }, []]);
});

test("a frame goes out as an image, and as nothing else", async () => {
  const frame = { width: 8, height: 8, format: "rgb24", data: new Uint8Array(192).fill(128) };
  for (const type of ["sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"]) {
    const { published, told } = await publishAll(type, [frame]);
    expect([published[0].header.stamp, told.warnings]).toEqual([{ sec: 7, nanosec: 1_000 }, []]);
    expect(await pictureOf(published[0])).toEqual(frame);
  }
  await expect(publishAll(TWIST, [frame])).rejects.toThrow(/A frame needs the type/);
});

test.each([
  [TWIST, { linear: { x: Number.NaN } }, "linear.x must be a finite number"],
  [TWIST, { linear: 1 }, "linear must be a record"],
  ["std_msgs/msg/UInt8", { data: 256 }, "data must be a whole number that fits uint8"],
  ["std_msgs/Int32", { data: 1.5 }, "data must be a whole number that fits int32"],
  ["sensor_msgs/msg/Imu", { orientation_covariance: [1] }, "orientation_covariance must have 9 items"],
  ["sensor_msgs/JointState", { name: ["a", 1] }, "each item of name must be text"],
  ["std_msgs/Header", { seq: 1 }, undefined],
  ["rover/msg/Own", { any: 1 }, undefined],
])("as a %s, %j is judged", (type, message, misfit) => {
  expect(misfitOf(message, type)).toBe(misfit);
});

test("check names a wrong address, topic or type", () => {
  const mistakes = rosOut.check({ url: "http://127.0.0.1", topic: "/a b", type: "Twist" });
  expect(mistakes.map(({ param }) => param)).toEqual(["url", "topic", "type"]);
});
