import type { Context } from "../../core/context.ts";
import { defineOperator } from "../../core/operator.ts";
import type { ParamMistake, ParamsOf } from "../../core/params.ts";
import { MILLISECOND, type Micros } from "../../core/time.ts";
import { mapNumbers, PATH_PARAM, READS_NUMBERS, type Reader, readNumber } from "./input.ts";

const LISTS_AND_NULLS = "It emits the number alone. A list is handled number by number, and null stays null.";
const RANGE = { type: "list", of: { type: "number" }, default: [0, 1], adjustable: true } as const;
const USUAL_SMOOTHING: Micros = 100 * MILLISECOND;

const SCALE_PARAMS = {
  path: PATH_PARAM,
  from: { ...RANGE, summary: "The two ends of the range that comes in." },
  to: { ...RANGE, summary: "What those two ends become. It may run backwards." },
  clamp: { type: "boolean", default: false, adjustable: true, summary: "Keeps results within `to`." },
  round: { type: "boolean", default: false, adjustable: true, summary: "Rounds results to whole numbers." },
} as const;

function rescale(number: number, { params }: Context<ParamsOf<typeof SCALE_PARAMS>, object, Reader>): number {
  const [start, end] = params.from as [number, number];
  const [low, high] = params.to as [number, number];
  let result = low + ((number - start) * (high - low)) / (end - start);
  if (params.clamp) result = Math.min(Math.max(result, Math.min(low, high)), Math.max(low, high));
  return params.round ? Math.round(result) + 0 : result;
}

export const scale = defineOperator({
  name: "scale",
  summary: "Maps numbers from one range to another, along a straight line.",
  description: LISTS_AND_NULLS,
  example: { from: [-1, 1], to: [0, 255], clamp: true, round: true },
  params: SCALE_PARAMS,
  ...READS_NUMBERS,
  output: "number",
  stateless: true,
  check(params) {
    const mistakes = (["from", "to"] as const)
      .filter((param) => params[param].length !== 2)
      .map((param) => ({
        param,
        message: `"${param}" must be two numbers.`,
        hint: "Write it like [0, 255].",
      }));
    if (params.from[0] !== params.from[1] || mistakes.length > 0) return mistakes;
    return [{ param: "from", message: 'The two ends of "from" are the same.', hint: "Make them differ." }];
  },
  process: (value, context) => mapNumbers(context.resource(value, context), context, rescale),
});

export const clamp = defineOperator({
  name: "clamp",
  summary: "Keeps numbers within limits.",
  description: LISTS_AND_NULLS,
  example: { min: 0, max: 1 },
  params: {
    path: PATH_PARAM,
    min: { type: "number", adjustable: true, summary: "The least result." },
    max: { type: "number", adjustable: true, summary: "The greatest result." },
  },
  ...READS_NUMBERS,
  output: "number",
  stateless: true,
  check({ min, max }): ParamMistake[] {
    if (min === undefined && max === undefined) {
      return [{ param: "min", message: "There is no limit to keep to.", hint: 'Give "min", "max" or both.' }];
    }
    return (min ?? -Infinity) > (max ?? Infinity)
      ? [{ param: "min", message: '"min" is above "max".', hint: "Swap them." }]
      : [];
  },
  process: (value, context) =>
    mapNumbers(context.resource(value, context), context, (number, { params }) =>
      Math.min(Math.max(number, params.min ?? -Infinity), params.max ?? Infinity),
    ),
});

const SMOOTH_PARAMS = {
  path: PATH_PARAM,
  time: {
    type: "duration",
    adjustable: true,
    summary: "How long the result takes to follow 63% of a step, whatever the input's rate. 100ms if absent.",
  },
  alpha: {
    type: "number",
    min: 0,
    max: 1,
    adjustable: true,
    summary: "In place of `time`: the weight of each new number.",
  },
} as const;

interface Smoothing {
  /** One for each place in a list. */
  tracks: ({ level: number; time: Micros } | undefined)[];
}

function follow(
  number: number,
  context: Context<ParamsOf<typeof SMOOTH_PARAMS>, Smoothing, Reader>,
  index: number,
): number {
  const { state, time, params } = context;
  state.tracks ??= [];
  const track = state.tracks[index] ?? { level: number, time };
  const span = params.time ?? USUAL_SMOOTHING;
  // A clock that has jumped back is treated as one that has jumped ahead.
  const weight = params.alpha ?? (span === 0 ? 1 : -Math.expm1(-Math.abs(time - track.time) / span));
  track.level += weight * (number - track.level);
  track.time = time;
  state.tracks[index] = track;
  return track.level;
}

export const smooth = defineOperator({
  name: "smooth",
  summary: "Evens out jitter with an exponential moving average.",
  description: `${LISTS_AND_NULLS} For a moving mean or median, use \`aggregate\` with \`sliding\`.`,
  example: { time: "200ms" },
  params: SMOOTH_PARAMS,
  ...READS_NUMBERS,
  output: "number",
  check: ({ time, alpha }) =>
    time !== undefined && alpha !== undefined
      ? [{ param: "alpha", message: 'Both "time" and "alpha" are given.', hint: "Keep one." }]
      : [],
  process: (value: unknown, context: Context<ParamsOf<typeof SMOOTH_PARAMS>, Smoothing, Reader>) =>
    mapNumbers(context.resource(value, context), context, follow),
});

export const threshold = defineOperator({
  name: "threshold",
  summary: "Tells, for each number, whether a level has been passed.",
  description:
    "It emits true or false, and nothing for null. Put `on-change` after it to get only the crossings.",
  example: { above: 25, hysteresis: 0.5 },
  params: {
    path: PATH_PARAM,
    above: { type: "number", adjustable: true, summary: "Turns true when a number is greater than this." },
    below: {
      type: "number",
      adjustable: true,
      summary: "In place of `above`: turns true when a number is less than this.",
    },
    hysteresis: {
      type: "number",
      min: 0,
      default: 0,
      adjustable: true,
      summary: "How far back past the level a number must go for the result to turn false again.",
    },
  },
  ...READS_NUMBERS,
  output: "boolean",
  check({ above, below }): ParamMistake[] {
    if ((above === undefined) !== (below === undefined)) return [];
    const hint = 'For a second level at which it turns false again, use "hysteresis".';
    return [{ param: "below", message: 'A threshold takes exactly one of "above" and "below".', hint }];
  },
  process(value, context) {
    const number = readNumber(context.resource(value, context), context);
    if (typeof number !== "number") return undefined;
    const { state, params } = context;
    const slack = state.passed ? params.hysteresis : 0;
    state.passed =
      params.above === undefined ? number < (params.below as number) + slack : number > params.above - slack;
    return state.passed;
  },
});
