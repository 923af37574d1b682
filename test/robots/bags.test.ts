import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { folderWith, jsonLines, tutti } from "../support/command.ts";
import { lacksSharedData, sharedData } from "../support/needs.ts";
import { lacksPythonModules, python } from "../support/python.ts";
import { fusionOf } from "./fusion.ts";
import { readBag } from "./support.ts";

const READER = new URL("read_bag.py", import.meta.url);
const WRITER = new URL("write_bags.py", import.meta.url);
const lacksRosbags = lacksPythonModules("rosbags", "scipy");

/** By its stamps and as it was logged, each topic must be what rosbags read. */
async function expectTopics(path, topics) {
  for (const [topic, messages] of Object.entries(topics)) {
    if (messages.every(({ value }) => value === null)) {
      await expect(readBag(path, topic)).rejects.toThrow(/No message of .* can be read/);
      continue;
    }
    const timed = (timeOf) =>
      messages.map((each) => ({ time: timeOf(each), value: each.value })).sort((a, b) => a.time - b.time);
    const stampOf = ({ logged, value: { header } }) =>
      header?.stamp.sec ? header.stamp.sec * 1e6 + Math.floor(header.stamp.nanosec / 1e3) : logged;
    const [stamped, logged] = [
      await readBag(path, topic, { frames: false }),
      await readBag(path, topic, { frames: false, time: "logged" }),
    ];
    // As text, so that the order of members counts too.
    expect(JSON.stringify(stamped.rows), topic).toBe(JSON.stringify(timed(stampOf)));
    expect(JSON.stringify(logged.rows), topic).toBe(JSON.stringify(timed((each) => each.logged)));
    expect([stamped.drops, stamped.warnings]).toEqual([[], []]);
  }
}

describe.skipIf(lacksSharedData())("public bags", () => {
  const pathOf = (name) => sharedData(`bags/${name}`);

  test.skipIf(lacksRosbags)("give the values that rosbags reads", async () => {
    const paths = ["example.bag", "talker.mcap", "talker.db3"].map(pathOf);
    const bags = await python(READER, ...paths);
    expect(bags.map((topics) => Object.values(topics).flat().length)).toEqual([8_647, 20, 20]);
    for (const [index, path] of paths.entries()) await expectTopics(path, bags[index]);
  });

  test("are listed by inspect", async () => {
    const { status, stdout } = await tutti(["inspect", pathOf("example.bag")]);
    expect(status).toBe(0);
    expect(stdout).toMatch(/^Messages +8647$/m);
    expect(stdout).toMatch(/^\/turtle2\/pose +turtlesim\/Pose +1344 +62\.\d+ Hz +0 +logged$/m);
    // Two publishers send together.
    expect(stdout).toMatch(/^\/tf +tf\/tfMessage +2688 +125 Hz +0 +logged$/m);
    // This file's definition of the type is a stub.
    expect((await tutti(["inspect", pathOf("talker.db3")])).stdout).toMatch(/of \/rosout cannot be read/);
  });
});

