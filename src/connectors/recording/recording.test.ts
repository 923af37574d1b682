import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { McapIndexedReader, McapWriter, TempBuffer } from "@mcap/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { folderWith } from "../../../test/support/command.ts";
import { seededRandom } from "../../core/random.ts";
import { compressZstd, DECOMPRESSORS } from "../containers/compression.ts";
import { loadJpeg } from "../containers/jpeg.ts";
import { decodeValue } from "./decode.ts";
import { encodeValue } from "./encode.ts";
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

function roundTrip(value) {
  const { form, data } = encodeValue(value, 5, "a");
  return decodeValue(form, Buffer.from(data));
}

const decompressHandlers = {
  zstd: (bytes, size) => Buffer.from(DECOMPRESSORS.get("zstd")(bytes, Number(size))),
};
const indexedReader = (bytes) =>
  McapIndexedReader.Initialize({ readable: new TempBuffer(bytes), decompressHandlers });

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
      values.filter((value) => kept.includes(`"${value}"}`)),
    );
  }
});

test("a later format is refused by its number", () => {
  const bytes = recordingOf([]);
  bytes.write("3", bytes.indexOf("version") + 11);
  expect(() => scanRecording(join(folderWith({ a: bytes }), "a"))).toThrow(
    /has format 3, and this Tutti reads formats 1 and 2/,
  );
});

test("MCAP's own indexed reader reads the file", async () => {
  const bytes = recordingOf([
    [{ time: 2, value: { x: 1 } }],
    [{ sensor: "b", port: "side", time: 1, value: 5 }],
  ]);
  const reader = await indexedReader(bytes);
  const messages = [];
  for await (const { channelId, logTime, data } of reader.readMessages({ validateCrcs: true })) {
    messages.push([reader.channelsById.get(channelId).topic, logTime, String(Buffer.from(data))]);
  }
  expect(messages).toEqual([
    ["b.side", 1000n, '{"value":5}'],
    ["a", 2000n, '{"x":1}'],
  ]);
  expect(reader.statistics).toMatchObject({
    messageCount: 2n,
    messageStartTime: 1000n,
    messageEndTime: 2000n,
  });
});

const FRAME = { width: 2, height: 1, format: "rgb24", data: Uint8Array.of(1, 2, 3, 10, 254, 255) };

test.each([
  ["frame", FRAME],
  ["frame", { label: "x", data: Buffer.of(1, 2), format: "gray8", height: 2, width: 1, z: Int8Array.of(4) }],
  ["packed", { ...FRAME, width: 3 }],
  ["sound", { rate: 8000, channels: [Float32Array.of(0.5, -1), Float32Array.of(0, 2 ** -15)] }],
  ["sound", { channels: [Float32Array.of(0.1, -0, Number.NaN, 1, 7)], rate: 44_100.5 }],
  ["sound", { rate: 8000, channels: [new Float32Array(0)] }],
  ["wrapped", { $type: "own", value: 1 }],
  ["wrapped", undefined],
  ["record", { value: 1 }],
])("a %s comes back exactly, to the order of its members", (form, value) => {
  expect(encodeValue(value, -5, "a").form).toBe(form);
  expect(roundTrip(value)).toStrictEqual(value);
  expect(Object.keys(roundTrip(value) ?? {})).toEqual(Object.keys(value ?? {}));
});

test.each(["rgb24", "gray8"])("a lossy %s frame keeps its shape, and nearly its pixels", async (format) => {
  const jpeg = await loadJpeg();
  const depth = format === "rgb24" ? 3 : 1;
  const data = Uint8Array.from({ length: 81 * 65 * depth }, (_, at) => 60 * (at % depth) + at / depth / 81);
  const frame = { width: 81, height: 65, format, data, label: "x" };
  const toJpeg = (each) => jpeg.encode(each, 85);
  const stored = encodeValue(frame, 0, "a", toJpeg);
  const back = decodeValue(stored.form, Buffer.from(stored.data), jpeg);
  expect([stored.form, { ...back, data }]).toEqual(["jpeg", frame]);
  expect(Math.max(...data.map((level, at) => Math.abs(level - back.data[at])))).toBeLessThan(5);
  expect(encodeValue(FRAME, 0, "a", toJpeg).form).toBe("frame");
});

