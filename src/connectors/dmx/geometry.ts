import { middleOf, type Span } from "./fixture-type.ts";

const DEGREE = Math.PI / 180;

/** Metres: x to the right on the plan, y down the plan, and the height above the floor. */
export type Position = readonly [x: number, y: number, height: number];

/** How a moving head is rigged. At the middle of its tilt, its beam runs along its axis. */
export interface Rigging {
  readonly mount: "hanging" | "standing";
  /** Where the beam leans at the middle of its pan as the tilt rises: degrees from the x axis towards y. */
  readonly facing: number;
  readonly invert: readonly string[];
  readonly pan: Span;
  readonly tilt: Span;
}

export interface Pose {
  readonly pan: number;
  readonly tilt: number;
}

function signsOf({ mount, invert }: Rigging): { pan: number; tilt: number; axis: number } {
  const axis = mount === "hanging" ? -1 : 1;
  // Turning a head over also reverses its pan, as seen from above.
  return { pan: invert.includes("pan") ? axis : -axis, tilt: invert.includes("tilt") ? -1 : 1, axis };
}

/** The unit vector along the beam. */
export function directionOf(rigging: Rigging, { pan, tilt }: Pose): Position {
  const signs = signsOf(rigging);
  const bearing = (rigging.facing + signs.pan * (pan - middleOf(rigging.pan))) * DEGREE;
  const lean = signs.tilt * (tilt - middleOf(rigging.tilt)) * DEGREE;
  return [
    Math.sin(lean) * Math.cos(bearing),
    Math.sin(lean) * Math.sin(bearing),
    signs.axis * Math.cos(lean),
  ];
}

function within(angle: number, [from, to]: Span): number {
  return Math.min(Math.max(angle, from), to);
}

/**
 * The pose that points along `direction` and is quickest to reach from `last`. Both motors run at once, so the
 * longer of their two moves counts. Where no pose does, it gives the nearest, and by how many degrees that misses.
 */
export function poseTowards(rigging: Rigging, direction: Position, last: Pose): Pose & { miss: number } {
  const [x, y, up] = direction;
  const signs = signsOf(rigging);
  const across = Math.hypot(x, y);
  const lean = Math.atan2(across, signs.axis * up) / DEGREE;
  // Along the axis any pan will do.
  const pan =
    across < 1e-6
      ? last.pan
      : middleOf(rigging.pan) + signs.pan * (Math.atan2(y, x) / DEGREE - rigging.facing);
  let best = { ...last, miss: Infinity, cost: Infinity };
  // Each half turn of the pan reaches the same place, with the tilt on the other side.
  const [first, final] = [Math.floor((rigging.pan[0] - pan) / 180), Math.ceil((rigging.pan[1] - pan) / 180)];
  for (let halfTurns = first; halfTurns <= final; halfTurns++) {
    const side = halfTurns % 2 === 0 ? 1 : -1;
    const wanted = { pan: pan + 180 * halfTurns, tilt: middleOf(rigging.tilt) + side * signs.tilt * lean };
    const pose = { pan: within(wanted.pan, rigging.pan), tilt: within(wanted.tilt, rigging.tilt) };
    const [a, b] = [directionOf(rigging, pose), directionOf(rigging, wanted)];
    const miss = (2 * Math.asin(Math.min(Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) / 2, 1))) / DEGREE;
    const moves = [Math.abs(pose.pan - last.pan), Math.abs(pose.tilt - last.tilt)];
    const cost = 1e9 * miss + Math.max(...moves) + 1e-3 * Math.min(...moves);
    if (cost < best.cost) best = { ...pose, miss, cost };
  }
  return { pan: best.pan, tilt: best.tilt, miss: best.miss };
}
