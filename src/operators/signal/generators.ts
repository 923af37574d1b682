import type { Cancel } from "../../core/clock.ts";
import type { Batch, LiveSensorContext } from "../../core/context.ts";
import { mixHash } from "../../core/hash.ts";
import { defineOperator, type Timing } from "../../core/operator.ts";
import type { ParamMistake, ParamsOf } from "../../core/params.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import { aboveZero } from "./input.ts";

const BATCH_SIZE = 1_024;
/** After a longer stall, such as a laptop's sleep, catching up would be a flood of stale ticks. */
const LONGEST_CATCH_UP = SECOND;
const NUMBER_BYTES = 8;

const EXTENT_PARAMS = {
  count: { type: "number", integer: true, min: 0, summary: "Ends after this many objects." },
  duration: { type: "duration", summary: "Ends after this long." },
  live: {
    type: "boolean",
    default: true,
    summary:
      "Whether it runs by the clock. If not, it is recorded input from time 0, and needs `count` or `duration`.",
  },
} as const;
type Extent = ParamsOf<typeof EXTENT_PARAMS>;

interface Series {
  /** From the start. */
  timeOf(index: number): Micros;
  valueAt(index: number): number;
}

function timing({ live }: Extent): Timing {
  return live ? "arrival" : "recorded";
}

function checkExtent({ live, count, duration }: Extent): ParamMistake[] {
  if (live || count !== undefined || duration !== undefined) return [];
  return [{ param: "live", message: "Recorded input must have an end.", hint: 'Add "count" or "duration".' }];
}

function isWithin({ count = Infinity, duration = Infinity }: Extent, series: Series, index: number): boolean {
  return index < count && series.timeOf(index) < duration;
}

function* readSeries(extent: Extent, series: Series): Iterable<Batch> {
  for (let index = 0; isWithin(extent, series, index); ) {
    const [times, values]: [Micros[], number[]] = [[], []];
    for (; times.length < BATCH_SIZE && isWithin(extent, series, index); index++) {
      times.push(series.timeOf(index));
      values.push(series.valueAt(index));
    }
    const share = Math.max(
      index / (extent.count ?? Infinity),
      series.timeOf(index) / (extent.duration ?? Infinity),
    );
    yield { times, values, share: Math.min(share, 1) };
  }
}

/** Each object is due at a time counted from the start, so that lateness does not add up. */
function playSeries(context: LiveSensorContext<Extent>, series: Series): void {
  const { clock } = context;
  // A peer that takes it over goes on with the next object.
  let { start, index } = (context.position as { start?: Micros; index: number } | undefined) ?? { index: 0 };
  let closed = false;
  let cancel: Cancel;
  const play = (): void => {
    const now = clock.now();
    if (start === undefined || now - start - series.timeOf(index) > LONGEST_CATCH_UP)
      start = now - series.timeOf(index);
    for (const last = index + BATCH_SIZE; !closed; ) {
      if (!isWithin(context.params, series, index)) {
        const { count, duration = 0 } = context.params;
        cancel = clock.at(index === count ? now : start + duration, () => context.end());
        return;
      }
      const due = start + series.timeOf(index);
      if (due > now || index === last) {
        cancel = clock.at(due, play);
        return;
      }
      context.position = { start, index: index + 1 };
      if (!context.emit(series.valueAt(index++))) {
        context.ready().then(play, (error) => context.fail(error));
        return;
      }
    }
  };
  cancel = clock.at(clock.now(), play);
  context.onClose(() => {
    closed = true;
    cancel();
  });
}

function ticks(every: Micros): Series {
  return { timeOf: (index) => index * every, valueAt: (index) => index };
}

