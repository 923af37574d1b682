// The two places in which people are followed: one camera's picture, and a floor that several may see.
import { type Micros, SECOND } from "../../../core/time.ts";
import { areaOf, isBox, withinFrame } from "../positions/boxes.ts";
import type { Box } from "../positions/points.ts";
import { boxOf, type Extent, type Scatter } from "./body.ts";
import type { Position } from "./course.ts";

export interface Space {
  readonly scatter: Scatter;
  /** The surprise at which a sighting is more likely someone new. */
  readonly newcomer: number;
  /** A person counts as in sight for this long after a sighting, since another camera's turn may come between. */
  readonly patience: Micros;
  /** Someone out of sight is reported while their place is known to within this many widths. */
  readonly greatestGuess: number;
  extentOf(position: Position): Extent;
  /** The position as it is reported, for a person believed to be at `extent`. Nothing if they have left. */
  place(position: Position, extent: Extent, isGuess: boolean): Position | undefined;
  /** Whether `place` sets `x` and `y`, or leaves them as they were seen. */
  movesPoint(position: Position): boolean;
}

/** Whether a detector found it, and so it can be followed in the picture as a person. */
export function isDetection({ box, score }: Position): boolean {
  return Number.isFinite(score) && isBox(box) && box.width > 0 && box.height > 0;
}

/** Someone whose guessed box is less than this much inside the frame has walked out of it. */
const LEAST_INSIDE = 0.9;

function isCentred({ x, y, box }: Position): boolean {
  const { left, top, width, height } = box as Box;
  return Math.abs(left + width / 2 - x) < width / 100 && Math.abs(top + height / 2 - y) < height / 100;
}

/** A walker covers two widths a second. The picture foreshortens steps towards the camera. */
export const PICTURE: Space = {
  scatter: {
    speed: { x: 2, y: 0.28 },
    error: { x: 0.09, y: 0.055, width: 0.18, height: 0.07 },
    drift: { width: 0.15, height: 0.06 },
  },
  newcomer: 13,
  patience: 0,
  greatestGuess: 0.35,
  extentOf(position) {
    const { left, top, width, height } = position.box as Box;
    return { x: left + width / 2, y: top + height / 2, width, height };
  },
  place(position, extent, isGuess) {
    const whole = boxOf(extent);
    // Boxes in pixels, or in any other unit, have no known frame.
    const isInFrame = areaOf(withinFrame(position.box as Box)) > LEAST_INSIDE * areaOf(position.box as Box);
    const box = isInFrame ? withinFrame(whole) : whole;
    if (areaOf(box) <= (isGuess ? LEAST_INSIDE : 0) * areaOf(whole)) return undefined;
    const centre = isCentred(position) && { x: box.left + box.width / 2, y: box.top + box.height / 2 };
    return { ...position, ...centre, box };
  },
  // After `calibrate` the point is on the floor, and only the box is in the picture.
  movesPoint: isCentred,
};

/** In metres. */
const FOOTPRINT = 1;

export const FLOOR: Space = {
  scatter: {
    speed: { x: 1.2, y: 1.2 },
    // Two cameras disagree by their calibrations' errors too. The size never changes, so its figures only cancel out.
    error: { x: 0.2, y: 0.2, width: 1, height: 1 },
    drift: { width: 0, height: 0 },
  },
  newcomer: 8,
  patience: 0.25 * SECOND,
  greatestGuess: 0.45,
  extentOf: ({ x, y }) => ({ x, y, width: FOOTPRINT, height: FOOTPRINT }),
  place: (position, { x, y }) => ({ ...position, x, y }),
  movesPoint: () => true,
};
