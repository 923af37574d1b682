import type { Point } from "../media/positions/points.ts";

/** Gives `undefined` for a point on or above the horizon, which lies nowhere on the floor. */
export type Homography = (point: Point) => Point | undefined;

/** Points whose breadth is under this share of their length are as good as in a line. */
const LEAST_BREADTH = 0.01;

function centreOf(points: readonly Point[]): Point {
  const mean = (axis: "x" | "y"): number =>
    points.reduce((sum, point) => sum + point[axis], 0) / points.length;
  return { x: mean("x"), y: mean("y") };
}

function momentsOf(points: readonly Point[]): { xx: number; xy: number; yy: number } {
  const centre = centreOf(points);
  const moments = { xx: 0, xy: 0, yy: 0 };
  for (const { x, y } of points) {
    moments.xx += (x - centre.x) ** 2;
    moments.xy += (x - centre.x) * (y - centre.y);
    moments.yy += (y - centre.y) ** 2;
  }
  return moments;
}

/** The root-mean-square distance of points from their centre. */
export function spreadOf(points: readonly Point[]): number {
  const { xx, yy } = momentsOf(points);
  return Math.sqrt((xx + yy) / points.length);
}

export function isInLine(points: readonly Point[]): boolean {
  const { xx, xy, yy } = momentsOf(points);
  const [mean, half] = [(xx + yy) / 2, Math.hypot((xx - yy) / 2, xy)];
  return mean - half <= LEAST_BREADTH ** 2 * (mean + half);
}

/** The least-squares solution of equations that are each some factors and then their sum. */
function solve(equations: readonly (readonly number[])[], unknowns: number): number[] {
  const at = (row: readonly number[], column: number): number => row[column] as number;
  // The normal equations are positive definite, and so need no pivoting.
  let rows = Array.from({ length: unknowns }, (_, row) =>
    Array.from({ length: unknowns + 1 }, (_, column) =>
      equations.reduce((sum, equation) => sum + at(equation, row) * at(equation, column), 0),
    ),
  );
  for (let column = 0; column < unknowns; column++) {
    const pivot = (rows[column] as number[]).map((factor, _, row) => factor / at(row, column));
    rows = rows.map((row, index) =>
      index === column ? pivot : row.map((factor, other) => factor - at(row, column) * at(pivot, other)),
    );
  }
  return rows.map((row) => at(row, unknowns));
}

type Eight = [number, number, number, number, number, number, number, number];

/**
 * The perspective mapping that best takes each of `from` to its like in `to`, by the direct linear transform.
 * Both are first centred and scaled, so that neither their units nor a far origin cost any digits.
 */
export function fitHomography(from: readonly Point[], to: readonly Point[]): Homography {
  const [fromCentre, fromSpread, toCentre, toSpread] = [
    centreOf(from),
    spreadOf(from),
    centreOf(to),
    spreadOf(to),
  ];
  const scaled = ({ x, y }: Point, centre: Point, spread: number): Point => ({
    x: (x - centre.x) / spread,
    y: (y - centre.y) / spread,
  });
  const equations = from.flatMap((point, index) => {
    const { x, y } = scaled(point, fromCentre, fromSpread);
    const { x: u, y: v } = scaled(to[index] as Point, toCentre, toSpread);
    return [
      [x, y, 1, 0, 0, 0, -u * x, -u * y, u],
      [0, 0, 0, x, y, 1, -v * x, -v * y, v],
    ];
  });
  const [a, b, c, d, e, f, g, h] = solve(equations, 8) as Eight;
  return (point) => {
    const { x, y } = scaled(point, fromCentre, fromSpread);
    const nearness = g * x + h * y + 1;
    if (!(nearness > 1e-9)) return undefined;
    return {
      x: toCentre.x + (toSpread * (a * x + b * y + c)) / nearness,
      y: toCentre.y + (toSpread * (d * x + e * y + f)) / nearness,
    };
  };
}