test("noise at the highest quality, whose JPEG is larger than the frame, comes back", async () => {
  const jpeg = await loadJpeg();
  const random = seededRandom(1);
  for (const [width, height] of [
    [64, 64],
    [4_096, 1],
    [9, 17],
  ]) {
    const data = Uint8Array.from({ length: width * height }, () => (random() < 0.5 ? 0 : 255));
    const bytes = jpeg.encode({ width, height, format: "gray8", data }, 100);
    expect(bytes.length).toBeGreaterThan(data.length);
    expect(jpeg.decode(bytes).data.every((level, at) => Math.abs(level - data[at]) < 4)).toBe(true);
  }
});

test("a member that changes its type leaves the schema, on a new channel of the same topic", async () => {
  const values = [{ x: 1, tags: ["a"] }, { x: 2, more: true }, { x: null, tags: [] }, { x: 3 }];
  const reader = await indexedReader(recordingOf([values.map((value, time) => ({ time, value }))]));
  const tags = { type: "array", items: { type: "string" } };
  expect([...reader.schemasById.values()].map(({ data }) => JSON.parse(Buffer.from(data)))).toEqual([
    { type: "object", properties: { x: { type: "number" }, tags } },
    { type: "object", properties: { tags } },
  ]);
  expect([...reader.statistics.channelMessageCounts.values()]).toEqual([2n, 2n]);
});

test.each([
  ["without chunks", { useChunks: false }],
  ["without a summary", { useChunkIndex: false, useStatistics: false, repeatChannels: false }],
  ["without message indexes", { useMessageIndex: false, chunkSize: 100 }],
  ["compressed", { compressChunk: (data) => ({ compression: "zstd", compressedData: compressZstd(data) }) }],
  ["without its metadata", { dropsMetadata: true }],
])("a recording that MCAP's writer copied %s, among other topics, plays the same", async (_, options) => {
  const rows = [FRAME, { x: 1 }, 5, [Int8Array.of(1)], "last"].map((value, index) => ({
    sensor: "a",
    port: index % 2 ? "side" : "out",
    time: (index >> 1) - 1,
    value,
  }));
  const reader = await indexedReader(recordingOf([rows]));
  const writable = new TempBuffer();
  const writer = new McapWriter({ writable, ...options });
  await writer.start({ profile: "", library: "another" });
  const foreign = { schemaId: 0, topic: "/other", messageEncoding: "cdr", metadata: new Map() };
  const times = { sequence: 0, logTime: 10n ** 12n, publishTime: 0n };
  await writer.addMessage({ channelId: await writer.registerChannel(foreign), ...times, data: Buffer.of(1) });
  const ids = new Map();
  for (const channel of [...reader.channelsById.values()].reverse()) {
    const schemaId = await writer.registerSchema(reader.schemasById.get(channel.schemaId));
    ids.set(channel.id, await writer.registerChannel({ ...channel, schemaId }));
  }
  for await (const message of reader.readMessages())
    await writer.addMessage({ ...message, channelId: ids.get(message.channelId) });
  if (!options.dropsMetadata) for await (const each of reader.readMetadata()) await writer.addMetadata(each);
  await writer.end();

  const recording = scanRecording(join(folderWith({ a: writable.get() }), "a"));
  expect(recording).toMatchObject({ objects: 5, earliest: -1, latest: 1, flaw: undefined });
  expect(recording.hasManifest).toBe(!options.dropsMetadata);
  expect(rowsIn(recording, "a")).toEqual(rows);
});
