import { fitHomography, type Homography, isInLine } from "../../src/operators/floor/homography.ts";
import { type OutlineNode, type Point, recordOf } from "../document/outline.ts";
import { cardFor, type EditorState } from "../state/state.ts";

export type Pair = readonly [x: number, y: number];

/** The ways between a camera's picture and the places that a node's positions are in. */
export interface Mapping {
  readonly toFloor: Homography;
  readonly toPicture: Homography;
}

export const PICTURE_ITSELF: Mapping = { toFloor: (point) => point, toPicture: (point) => point };

export function pointOf([x, y]: Pair): Point {
  return { x, y };
}

/** To a ten-thousandth, which is less than a pixel of any frame, and a tenth of a millimetre. */
export function rounded(number: number): number {
  return Number(number.toFixed(4));
}

export function pairOf({ x, y }: Point): Pair {
  return [rounded(x), rounded(y)];
}

/** Nothing if any item is not two numbers, as where a variable stands for one. */
export function pairsIn(written: unknown): Pair[] | undefined {
  const isPair = (item: unknown): boolean =>
    Array.isArray(item) && item.length === 2 && item.every(Number.isFinite);
  return Array.isArray(written) && written.every(isPair) ? written : undefined;
}

export function marksOf({ written }: OutlineNode): { picture: Pair[]; floor: Pair[] } | undefined {
  const params = recordOf(written.with);
  const [picture, floor] = [pairsIn(params.picture ?? []), pairsIn(params.floor ?? [])];
  return picture && floor && { picture, floor };
}

/** Nothing while the marks do not settle one. */
export function mappingOf(
  marks: { picture: readonly Pair[]; floor: readonly Pair[] } | undefined,
): Mapping | undefined {
  const [picture = [], floor = []] = [marks?.picture.map(pointOf), marks?.floor.map(pointOf)];
  const isFlat = (points: Point[]): boolean =>
    points.some((_, index) => isInLine(points.toSpliced(index, 1)));
  if (picture.length < 4 || picture.length !== floor.length || isFlat(picture) || isFlat(floor))
    return undefined;
  const [toFloor, toPicture] = [fitHomography(picture, floor), fitHomography(floor, picture)];
  return picture.every(toFloor) && floor.every(toPicture) ? { toFloor, toPicture } : undefined;
}

/** The nearest node before this one that emits video, and the `calibrate` on the way from there, if any. */
export function sourcesOf(
  state: EditorState,
  node: OutlineNode,
): { camera?: string; calibration?: OutlineNode } {
  const ways: [OutlineNode, OutlineNode | undefined][] = [[node, undefined]];
  for (const [reached, calibration] of ways) {
    if (cardFor(state, reached.use)?.output === "video") return { camera: reached.name, calibration };
    for (const wire of reached.wires) {
      const before = state.outline.nodes.find(({ name }) => name === wire.node);
      if (before && !ways.some(([seen]) => seen === before))
        ways.push([before, calibration ?? (before.use === "calibrate" ? before : undefined)]);
    }
  }
  return { calibration: ways.find(([, calibration]) => calibration)?.[1] };
}
