import { listEdges, mark } from "./runs";

/** For four pixels: whether the square of the distance from the color is under `bound`. */
function areNear(at: usize, redAndGreen: v128, blue: v128, bound: v128): v128 {
  const bytes = v128.load(at);
  const pairs = i8x16.swizzle(bytes, i8x16(0, -1, 1, -1, 3, -1, 4, -1, 6, -1, 7, -1, 9, -1, 10, -1));
  const thirds = i8x16.swizzle(bytes, i8x16(2, -1, -1, -1, 5, -1, -1, -1, 8, -1, -1, -1, 11, -1, -1, -1));
  const a = i16x8.sub(pairs, redAndGreen);
  const b = i16x8.sub(thirds, blue);
  return i32x4.gt_s(bound, i32x4.add(i32x4.dot_i16x8_s(a, a), i32x4.dot_i16x8_s(b, b)));
}

export function findColor(
  row: usize,
  columns: i32,
  marks: usize,
  edges: usize,
  red: i32,
  green: i32,
  blue: i32,
  radiusSquared: i32,
): i32 {
  const pair = i32x4.splat(red | (green << 16));
  const third = i32x4.splat(blue);
  const bound = i32x4.splat(radiusSquared + 1);
  let column = 0;
  let at = row;
  do {
    mark(
      marks,
      column,
      i16x8.narrow_i32x4_s(areNear(at, pair, third, bound), areNear(at + 12, pair, third, bound)),
      i16x8.narrow_i32x4_s(areNear(at + 24, pair, third, bound), areNear(at + 36, pair, third, bound)),
    );
    column += 16;
    at += 48;
  } while (column < columns);
  return listEdges(marks, columns, edges);
}
