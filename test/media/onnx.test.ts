import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { OnnxGraph } from "../../src/connectors/models/onnx-writer.ts";
import { ONNX_RUNTIME } from "../../src/connectors/models/packages.ts";
import { inputIn, numberTensor, pictureTensor } from "../../src/connectors/models/tensors.ts";
import { folderWith, jsonLines, tutti } from "../support/command.ts";
import { lacks, lacksProgram } from "../support/needs.ts";
import { FACE, ffmpeg, frameTimes, lacksPackage, runToEnd } from "./footage.ts";

const EXAMPLE = fileURLToPath(new URL("../../examples/faces/", import.meta.url));

test("a frame is laid out as the model asks", () => {
  const frame = { width: 2, height: 1, format: "rgb24", data: Uint8Array.of(255, 0, 0, 0, 0, 255) };
  const plain = { mean: [0], deviation: [1], order: "rgb", fit: "pad" };
  const lay = (shape, settings, type = "float32") => [
    ...pictureTensor(frame, shape, type, { ...plain, ...settings }).data,
  ];
  expect(lay([1, 3, "h", "w"])).toEqual([1, 0, 0, 0, 0, 1]);
  expect(lay(["n", "h", "w", 3], { order: "bgr" }, "uint8")).toEqual([0, 0, 255, 255, 0, 0]);
  expect(lay([1, 3, 1, 2], { mean: [0.5, 0, 0], deviation: [0.25] })).toEqual([2, -2, 0, 0, 0, 4]);
  const padded = pictureTensor(frame, [1, 3, 3, 2], "float32", { ...plain, range: [-1, 1] });
  expect([...padded.data.subarray(0, 6)]).toEqual([-1, -1, 1, -1, -1, -1]);
  expect(padded.view).toEqual({ left: 0, top: -1, width: 1, height: 3, columns: 2, rows: 3 });
  expect(() => lay([1, 10])).toThrow("the model takes [1, 10], which is not a picture");
});

test("an input named data takes the whole frame or tensor, and not its bytes", () => {
  const frame = { width: 1, height: 1, format: "gray8", data: Uint8Array.of(9) };
  const tensor = { shape: [1, 1], data: [9] };
  expect(inputIn(frame, "data", 1)).toBe(frame);
  expect(inputIn(tensor, "data", 1)).toBe(tensor);
  expect(inputIn({ data: frame, mask: tensor }, "data", 2)).toBe(frame);
  expect(() => inputIn({ data: frame }, "mask", 2)).toThrow('no member "mask"');
});

test("numbers fill the side that a model leaves open", () => {
  expect(
    numberTensor(
      [
        [1, 2],
        [3, 4],
      ],
      ["batch", 2],
    ),
  ).toEqual({ shape: [2, 2], data: [1, 2, 3, 4] });
  expect(() => numberTensor([1, 2, 3], [1, 2])).toThrow(
    "the model takes [1, 2], which 3 numbers do not fill",
  );
  expect(() => numberTensor({ a: 1 }, [1])).toThrow("expected a video frame, a list of numbers");
});

describe.skipIf(lacksPackage(ONNX_RUNTIME))("onnx", () => {
  test("a file that is no model is a mistake", async () => {
    const nodes = {
      floor: { use: "stage-floor" },
      model: { use: "onnx", from: "floor", with: { model: "a.onnx" } },
    };
    await expect(runToEnd(nodes, folderWith({ "a.onnx": "not a model" }))).rejects.toThrow(
      /a\.onnx: It cannot be loaded as an ONNX model/,
    );
  });

  test("a float16 model takes and gives plain numbers", async () => {
    const graph = new OnnxGraph();
    const input = graph.input("x", "float16", [1, 3]);
    graph.output("twice", graph.node("Add", [input, input]), "float16", [1, 3]);
    const nodes = {
      tick: { use: "signal", with: { count: 1, live: false } },
      numbers: { use: "map", from: "tick", with: { expression: "[0.5, -1.25, 1000]" } },
      model: { use: "onnx", from: "numbers", with: { model: "a.onnx" } },
    };
    const { objects } = await runToEnd(nodes, folderWith({ "a.onnx": graph.toBytes() }));
    expect(objects[0].value.outputs.twice).toEqual({ shape: [1, 3], data: Float32Array.of(1, -2.5, 2_000) });
  });

  const lacksAny =
    lacksProgram("ffmpeg") ||
    lacks("movie-hello.mp4", existsSync(FACE)) ||
    lacks("examples/faces/models", existsSync(join(EXAMPLE, "models/blazeface.onnx")));
  test.skipIf(lacksAny)("the example finds the face in real footage", async () => {
    const cwd = folderWith();
    ffmpeg(cwd, `-t 2 -i ${FACE} -an -r 5 -c:v mpeg4 -q:v 2 short.avi`);
    const args = ["run", join(EXAMPLE, "flow.yaml"), "--set", `film.url=${join(cwd, "faces.mp4")}`];
    const { status, stdout } = await tutti(args, { env: { VIDEO: join(cwd, "short.avi") } });
    expect(status).toBe(0);
    const frames = frameTimes(join(cwd, "faces.mp4")).length;
    expect(frames).toBeGreaterThanOrEqual(10);
    expect(jsonLines(stdout).map(({ value }) => value.faces)).toMatchObject(
      Array(frames).fill([{ x: expect.closeTo(0.2, 1), y: expect.closeTo(0.25, 1) }]),
    );
  });
});
