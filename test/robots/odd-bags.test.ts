import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { folderWith, tutti } from "../support/command.ts";
import { lacksPythonModules, python } from "../support/python.ts";
import { mcapOf, READING, readBag } from "./support.ts";

const saved = (bytes) => join(folderWith({ "a.mcap": bytes }), "a.mcap");
/** Each is the second of logging, the stamp's second, and a level. */
const readings = (rows, options) =>
  mcapOf(
    rows.map(([logged, stamp, level]) => [logged, READING.encode(stamp, level)]),
    options,
  );
const levelsOf = ({ rows }) => rows.map(({ time, value }) => [time / 1e6, value.level]);

test("a split bag is the stable sort of its messages, by either time", async () => {
  const second = fc.integer({ min: 1_000, max: 1_012 });
  const files = fc.array(fc.array(fc.tuple(second, second, fc.nat(999)), { minLength: 1 }), {
    minLength: 1,
    maxLength: 12,
    size: "medium",
  });
  const sorts = fc.asyncProperty(files, fc.boolean(), async (parts, useChunks) => {
    const written = await Promise.all(parts.map((rows) => readings(rows, { writer: { useChunks } })));
    const folder = folderWith(Object.fromEntries(written.map((bytes, index) => [`a_${index}.mcap`, bytes])));
    for (const [column, time] of ["logged", "stamp"].entries()) {
      const expected = parts.flat().map((row) => [row[column], row[2]]);
      expect(levelsOf(await readBag(folder, "/a", { time }))).toEqual(expected.sort(([a], [b]) => a - b));
    }
  });
  await fc.assert(sorts, { seed: 1, numRuns: 20 });
});

test.each([
  [
    "were never set",
    [
      [500, 0, 1],
      [501, 0, 2],
    ],
    [500, 501],
    undefined,
  ],
  [
    "are set only in some",
    [
      [500, 499, 1],
      [501, 0, 2],
    ],
    [499, 501],
    /1 of \/a's messages have no stamp/,
  ],
  [
    "count from a simulator's zero",
    [
      [500, 0, 1],
      [501, 1, 2],
    ],
    [0, 1],
    /behind the recorder's clock/,
  ],
  [
    "start again",
    [
      [500, 509, 1],
      [501, 501, 2],
    ],
    [501, 509],
    /go back by 8s.*time: logged/,
  ],
])("stamps that %s", async (_, rows, times, remark) => {
  const read = await readBag(saved(await readings(rows)), "/a");
  expect(levelsOf(read).map(([time]) => time)).toEqual(times);
  expect([...read.notes, ...read.warnings]).toEqual(remark ? [expect.stringMatching(remark)] : []);
});

test("a missing part and an empty last one are named", async () => {
  const folder = folderWith({
    "a_0.mcap": await readings([[500, 500, 1]]),
    "a_2.mcap": "",
    "metadata.yaml": "rosbag2_bagfile_information:\n  relative_file_paths: [a_0.mcap, a_1.mcap]",
  });
  const read = await readBag(folder, undefined, { offset: -1e6 });
  expect(levelsOf(read)).toEqual([[499, 1]]);
  expect(read.warnings).toEqual(
    [/a_1.mcap is missing/, /a_2.mcap was cut off/].map((text) => expect.stringMatching(text)),
  );
});

test("a message that does not fit its type is counted, and the rest are read", async () => {
  const whole = READING.encode(500, 1);
  const { rows, drops } = await readBag(
    saved(
      await mcapOf([
        [500, whole.subarray(0, 18)],
        [501, whole],
      ]),
    ),
    "/a",
  );
  expect(rows).toHaveLength(1);
  expect(drops).toEqual([
    { reason: "unreadable", message: expect.stringMatching(/Message 1 of \/a .*do not fit/) },
  ]);
});

test("a type comes from IDL, from the standard ones, or from a folder", async () => {
  const part = (name, body) => {
    const [owner, type] = name.split("/");
    return `${"=".repeat(80)}\nIDL: ${owner}/msg/${type}\nmodule ${owner} { module msg { struct ${type} { ${body} }; }; };\n`;
  };
  const idl = [
    part("rover/Reading", "std_msgs::msg::Header header; int32 level;"),
    part("std_msgs/Header", "builtin_interfaces::msg::Time stamp; string frame_id;"),
    part("builtin_interfaces/Time", "int32 sec; uint32 nanosec;"),
  ].join("");
  const rows = [
    { time: 499e6, value: { header: { stamp: { sec: 499, nanosec: 0 }, frame_id: "" }, level: 7 } },
  ];
  const bagWith = async (options) => saved(await readings([[500, 499, 7]], options));
  expect((await readBag(await bagWith({ schema: "ros2idl", definition: idl }), "/a")).rows).toEqual(rows);

  const undefinedType = await bagWith({ schema: "", definition: "" });
  await expect(readBag(undefinedType, "/a")).rejects.toThrow(/needs the type rover\/Reading.*definitions/s);
  const source = folderWith({
    "rover/msg/Reading.msg": "\ufeff# Ours\r\nstd_msgs/Header header\r\nint32 level\r\n",
  });
  for (const folder of [source, join(source, "rover")])
    expect((await readBag(undefinedType, "/a", { definitions: [folder] })).rows).toEqual(rows);
});

test.each([
  ["a type that holds itself", { definition: "rover/Reading again" }, /holds itself/],
  ["a list too long to make", { definition: "std_msgs/Empty[900000000] all" }, /more than 1000000 members/],
  ["another encoding", { encoding: "protobuf" }, /encoded as protobuf/],
])("%s is refused", async (_, options, message) => {
  await expect(readBag(saved(await readings([[1, 1, 1]], options)), "/a")).rejects.toThrow(message);
});

test("mistakes name their cause, with status 2", async () => {
  const cwd = folderWith({
    "a.mcap": await readings([[1, 1, 1]]),
    "text.bag": "t,x\n1,2\n",
    "flow.yaml": "nodes:\n  a: { use: bag-in, with: { path: a.mcap } }",
  });
  for (const [setting, message] of [
    ["a.topic=/b", /a.mcap: This bag has no topic \/b.\s+Did you mean "\/a"/],
    ["a.path=text.bag", /text.bag: This is not a bag/],
    ["a.path=none.bag", /none.bag/],
  ]) {
    const { status, stderr } = await tutti(["run", "flow.yaml", "--set", setting], { cwd });
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  }
});

test("reading a bag leaves the process's handlers of errors alone", async () => {
  const counts = () => ["uncaughtException", "unhandledRejection"].map((name) => process.listenerCount(name));
  const before = counts();
  await (await import("../../src/connectors/containers/jpeg.ts")).loadJpeg();
  await expect(readBag(saved("#ROSBAG V2.0\n"), "/a")).rejects.toThrow(/no whole message/);
  expect(counts()).toEqual(before);
});

test.skipIf(lacksPythonModules("sqlite3"))(
  "an old .db3 that a crash left keeps the rows in its log",
  async () => {
    const folder = folderWith();
    const texts = await python(new URL("write_crashed_db3.py", import.meta.url), folder);
    const { rows, warnings } = await readBag(folder, "/chatter");
    expect([rows.map(({ value }) => value.data), warnings]).toEqual([texts, []]);
  },
);
