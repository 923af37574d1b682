// Each job as Tutti does it and as opencv.py is asked to, and how far apart their results are.
import { readFileSync } from "node:fs";
import { loadSource } from "../load-source.mjs";
import { colorRange } from "./color-range.mjs";

const { openFilter, modelInput, fastestLoops } = await loadSource(
  "test/media/drive.ts",
  "src/operators/media/vision/model-input.ts",
  "src/operators/media/vision/fastest-loops.ts",
);

const TOLERANCE = 0.3;
const MIN_AREA = 0.0005;
/** NanoDet's input. */
const MODEL = { side: 416, mean: [103.53, 116.28, 123.675], deviation: [57.375, 57.12, 58.395] };

/** From the largest thing that Tutti finds to the nearest that OpenCV does, in percent of the frame's width. */
function placesApart([{ x, y }], theirs, { width, height }) {
  return (
    (100 *
      Math.min(...theirs.map(([left, top]) => Math.hypot(x * width - 0.5 - left, y * height - 0.5 - top)))) /
    width
  );
}

/** The mean difference, in levels of 255. */
function levelsApart(ours, file, levelsInUnit = 1) {
  const theirs = new ours.constructor(new Uint8Array(readFileSync(file)).buffer);
  return (levelsInUnit * ours.reduce((sum, own, at) => sum + Math.abs(own - theirs[at]), 0)) / theirs.length;
}

function detector(name, use, footage, params, settings) {
  return async (size) => {
    const find = await openFilter(use, { ...params, minArea: MIN_AREA });
    let time = 0;
    return {
      name,
      footage,
      job: use.replace("-", "_"),
      settings: { ...settings, least: MIN_AREA * size.width * size.height },
      run(frame) {
        time += 100_000;
        return find(frame, { time });
      },
      apart: (ours, theirs) => ({ places: placesApart(ours.blobs ?? ours.shapes, theirs, size) }),
    };
  };
}

function colorBlobs(name, footage, color) {
  const params = { color: `#${Buffer.from(color).toString("hex")}`, tolerance: TOLERANCE };
  return detector(name, "color-blobs", footage, params, colorRange(params));
}

/** `rough` is a way of OpenCV's that skips pixels, and so does another job. */
function resize(name, scale, method, flags, rough) {
  return async (size) => {
    const [width, height] = [size.width, size.height].map((side) => Math.round(side * scale));
    const result = { width, height, format: "rgb24", data: new Uint8Array(width * height * 3) };
    const kernel = fastestLoops()[method === "smooth" ? "resizeSmoothly" : "resizeNearest"];
    return {
      name,
      footage: "street",
      job: "resize",
      settings: { size: [width, height], flags: rough ? [...flags, rough] : flags },
      rough,
      run: await openFilter("resize", { scale, method }),
      runInPlace: (frame) => kernel(frame, result),
      apart: ({ data }, _, file) => ({ levels: levelsApart(data, file) }),
    };
  };
}

function model({ width, height }) {
  const { side, mean, deviation } = MODEL;
  const inner = [side, Math.round((side * height) / width)];
  const channels = mean.map((_, channel) => ({
    source: 2 - channel,
    levels: new Float32Array(256).map((_, level) => (level - mean[channel]) / deviation[channel]),
  }));
  const layout = {
    width: side,
    height: side,
    left: 0,
    top: (side - inner[1]) >> 1,
    isPlanar: true,
    channels,
  };
  return {
    name: `A model's input of ${side} × ${side}`,
    footage: "street",
    job: "model_input",
    settings: { ...MODEL, inner, flags: ["INTER_AREA", "INTER_LINEAR"] },
    rough: "INTER_LINEAR",
    run: (frame) => modelInput(frame, ...inner, layout),
    apart: (ours, _, file) => ({ levels: levelsApart(ours, file, deviation[0]) }),
  };
}

export const JOBS = [
  colorBlobs("`color-blobs`, stage", "stage", [240, 40, 50]),
  colorBlobs("`color-blobs`, street", "street", [30, 30, 40]),
  detector("`motion`, street", "motion", "street", { threshold: 0.12 }, { threshold: 31, rate: 0.04 }),
  detector("`shapes`, stage", "shapes", "stage", {}, {}),
  resize("`resize` to a half", 0.5, "smooth", ["INTER_AREA", "INTER_LINEAR"]),
  resize("`resize` to 0.3", 0.3, "smooth", ["INTER_AREA"], "INTER_LINEAR"),
  resize("`resize` to 1.5", 1.5, "smooth", ["INTER_LINEAR", "INTER_LINEAR_EXACT"]),
  resize("`resize` by `nearest` to a half", 0.5, "nearest", ["INTER_NEAREST", "INTER_NEAREST_EXACT"]),
  model,
];
