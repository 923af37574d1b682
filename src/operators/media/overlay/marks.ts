import type { VideoFrame } from "../../../core/kinds.ts";
import { isRecord } from "../../../core/value-path.ts";
import type { Color } from "../color.ts";
import { isBox } from "../positions/boxes.ts";
import { type Box, isPoint, type Point, pointsIn } from "../positions/points.ts";
import { BONES } from "../positions/skeleton.ts";
import { Pen } from "./pen.ts";

const PALETTE: readonly Color[] = [
  [255, 95, 135],
  [70, 205, 255],
  [205, 130, 255],
  [255, 255, 255],
  [90, 240, 90],
  [255, 185, 40],
];
const [MOST_MARKS, LONGEST_LABEL] = [256, 32];

type Mark = Point & Record<string, unknown>;

function drawTrail(pen: Pen, trail: readonly unknown[]): void {
  const { width, height } = pen.frame;
  for (let index = 1; index < trail.length; index++) {
    const [from, to] = [trail[index - 1], trail[index]];
    if (!Array.isArray(from) || !Array.isArray(to)) continue;
    pen.line(from[0] * width, from[1] * height, to[0] * width, to[1] * height, index / trail.length);
  }
}

/** Draws the corners alone, which hide less of the picture. Returns the top. */
function drawBox(pen: Pen, box: Box): number {
  const { width, height } = pen.frame;
  const margin = 3 * pen.unit;
  const [left, right] = [box.left * width - margin, (box.left + box.width) * width + margin];
  const [top, bottom] = [box.top * height - margin, (box.top + box.height) * height + margin];
  const arm = Math.min(right - left, bottom - top) / 4;
  for (const x of [left, right]) {
    for (const y of [top, bottom]) {
      pen.line(x, y, x === left ? x + arm : x - arm, y);
      pen.line(x, y, x, y === top ? y + arm : y - arm);
    }
  }
  return top;
}

/** A joint that is less likely than this to be in sight is not drawn. */
const LEAST_JOINT_SCORE = 0.2;

function drawSkeleton(pen: Pen, joints: Record<string, unknown>): void {
  const { width, height } = pen.frame;
  const place = (name: string): [number, number] | undefined => {
    const joint = joints[name];
    if (!isPoint(joint) || Number(joint.score) < LEAST_JOINT_SCORE) return undefined;
    return [joint.x * width, joint.y * height];
  };
  for (const [from, to] of BONES.map((bone) => bone.map(place))) if (from && to) pen.line(...from, ...to);
  const [nose, left, right] = ["nose", "leftShoulder", "rightShoulder"].map(place);
  if (!nose || !left || !right) return;
  const neck = Math.hypot((left[0] + right[0]) / 2 - nose[0], (left[1] + right[1]) / 2 - nose[1]);
  pen.ring(...nose, neck / 2);
}

/** One of a list: its box, or a ring around its area, or a dot. */
function drawFind(pen: Pen, mark: Mark, label: string): void {
  const { width, height } = pen.frame;
  const [x, y] = [mark.x * width, mark.y * height];
  if (isBox(mark.box)) {
    const top = drawBox(pen, mark.box);
    if (label) pen.label(label, (mark.box.left + mark.box.width / 2) * width, top - 10 * pen.unit);
    return;
  }
  const area = typeof mark.area === "number" && mark.area > 0 ? mark.area : 0;
  const radius = 1.5 * Math.sqrt((area * width * height) / Math.PI) + 2 * pen.unit;
  pen.ring(x, y, radius);
  if (label && area > 0) pen.label(label, x, y - radius - 10 * pen.unit);
}

/** A position on its own: sights, wider for each further one so that those that agree can all be seen. */
function drawSights(pen: Pen, mark: Mark, label: string, order: number): void {
  const [x, y] = [mark.x * pen.frame.width, mark.y * pen.frame.height];
  const radius = (56 + 9 * order) * pen.unit;
  pen.ring(x, y, radius);
  for (const reach of [-1, 1]) {
    const [near, far] = [reach * (radius - 4 * pen.unit), reach * (radius + 4 * pen.unit)];
    pen.line(x + near, y, x + far, y);
    pen.line(x, y + near, x, y + far);
  }
  const side = order % 2 === 0 ? 1 : -1;
  if (label) pen.label(label, x, y + side * (radius + (order === 0 ? 24 : 15) * pen.unit));
}

/** Draws each input's positions on the frame, in a color for each input. */
export function drawMarks(frame: VideoFrame, inputs: readonly [string, unknown][], labelled: boolean): void {
  const pen = new Pen(frame);
  let singles = 0;
  inputs.forEach(([name, value], index) => {
    pen.color = PALETTE[index % PALETTE.length] as Color;
    for (const mark of pointsIn(value).slice(0, MOST_MARKS)) {
      const own = [mark.label, mark.name, mark.id, mark.shape].find((text) =>
        ["string", "number"].includes(typeof text),
      );
      const label = labelled ? String(own ?? name).slice(0, LONGEST_LABEL) : "";
      if (Array.isArray(mark.trail)) drawTrail(pen, mark.trail);
      if (isRecord(mark.joints)) drawSkeleton(pen, mark.joints);
      if (isPoint(value) && !isBox(mark.box)) drawSights(pen, mark, label, singles++);
      else drawFind(pen, mark, label);
    }
  });
}
