import { type Micros, SECOND } from "../../../core/time.ts";
import type { Point } from "../positions/points.ts";

/** How much of each newly seen velocity is believed. */
const VELOCITY_GAIN = 0.4;

/** What every kind of track keeps. It is saved state, so its members' names are fixed. */
export interface Course {
  /** 0 until it is confirmed. */
  id: number;
  x: number;
  y: number;
  vx: number;
  vy: number;
  seenAt: Micros;
  sightings: number;
  trail: (readonly [number, number])[];
}

export type Position = Point & Record<string, unknown>;
export type Reported = Position & Pick<Course, "id" | "vx" | "vy">;

/** One object's worth of tracking. */
export interface Step {
  readonly time: Micros;
  readonly params: {
    readonly reach: number;
    readonly keep: Micros;
    readonly confirm: number;
    readonly trail: number;
    readonly pairing: "optimal" | "greedy";
    readonly minScore: number;
  };
  nextId(): number;
}

/** Pairing takes cubic time. Detectors list their best finds first. */
export const MOST_POINTS = 256;
export const MOST_TRACKS = 2 * MOST_POINTS;

export function startCourse({ x, y }: Point, time: Micros): Course {
  return { id: 0, x, y, vx: 0, vy: 0, seenAt: time, sightings: 0, trail: [] };
}

export function expectedAt(course: Course, time: Micros): Point {
  const seconds = (time - course.seenAt) / SECOND;
  return { x: course.x + course.vx * seconds, y: course.y + course.vy * seconds };
}

export function moveTo(course: Course, { x, y }: Point, { time, params }: Step): void {
  const seconds = (time - course.seenAt) / SECOND;
  if (seconds > 0) {
    const gain = course.sightings === 1 ? 1 : VELOCITY_GAIN;
    course.vx += gain * ((x - course.x) / seconds - course.vx);
    course.vy += gain * ((y - course.y) / seconds - course.vy);
  }
  // A new list, because the last one was sent on.
  const trail = params.trail > 0 ? [...course.trail, [x, y] as const].slice(-params.trail) : [];
  Object.assign(course, { x, y, seenAt: time, sightings: course.sightings + 1, trail });
}

export function report({ id, vx, vy, trail }: Course, position: Position, { params }: Step): Reported {
  return { ...position, id, vx, vy, ...(params.trail > 0 && { trail }) };
}
