import type { Line } from "./format.ts";

export type Point = readonly [x: number, y: number];

/** Sizes within this factor of each other say nothing of a slope. */
const LEAST_RANGE = 1.4;
const LEAST_GROUP = 3;

export function median(numbers: readonly number[]): number {
  return [...numbers].sort((a, b) => a - b)[numbers.length >> 1] ?? 0;
}

/** The medians of points with about the same x, by rising x. Stalls and stray sizes then bend no line. */
export function summarise(points: readonly Point[]): Point[] {
  const groups = new Map<number, Point[]>();
  for (const point of points) {
    const key = Math.round(2 * Math.log2(1 + point[0]));
    const group = groups.get(key) ?? [];
    groups.set(key, group);
    group.push(point);
  }
  const large = [...groups.values()].filter(({ length }) => length >= LEAST_GROUP);
  return (large.length > 0 ? large : [points])
    .map((group): Point => [median(group.map(([x]) => x)), median(group.map(([, y]) => y))])
    .sort(([a], [b]) => a - b);
}

/**
 * The rising line with the least squared relative error. Where the points are too close to show a slope, it goes
 * through the origin if `isProportional`, and is otherwise flat.
 */
export function fitLine(points: readonly Point[], isProportional: boolean): Line {
  const floor = Math.max(...points.map(([, y]) => y)) / 1_000 || 1;
  const sum = (term: (x: number, y: number) => number): number =>
    points.reduce((total, [x, y]) => total + term(x, y) / Math.max(y, floor) ** 2, 0);
  const [n, x, y, xx, xy] = [
    sum(() => 1),
    sum((x) => x),
    sum((_, y) => y),
    sum((x) => x * x),
    sum((x, y) => x * y),
  ];
  const flat = { gain: 0, fixed: y / n };
  const proportional = xx > 0 ? { gain: xy / xx, fixed: 0 } : flat;
  const xs = points.map(([x]) => x);
  if (Math.max(...xs) <= LEAST_RANGE * Math.min(...xs)) return isProportional ? proportional : flat;
  const gain = (n * xy - x * y) / (n * xx - x * x);
  const fixed = (y - gain * x) / n;
  return gain < 0 ? flat : fixed < 0 ? proportional : { gain, fixed };
}

/** The median miss, as a share of the larger of the line and the point. */
export function errorOf({ gain, fixed }: Line, points: readonly Point[]): number {
  return median(
    points.map(([x, y]) => Math.abs(gain * x + fixed - y) / (Math.max(y, gain * x + fixed) || 1)),
  );
}
