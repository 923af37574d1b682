import { isRecord } from "../../../core/value-path.ts";

/** In fractions of the frame or the stage, from its top left. */
export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Box {
  readonly left: number;
  readonly top: number;
  readonly width: number;
  readonly height: number;
}

/** Two positions this far apart do not agree at all. */
const UNRELATED_DISTANCE = 0.05;

export function isPoint(value: unknown): value is Point & Record<string, unknown> {
  return isRecord(value) && Number.isFinite(value.x) && Number.isFinite(value.y);
}

export function distance(a: Point, b: Point): number {
  return Math.sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

/** The positions in a point, a list of points, or a record with such a list, as `{ blobs }` is. */
export function pointsIn(value: unknown): (Point & Record<string, unknown>)[] {
  if (isPoint(value)) return [value];
  if (Array.isArray(value)) return value.filter(isPoint);
  if (!isRecord(value)) return [];
  return Object.values(value).flatMap((member) => (Array.isArray(member) ? member.filter(isPoint) : []));
}

export function nearest<Found extends Point>(to: Point, points: readonly Found[]): Found | undefined {
  let best: Found | undefined;
  for (const point of points) if (!best || distance(to, point) < distance(to, best)) best = point;
  return best;
}

/** From 0 to 1: how closely the positions pair up. One that is missing or extra counts as 0. */
export function positionAgreement(best: unknown, other: unknown): number {
  const [wanted, unused] = [pointsIn(best), pointsIn(other)];
  const count = Math.max(wanted.length, unused.length);
  let sum = 0;
  for (const point of wanted) {
    const match = nearest(point, unused);
    if (!match || distance(point, match) >= UNRELATED_DISTANCE) continue;
    sum += 1 - distance(point, match) / UNRELATED_DISTANCE;
    unused.splice(unused.indexOf(match), 1);
  }
  return count === 0 ? 1 : sum / count;
}
