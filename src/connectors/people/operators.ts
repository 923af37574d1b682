import type { BehaviorSpec } from "../../core/behavior.ts";
import { defineOperator, type Operator } from "../../core/operator.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";
import { processorTime } from "../../operators/media/measured.ts";
import { isBox } from "../../operators/media/positions/boxes.ts";
import { distance, isPoint, pointsIn, positionAgreement } from "../../operators/media/positions/points.ts";
import { checkedFrame } from "../../operators/media/values.ts";
import { ACCELERATOR_PARAM, THREADS_PARAM } from "../models/params.ts";
import type { LastPose } from "./poser.ts";

/** A model blocks the thread that runs it. A node's own `thread` wins. */
function onWorker(operator: Operator): Operator {
  return Object.assign(operator, { thread: "worker" });
}

/** Weaker finds come and go with any change to the picture, and say little of a behavior. */
const COMPARED_SCORE = 0.4;

/** `npm run bench -- people` measures these. The precision is the share of the best behavior's MOTA. */
function detection(size: number, precision: number, ms: number): BehaviorSpec {
  return { with: { size }, precision, size: 500, ...processorTime({ fixed: ms }) };
}

export const people = onWorker(
  defineOperator({
    name: "people",
    summary: "Finds the people in each frame, with a neural model. Run `tutti setup` first.",
    description:
      "Emits `{ people: [{ x, y, score, box: { left, top, width, height } }] }`, best first, where `x` and `y` are " +
      "the box's centre. It runs on a worker. See [People](people.md).",
    example: { minScore: 0.5 },
    params: {
      model: { type: "path", summary: "An .onnx detector of your own, in place of `detector`." },
      detector: {
        type: "choice",
        choices: ["fastestdet", "yolox-s"],
        default: "fastestdet",
        summary: "The published model that `tutti setup` fetches.",
      },
      layout: {
        type: "choice",
        choices: [
          "auto",
          "fastestdet",
          "nanodet",
          "nanodet-plus",
          "yolox",
          "yolov5",
          "yolov8",
          "yolov10",
          "rt-detr",
          "detr",
        ],
        default: "auto",
        summary: "The family of `model`. `auto` tells by the shapes of its outputs.",
      },
      class: {
        type: "number",
        integer: true,
        min: 0,
        summary: "The number of the class to find. If absent, the one that COCO gives the person.",
      },
      minScore: {
        type: "number",
        min: 0.01,
        max: 1,
        default: 0.25,
        adjustable: true,
        summary: "The least score that is reported. The default suits `track`; without that, try 0.5.",
      },
      size: {
        type: "number",
        integer: true,
        min: 32,
        max: 2_048,
        default: 512,
        adjustable: true,
        summary:
          "The frame's longer side as the model sees it. One of a fixed size gets as much detail from tiles.",
      },
      accelerator: ACCELERATOR_PARAM,
      threads: THREADS_PARAM,
    },
    access: ({ model }) => (model === undefined ? [] : [`read:${model}`]),
    input: "video",
    output: "record",
    stateless: true,
    behaviors: {
      large: detection(512, 1, 78),
      medium: detection(416, 0.98, 55),
      small: detection(320, 0.95, 32),
      tiny: detection(256, 0.65, 10),
    },
    compare(best, other): number {
      const likely = (value: unknown): unknown =>
        pointsIn(value).filter(({ score }) => Number(score) >= COMPARED_SCORE);
      return positionAgreement(likely(best), likely(other));
    },
    open: async (context) => (await import("./detector.ts")).openDetector(context),
    process: async (value, { params, resource }) => ({
      people: await resource.find(checkedFrame(value), params),
    }),
    close: (detector) => detector.session.close(),
  }),
);

/** A joint that is this far off, as a share of the person's height, does not agree at all. */
const UNRELATED_JOINT = 0.2;

function poseAgreement(best: unknown, other: unknown): number {
  const others = pointsIn(other);
  const agreements = pointsIn(best).flatMap(({ joints, box }, person) =>
    Object.entries(isRecord(joints) ? joints : {}).map(([name, joint]) => {
      const rival = ownMember(others[person]?.joints, name);
      if (!isPoint(joint) || !isPoint(rival) || !isBox(box)) return 0;
      return Math.max(0, 1 - distance(joint, rival) / (UNRELATED_JOINT * box.height));
    }),
  );
  return agreements.length === 0 ? 1 : agreements.reduce((sum, one) => sum + one) / agreements.length;
}

export const pose = onWorker(
  defineOperator({
    name: "pose",
    summary: "Finds each person's joints, with a neural model. Run `tutti setup` first.",
    description:
      "Give the node a `window`, a camera and its tracks, or only a camera that one person fills. Emits `{ people }`: " +
      "each with their own members and `joints`, such as `leftWrist: { x, y, z, score }`. It runs on a worker. " +
      "See [People](people.md#poses).",
    example: { maxPeople: 2 },
    params: {
      model: {
        type: "choice",
        choices: ["heavy", "full", "lite"],
        default: "heavy",
        adjustable: true,
        summary: "Which of BlazePose's models to run.",
      },
      smoothing: {
        type: "duration",
        default: "100ms",
        adjustable: true,
        summary: "Over how long a still joint is averaged. A quick one is hardly delayed.",
      },
      maxPeople: {
        type: "number",
        integer: true,
        min: 1,
        max: 64,
        default: 8,
        adjustable: true,
        summary: "Only this many get joints, the largest first. Each takes one run of the model.",
      },
      accelerator: ACCELERATOR_PARAM,
      threads: THREADS_PARAM,
    },
    accepts: () => ["record", "video"] as const,
    output: "record",
    behaviors: {
      heavy: { with: { model: "heavy" }, precision: 1, size: 2_000, ...processorTime({ fixed: 70 }) },
      full: { with: { model: "full" }, precision: 0.82, size: 2_000, ...processorTime({ fixed: 20 }) },
      lite: { with: { model: "lite" }, precision: 0.79, size: 2_000, ...processorTime({ fixed: 16 }) },
    },
    compare: poseAgreement,
    open: async ({ params }) => (await import("./poser.ts")).Poser.open(params),
    async process(value, { params, time, state, resource }): Promise<unknown> {
      const { people, poses } = await resource.find(value, (state.poses ?? []) as LastPose[], time, params);
      state.poses = poses;
      return { people };
    },
    close: (poser) => poser.close(),
  }),
);
