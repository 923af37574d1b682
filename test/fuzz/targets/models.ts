import assert from "node:assert";
import { tfliteToOnnx } from "../../../src/connectors/models/tflite.ts";
import { Detector } from "../../../src/connectors/people/detector.ts";
import { randomInteger } from "../../../src/core/random.ts";
import { overwritten, pick } from "../mutate.ts";

/** A FlatBuffer. A table is `{ fields }`, by number, and a vector is a list. Each scalar takes four bytes. */
function flatBuffer(root) {
  const words = [0];
  function place(value, pointer) {
    const items = value.fields ?? value;
    const directory = words.length;
    if (value.fields) {
      const entries = [
        4 + 2 * items.length,
        0,
        ...items.map((item, at) => (item === null ? 0 : 4 + 4 * at)),
        0,
      ];
      for (let at = 0; at + 1 < entries.length; at += 2) words.push(entries[at] + 65_536 * entries[at + 1]);
    }
    const start = words.length;
    words[pointer] = 4 * (start - pointer);
    words.push(value.fields ? 4 * (start - directory) : items.length);
    for (const item of items) words.push(typeof item === "number" ? item : 0);
    for (const [at, item] of items.entries())
      if (item && typeof item === "object") place(item, start + 1 + at);
  }
  place(root, 0);
  return Buffer.from(Int32Array.from(words).buffer);
}

const table = (...fields) => ({ fields });
const [ADD, LOGISTIC, MAX_POOL] = [0, 14, 17];
const MODEL = flatBuffer(
  table(
    3,
    [ADD, LOGISTIC, MAX_POOL].map((code) => table(code)),
    [
      table(
        [0, 1, 2, 3].map(() => table([1, 2, 2, 3], 0, 0)),
        [0],
        [3],
        [table(2, [0], [1], 0, table(0, 1, 1, 2, 2)), table(0, [0, 1], [2], 0, table(3)), table(1, [2], [3])],
      ),
    ],
    null,
    [table()],
  ),
);

/** Only files of a known hash are read, so any error is a refusal. What can fail here is a hang or the heap. */
export const poseModel = {
  make: (random) => overwritten(MODEL, random),
  feed: (bytes) => void tfliteToOnnx(bytes, { out: 0 }),
  refuses: () => true,
};

const SIDE = 32;
/** What each family gives for a picture of that side, and two classes. */
const OUTPUT_SHAPES = [
  { a: [1, 7, 2, 2] },
  { a: [1, 16, 2], b: [1, 16, 32], c: [1, 4, 2], d: [1, 4, 32], e: [1, 1, 2], f: [1, 1, 32] },
  ...[
    [1, 22, 34],
    [1, 21, 7],
    [1, 63, 7],
    [1, 6, 21],
    [1, 3, 6],
  ].map((a) => ({ a })),
  ...[2, 92].map((classes) => ({ logits: [1, 2, classes], pred_boxes: [1, 2, 4] })),
];
const ODD_NUMBERS = [0, 1, 1, -1, 0.9, 20, 1e3, -1e3, 3e38, Infinity, -Infinity, Number.NaN];

function tensorNear(shape, random) {
  const sides = shape.map((side) =>
    random() < 0.03 ? Math.max(0, side + randomInteger(random, -2, 2)) : side,
  );
  const data = new Float32Array(sides.reduce((count, side) => count * side)).fill(0.1);
  for (let edits = 0; edits < 12; edits++)
    data[Math.floor(random() * data.length)] = pick(random, ODD_NUMBERS);
  return { shape: sides, data };
}

const FRAME = { width: SIDE, height: SIDE, format: "gray8", data: new Uint8Array(SIDE * SIDE) };
const INPUTS = [{ name: "picture", type: "float32", shape: [1, 3, SIDE, SIDE] }];

/** What a user's own detector gives, which may be in no known layout, and may have overflowed. */
export const detectorOutput = {
  make: (random) =>
    Object.fromEntries(
      Object.entries(pick(random, OUTPUT_SHAPES)).map(([name, shape]) => [name, tensorNear(shape, random)]),
    ),
  async feed(outputs) {
    const session = { inputs: INPUTS, run: async () => outputs };
    const detector = await Detector.open(session, "it.onnx", { layout: "auto" });
    for (const { x, y, score, box } of await detector.find(FRAME, { size: 8, minScore: 0.25 }))
      assert([x, y, score, ...Object.values(box)].every(Number.isFinite), JSON.stringify({ score, box }));
  },
};
