import { expect, test } from "vitest";
import { boxAround } from "../../operators/media/positions/boxes.ts";
import { Detector } from "./detector.ts";
import { mergeCandidates } from "./merge.ts";
import { isCutOff, tilesOf } from "./tiles.ts";

/** Zeros, but for some runs of numbers, by where each starts. */
function tensor(shape, runs, rest = 0) {
  const data = new Float32Array(shape.reduce((count, side) => count * side)).fill(rest);
  for (const [start, numbers] of Object.entries(runs)) data.set(numbers, Number(start));
  return { shape, data };
}

const open = (outputs, choices = {}, inputs = [{ name: "images", type: "float32", shape: [1, 3, 64, 64] }]) =>
  Detector.open({ inputs, run: async () => outputs }, "a.onnx", { layout: "auto", ...choices });
const frameOf = (width, height) => ({ width, height, format: "gray8", data: new Uint8Array(width * height) });
const EFFORT = { size: 64, minScore: 0.6 };

// Each has a person of 16 × 32 pixels at (24, 32) with a score of 0.8, in a picture of 64 × 64 that has 84 cells.
const BOX = [24, 32, 16, 32];
const CELL = 4 * 8 + 3;
const peakAt = (bin) => Array.from({ length: 8 }, (_, own) => (own === bin ? 30 : 0));
const FAMILIES = {
  yolox: { output: tensor([1, 84, 85], { [CELL * 85]: [0, 0, Math.log(2), Math.log(4), 1, 0.8] }) },
  yolov5: {
    output: tensor([1, 252, 85], { [9 * 85]: [...BOX, 1, 0.8], [20 * 85]: [9, 9, 9, 9, 1, 0, 0.9] }),
  },
  yolov8: {
    output: tensor(
      [1, 7, 84],
      Object.fromEntries([...BOX, 0.8].map((one, plane) => [plane * 84 + 9, [one]])),
    ),
  },
  yolov10: { output: tensor([1, 300, 6], { 0: [16, 16, 32, 48, 0.8, 0], 6: [0, 0, 9, 9, 0.9, 2] }) },
  "nanodet-plus": {
    output: tensor([1, 85, 112], { [CELL * 112]: [0.8], [CELL * 112 + 80]: [1, 2, 1, 2].flatMap(peakAt) }),
  },
  "rt-detr": {
    logits: tensor([1, 300, 80], { 80: [Math.log(4)] }, -9),
    pred_boxes: tensor([1, 300, 4], { 4: BOX.map((pixels) => pixels / 64) }),
  },
  detr: {
    logits: tensor([1, 100, 92], { 92: [0, Math.log(4)] }, -30),
    pred_boxes: tensor([1, 100, 4], { 4: BOX.map((pixels) => pixels / 64) }),
  },
};

test.each(Object.entries(FAMILIES))("the layout %s is recognised and read", async (_, outputs) => {
  const close = (members) =>
    Object.fromEntries(Object.entries(members).map(([name, one]) => [name, expect.closeTo(one, 4)]));
  expect(await (await open(outputs)).find(frameOf(200, 200), EFFORT)).toEqual([
    { ...close({ x: 0.375, y: 0.5, score: 0.8 }), box: close(boxAround(0.375, 0.5, 0.25, 0.5)) },
  ]);
});

test("the padding around a wide frame is taken off again", async () => {
  const [{ box }] = await (await open(FAMILIES.yolov10)).find(frameOf(200, 100), EFFORT);
  expect(box).toEqual({ left: 0.25, top: 0, width: 0.25, height: 1 });
});

test("a model that is no detector, or lacks the class, is refused with what it has", async () => {
  await expect(open({ classes: tensor([1, 1_000], {}) })).rejects.toThrow(
    "[1, 1000], which is not a known layout",
  );
  await expect(open(FAMILIES.yolov8, { layout: "yolox" })).rejects.toThrow("not the layout yolox");
  await expect(open(FAMILIES.yolov8, { class: 3 })).rejects.toThrow("it has 3 classes");
  await expect(open({}, {}, [{ name: "a", type: "float32", shape: [1, 9] }])).rejects.toThrow(
    "not a picture",
  );
});

test.each([0.3, 9 / 16, 1, 4 / 3, 16 / 9, 5])(
  "in a frame of %d to 1, a small person is whole in some tile",
  (aspect) => {
    for (const most of [2, 2.5, 4, 6, 7, 24]) {
      const tiles = tilesOf(aspect, most);
      expect(tiles.length).toBeGreaterThanOrEqual(Math.max(2, most / 2));
      expect(tiles.length).toBeLessThanOrEqual(most);
      const [width, height] = [0.15 * tiles[0].width, 0.3 * tiles[0].height];
      for (let step = 0; step < 21 * 21; step++) {
        const [left, top] = [((step % 21) / 20) * (1 - width), (Math.floor(step / 21) / 20) * (1 - height)];
        expect(tiles.some((tile) => !isCutOff({ left, top, width, height }, tile))).toBe(true);
      }
    }
  },
);

test("one person's boxes become one, a doubtful limb goes, and a sure person behind stays", () => {
  const at = (score, x, height) => ({ score, box: boxAround(x, 0.5, height / 2, height) });
  const [body, again] = [at(0.9, 0.5, 0.4), at(0.9, 0.52, 0.4)];
  expect(mergeCandidates([at(0.3, 0.5, 0.1), body, again])).toMatchObject([
    { box: { left: expect.closeTo(0.41, 5) } },
  ]);
  expect(mergeCandidates([at(0.7, 0.5, 0.1), body]).map(({ score }) => score)).toEqual([0.9, 0.7]);
});
