// Where a person is believed to be, and how large. Lengths are in the body's own width and height, so that the
// same figures serve near and far, and at any resolution.
import { boxAround } from "../positions/boxes.ts";
import type { Box } from "../positions/points.ts";
import { type Axis, correct, type Motion, predict, startAxis } from "./axis.ts";

/** A centre and a size. */
export interface Extent {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** The logarithm of a side, which drifts. */
interface Side {
  readonly log: number;
  readonly variance: number;
}

export interface Body {
  readonly x: Axis;
  readonly y: Axis;
  readonly width: Side;
  readonly height: Side;
}

/** Standard deviations, in widths for `x` and `width`, and in heights for `y` and `height`. */
export interface Scatter {
  /** Of the speed, a second. */
  readonly speed: Pick<Extent, "x" | "y">;
  /** Of a good sighting. */
  readonly error: Extent;
  /** Of the size's change over a second. */
  readonly drift: Pick<Extent, "width" | "height">;
}

/** People keep a pace and a heading for about this many seconds. */
const PERSISTENCE = 6;
/** The degrees of freedom of Student's distribution. Detectors slip, and people turn, more than a Gaussian allows. */
const TAILS = 8;

export function extentOf({ x, y, width, height }: Body): Extent {
  return { x: x.at, y: y.at, width: Math.exp(width.log), height: Math.exp(height.log) };
}

export function boxOf({ x, y, width, height }: Extent): Box {
  return boxAround(x, y, width, height);
}

/** One who is fast now may change speed by as much. */
function motionOf(usualSpeed: number, speed = 0): Motion {
  return { usualSpeed: Math.max(usualSpeed, Math.abs(speed)), persistence: PERSISTENCE };
}

/** `doubt` multiplies the error of a sighting. */
export function startBody(seen: Extent, doubt: number, { speed, error }: Scatter): Body {
  return {
    x: startAxis(seen.x, doubt * error.x * seen.width, motionOf(speed.x * seen.width)),
    y: startAxis(seen.y, doubt * error.y * seen.height, motionOf(speed.y * seen.height)),
    width: { log: Math.log(seen.width), variance: (doubt * error.width) ** 2 },
    height: { log: Math.log(seen.height), variance: (doubt * error.height) ** 2 },
  };
}

/** Starts again after a leap, at the speed that the leap took. */
export function restartBody(from: Body, seen: Extent, seconds: number, scatter: Scatter): Body {
  const body = startBody(seen, 1, scatter);
  const leap = (axis: "x" | "y"): Axis => {
    const speed = seconds > 0 ? (seen[axis] - from[axis].at) / seconds : 0;
    return { ...body[axis], speed, speedVariance: body[axis].speedVariance + speed ** 2 };
  };
  return { ...body, x: leap("x"), y: leap("y") };
}

export function predictBody(body: Body, seconds: number, { speed, drift }: Scatter): Body {
  const { width, height } = extentOf(body);
  const drifted = ({ log, variance }: Side, rate: number): Side => ({
    log,
    variance: variance + rate ** 2 * seconds,
  });
  return {
    x: predict(body.x, seconds, motionOf(speed.x * width, body.x.speed)),
    y: predict(body.y, seconds, motionOf(speed.y * height, body.y.speed)),
    width: drifted(body.width, drift.width),
    height: drifted(body.height, drift.height),
  };
}

export function correctBody(body: Body, seen: Extent, doubt: number, { error }: Scatter): Body {
  const { width, height } = extentOf(body);
  const corrected = ({ log, variance }: Side, side: number, own: number): Side => {
    const gain = variance / (variance + (doubt * own) ** 2);
    return { log: log + gain * (Math.log(side) - log), variance: (1 - gain) * variance };
  };
  return {
    x: correct(body.x, seen.x, doubt * error.x * width),
    y: correct(body.y, seen.y, doubt * error.y * height),
    width: corrected(body.width, seen.width, error.width),
    height: corrected(body.height, seen.height, error.height),
  };
}

/** How unlikely the sighting is, as a negative logarithm. It is 0 for a perfect sighting of a body known exactly. */
export function surprise(body: Body, size: Extent, seen: Extent, doubt: number, { error }: Scatter): number {
  let [squares, spread] = [0, 1];
  const add = (gap: number, variance: number, own: number): void => {
    const total = variance + (doubt * own) ** 2;
    squares += gap ** 2 / total;
    spread *= total / own ** 2;
  };
  add(seen.x - body.x.at, body.x.atVariance, error.x * size.width);
  add(seen.y - body.y.at, body.y.atVariance, error.y * size.height);
  add(Math.log(seen.width) - body.width.log, body.width.variance, error.width);
  add(Math.log(seen.height) - body.height.log, body.height.variance, error.height);
  return ((TAILS + 4) * Math.log1p(squares / TAILS) + Math.log(spread)) / 2;
}
