import { defineOperator } from "../../../core/operator.ts";
import { type Color, luma, parseColor } from "../color.ts";
import { FRAME_BYTES, measured } from "../measured.ts";
import { positionAgreement } from "../positions/points.ts";
import { checkedFrame } from "../values.ts";
import { fastestLoops } from "./fastest-loops.ts";
import { Grid, LIMIT_PARAM, MIN_AREA_PARAM, STEP_PARAM } from "./grid.ts";
import { RegionFinder } from "./regions.ts";

export const colorBlobs = defineOperator({
  name: "color-blobs",
  summary: "Finds the patches of one color in each frame.",
  description:
    "Emits `{ blobs: [{ x, y, area }] }`, largest first, as fractions of the frame from its top left. " +
    "In a gray frame it looks for the color's brightness.",
  example: { color: "#ff0000" },
  params: {
    color: { type: "string", required: true, adjustable: true, summary: 'The color to find, as "#ff0000".' },
    tolerance: {
      type: "number",
      min: 0,
      max: 2,
      default: 0.4,
      adjustable: true,
      summary: "How far a pixel may be from the color, where red, green and blue each run from 0 to 1.",
    },
    minArea: { ...MIN_AREA_PARAM, default: 0.00005 },
    limit: LIMIT_PARAM,
    step: STEP_PARAM,
  },
  check: ({ color }) =>
    parseColor(color)
      ? []
      : [
          {
            param: "color",
            message: `"${color}" is not a color.`,
            hint: 'Write it as "#ff0000", with the quotes.',
          },
        ],
  input: "video",
  output: "record",
  stateless: true,
  rules: () => ({ size: 128 }),
  behaviors: {
    fine: measured({ step: 1 }, 1, 0.11, FRAME_BYTES),
    medium: measured({ step: 2 }, 0.99, 0.079, FRAME_BYTES),
    coarse: measured({ step: 6 }, 0.97, 0.023, FRAME_BYTES),
  },
  compare: positionAgreement,
  open: () => new RegionFinder(8),
  process(value, { params, resource: finder }): unknown {
    const grid = new Grid(checkedFrame(value), params.step);
    const color = parseColor(params.color) as Color;
    const gray = luma(...color);
    const radius = params.tolerance * 255;
    const sought: Color = grid.frame.format === "gray8" ? [gray, gray, gray] : color;
    fastestLoops().findColor(grid, sought, Math.floor(radius * radius), finder);
    const regions = finder.take(grid.samplesIn(params.minArea)).slice(0, params.limit);
    return { blobs: regions.map((region) => grid.blobOf(region)) };
  },
});
