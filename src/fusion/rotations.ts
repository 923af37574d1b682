import { ownMember } from "../core/value-path.ts";

/**
 * Goes the short way round a circle of `turn`. A result that crosses the seam is wrapped into the range that the
 * readings seem to use: around zero if either is negative, and else from zero.
 */
export function blendAngles(earlier: number, later: number, share: number, turn: number): number {
  const difference = later - earlier;
  if (Math.abs(difference) <= turn / 2) return earlier + difference * share;
  const angle = earlier + (difference - turn * Math.round(difference / turn)) * share;
  if (earlier < 0 || later < 0) return angle - turn * Math.ceil(angle / turn - 0.5);
  return angle - turn * Math.floor(angle / turn);
}

/** The names that sensors give to a quaternion's parts. Their order does not matter to a blend. */
const SPELLINGS = [
  ["0", "1", "2", "3"],
  ["x", "y", "z", "w"],
  ["qx", "qy", "qz", "qw"],
  ["q0", "q1", "q2", "q3"],
];

/** The names of the four parts, where a value is a quaternion or a record that has one's parts among its members. */
export function quaternionParts(value: unknown): readonly string[] | undefined {
  if (ArrayBuffer.isView(value) || Array.isArray(value)) {
    if ((value as ArrayLike<unknown>).length !== 4) return undefined;
  }
  return SPELLINGS.find((names) => names.every((name) => Number.isFinite(ownMember(value, name))));
}

/** Turns at an even rate, the short way, and gives a unit quaternion. One of no length is no rotation, and is kept. */
export function blendQuaternions(
  earlier: readonly number[],
  later: readonly number[],
  share: number,
): number[] {
  const [lengthBefore, lengthAfter] = [Math.hypot(...earlier), Math.hypot(...later)];
  if (lengthBefore === 0 || lengthAfter === 0) return [...earlier];
  const from = earlier.map((part) => part / lengthBefore);
  // A quaternion and its negative are one rotation.
  const sign = from.reduce((dot, part, index) => dot + part * (later[index] as number), 0) < 0 ? -1 : 1;
  const to = later.map((part) => (sign * part) / lengthAfter);
  const mix = (a: number, b: number): number[] =>
    from.map((part, index) => a * part + b * (to[index] as number));
  // Unlike the arc cosine of the dot product, this keeps its digits for small angles.
  const angle = 2 * Math.atan2(Math.hypot(...mix(1, -1)), Math.hypot(...mix(1, 1)));
  if (angle === 0) return from;
  return mix(Math.sin((1 - share) * angle) / Math.sin(angle), Math.sin(share * angle) / Math.sin(angle));
}
