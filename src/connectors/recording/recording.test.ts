import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { McapIndexedReader } from "@mcap/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { folderWith } from "../../../test/support/command.ts";
import { decodeValue, encodeValue } from "./format.ts";
import { playBack } from "./playback.ts";
import { scanRecording } from "./scan.ts";
import { RecordingWriter } from "./writer.ts";

function recordingOf(chunks) {
  const parts = [];
  const writer = new RecordingWriter((bytes) => parts.push(Buffer.from(bytes)));
  writer.describe({ workflow: "test", sensors: ["a", "b"], plan: {} });
  for (const chunk of chunks) {
    for (const { sensor = "a", port = "out", time, value } of chunk) writer.add(sensor, port, time, value);
    writer.flush();
  }
  writer.end();
  return Buffer.concat(parts);
}

function rowsIn(recording, sensor) {
  return [...playBack(recording, sensor, ["out", "side"])].flatMap(({ times, values, ports }) =>
    values.map((value, index) => ({ sensor, port: ports[index], time: times[index], value })),
  );
}

const roundTrip = (value) => decodeValue(Buffer.from(encodeValue(value)[1]));

test("any data comes back exactly", () => {
  const key = fc.oneof(fc.string(), fc.constantFrom("$type", "__proto__", "toJSON", "value"));
  const kinds = { withBigInt: true, withDate: true, withMap: true, withSet: true, withTypedArray: true };
  const anything = fc.anything({ key, stringUnit: "binary", maxDepth: 3, maxKeys: 4, ...kinds });
  fc.assert(
    fc.property(anything, (value) => void expect(roundTrip(value)).toEqual(value)),
    { seed: 1, numRuns: 500 },
  );
  const odd = [
    -0,
    Number.NaN,
    "\ud800",
    Buffer.from("hi"),
    new Float64Array([1, 2, 3]).subarray(1),
    new Uint8Array(),
  ];
  expect(roundTrip(odd)).toStrictEqual(odd);
});

test("what is not data is refused", () => {
  const loop = [];
  loop.push(loop);
  expect(() => encodeValue(loop)).toThrow(/holds itself/);
  expect(() => encodeValue({ run() {} })).toThrow(/holds a function/);
});

test("playback is the stable sort of what arrived", () => {
  const file = join(folderWith(), "a.mcap");
  const time = fc.oneof(fc.integer({ min: -3, max: 6 }), fc.constant(Number.MAX_SAFE_INTEGER));
  const row = fc.record({
    sensor: fc.constantFrom("a", "b"),
    port: fc.constantFrom("out", "side"),
    time,
    value: fc.nat(),
  });
  const sorts = fc.property(fc.array(fc.array(row)), (chunks) => {
    writeFileSync(file, recordingOf(chunks));
    const expected = chunks.flat().filter(({ sensor }) => sensor === "a");
    expect(rowsIn(scanRecording(file), "a")).toEqual(expected.sort((a, b) => a.time - b.time));
  });
  fc.assert(sorts, { seed: 1 });
});

test("a cut at any byte keeps every whole object before it", () => {
  const file = join(folderWith(), "a.mcap");
  const values = ["one", "two", "three", "four"];
  const rows = values.map((value, time) => ({ time, value }));
  const whole = recordingOf([rows.slice(0, 2), rows.slice(2)]);
  const manifestEnd = whole.indexOf("{}}") + 3;
  for (let length = 0; length < whole.length; length++) {
    const kept = whole.subarray(0, length);
    writeFileSync(file, kept);
    if (length < manifestEnd) {
      expect(() => scanRecording(file)).toThrow(/is empty|not an MCAP|cut off before/);
      continue;
    }
    const recording = scanRecording(file);
    expect(recording.flaw.kind).toBe("cut");
    expect(rowsIn(recording, "a").map(({ value }) => value)).toEqual(
      values.filter((value) => kept.includes(`"${value}"`)),
    );
  }
});

test("a later format is refused by its number", () => {
  const bytes = recordingOf([]);
  bytes.write("2", bytes.indexOf("version") + 11);
  expect(() => scanRecording(join(folderWith({ a: bytes }), "a"))).toThrow(
    /has format 2, and this Tutti reads format 1/,
  );
});

test("MCAP's own indexed reader reads the file", async () => {
  const bytes = recordingOf([
    [{ time: 2, value: { x: 1 } }],
    [{ sensor: "b", port: "side", time: 1, value: 5 }],
  ]);
  const read = async (offset, size) => bytes.subarray(Number(offset), Number(offset + size));
  const reader = await McapIndexedReader.Initialize({
    readable: { size: async () => BigInt(bytes.length), read },
  });
  const messages = [];
  for await (const { channelId, logTime, data } of reader.readMessages({ validateCrcs: true })) {
    messages.push([reader.channelsById.get(channelId).topic, logTime, String(Buffer.from(data))]);
  }
  expect(messages).toEqual([
    ["b.side", 1000n, "5"],
    ["a", 2000n, '{"x":1}'],
  ]);
  expect(reader.statistics).toMatchObject({
    messageCount: 2n,
    messageStartTime: 1000n,
    messageEndTime: 2000n,
  });
});
