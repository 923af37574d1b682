import { defineOperator } from "../../../core/operator.ts";
import type { Micros } from "../../../core/time.ts";
import { FRAME_BYTES, measured } from "../measured.ts";
import { PerKey } from "../per-key.ts";
import { positionAgreement } from "../positions/points.ts";
import { checkedFrame } from "../values.ts";
import { fastestBackground } from "./fastest-loops.ts";
import { nearestTo } from "./filter.ts";
import { Grid, LIMIT_PARAM, MIN_AREA_PARAM, STEP_PARAM } from "./grid.ts";
import { type Background, FULL_VOTES } from "./pixel-loops.ts";
import { type Region, RegionFinder } from "./regions.ts";

/** Parts of one body lie no farther apart than this share of the frame's width. */
const JOINING_GAP = 0.008;
/** Joining takes quadratic time, so the smallest specks of a very busy frame are left out. */
const MOST_PARTS = 512;

interface Scene {
  background: Background;
  time: Micros;
}

/** Keeps what was learnt when a plan changes the step or the frame's size. */
function resampled(old: Background, { columns, rows }: Grid): Background {
  const background = fastestBackground(columns, rows);
  for (let row = 0; row < rows; row++) {
    const oldRow = nearestTo(row, old.rows, rows);
    for (let column = 0; column < columns; column++) {
      background.setCell(column, row, old.cellAt(nearestTo(column, old.columns, columns), oldRow));
    }
  }
  return background;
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
    fine: measured({ step: 1 }, 1, 0.21, FRAME_BYTES),
    medium: measured({ step: 2 }, 0.98, 0.12, FRAME_BYTES),
    coarse: measured({ step: 6 }, 0.94, 0.037, FRAME_BYTES),
  },
  compare: positionAgreement,
  open: () => ({ finder: new RegionFinder(8), scenes: new PerKey<Scene>() }),
  process(value, { params, key, time, resource: { finder, scenes } }): unknown {
    const grid = new Grid(checkedFrame(value), params.step);
    const scene = scenes.get(
      key,
      () => true,
      () => ({ background: fastestBackground(grid.columns, grid.rows), time }),
    );
    if (scene.background.columns !== grid.columns || scene.background.rows !== grid.rows)
      scene.background = resampled(scene.background, grid);
    const elapsed = Math.abs(time - scene.time);
    scene.time = time;
    const votes = Math.max(
      1,
      Math.round(FULL_VOTES * (elapsed < params.memory ? elapsed / params.memory : 1)),
    );
    // Light that drifts is followed within a quarter of the memory.
    const share = Math.min(FULL_VOTES, 4 * votes);
    const threshold = Math.round(params.threshold * 255);
    const changed = scene.background.subtract(grid, { threshold, votes, share }, finder);

    const least = grid.samplesIn(params.minArea);
    const blobs = joinParts(finder.take(least / 8).slice(0, MOST_PARTS), JOINING_GAP * grid.columns)
      .filter(({ count }) => count >= least)
      .slice(0, params.limit)
      .map((region) => ({ ...grid.blobOf(region), box: grid.boxOf(region) }));
    return { level: changed / grid.samplesIn(1), blobs };
  },
});
