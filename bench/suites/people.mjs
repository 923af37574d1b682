// Each behavior of `people`, then `track`, against annotations. The operator's default costs come from here.
import { inLanes, median } from "../measure.mjs";
import {
  CORES,
  cutClip,
  MODELS,
  onCore,
  openTimed,
  operatorNamed,
  score,
  tableOf,
} from "../people/footage.mjs";
import { figure, target } from "../report.mjs";

const clip = cutClip();
const { behaviors } = await operatorNamed("people");
const jobs = Object.entries(MODELS).flatMap(([detector, model]) =>
  Object.entries(behaviors).map(([behavior, own]) => ({
    detector,
    behavior,
    params: { ...own.with, model },
  })),
);
const runs = await inLanes(CORES, jobs, async (core, job) => ({
  ...job,
  ...(await onCore(core, "recorded.mjs", { clip, params: job.params })),
}));
const bests = runs.filter(({ behavior }) => behavior === Object.keys(behaviors)[0]);
const precisionOf = ({ detector, mota }) => mota / bests.find((best) => best.detector === detector).mota;

const follow = await openTimed("track", {});
const tracked = [];
for (const [index, people] of tableOf("detections").entries())
  tracked.push((await follow({ people }, index)).tracks);
const alone = score(tracked);

export default {
  parts: [
    [
      ["Detector", "Behavior", "MOTA", "IDF1", "Share of the best MOTA", "ms"],
      ...runs.map((run) => [run.detector, run.behavior, run.mota, run.idf1, precisionOf(run), run.ms]),
    ],
    `On a fixed table of NanoDet's detections, \`track\` takes ${figure(median(follow.ms), 2)} ms a frame.`,
  ],
  targets: [
    target("`track` alone: MOTA", alone.mota, { atLeast: 80 }),
    target("`track` alone: IDF1", alone.idf1, { atLeast: 70 }),
    ...bests.flatMap(({ detector, mota, idf1 }) => [
      target(`From pixels with ${detector}: MOTA`, mota, { atLeast: 80 }),
      target(`From pixels with ${detector}: IDF1`, idf1, { atLeast: 65 }),
    ]),
  ],
};
