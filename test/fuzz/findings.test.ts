// What the fuzzer has found, with the right outcome of each.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { Readable } from "node:stream";
import { Encoder, encode } from "cbor-x";
import { expect, test } from "vitest";
import { ByteReader } from "../../src/connectors/media/byte-reader.ts";
import { Decoder } from "../../src/connectors/media/decoder.ts";
import { audioDecoding, videoDecoding } from "../../src/connectors/media/decodings.ts";
import { Detector } from "../../src/connectors/people/detector.ts";
import { scanRecording } from "../../src/connectors/recording/scan.ts";
import { RecordingWriter } from "../../src/connectors/recording/writer.ts";
import { Secrets } from "../../src/editor/edit/secrets.ts";
import { buildWorkflow } from "../../src/platform/load-workflow.ts";
import { decodeStateFile } from "../../src/platform/state/state-file.ts";
import { applyOrder } from "../../src/workflow/orders.ts";
import { folderWith } from "../support/command.ts";

const readerOf = (text) => new ByteReader(Readable.from([Buffer.from(text, "latin1")]));
const wave = (chunks) => [audioDecoding({ samples: 2 }), `RIFF....WAVE${chunks}data....abcdabcd`];
const picture = (sides) => [videoDecoding({ format: "gray8" }), `P5\n${sides}\n255\nabcd`];

test.each([
  ["no channels", ...wave("fmt \x08\0\0\0\x03\0\0\0\x80\x3e\0\0")],
  ["no rate", ...wave("fmt \x08\0\0\0\x03\0\x01\0\0\0\0\0")],
  ["a chunk of 4 GB", ...wave("LIST\xfe\xff\xff\xff")],
  ...["2", "0 2", "-2 -2", "0.5 2"].map((sides) => [`the sides ${sides}`, ...picture(sides)]),
])("a header from ffmpeg with %s is refused", async (_, decoding, text) => {
  await expect(decoding.values(readerOf(text)).next()).rejects.toThrow("makes no sense");
});

test("a frame whose stamp is too large to hold takes the time of the one before", async () => {
  const decoder = { stamps: readerOf(`frame:1 pts:${"9".repeat(23)}\n`), time: 7 };
  expect(await Decoder.prototype.nextTime.call(decoder)).toBe(7);
});

test.each([[5n], [{ toString: 1 }], [[1n]]])("an order to pin %o is a mistake", async (pin) => {
  const workflow = await buildWorkflow({ nodes: { a: { use: "timer" } } });
  expect(() => applyOrder(workflow, { pin: { a: pin } })).toThrow('"a" has no behavior');
});

test.each(["number", "string", "boolean", "duration", "path", "choice"])(
  "a map that cannot be made text is a mistake as a %s",
  async (type) => {
    const use = { params: { odd: { type, choices: ["a"], summary: "" } }, process() {} };
    const nodes = { a: { use: "timer" }, b: { use, from: "a", with: { odd: { toString: 1 } } } };
    await expect(buildWorkflow({ nodes })).rejects.toThrow("but is a map");
  },
);

test.each([{ sensors: [0.1] }, { plan: { a: {} } }, { end: "9" }, { end: 1e300 }])(
  "a recording whose manifest has %j is damaged",
  (flaw) => {
    const parts = [];
    const writer = new RecordingWriter((bytes) => parts.push(Buffer.from(bytes)));
    writer.describe({ workflow: "w", sensors: ["a"], plan: {}, ...flaw });
    writer.end();
    expect(() => scanRecording(join(folderWith({ it: Buffer.concat(parts) }), "it"))).toThrow("damaged");
  },
);

test("a box whose score has overflowed does not spoil the person whom it overlaps", async () => {
  const data = [8, 8, 24, 24, Infinity, 0, 8, 8, 24, 24, 0.75, 0];
  const inputs = [{ name: "picture", type: "float32", shape: [1, 3, 32, 32] }];
  const session = { inputs, run: async () => ({ boxes: { shape: [1, 2, 6], data } }) };
  const detector = await Detector.open(session, "it.onnx", { layout: "auto" });
  const frame = { width: 32, height: 32, format: "gray8", data: new Uint8Array(1_024) };
  expect(await detector.find(frame, { size: 8, minScore: 0.25 })).toEqual([
    { x: 0.5, y: 0.5, score: 0.75, box: { left: 0.25, top: 0.25, width: 0.5, height: 0.5 } },
  ]);
});

test("a secret behind an alias is the one that its anchor last named", () => {
  const secrets = new Secrets();
  secrets.learnOperator({ params: { password: { secret: true } } });
  const fileOf = (first, second) =>
    `a: &a ${first}\nb: { password: *a }\nc: &a plain\nd: &a ${second}\ne: { password: *a }\n`;
  expect(secrets.hide(fileOf("first", "second"))).toBe(fileOf("•••1•••", "•••2•••"));
});

// Three bytes under the tag of 64-bit numbers. cbor-x refuses them only where they are not aligned.
const ODD_ARRAY = [0xd8, 0x47, 0x43, 1, 2, 3];
const KEYS = new Encoder({ useRecords: false }).encode([{ source: "ss", id: 1, time: 1, state: null }]);

test.each([
  ["keys", { keys: Uint8Array.of(...KEYS.subarray(0, -1), ...ODD_ARRAY) }],
  ["held values", { held: Uint8Array.of(0x82, 1) }],
])("saved %s that cannot be decoded are damage, wherever they lie in the file", (_, flaw) => {
  for (let length = 1; length <= 8; length++) {
    const body = encode([{ name: "n".repeat(length), fingerprint: "", keys: Uint8Array.of(0x80), ...flaw }]);
    const line = `tutti-state 1 ${createHash("sha256").update(body).digest("hex")}\n`;
    expect(() => decodeStateFile(Buffer.concat([Buffer.from(line), body]), "it")).toThrow("damaged");
  }
});
