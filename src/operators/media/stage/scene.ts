import { seededRandom } from "../../../core/random.ts";
import { type Micros, SECOND } from "../../../core/time.ts";
import type { Color } from "../color.ts";
import type { Point } from "../positions/points.ts";

export const STAGE_METRES = { width: 8, depth: 6 } as const;

/** The dance repeats, which keeps the angles small however large the clock's reading. */
export const LOOP: Micros = 600 * SECOND;

export interface Role {
  readonly name: string;
  readonly shape: "circle" | "rectangle" | "triangle";
  readonly color: Color;
}

/** Only the first makes a sound. She has a double, so that neither shape nor sound is enough alone. */
export const CAST: readonly Role[] = [
  { name: "singer", shape: "circle", color: [245, 200, 50] },
  { name: "dancer", shape: "triangle", color: [240, 40, 50] },
  { name: "double", shape: "circle", color: [50, 190, 245] },
  { name: "juggler", shape: "rectangle", color: [70, 225, 120] },
];

export interface Pose extends Point {
  readonly role: Role;
  /** Radians. */
  readonly turn: number;
}

/** Where everyone is depends on the seed and the time alone, so sensors on different peers see one stage. */
export function choreograph(seed: number, performers: number): (time: Micros) => Pose[] {
  const random = seededRandom(seed);
  const wave = (size: number, leastCycles: number, mostCycles: number): ((phase: number) => number) => {
    const cycles = Math.round(leastCycles + random() * (mostCycles - leastCycles));
    const start = random();
    return (phase) => size * Math.sin(2 * Math.PI * (cycles * phase + start));
  };
  const dances = CAST.slice(0, performers).map((role) => ({
    role,
    across: wave(0.32, 30, 55),
    sway: wave(0.06, 90, 140),
    along: wave(0.28, 40, 70),
    bob: wave(0.06, 90, 140),
    spin: wave(3, 40, 80),
  }));
  return (time) => {
    const phase = (time % LOOP) / LOOP;
    return dances.map(({ role, across, sway, along, bob, spin }) => ({
      role,
      x: 0.5 + across(phase) + sway(phase),
      y: 0.5 + along(phase) + bob(phase),
      turn: spin(phase),
    }));
  };
}

/** Close to normal, with a deviation of 1, and never beyond 3. */
export function noiseTable(seed: number, length: number): Float32Array {
  const random = seededRandom(seed);
  return new Float32Array(length).map(() => {
    const bits = Math.floor(random() * 2 ** 30);
    return ((bits & 1_023) + ((bits >> 10) & 1_023) + (bits >> 20)) / 511.5 - 3;
  });
}
