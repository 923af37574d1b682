import { blues, gapBetween, redsAndGreens } from "./pixels";
import { clearMarks, listEdges, mark } from "./runs";

// Where `isFlipped`, the picture is read as its negative.

function redsAt(at: usize, isFlipped: bool): v128 {
  const low = i16x8.splat(255);
  return isFlipped ? v128.andnot(low, redsAndGreens(at)) : v128.and(low, redsAndGreens(at));
}

function greensAt(at: usize, isFlipped: bool): v128 {
  return i16x8.shr_u(isFlipped ? v128.not(redsAndGreens(at)) : redsAndGreens(at), 8);
}

function bluesAt(at: usize, isFlipped: bool): v128 {
  return isFlipped ? v128.xor(blues(at), i16x8.splat(255)) : blues(at);
}

function brightnessAt(at: usize, isFlipped: bool): v128 {
  return i16x8.max_s(redsAt(at, isFlipped), i16x8.max_s(greensAt(at, isFlipped), bluesAt(at, isFlipped)));
}

function crossedGap(own: v128, other: v128, here: v128, there: v128): v128 {
  return gapBetween(i16x8.mul(own, there), i16x8.mul(other, here));
}

/** For eight pixels: whether the one at `other` is also part of a figure, but of another hue. */
function areOtherFigures(at: usize, other: usize, threshold: v128, isFlipped: bool): v128 {
  const here = brightnessAt(at, isFlipped);
  const there = brightnessAt(other, isFlipped);
  const red = crossedGap(redsAt(at, isFlipped), redsAt(other, isFlipped), here, there);
  const green = crossedGap(greensAt(at, isFlipped), greensAt(other, isFlipped), here, there);
  const blue = crossedGap(bluesAt(at, isFlipped), bluesAt(other, isFlipped), here, there);
  const gap = i16x8.add_sat_u(red, i16x8.add_sat_u(green, blue));
  // 2.5 times the gap, rounded up. A sum that saturates is still above any product of two bytes.
  const scaled = i16x8.add_sat_u(i16x8.add_sat_u(gap, gap), i16x8.avgr_u(gap, i16x8.splat(0)));
  return v128.andnot(i16x8.gt_s(there, threshold), i16x8.le_u(scaled, i16x8.mul(here, there)));
}

/** Only the first `withRight` of the eight have a sample to their right. */
function areFigures(
  at: usize,
  right: usize,
  withRight: i32,
  below: usize,
  threshold: v128,
  isFlipped: bool,
): v128 {
  let touchesRight = areOtherFigures(at, right, threshold, isFlipped);
  if (withRight < 8) {
    touchesRight = v128.and(
      touchesRight,
      i16x8.gt_s(i16x8.splat(i16(withRight)), i16x8(0, 1, 2, 3, 4, 5, 6, 7)),
    );
  }
  const touches = v128.or(touchesRight, areOtherFigures(at, below, threshold, isFlipped));
  return v128.andnot(i16x8.gt_s(brightnessAt(at, isFlipped), threshold), touches);
}

function brighter(a: v128, b: v128, isFlipped: bool): v128 {
  return isFlipped ? i8x16.min_u(a, b) : i8x16.max_u(a, b);
}

/** Whether any byte of sixteen pixels is above the threshold. */
function hasFigure(at: usize, threshold: v128, isFlipped: bool): bool {
  const brightest = brighter(
    v128.load(at),
    brighter(v128.load(at, 16), v128.load(at, 32), isFlipped),
    isFlipped,
  );
  return v128.any_true(i8x16.sub_sat_u(isFlipped ? v128.not(brightest) : brightest, threshold));
}

function markFigures(
  row: usize,
  columns: i32,
  marks: usize,
  rowBelow: usize,
  reach: i32,
  threshold: i32,
  isFlipped: bool,
): void {
  const bytes = i8x16.splat(i8(threshold));
  const words = i16x8.splat(i16(threshold));
  const end = row + 3 * columns;
  let at = row;
  do {
    if (hasFigure(at, bytes, isFlipped)) {
      const column = i32((at - row) / 3);
      const right = at + 3 * reach;
      const below = at + (rowBelow - row);
      const withRight = columns - reach - column;
      const first = areFigures(at, right, withRight, below, words, isFlipped);
      mark(
        marks,
        column,
        first,
        areFigures(at + 24, right + 24, withRight - 8, below + 24, words, isFlipped),
      );
    }
    at += 48;
  } while (at < end);
}

/** Compares each sample with the one `reach` to its right, and with its like in `rowBelow`. */
export function findFigures(
  row: usize,
  columns: i32,
  marks: usize,
  edges: usize,
  rowBelow: usize,
  reach: i32,
  threshold: i32,
  flip: i32,
): i32 {
  clearMarks(marks, columns);
  // Each call is inlined, and loses the branches of the other.
  if (flip === 0) markFigures(row, columns, marks, rowBelow, reach, threshold, false);
  else markFigures(row, columns, marks, rowBelow, reach, threshold, true);
  return listEdges(marks, columns, edges);
}

/** Adds one to the 32-bit count of each sample's brightness. */
export function countLevels(row: usize, columns: i32, flip: u32, counts: usize): void {
  const end = row + 3 * columns;
  let at = row;
  do {
    const level = max(
      u32(load<u8>(at)) ^ flip,
      max(u32(load<u8>(at, 1)) ^ flip, u32(load<u8>(at, 2)) ^ flip),
    );
    const count = counts + (level << 2);
    store<u32>(count, load<u32>(count) + 1);
    at += 3;
  } while (at < end);
}
