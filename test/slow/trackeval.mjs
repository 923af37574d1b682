// Checks test/media/tracking-score.ts against TrackEval, on real and on spoiled tracks of PETS 2009.
// Needs ../shared/data, and "pip install trackeval". PYTHON names the interpreter.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { loadSource } from "../../bench/load-source.mjs";

const { openFilter, petsFrames, scoreTracks, seededRandom } = await loadSource(
  "test/media/drive.ts",
  "test/media/tracking-score.ts",
  "src/core/random.ts",
);
const table = (name) =>
  petsFrames(readFileSync(new URL(`../../../shared/data/pets/${name}.csv`, import.meta.url), "utf8"));
const [truth, detections] = [table("truth"), table("detections")];

const TRACKEVAL = `
import json, sys, numpy as np
from trackeval.datasets._base_dataset import _BaseDataset
from trackeval.metrics import CLEAR, Identity

def side(frames):
    index = {id: at for at, id in enumerate(sorted({one["id"] for frame in frames for one in frame}))}
    ids = [np.array([index[one["id"]] for one in frame], int) for frame in frames]
    boxes = [np.array([[one["box"][m] for m in ("left", "top", "width", "height")] for one in frame]).reshape(-1, 4)
             for frame in frames]
    return len(index), ids, boxes

truth, cases = json.load(sys.stdin)
people, truth_ids, truth_boxes = side(truth)
scores = []
for tracked in cases:
    tracks, ids, boxes = side(tracked)
    data = dict(num_timesteps=len(truth), num_gt_ids=people, num_tracker_ids=tracks, gt_ids=truth_ids, tracker_ids=ids,
                num_gt_dets=sum(map(len, truth_ids)), num_tracker_dets=sum(map(len, ids)),
                similarity_scores=[_BaseDataset._calculate_box_ious(a, b) for a, b in zip(truth_boxes, boxes)])
    clear, identity = (metric({"PRINT_CONFIG": False}).eval_sequence(data) for metric in (CLEAR, Identity))
    scores.append(dict(mota=100 * clear["MOTA"], idf1=100 * identity["IDF1"], misses=int(clear["CLR_FN"]),
                       inventions=int(clear["CLR_FP"]), switches=int(clear["IDSW"])))
print(json.dumps(scores))
`;

async function tracked(params) {
  const filter = await openFilter("track", params);
  return detections.map((people, frame) => filter({ people }, { time: frame * 1e5 }).tracks);
}

function spoiled(seed) {
  const random = seededRandom(seed);
  const shifted = ({ id, box }, frame) => ({
    id: id + 100 * Math.floor((frame + 7 * id) / (30 * seed)),
    box: { ...box, left: box.left + (random() - 0.5) * box.width },
  });
  return truth.map((people, frame) => (random() < 0.1 ? [] : people.map((one) => shifted(one, frame))));
}

const cases = {
  "track's defaults": await tracked({}),
  "greedy and credulous": await tracked({ pairing: "greedy", minScore: 0.2, keep: "50ms" }),
  "spoiled truth 1": spoiled(1),
  "spoiled truth 2": spoiled(2),
};
const input = JSON.stringify([truth, Object.values(cases)]);
const printed = execFileSync(process.env.PYTHON ?? "python3", ["-c", TRACKEVAL], { input, encoding: "utf8" });
const expected = JSON.parse(printed.trim().split("\n").at(-1));
Object.entries(cases).forEach(([name, tracks], index) => {
  const own = scoreTracks(truth, tracks);
  for (const [measure, value] of Object.entries(expected[index]))
    assert(Math.abs(own[measure] - value) < 1e-9, `${name}: ${measure} is ${own[measure]}, not ${value}`);
  console.log(`${name}: both give MOTA ${own.mota.toFixed(2)} and IDF1 ${own.idf1.toFixed(2)}`);
});
