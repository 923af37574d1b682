import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { loadWorkflow, testWorkflow } from "tuttiflow";
import { expect, test } from "vitest";
import { ONNX_RUNTIME, POSE_MODELS } from "../../src/connectors/models/packages.ts";
import { ffmpeg, lacksPackage, PEDESTRIANS } from "../media/footage.ts";
import { folderWith } from "../support/command.ts";
import { lacks, lacksProgram } from "../support/needs.ts";
import { tell } from "./samples/0.2.0/people/state/story.mjs";
import { SAMPLES } from "./samples.ts";

/** By node, the first result of the story's second part. */
async function carryOn(camera, { isResumed = false, isToldWhole = false }) {
  const folder = folderWith();
  cpSync(join(SAMPLES, "0.2.0/people/state"), folder, { recursive: true });
  const workflow = await loadWorkflow(join(folder, "flow.yaml"));
  const run = await testWorkflow(workflow, { state: isResumed ? join(folder, "saved") : undefined });
  if (isToldWhole) tell(run, 0, camera);
  tell(run, 1, camera);
  for (const name of ["found", "scene"]) run.input(name).end();
  await run.finished;
  const [tracks, floor, poses] = ["tracks", "floor", "poses"].map((name) => run.outputs(name).at(-4).value);
  return { tracks: tracks.tracks, floor: floor.tracks, joints: Object.values(poses.people[0].joints) };
}

const lacksAny =
  lacksProgram("ffmpeg") ||
  lacks("vtest.avi", existsSync(PEDESTRIANS)) ||
  [ONNX_RUNTIME, POSE_MODELS].some(lacksPackage);

test.skipIf(lacksAny)("people's tracks and poses carry on from the state that 0.2.0 saved", async () => {
  const data = ffmpeg(folderWith(), `-i ${PEDESTRIANS} -frames:v 1 -f rawvideo -pix_fmt gray -`);
  const camera = { width: 768, height: 576, format: "gray8", data };
  const [resumed, whole, fresh] = [
    await carryOn(camera, { isResumed: true }),
    await carryOn(camera, { isToldWhole: true }),
    await carryOn(camera, {}),
  ];
  const samePerson = [{ id: 1, x: expect.closeTo(0.86) }];
  expect([resumed, fresh]).toMatchObject([
    { tracks: samePerson, floor: samePerson },
    { tracks: [], floor: [] },
  ]);
  // Processors round differently, so the joints need only be nearer than a fresh start's.
  const errorOf = ({ joints }) =>
    joints.reduce((sum, { x, y }, at) => sum + Math.hypot(x - whole.joints[at].x, y - whole.joints[at].y), 0);
  expect(errorOf(resumed)).toBeLessThan(errorOf(fresh) / 2);
});