describe.skipIf(lacksRosbags)("a drive that rosbags wrote", () => {
  const KINDS = [
    ...["ros1", "ros1-bz2", "ros1-lz4"],
    ...["mcap", "mcap-storage", "mcap-file", "db3", "db3-file", "db3-message"],
  ];
  let [folder, fused] = [];
  const pathOf = (kind) => join(folder, kind.startsWith("ros1") ? `${kind}.bag` : kind);
  const fileOf = (kind) => {
    const path = pathOf(kind);
    return path.endsWith(".bag")
      ? path
      : join(
          path,
          readdirSync(path).find((name) => name !== "metadata.yaml"),
        );
  };
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "tutti-"));
    fused = await python(WRITER, folder, 2, 16, ...KINDS);
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  test("gives the values that rosbags reads, however it is stored", async () => {
    const bags = await python(READER, ...KINDS.map(pathOf));
    for (const [index, kind] of KINDS.entries()) {
      expect(Object.keys(bags[index]).sort()).toEqual(["/camera", "/imu", "/pose", "/status"]);
      await expectTopics(pathOf(kind), bags[index]);
    }
  });

  test.each(["ros1-lz4", "mcap-storage", "db3"])("as %s, fuses as SciPy does", async (kind) => {
    const cwd = folderWith({ "flow.json": fusionOf(pathOf(kind)) });
    const { status, stdout, stderr } = await tutti(["run", "flow.json", "--quiet"], { cwd });
    expect([status, stderr]).toEqual([0, ""]);
    const results = jsonLines(stdout);
    expect(results.map(({ time }) => time)).toEqual(fused.map(({ time }) => time));
    for (const [index, { value }] of results.entries()) {
      const { imu, position, orientation } = fused[index];
      const near = (numbers, sign = 1) => numbers.map((number) => expect.closeTo(sign * number, 11));
      expect([value.pixel, value.imu]).toEqual([[index, 2, 1], imu]);
      expect(Object.values(value.pose.position)).toEqual(near(position));
      // A quaternion and its negative are one rotation.
      const sign = Math.sign(value.pose.orientation.w * orientation[3]);
      expect(Object.values(value.pose.orientation)).toEqual(near(orientation, sign));
    }
  });

  test("is described by inspect", async () => {
    const { stdout } = await tutti(["inspect", pathOf("db3-file"), "--json"]);
    const { format, messages, topics } = JSON.parse(stdout);
    expect([format, messages]).toEqual(["db3", 472]);
    expect(topics).toMatchObject([
      {
        topic: "/camera",
        type: "sensor_msgs/msg/Image",
        messages: 20,
        timedBy: "stamp",
        time: { rateHz: 10 },
      },
      { topic: "/imu", messages: 400, outOfOrder: 0, time: { rateHz: 200, gaps: { count: 0 } } },
      { topic: "/pose", messages: 50, outOfOrder: 5 },
      { topic: "/status", messages: 2, problem: null },
    ]);
  });

  test.each(["ros1", "ros1-bz2", "ros1-lz4", "mcap", "db3", "db3-file"])(
    "as %s and cut off, gives what is whole and says so",
    async (kind) => {
      const whole = readFileSync(fileOf(kind));
      const { rows } = await readBag(fileOf(kind), "/imu");
      const path = join(folderWith(), "cut");
      const counts = [];
      for (const length of [0.8, 0.9]
        .map((share) => Math.floor(share * whole.length))
        .concat(whole.length - 1)) {
        writeFileSync(path, whole.subarray(0, length));
        const cut = await readBag(path, "/imu");
        expect(cut.warnings).toEqual([
          expect.stringMatching(/was cut off at byte \d+. Reading the \d+ whole/),
        ]);
        expect(JSON.stringify(cut.rows)).toBe(JSON.stringify(rows.slice(0, cut.rows.length)));
        counts.push(cut.rows.length);
      }
      expect(counts).toEqual(counts.toSorted((a, b) => a - b));
      expect(counts[0]).toBeGreaterThan(200);
    },
  );

  test.each(["ros1", "mcap"])("as %s, loses only the message that a cut runs through", async (kind) => {
    const whole = readFileSync(fileOf(kind));
    const marker = Buffer.from(Float64Array.of(300, 0.5, -0.25).buffer);
    const cwd = folderWith({
      cut: whole.subarray(0, whole.indexOf(marker)),
      "flow.json": {
        nodes: {
          imu: { use: "bag-in", with: { path: "cut", topic: "imu" } },
          out: { use: "log-out", from: "imu" },
        },
      },
    });
    const { status, stdout, stderr } = await tutti(["run", "flow.json", "--quiet"], { cwd });
    expect([status, jsonLines(stdout).length]).toEqual([0, 300]);
    expect(stderr).toMatch(/warning: .*cut was cut off at byte/);
  });

  test("with a damaged chunk, gives the rest and counts the loss", async () => {
    const bytes = readFileSync(fileOf("ros1-bz2"));
    bytes[bytes.indexOf("BZh", bytes.length / 2) + 200] ^= 0x55;
    const path = join(folderWith({ "a.bag": bytes }), "a.bag");
    const { rows, warnings, drops } = await readBag(path, "/imu");
    expect(warnings).toEqual([expect.stringMatching(/damaged at byte \d+ .*left out/)]);
    expect([rows.length > 300, drops.length > 0, rows.length + drops.length]).toEqual([true, true, 400]);
    expect(rows.at(-1).value.angular_velocity.x).toBe(399);
    expect(await tutti(["inspect", path])).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/damaged/),
    });
  });

  test("is left as it was", async () => {
    const copy = join(folderWith(), "bag");
    cpSync(pathOf("db3-file"), copy, { recursive: true });
    await readBag(join(copy, "metadata.yaml"), "/imu");
    expect(readdirSync(copy).sort()).toEqual(["db3-file.db3.zstd", "metadata.yaml"]);
  });
});
