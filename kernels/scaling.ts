import { weighed } from "./pixels";

function pick(row: usize, out: usize, from: u32, to: u32, order: v128): void {
  v128.store(out + to, i8x16.swizzle(v128.load(row + from), order));
}

/**
 * Picks bytes of a row. Each move is 24 bytes: where to read sixteen, where to write them, and their order.
 * The moves are a multiple of four.
 */
export function gather(row: usize, out: usize, moves: usize, movesEnd: usize): void {
  let move = moves;
  do {
    pick(row, out, load<u32>(move), load<u32>(move, 4), v128.load(move, 8));
    pick(row, out, load<u32>(move, 24), load<u32>(move, 28), v128.load(move, 32));
    pick(row, out, load<u32>(move, 48), load<u32>(move, 52), v128.load(move, 56));
    pick(row, out, load<u32>(move, 72), load<u32>(move, 76), v128.load(move, 80));
    move += 96;
  } while (move < movesEnd);
}

/** Like `gather`, where each move has the same order, and reads `read` and writes `written` bytes after the last. */
export function gatherEvenly(
  row: usize,
  out: usize,
  length: i32,
  order: usize,
  read: u32,
  written: u32,
): void {
  const bytes = v128.load(order);
  const end = out + length;
  let at = row;
  let to = out;
  do {
    pick(at, to, 0, 0, bytes);
    pick(at, to, read, written, bytes);
    at += 2 * read;
    to += 2 * written;
  } while (to < end);
}

export function toGray(row: usize, out: usize, columns: i32): void {
  let column = 0;
  let at = row;
  do {
    v128.store(
      out + column,
      i8x16.narrow_i16x8_u(i16x8.shr_u(weighed(at), 8), i16x8.shr_u(weighed(at + 24), 8)),
    );
    column += 16;
    at += 48;
  } while (column < columns);
}

