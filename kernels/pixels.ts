// Reads eight RGB pixels as vectors of 16-bit lanes.

/** Four pixels: their reds and greens in turn, and then their blues, widened. */
function sorted(at: usize): v128 {
  return i8x16.swizzle(v128.load(at), i8x16(0, 1, 3, 4, 6, 7, 9, 10, 2, -1, 5, -1, 8, -1, 11, -1));
}

/** Red in each lane's low byte, and green in its high one. */
export function redsAndGreens(at: usize): v128 {
  return i64x2.shuffle(sorted(at), sorted(at + 12), 0, 2);
}

export function blues(at: usize): v128 {
  return i64x2.shuffle(sorted(at), sorted(at + 12), 1, 3);
}

/** 77 red + 150 green + 29 blue + 128, whose high byte is the luma. */
export function weighed(at: usize): v128 {
  const both = redsAndGreens(at);
  // Multiplying both by red's weight counts green 77 × 256 times, which green's own weight takes back.
  const red = i16x8.mul(both, i16x8.splat(77));
  const green = i16x8.mul(i16x8.shr_u(both, 8), i16x8.splat(150 - 77 * 256));
  const blue = i16x8.mul(blues(at), i16x8.splat(29));
  return i16x8.add(i16x8.add(red, green), i16x8.add(blue, i16x8.splat(128)));
}

/** Of unsigned lanes. */
export function gapBetween(a: v128, b: v128): v128 {
  return v128.or(i16x8.sub_sat_u(a, b), i16x8.sub_sat_u(b, a));
}
