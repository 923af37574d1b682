import { defineOperator } from "../../../core/operator.ts";
import { FRAME_BYTES, measured } from "../measured.ts";
import { pointsIn, positionAgreement } from "../positions/points.ts";
import { checkedFrame } from "../values.ts";
import { fastestLoops } from "./fastest-loops.ts";
import { automaticThreshold, SHAPES, shapeOf } from "./figures.ts";
import { Grid, LIMIT_PARAM, MIN_AREA_PARAM, STEP_PARAM } from "./grid.ts";
import { RegionFinder } from "./regions.ts";

export const shapes = defineOperator({
  name: "shapes",
  summary: "Finds circles, rectangles and triangles that stand out from a plain ground.",
  description:
    "Emits `{ shapes: [{ x, y, area, shape, box }] }`, largest first, in fractions of the frame. Shapes are told " +
    "by their moments, so they may be turned or seen at a slant: an ellipse is a `circle`. A partly hidden one " +
    "may be misnamed.",
  example: { only: "circle" },
  params: {
    only: {
      type: "list",
      of: { type: "choice", choices: SHAPES },
      adjustable: true,
      summary: "The shapes to report. All of them if absent.",
    },
    ground: {
      type: "choice",
      choices: ["dark", "light"],
      default: "dark",
      adjustable: true,
      summary: "What the shapes lie on.",
    },
    threshold: {
      type: "number",
      min: 0,
      max: 1,
      adjustable: true,
      summary: "The brightness that parts shapes from the ground. Found in each frame if absent.",
    },
    minArea: { ...MIN_AREA_PARAM, default: 0.0005 },
    limit: LIMIT_PARAM,
    step: STEP_PARAM,
  },
  input: "video",
  output: "record",
  stateless: true,
  rules: () => ({ size: 512 }),
  behaviors: {
    fine: measured({ step: 1 }, 1, 0.13, FRAME_BYTES),
    medium: measured({ step: 2 }, 0.97, 0.11, FRAME_BYTES),
    coarse: measured({ step: 6 }, 0.92, 0.054, FRAME_BYTES),
  },
  compare(best, other): number {
    // Each kind is moved to a place of its own, where it can pair only with its like.
    const apart = (value: unknown): unknown =>
      pointsIn(value).map(({ x, y, shape }) => ({ x: x + 2 * SHAPES.indexOf(shape as "other"), y }));
    return positionAgreement(apart(best), apart(other));
  },
  open: () => new RegionFinder(4),
  process(value, { params, resource: finder }): unknown {
    const grid = new Grid(checkedFrame(value), params.step);
    const flip = params.ground === "light" ? 255 : 0;
    const threshold =
      params.threshold === undefined
        ? automaticThreshold(grid.frame, flip)
        : Math.round(params.threshold * 255) ^ flip;
    fastestLoops().findFigures(grid, threshold, flip, finder);
    const found = finder
      .take(grid.samplesIn(params.minArea))
      .map((region) => ({ ...grid.blobOf(region), shape: shapeOf(region), box: grid.boxOf(region) }))
      .filter(({ shape }) => params.only?.includes(shape) ?? true);
    return { shapes: found.slice(0, params.limit) };
  },
});
