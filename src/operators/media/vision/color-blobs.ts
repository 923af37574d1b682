import { defineOperator } from "../../../core/operator.ts";
import { type Color, luma, parseColor } from "../color.ts";
import { FRAME_BYTES, measured } from "../measured.ts";
import { positionAgreement } from "../positions/points.ts";
import { checkedFrame } from "../values.ts";
import { Grid, LIMIT_PARAM, MIN_AREA_PARAM, STEP_PARAM } from "./grid.ts";
import { RegionFinder } from "./regions.ts";

/** The color's channels from its strongest on, and where each lies in a pixel. */
interface Sought {
  readonly levels: Int32Array;
  readonly offsets: Int32Array;
  readonly radius: number;
  readonly radiusSquared: number;
}

function soughtIn({ channel }: Grid, color: Color, radius: number): Sought {
  const gray = luma(...color);
  const strongest = color.indexOf(Math.max(...color));
  const order = Int32Array.of(0, 1, 2).map((turn) => (strongest + turn) % 3);
  return {
    levels: order.map((index) => (channel === 0 ? gray : (color[index] as number))),
    offsets: order.map((index) => index * channel),
    radius: Math.floor(radius),
    radiusSquared: Math.floor(radius * radius),
  };
}

function findRuns(grid: Grid, row: number, sought: Sought, finder: RegionFinder): void {
  const columns = grid.columns | 0;
  const stride = grid.stride | 0;
  const { data } = grid.frame;
  const { levels, offsets, radius, radiusSquared } = sought;
  const first = levels[0] as number;
  const least = (first - radius) | 0;
  const toSecond = (offsets[1] as number) - (offsets[0] as number);
  const toThird = (offsets[2] as number) - (offsets[0] as number);
  let at = (grid.rowStart(row) + (offsets[0] as number)) | 0;
  for (let column = 0; column < columns; column++, at = (at + stride) | 0) {
    // Most pixels are too dark in the color's strongest channel, and need no more than this.
    if ((data[at] as number) < least) continue;
    const start = column;
    for (; column < columns; column++, at = (at + stride) | 0) {
      const a = (data[at] as number) - first;
      const b = (data[at + toSecond] as number) - (levels[1] as number);
      const c = (data[at + toThird] as number) - (levels[2] as number);
      if (((Math.imul(a, a) + Math.imul(b, b) + Math.imul(c, c)) | 0) > radiusSquared) break;
    }
    if (column > start) finder.add(row, start, column);
  }
}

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
    fine: measured({ step: 1 }, 1, 0.63, FRAME_BYTES),
    medium: measured({ step: 2 }, 0.99, 0.17, FRAME_BYTES),
    coarse: measured({ step: 6 }, 0.97, 0.023, FRAME_BYTES),
  },
  compare: positionAgreement,
  open: () => new RegionFinder(8),
  process(value, { params, resource: finder }): unknown {
    const grid = new Grid(checkedFrame(value), params.step);
    const sought = soughtIn(grid, parseColor(params.color) as Color, params.tolerance * 255);
    for (let row = 0; row < grid.rows; row++) findRuns(grid, row, sought, finder);
    const regions = finder.take(grid.samplesIn(params.minArea)).slice(0, params.limit);
    return { blobs: regions.map((region) => grid.blobOf(region)) };
  },
});
