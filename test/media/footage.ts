import { execFileSync } from "node:child_process";
import { buildWorkflow, startWorkflow } from "tuttiflow";
import { locatePackage } from "../../src/connectors/models/packages.ts";
import { lacks } from "../support/needs.ts";

/** From Debian's opencv-doc and forensics-samples-files. */
export const PEDESTRIANS = "/usr/share/doc/opencv-doc/examples/data/vtest.avi";
export const FACE = "/usr/share/forensics-samples/original-files/movie2/movie-hello.mp4";

export function lacksPackage(wanted) {
  return lacks(`the package ${wanted.name}`, locatePackage(wanted) !== undefined);
}

export function ffmpeg(cwd, commandLine) {
  return execFileSync("ffmpeg", ["-v", "error", "-y", ...commandLine.split(" ")], { cwd });
}

export function frameTimes(path) {
  const args = [
    "-v",
    "error",
    "-select_streams",
    "v",
    "-show_entries",
    "frame=pts_time",
    "-of",
    "json",
    path,
  ];
  return JSON.parse(execFileSync("ffprobe", args)).frames.map((frame) => Number(frame.pts_time));
}

/** The running processes whose command line holds `text`. */
export function processesWith(text) {
  return execFileSync("ps", ["-A", "-ww", "-o", "args="], { encoding: "utf8" })
    .split("\n")
    .filter((line) => line.includes(text));
}

/** Starts a workflow, and gathers its warnings and what its last node emits. */
export async function gather(nodes, folder) {
  const [objects, warnings] = [[], []];
  const onEvent = (event) => event.type === "warning" && warnings.push(event.message);
  const run = await startWorkflow(await buildWorkflow({ nodes }, { folder }), { onEvent });
  run.subscribe(Object.keys(nodes).at(-1), (value, time) => objects.push({ value, time }));
  return { run, objects, warnings };
}

export async function runToEnd(nodes, folder) {
  const gathered = await gather(nodes, folder);
  await gathered.run.finished;
  return gathered;
}
