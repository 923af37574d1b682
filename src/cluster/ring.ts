/** Hashes are points on a ring, for Chord's nodes and a pool's members alike. */
export const RING_BITS = 52;
export const RING_SIZE = 2 ** RING_BITS;

/** How far `to` lies clockwise of `from`. A point is a whole turn from itself. */
export function clockwise(from: number, to: number): number {
  return to > from ? to - from : to - from + RING_SIZE;
}

/** Whether `point` lies after `from`, up to and including `to`. */
export function within(point: number, from: number, to: number): boolean {
  return clockwise(from, point) <= clockwise(from, to);
}

/** The binary digits of a whole number. `Math.log2` may round differently from one engine to the next. */
export function bitLength(value: number): number {
  return value >= 2 ** 32 ? 64 - Math.clz32(value / 2 ** 32) : 32 - Math.clz32(value);
}
