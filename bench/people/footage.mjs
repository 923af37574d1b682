// PETS 2009 and its annotations, for the suites on people.
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { buildWorkflow, startWorkflow } from "../../dist/index.js";
import { loadSource } from "../load-source.mjs";
import { sized } from "../measure.mjs";
import { MissingProgram, need, output, works } from "../programs.mjs";

const VIDEO = "/usr/share/doc/opencv-doc/examples/data/vtest.avi";
const DATA = join(import.meta.dirname, "../../../shared/data");
const { PETS, petsFrames, scoreTracks } = await loadSource("test/media/tracking-score.ts");

need(
  "ffmpeg opencv-doc util-linux",
  works("ffmpeg", "-version") && existsSync(VIDEO) && works("taskset", "--version"),
);
if (!existsSync(DATA)) throw new MissingProgram("it needs the public data sets in ../shared/data");

export const FRAMES = sized(PETS.frames, 20);
export const FPS = PETS.fps;
export const CORES = sized([0, 1], [0]);
export const MODELS = {
  FastestDet: join(DATA, "models/FastestDet.onnx"),
  NanoDet: join(DATA, "models/nanodet.onnx"),
};
export const tableOf = (name) =>
  petsFrames(readFileSync(join(DATA, `pets/${name}.csv`), "utf8")).slice(0, FRAMES);
export const score = (tracked) => scoreTracks(tableOf("truth"), tracked);

/** Copies the first frames as they are, into the suite's own folder. */
export function cutClip(frames = FRAMES) {
  const path = join(process.cwd(), `clip-${frames}.avi`);
  output("ffmpeg", "-v", "error", "-y", "-i", VIDEO, "-frames:v", String(frames), "-c", "copy", path);
  return path;
}

/** Everything that the last node emits. */
export async function resultsOf(nodes, keep = (value) => value) {
  const run = await startWorkflow(await buildWorkflow({ nodes }));
  const results = [];
  run.subscribe(Object.keys(nodes).at(-1), (value) => results.push(keep(value)));
  await run.finished;
  return results;
}

export async function operatorNamed(use) {
  const nodes = { source: { use: "input" }, it: { use, from: "source" } };
  return (await buildWorkflow({ nodes })).nodes.at(-1).operator;
}

/** Calls an operator on this thread, and keeps the processor time of each call in `ms`. */
export async function openTimed(use, params) {
  const nodes = { source: { use: "input" }, it: { use, from: "source", with: params } };
  const { operator, behaviors } = (await buildWorkflow({ nodes })).nodes.at(-1);
  const context = { params: behaviors[0].params, state: {}, note() {} };
  context.resource = await operator.open?.(context);
  const ms = [];
  async function call(value, frame) {
    const before = process.cpuUsage();
    const result = await operator.process(value, { ...context, time: (frame * 1e6) / FPS });
    const { user, system } = process.cpuUsage(before);
    ms.push((user + system) / 1_000);
    return result;
  }
  return Object.assign(call, { ms });
}

export function framesOf(url, keep) {
  return resultsOf({ camera: { use: "video-in", with: { url } } }, keep);
}

/** Runs a script of this folder on one core, and gives the JSON that it prints. */
export async function onCore(core, script, settings) {
  const args = [
    "-c",
    String(core),
    process.execPath,
    join(import.meta.dirname, script),
    JSON.stringify(settings),
  ];
  return JSON.parse((await promisify(execFile)("taskset", args, { maxBuffer: 2 ** 26 })).stdout);
}
