import { gapBetween, weighed } from "./pixels";
import { clearMarks, listEdges, mark } from "./runs";

/** The luma of eight pixels, in 256ths. */
function levelsAt(at: usize): v128 {
  return v128.and(weighed(at), i16x8.splat(-256));
}

/** Learns eight samples that are all near their background, as most are. */
function confirm(level: v128, known: v128, cells: usize, vote: v128, share: v128): void {
  v128.store(cells, i16x8.add(known, i16x8.q15mulr_sat_s(i16x8.sub(level, known), share)));
  v128.store(cells, i16x8.add_sat_s(v128.load(cells, 32), vote), 32);
}

/** Learns any eight samples, and returns which of them differ from their background. */
function learn(level: v128, known: v128, cells: usize, limit: v128, vote: v128, share: v128): v128 {
  const votes = v128.load(cells, 32);
  const isNew = i16x8.eq(votes, i16x8.splat(0));
  const differs = v128.andnot(i16x8.gt_u(gapBetween(level, known), limit), isNew);
  const isOutvoted = v128.andnot(differs, i16x8.gt_s(votes, vote));

  // A difference has 17 bits. Where it wraps round by 65,536, the step is off by twice the share.
  const difference = i16x8.sub(level, known);
  const wraps = i16x8.sub(i16x8.lt_u(level, known), i16x8.shr_s(difference, 15));
  const step = i16x8.add(i16x8.q15mulr_sat_s(difference, share), i16x8.mul(wraps, i16x8.add(share, share)));

  const learnt = i16x8.add(known, v128.andnot(step, differs));
  v128.store(cells, v128.bitselect(level, learnt, v128.or(isNew, isOutvoted)));
  const counted = v128.bitselect(i16x8.sub(votes, vote), i16x8.add_sat_s(votes, vote), differs);
  v128.store(cells, v128.bitselect(vote, counted, isOutvoted), 32);
  return differs;
}

/** Learns samples for as long as all sixteen are near their background, and returns the column where it stopped. */
function confirmFrom(
  start: i32,
  row: usize,
  columns: i32,
  background: usize,
  near: v128,
  vote: v128,
  share: v128,
): i32 {
  let column = start;
  let at = row + 3 * start;
  let cells = background + 4 * start;
  do {
    const first = levelsAt(at);
    const second = levelsAt(at + 24);
    const firstKnown = v128.load(cells);
    const secondKnown = v128.load(cells, 16);
    const widest = i16x8.max_u(gapBetween(first, firstKnown), gapBetween(second, secondKnown));
    if (v128.any_true(i16x8.sub_sat_u(widest, near))) break;
    confirm(first, firstKnown, cells, vote, share);
    confirm(second, secondKnown, cells + 16, vote, share);
    column += 16;
    at += 48;
    cells += 64;
  } while (column < columns);
  return column;
}

/** `background` has sixteen levels, then their votes, and so on. A row is new either whole or not at all. */
export function subtractBackground(
  row: usize,
  columns: i32,
  marks: usize,
  edges: usize,
  background: usize,
  threshold: i32,
  frameVotes: i32,
  frameShare: i32,
): i32 {
  const isNew = load<u16>(background, 32) === 0;
  const limit = i16x8.splat(i16(threshold << 8));
  const near = i16x8.splat(i16(min(threshold << 8, 0x7fff)));
  const vote = i16x8.splat(i16(frameVotes));
  const share = i16x8.splat(i16(frameShare));
  clearMarks(marks, columns);
  for (let column = 0; column < columns; column += 16) {
    if (!isNew) column = confirmFrom(column, row, columns, background, near, vote, share);
    if (column >= columns) break;
    const at = row + 3 * column;
    const cells = background + 4 * column;
    const first = learn(levelsAt(at), v128.load(cells), cells, limit, vote, share);
    mark(
      marks,
      column,
      first,
      learn(levelsAt(at + 24), v128.load(cells, 16), cells + 16, limit, vote, share),
    );
  }
  return listEdges(marks, columns, edges);
}
