// Adapting beside each fixed behavior of `people`, live and under a competing load.
import { inLanes, median } from "../measure.mjs";
import {
  CORES,
  cutClip,
  FPS,
  FRAMES,
  framesOf,
  MODELS,
  onCore,
  openTimed,
  operatorNamed,
} from "../people/footage.mjs";
import { figure, target } from "../report.mjs";

/** One frame's time. */
const GOAL_MS = 1_000 / FPS;

const { behaviors } = await operatorNamed("people");
const sample = await framesOf(cutClip(9));

/** So many rivals that the behavior would need a quarter more than the goal, however quick the machine is. */
async function rivalsToStop(behavior) {
  const find = await openTimed("people", { ...behaviors[behavior].with, model: MODELS.FastestDet });
  for (const [index, frame] of sample.entries()) await find(frame, index);
  return Math.max(1, Math.ceil((1.25 * GOAL_MS) / median(find.ms)) - 1);
}

const phases = [0, await rivalsToStop("large"), await rivalsToStop("small"), 0];
const clip = cutClip();
const runs = await inLanes(CORES, [undefined, ...Object.keys(behaviors)], async (core, pin) => ({
  name: pin ? `fixed ${pin}` : "adapting",
  ...(await onCore(core, "live.mjs", { clip, pin, goalMs: GOAL_MS, phases })),
}));
const [adapting, ...fixed] = runs;
const bestFixed = Math.max(...fixed.map(({ mota }) => mota));

export default {
  parts: [
    `The goal is ${GOAL_MS} ms. The rivals number ${phases.join(", ")}, for ${FRAMES / FPS / phases.length} s each: ` +
      "enough to stop `large` and then `small` from keeping up.",
    [
      ["Policy", "MOTA", "IDF1", "Frames on time, %"],
      ...runs.map(({ name, mota, idf1, onTime }) => [name, mota, idf1, onTime]),
    ],
  ],
  targets: [
    target("Adapting's MOTA, less the best fixed behavior's", adapting.mota - bestFixed, { atLeast: 1 }),
  ],
  headline: [
    "Following people live, under a competing load",
    `MOTA ${figure(adapting.mota)} by adapting, against ${figure(bestFixed)} for the best fixed behavior`,
  ],
};
