import { defineOperator } from "../../../core/operator.ts";
import type { Micros } from "../../../core/time.ts";
import { luma } from "../color.ts";
import { FRAME_BYTES, measured } from "../measured.ts";
import { PerKey } from "../per-key.ts";
import { positionAgreement } from "../positions/points.ts";
import { checkedFrame } from "../values.ts";
import { Grid, LIMIT_PARAM, MIN_AREA_PARAM, STEP_PARAM } from "./grid.ts";
import { type Region, RegionFinder } from "./regions.ts";

/** Parts of one body lie no farther apart than this share of the frame's width. */
const JOINING_GAP = 0.008;
/** Joining takes quadratic time, so the smallest specks of a very busy frame are left out. */
const MOST_PARTS = 512;

/** The votes that a sample's level holds once it has stood for the whole memory. */
const FULL_VOTES = 0x7fff;

/**
 * Each sample keeps the level that it has shown most of the time, by a running vote. An average would smear
 * passers-by into it, and leave their ghosts behind.
 */
interface Background {
  /** Votes in the upper half, and the level in 256ths in the lower. */
  cells: Int32Array;
  columns: number;
  rows: number;
  time: Micros;
}

/** Keeps what was learnt when a plan changes the step or the frame's size. */
function resample(background: Background, { columns, rows }: Grid): void {
  const cells = new Int32Array(columns * rows);
  for (let row = 0; row < rows; row++) {
    const from = Math.floor(((row + 0.5) * background.rows) / rows) * background.columns;
    for (let column = 0; column < columns; column++) {
      const at = from + Math.floor(((column + 0.5) * background.columns) / columns);
      cells[row * columns + column] = background.cells[at] ?? 0;
    }
  }
  Object.assign(background, { cells, columns, rows });
}

/** Gives `finder` a row's samples that differ from the background, counts them, and learns the row. */
function subtract(
  grid: Grid,
  row: number,
  cells: Int32Array,
  threshold: number,
  frameVotes: number,
  finder: RegionFinder,
): number {
  const { columns, stride, channel } = grid;
  const { data } = grid.frame;
  const limit = threshold << 8;
  const full = FULL_VOTES | 0;
  const vote = frameVotes | 0;
  // Light that drifts is followed within a quarter of the memory.
  const share = Math.min(full, 4 * vote) | 0;
  let changed = 0;
  let start = -1;
  let cell = Math.imul(row, columns);
  for (
    let column = 0, at = grid.rowStart(row) | 0;
    column < columns;
    column++, cell++, at = (at + stride) | 0
  ) {
    const level =
      luma(
        data[at] as number,
        data[(at + channel) | 0] as number,
        data[(at + channel + channel) | 0] as number,
      ) << 8;
    const known = (cells[cell] as number) & 0xffff;
    const votes = (cells[cell] as number) >> 16;
    const difference = level - known;
    if (votes > 0 && (difference > limit || difference + limit < 0)) {
      cells[cell] = votes > vote ? ((votes - vote) << 16) | known : (vote << 16) | level;
      changed++;
      if (start < 0) start = column;
      continue;
    }
    const learnt = votes === 0 ? level : known + ((Math.imul(difference, share) + 0x4000) >> 15);
    cells[cell] = (Math.min(full, votes + vote) << 16) | learnt;
    if (start >= 0) {
      finder.add(row, start, column);
      start = -1;
    }
  }
  if (start >= 0) finder.add(row, start, columns);
  return changed;
}

/** A body breaks into parts where it matches the background, so parts with close bounds become one. */
function joinParts(parts: readonly Region[], gap: number): Region[] {
  const bodies: Region[] = [];
  for (const part of parts) {
    const body = bodies.find(
      ({ left, top, right, bottom }) =>
        part.left < right && left < part.right && part.top <= bottom + gap && top <= part.bottom + gap,
    );
    if (!body) {
      bodies.push(part);
      continue;
    }
    for (const sum of ["count", "sumX", "sumY", "sumXX", "sumXY", "sumYY"] as const) body[sum] += part[sum];
    for (const side of ["left", "top"] as const) body[side] = Math.min(body[side], part[side]);
    for (const side of ["right", "bottom"] as const) body[side] = Math.max(body[side], part[side]);
  }
  return bodies.sort((a, b) => b.count - a.count);
}

export const motion = defineOperator({
  name: "motion",
  summary: "Finds what moves before a fixed camera, by learning the background.",
  description:
    "Emits `{ level, blobs: [{ x, y, area, box }] }`, largest first, in fractions of the frame. `level` is the " +
    "share of the frame that differs from the background. After a failover the background is learnt again.",
  example: { threshold: 0.12, memory: "10s" },
  params: {
    threshold: {
      type: "number",
      min: 0,
      max: 1,
      default: 0.12,
      adjustable: true,
      summary: "The change in brightness, from 0 to 1, that counts as motion.",
    },
    memory: {
      type: "duration",
      default: "10s",
      adjustable: true,
      summary:
        "About how long a thing that stops takes to become background. 0 compares with the last frame.",
    },
    minArea: { ...MIN_AREA_PARAM, default: 0.0005 },
    limit: LIMIT_PARAM,
    step: STEP_PARAM,
  },
  input: "video",
  output: "record",
  rules: () => ({ size: 512 }),
  behaviors: {
    fine: measured({ step: 1 }, 1, 2.2, FRAME_BYTES),
    medium: measured({ step: 2 }, 0.98, 0.54, FRAME_BYTES),
    coarse: measured({ step: 6 }, 0.94, 0.07, FRAME_BYTES),
  },
  compare: positionAgreement,
  open: () => ({ finder: new RegionFinder(8), backgrounds: new PerKey<Background>() }),
  process(value, { params, key, time, resource: { finder, backgrounds } }): unknown {
    const grid = new Grid(checkedFrame(value), params.step);
    const background = backgrounds.get(
      key,
      () => true,
      () => ({ cells: new Int32Array(0), columns: 0, rows: 0, time }),
    );
    if (background.columns !== grid.columns || background.rows !== grid.rows) resample(background, grid);
    const elapsed = Math.abs(time - background.time);
    background.time = time;
    const frameVotes = Math.max(
      1,
      Math.round(FULL_VOTES * (elapsed < params.memory ? elapsed / params.memory : 1)),
    );
    const threshold = Math.round(params.threshold * 255);
    let changed = 0;
    for (let row = 0; row < grid.rows; row++) {
      changed += subtract(grid, row, background.cells, threshold, frameVotes, finder);
    }

    const least = grid.samplesIn(params.minArea);
    const blobs = joinParts(finder.take(least / 8).slice(0, MOST_PARTS), JOINING_GAP * grid.columns)
      .filter(({ count }) => count >= least)
      .slice(0, params.limit)
      .map((region) => ({ ...grid.blobOf(region), box: grid.boxOf(region) }));
    return { level: changed / grid.samplesIn(1), blobs };
  },
});
