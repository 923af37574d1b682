// Follows things of which nothing is known but their places: a ball, a blob, a touch.
import { assign } from "../positions/assignment.ts";
import { isBox } from "../positions/boxes.ts";
import { distance } from "../positions/points.ts";
import {
  type Course,
  expectedAt,
  MOST_TRACKS,
  moveTo,
  type Position,
  type Reported,
  report,
  type Step,
  startCourse,
} from "./course.ts";

export interface PointTrack extends Course {
  /** The width and height of its last box, if it had one. */
  size?: readonly [number, number];
}

/** A size decides between pairs, but must never cost more than leaving a track unpaired. */
const MOST_OF_REACH = 0.999;

function sizeChange({ size }: PointTrack, { box }: Position): number {
  return size && isBox(box) ? (box.width - size[0]) ** 2 + (box.height - size[1]) ** 2 : 0;
}

export function followPoints(
  before: readonly PointTrack[],
  points: readonly Position[],
  step: Step,
): { tracks: PointTrack[]; reported: Reported[] } {
  const { time, params } = step;
  const unpaired = params.reach * params.reach;
  const known = before.filter(({ seenAt }) => Math.abs(time - seenAt) <= params.keep);
  const costs = known.map((track) => {
    const expected = expectedAt(track, time);
    return points.map((point) => {
      const gap = distance(expected, point);
      if (gap > params.reach) return Infinity;
      return gap * gap + Math.min(sizeChange(track, point), MOST_OF_REACH * (unpaired - gap * gap));
    });
  });
  const chosen = assign(params.pairing, costs, unpaired);

  const tracks = known.filter(({ id }, row) => id > 0 || chosen[row] !== -1);
  const reported: Reported[] = [];
  points.forEach((point, column) => {
    let track = known[chosen.indexOf(column)];
    if (!track) {
      if (tracks.length >= MOST_TRACKS) return;
      track = startCourse(point, time);
      tracks.push(track);
    }
    moveTo(track, point, step);
    if (isBox(point.box)) track.size = [point.box.width, point.box.height];
    if (track.id === 0 && track.sightings >= params.confirm) track.id = step.nextId();
    if (track.id > 0) reported.push(report(track, point, step));
  });
  return { tracks, reported };
}
