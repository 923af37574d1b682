import { blues, gapBetween, redsAndGreens } from "./pixels";
import { listEdges, mark, markNone } from "./runs";

// `flip` is all ones to invert the picture, and else all zeros.

function redsAt(at: usize, flip: v128): v128 {
  return v128.and(v128.xor(redsAndGreens(at), flip), i16x8.splat(255));
}

function greensAt(at: usize, flip: v128): v128 {
  return i16x8.shr_u(v128.xor(redsAndGreens(at), flip), 8);
}

function bluesAt(at: usize, flip: v128): v128 {
  return v128.xor(blues(at), i16x8.shr_u(flip, 8));
}

function brightnessAt(at: usize, flip: v128): v128 {
  return i16x8.max_s(redsAt(at, flip), i16x8.max_s(greensAt(at, flip), bluesAt(at, flip)));
}

/** For eight pixels: whether the one at `other` is also part of a figure, but of another hue. */
function areOtherFigures(at: usize, other: usize, threshold: v128, flip: v128): v128 {
  const here = brightnessAt(at, flip);
  const there = brightnessAt(other, flip);
  const red = gapBetween(i16x8.mul(redsAt(at, flip), there), i16x8.mul(redsAt(other, flip), here));
  const green = gapBetween(i16x8.mul(greensAt(at, flip), there), i16x8.mul(greensAt(other, flip), here));
  const blue = gapBetween(i16x8.mul(bluesAt(at, flip), there), i16x8.mul(bluesAt(other, flip), here));
  const gap = i16x8.add_sat_u(red, i16x8.add_sat_u(green, blue));
  // 2.5 times the gap, rounded up. A sum that saturates is still above any product of two bytes.
  const scaled = i16x8.add_sat_u(i16x8.add_sat_u(gap, gap), i16x8.avgr_u(gap, i16x8.splat(0)));
  return v128.and(i16x8.gt_u(scaled, i16x8.mul(here, there)), i16x8.gt_s(there, threshold));
}

/** Only the first `withRight` of the eight have a sample to their right. */
function areFigures(
  at: usize,
  right: usize,
  withRight: i32,
  below: usize,
  threshold: v128,
  flip: v128,
): v128 {
  const hasRight = i16x8.gt_s(i16x8.splat(i16(min(withRight, 8))), i16x8(0, 1, 2, 3, 4, 5, 6, 7));
  const touchesRight = v128.and(areOtherFigures(at, right, threshold, flip), hasRight);
  const touches = v128.or(touchesRight, areOtherFigures(at, below, threshold, flip));
  return v128.andnot(i16x8.gt_s(brightnessAt(at, flip), threshold), touches);
}

/** Whether no byte of sixteen pixels is above the threshold. */
function isGround(at: usize, threshold: v128, flip: v128): bool {
  const brightest = i8x16.max_u(
    v128.xor(v128.load(at), flip),
    i8x16.max_u(v128.xor(v128.load(at, 16), flip), v128.xor(v128.load(at, 32), flip)),
  );
  return !v128.any_true(i8x16.sub_sat_u(brightest, threshold));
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
  const flips = i8x16.splat(i8(flip));
  const bytes = i8x16.splat(i8(threshold));
  const words = i16x8.splat(i16(threshold));
  for (let column = 0, at = row, below = rowBelow; column < columns; column += 16, at += 48, below += 48) {
    if (isGround(at, bytes, flips)) markNone(marks, column);
    else {
      const right = at + 3 * reach;
      const withRight = columns - reach - column;
      const first = areFigures(at, right, withRight, below, words, flips);
      mark(marks, column, first, areFigures(at + 24, right + 24, withRight - 8, below + 24, words, flips));
    }
  }
  return listEdges(marks, columns, edges);
}
