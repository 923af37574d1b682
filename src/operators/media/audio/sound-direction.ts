import { defineOperator } from "../../../core/operator.ts";
import { ownMember } from "../../../core/value-path.ts";
import { AREA_PARAM, checkArea } from "../../floor/area.ts";
import { BLOCK_BYTES, measured } from "../measured.ts";
import { isPoint, positionAgreement } from "../positions/points.ts";
import { checkedBlock } from "../values.ts";
import { decibels, loudnessOf } from "./audio-level.ts";
import { MICROPHONES_PARAM, microphoneMistakes, type Place } from "./places.ts";

/** Two directions this far apart do not agree at all. */
const UNRELATED_DEGREES = 18;

export const soundDirection = defineOperator({
  name: "sound-direction",
  summary: "Finds where a sound comes from, by its delays between microphones (GCC-PHAT).",
  description:
    "Emits `{ angle, confidence }` for the strongest sound in each block, and nothing for a quiet block. The " +
    "angle is in degrees from the x axis towards the y axis. With `area`, and three or more microphones spread " +
    "around it, it adds `x` and `y` as fractions of the area. A block should last at least twice as long as " +
    "sound takes between neighbouring microphones.",
  example: {
    microphones: [
      [0, 0],
      [0.2, 0],
    ],
  },
  params: {
    microphones: { ...MICROPHONES_PARAM, required: true },
    area: {
      ...AREA_PARAM,
      summary: "The `[width, depth]` in metres, from `[0, 0]`, in which to look for the sound's position.",
    },
    quiet: {
      type: "number",
      max: 0,
      default: -60,
      adjustable: true,
      summary: "Blocks under this level, in decibels from full scale, give nothing.",
    },
    pairs: {
      type: "number",
      min: 0,
      max: 1,
      default: 1,
      adjustable: true,
      summary: "The share of the pairs of microphones to compare, the closest first.",
    },
    resolution: {
      type: "number",
      min: 0.0001,
      max: 0.25,
      default: 0.002,
      adjustable: true,
      summary: "The search's finest step, as a share of the area's longer side, or of a full turn.",
    },
  },
  check({ microphones, area }) {
    const mistakes = checkArea(area);
    return mistakes.length > 0 ? mistakes : microphoneMistakes(microphones, area ? 3 : 2);
  },
  input: "audio",
  output: "record",
  stateless: true,
  rules: () => ({ size: 64 }),
  behaviors: {
    fine: measured({ pairs: 1, resolution: 0.002 }, 1, 1.4, BLOCK_BYTES),
    medium: measured({ pairs: 0.6, resolution: 0.012 }, 0.89, 0.79, BLOCK_BYTES),
    coarse: measured({ pairs: 0.4, resolution: 0.03 }, 0.78, 0.54, BLOCK_BYTES),
  },
  compare(best, other): number {
    if (isPoint(best)) return positionAgreement(best, other);
    const apart = Math.abs(Number(ownMember(best, "angle")) - Number(ownMember(other, "angle")));
    return Math.max(0, 1 - Math.min(apart, 360 - apart) / UNRELATED_DEGREES) || 0;
  },
  async open({ params }) {
    const { Localizer } = await import("./localizer.ts");
    return new Localizer(params.microphones as Place[]);
  },
  process(value, { params, resource: localizer }): unknown {
    const block = checkedBlock(value);
    if (block.channels.length !== params.microphones.length) {
      throw new Error(
        `the sound has ${block.channels.length} channels, but microphones lists ${params.microphones.length} places`,
      );
    }
    if (!(decibels(loudnessOf(block, 4).rms) > params.quiet)) return undefined;
    localizer.hear(block, params.pairs);
    if (!params.area) return localizer.bearing(360 * params.resolution);
    const [width, depth] = params.area as [number, number];
    return localizer.locate(width, depth, Math.max(width, depth) * params.resolution);
  },
});
