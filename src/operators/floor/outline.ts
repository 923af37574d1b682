import { isRecord } from "../../core/value-path.ts";
import { distance, isPoint, type Point } from "../media/positions/points.ts";
import { pointFrom } from "./positions.ts";

const MOST_CORNERS = 1_000;

export interface Outline {
  /** Twice the area over the perimeter: a circle's radius, half a square's side, or a long strip's width. */
  readonly breadth: number;
  /** 0 inside it and on its edge. */
  distanceTo(point: Point): number;
}

type Edge = readonly [Point, Point];

/** Above zero if `point` lies on one side of the edge's line, and below if on the other. */
function sideOf([a, b]: Edge, point: Point): number {
  return (b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x);
}

function cross(one: Edge, other: Edge): boolean {
  return (
    sideOf(one, other[0]) * sideOf(one, other[1]) < 0 && sideOf(other, one[0]) * sideOf(other, one[1]) < 0
  );
}

function distanceToEdge([a, b]: Edge, point: Point): number {
  const [dx, dy] = [b.x - a.x, b.y - a.y];
  const along = ((point.x - a.x) * dx + (point.y - a.y) * dy) / (dx * dx + dy * dy);
  if (along <= 0 || along >= 1) return distance(point, along <= 0 ? a : b);
  return Math.abs(sideOf([a, b], point)) / Math.hypot(dx, dy);
}

function polygon(corners: readonly Point[]): Outline | string {
  const edges = corners
    .map((corner, index): Edge => [corner, corners[(index + 1) % corners.length] as Point])
    .filter(([a, b]) => distance(a, b) > 0);
  if (edges.some((edge, index) => edges.slice(index + 1).some((other) => cross(edge, other))))
    return "has edges that cross, so its corners are not in order";
  const doubleArea = Math.abs(edges.reduce((sum, edge) => sum + sideOf(edge, corners[0] as Point), 0));
  const perimeter = edges.reduce((sum, [a, b]) => sum + distance(a, b), 0);
  if (doubleArea <= 1e-12 * perimeter * perimeter) return "has no area";
  return {
    breadth: doubleArea / perimeter,
    distanceTo(point) {
      let isInside = false;
      let least = Infinity;
      for (const edge of edges) {
        const [a, b] = edge;
        if (a.y > point.y !== b.y > point.y && sideOf(edge, point) > 0 === b.y > a.y) isInside = !isInside;
        least = Math.min(least, distanceToEdge(edge, point));
      }
      return isInside ? 0 : least;
    },
  };
}

/** Reads a polygon's corners, two corners of a rectangle, or a circle. Text says what is wrong with it. */
export function readOutline(written: unknown): Outline | string {
  if (isRecord(written)) {
    const { radius } = written;
    if (!isPoint(written) || typeof radius !== "number" || !(radius > 0) || Object.keys(written).length > 3)
      return 'must have just "x", "y" and a "radius" above zero, to be a circle';
    return { breadth: radius, distanceTo: (point) => Math.max(0, distance(point, written) - radius) };
  }
  const corners = Array.isArray(written) ? written.map(pointFrom) : [];
  if (corners.length < 2 || corners.length > MOST_CORNERS || corners.includes(undefined))
    return `must be from 2 to ${MOST_CORNERS} corners, each [x, y]`;
  const [a, b] = corners as [Point, Point];
  return polygon(corners.length > 2 ? (corners as Point[]) : [a, { x: b.x, y: a.y }, b, { x: a.x, y: b.y }]);
}