/** Sums `count` rows, byte by byte, each times its 16-bit share. An odd count is followed by a share of 0. */
export function blendRows(rows: usize, length: i32, count: i32, shares: usize, sums: usize): void {
  const sharesEnd = shares + (count << 1);
  let offset = 0;
  let out = sums;
  do {
    let a = i32x4.splat(0);
    let b = a;
    let c = a;
    let d = a;
    let share = shares;
    let at = rows + offset;
    do {
      const pair = v128.load32_splat(share);
      const upper = v128.load(at);
      const lower = v128.load(at + length);
      const left = i8x16.shuffle(upper, lower, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      const right = i8x16.shuffle(upper, lower, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
      a = i32x4.add(a, i32x4.dot_i16x8_s(i16x8.extend_low_i8x16_u(left), pair));
      b = i32x4.add(b, i32x4.dot_i16x8_s(i16x8.extend_high_i8x16_u(left), pair));
      c = i32x4.add(c, i32x4.dot_i16x8_s(i16x8.extend_low_i8x16_u(right), pair));
      d = i32x4.add(d, i32x4.dot_i16x8_s(i16x8.extend_high_i8x16_u(right), pair));
      share += 4;
      at += length << 1;
    } while (share < sharesEnd);
    v128.store(out, a);
    v128.store(out, b, 16);
    v128.store(out, c, 32);
    v128.store(out, d, 48);
    offset += 16;
    out += 64;
  } while (offset < length);
}

/**
 * Makes a row of pixels from the sums of `blendRows`. For each pixel, `filter` has the offset of its first sum
 * and then `taps` shares, an even number. A pixel's channels are lanes, and the next overwrites the spare ones.
 */
export function blendColumns(
  sums: usize,
  out: usize,
  columns: i32,
  depth: i32,
  filter: usize,
  taps: i32,
): void {
  const stride = depth << 2;
  let entry = filter;
  let to = out;
  const end = out + columns * depth;
  do {
    let at = sums + load<u32>(entry);
    let total = i32x4.splat(1 << 21);
    entry += 4;
    const entryEnd = entry + (taps << 2);
    do {
      const first = i32x4.mul(v128.load(at), v128.load32_splat(entry));
      const second = i32x4.mul(v128.load(at + stride), v128.load32_splat(entry, 4));
      total = i32x4.add(total, i32x4.add(first, second));
      at += stride << 1;
      entry += 8;
    } while (entry < entryEnd);
    const lowBytes = i8x16(0, 4, 8, 12, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1);
    v128.store32_lane(to, i8x16.swizzle(i32x4.shr_u(total, 22), lowBytes), 0);
    to += depth;
  } while (to < end);
}

/**
 * Blends a row across, where each new byte draws on two old ones. A step of 80 bytes makes eight 32-bit sums: it has
 * where to read sixteen bytes, and from its 16th byte on, two orders that pair those bytes and two sets of shares.
 */
export function stretchRow(row: usize, sums: usize, steps: usize, stepsEnd: usize): void {
  let step = steps;
  let out = sums;
  do {
    const bytes = v128.load(row + load<u32>(step));
    v128.store(out, i32x4.dot_i16x8_s(i8x16.swizzle(bytes, v128.load(step, 16)), v128.load(step, 48)));
    v128.store(out, i32x4.dot_i16x8_s(i8x16.swizzle(bytes, v128.load(step, 32)), v128.load(step, 64)), 16);
    step += 80;
    out += 32;
  } while (step < stepsEnd);
}

/** In halves of a level. */
function mixed(upper: v128, lower: v128, upperShare: v128, lowerShare: v128): v128 {
  return i32x4.shr_u(i32x4.add(i32x4.mul(upper, upperShare), i32x4.mul(lower, lowerShare)), 21);
}

function mixEight(upper: usize, lower: usize, upperShare: v128, lowerShare: v128): v128 {
  const first = mixed(v128.load(upper), v128.load(lower), upperShare, lowerShare);
  const second = mixed(v128.load(upper, 16), v128.load(lower, 16), upperShare, lowerShare);
  return i16x8.avgr_u(i16x8.narrow_i32x4_s(first, second), i16x8.splat(0));
}

/** Makes a row of `length` bytes from two rows of `stretchRow`'s sums. `share` is the upper one's. */
export function mixRows(upper: usize, lower: usize, share: i32, out: usize, length: i32): void {
  const upperShare = i32x4.splat(share);
  const lowerShare = i32x4.splat(2048 - share);
  let to = out;
  const end = out + length;
  let a = upper;
  let b = lower;
  do {
    const first = mixEight(a, b, upperShare, lowerShare);
    v128.store(to, i8x16.narrow_i16x8_u(first, mixEight(a + 32, b + 32, upperShare, lowerShare)));
    to += 16;
    a += 64;
    b += 64;
  } while (to < end);
}

function meansOf(upper: v128, lower: v128): v128 {
  const sums = i16x8.add(i16x8.extadd_pairwise_i8x16_u(upper), i16x8.extadd_pairwise_i8x16_u(lower));
  return i16x8.shr_u(i16x8.add(sums, i16x8.splat(2)), 2);
}

/** Four RGB pixels, with each channel of two neighbours side by side. */
function paired(pixels: v128): v128 {
  return i8x16.swizzle(pixels, i8x16(0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11, -1, -1, -1, -1));
}

/** Makes four RGB pixels from eight of each row. */
function halveColor(upper: usize, lower: usize): v128 {
  const left = meansOf(paired(v128.load(upper)), paired(v128.load(lower)));
  const right = meansOf(paired(v128.load(upper, 12)), paired(v128.load(lower, 12)));
  return i8x16.swizzle(
    i8x16.narrow_i16x8_u(left, right),
    i8x16(0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13, -1, -1, -1, -1),
  );
}

/** Makes a row of the means of each two by two pixels, from two rows of `length` bytes. */
export function halve(rows: usize, length: i32, out: usize, depth: i32): void {
  const end = rows + length;
  let upper = rows;
  let lower = end;
  let to = out;
  if (depth === 1) {
    do {
      const left = meansOf(v128.load(upper), v128.load(lower));
      v128.store(to, i8x16.narrow_i16x8_u(left, meansOf(v128.load(upper, 16), v128.load(lower, 16))));
      upper += 32;
      lower += 32;
      to += 16;
    } while (upper < end);
    return;
  }
  do {
    v128.store(to, halveColor(upper, lower));
    v128.store(to, halveColor(upper + 24, lower + 24), 12);
    upper += 48;
    lower += 48;
    to += 24;
  } while (upper < end);
}

function entryAt(table: usize, level: u32): u32 {
  return load<u32>(table + (level << 2));
}

/** Replaces every `depth`th byte by its 32-bit entry in `table`, and writes those `stride` bytes apart. */
export function lookUp(row: usize, columns: i32, depth: i32, table: usize, out: usize, stride: i32): void {
  const end = row + columns * depth;
  let at = row;
  let to = out;
  // Planes of a color picture are what most models take.
  if (depth === 3 && stride === 4) {
    for (; at + 12 <= end; at += 12, to += 16) {
      store<u32>(to, entryAt(table, load<u8>(at)));
      store<u32>(to, entryAt(table, load<u8>(at, 3)), 4);
      store<u32>(to, entryAt(table, load<u8>(at, 6)), 8);
      store<u32>(to, entryAt(table, load<u8>(at, 9)), 12);
    }
  }
  for (; at < end; at += depth, to += stride) store<u32>(to, entryAt(table, load<u8>(at)));
}