export const timer = defineOperator({
  name: "timer",
  role: "sensor",
  summary: "Emits 0, 1, 2, … at a steady pace, starting at once.",
  description: "The pace does not drift. After a stall of over a second, it goes on from where it stopped.",
  example: { every: "500ms" },
  params: {
    every: { type: "duration", default: "1s", summary: "The time from one tick to the next." },
    ...EXTENT_PARAMS,
  },
  output: "number",
  check: (params) => [...checkExtent(params), ...aboveZero(params, "every")],
  rules: ({ every }) => ({ frequency: SECOND / every, size: NUMBER_BYTES }),
  timing,
  read: ({ params }) => readSeries(params, ticks(params.every)),
  listen: (context) => playSeries(context, ticks(context.params.every)),
});

/** Each takes the part of a cycle that has passed, and a random number from 0 to 1. */
const SHAPES: Readonly<Record<string, (part: number, random: number) => number>> = {
  sine: (part) => Math.sin(2 * Math.PI * part),
  square: (part) => (part < 0.5 ? 1 : -1),
  triangle: (part) => 1 - 4 * Math.abs(((part + 0.25) % 1) - 0.5),
  saw: (part) => 2 * part - 1,
  noise: (_, random) => 2 * random - 1,
  constant: () => 1,
};

const SIGNAL_PARAMS = {
  shape: {
    type: "choice",
    choices: ["sine", "square", "triangle", "saw", "noise", "constant"],
    default: "sine",
    adjustable: true,
    summary: "The form of the wave. All but `constant` span −1 to 1.",
  },
  rate: { type: "number", min: 0.000001, max: 1_000_000, default: 30, summary: "Objects a second." },
  frequency: {
    type: "number",
    min: 0,
    default: 1,
    adjustable: true,
    summary: "Cycles of the wave a second.",
  },
  amplitude: { type: "number", default: 1, adjustable: true, summary: "Multiplies the wave." },
  offset: { type: "number", default: 0, adjustable: true, summary: "Is added to the wave." },
  phase: { type: "number", default: 0, adjustable: true, summary: "Where the wave starts, in cycles." },
  noise: {
    type: "number",
    min: 0,
    default: 0,
    adjustable: true,
    summary: "The standard deviation of Gaussian noise to add.",
  },
  seed: {
    type: "number",
    integer: true,
    min: 0,
    max: 2 ** 32,
    default: 1,
    summary: "The same seed gives the same noise.",
  },
  ...EXTENT_PARAMS,
} as const;

function wave(context: { readonly params: ParamsOf<typeof SIGNAL_PARAMS> }): Series {
  const { rate, seed } = context.params;
  const random = (index: number, draw: number): number => mixHash(seed, index * 3 + draw) / 2 ** 52;
  // A new frequency counts on from the last sample, so that turning a knob does not make the wave jump.
  let since = { index: 0, cycles: 0, frequency: context.params.frequency };
  const cyclesAt = (index: number): number => since.cycles + ((index - since.index) * since.frequency) / rate;
  return {
    timeOf: (index) => Math.floor((index * SECOND) / rate),
    valueAt(index) {
      const { shape, frequency, amplitude, offset, phase, noise } = context.params;
      if (frequency !== since.frequency) since = { index: index - 1, cycles: cyclesAt(index - 1), frequency };
      const cycles = cyclesAt(index) + phase;
      const level = SHAPES[shape]?.(
        cycles - Math.floor(cycles),
        shape === "noise" ? random(index, 0) : 0,
      ) as number;
      if (noise === 0) return offset + amplitude * level;
      const gaussian =
        Math.sqrt(-2 * Math.log(1 - random(index, 1))) * Math.cos(2 * Math.PI * random(index, 2));
      return offset + amplitude * level + noise * gaussian;
    },
  };
}

export const signal = defineOperator({
  name: "signal",
  role: "sensor",
  summary: "Emits samples of a wave or of noise, to stand in for a sensor or to drive an effect.",
  example: { shape: "sine", frequency: 0.5, rate: 50, noise: 0.05 },
  params: SIGNAL_PARAMS,
  output: "number",
  check: checkExtent,
  rules: ({ rate }) => ({ frequency: rate, size: NUMBER_BYTES }),
  timing,
  read: (context) => readSeries(context.params, wave(context)),
  listen: (context) => playSeries(context, wave(context)),
});
