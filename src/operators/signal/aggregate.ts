import type { Context } from "../../core/context.ts";
import { defineOperator } from "../../core/operator.ts";
import type { ParamMistake, ParamsOf } from "../../core/params.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import { isZone } from "../../core/time-zone.ts";
import { forget } from "./forget.ts";
import { aboveZero, acceptsNumbers, openReader, PATH_PARAM, type Reader, readNumber } from "./input.ts";
import {
  addNumber,
  forgetBefore,
  medianOf,
  newestTime,
  noPanes,
  type Panes,
  paneCount,
  summaryOf,
} from "./panes.ts";
import { WallClock } from "./wall-clock.ts";

const STATISTICS = [
  "count",
  "rate",
  "sum",
  "mean",
  "min",
  "max",
  "median",
  "stddev",
  "first",
  "last",
] as const;
type Statistic = (typeof STATISTICS)[number];

const MOST_HELD = 1_000_000;
const MOST_OVERLAP = 100_000;

const PARAMS = {
  path: PATH_PARAM,
  window: { type: "duration", required: true, summary: "The span of time that each result covers." },
  compute: {
    type: "list",
    of: { type: "choice", choices: STATISTICS },
    default: "mean",
    summary: "One gives a number, and several give a record. `rate` is the count a second.",
  },
  every: { type: "duration", summary: "The time from one result to the next, if shorter than `window`." },
  sliding: {
    type: "boolean",
    default: false,
    summary: "Emits for each object, over the window that ends with it.",
  },
  zone: {
    type: "string",
    summary:
      "The time zone whose clocks the windows follow, as `America/Sao_Paulo` or `+05:30`. UTC if absent.",
  },
} as const;
type Params = ParamsOf<typeof PARAMS>;

interface State {
  panes: Panes;
  /** The end of the next window to be emitted. */
  due: Micros;
  /** Only with a zone, where steps differ in length: `due` as it would be if each were `every`. Panes go by it. */
  evenDue: Micros;
  /** How far the wall clock had been set when these windows began. `due` and the panes go by the wall clock. */
  shift: Micros;
}

interface Resource {
  readonly read: Reader;
  readonly wallClock: WallClock | undefined;
}
type AggregateContext = Context<Params, State, Resource>;

function onlyCounts({ compute }: Params): boolean {
  return compute.every((statistic) => statistic === "count" || statistic === "rate");
}

function resultOf(panes: Panes, { compute }: Params, window: Micros): unknown {
  const summary = summaryOf(panes);
  const { count } = summary;
  const figure = (statistic: Statistic): number | null => {
    if (statistic === "count") return count;
    if (statistic === "rate") return (count * SECOND) / window;
    if (count === 0) return null;
    if (statistic === "mean") return summary.sum / count;
    if (statistic === "stddev") return Math.sqrt(summary.spread / count);
    return statistic === "median" ? medianOf(panes) : summary[statistic];
  };
  if (compute.length === 1) return figure(compute[0] as Statistic);
  const figures: Partial<Record<Statistic, number | null>> = {};
  for (const statistic of compute) figures[statistic] = figure(statistic);
  return figures;
}

function hold(context: AggregateContext, panes: Panes, time: Micros, number: number | null): boolean {
  const keep = context.params.compute.includes("median");
  if (paneCount(panes) >= MOST_HELD || (keep && summaryOf(panes).count >= MOST_HELD)) {
    context.drop("window-full", `A window cannot hold more than ${MOST_HELD} numbers. Shorten it.`);
    return false;
  }
  addNumber(panes, time, number, keep);
  return true;
}

function slide(context: AggregateContext, number: number | null): unknown {
  const { state, params } = context;
  const newest = state.panes && newestTime(state.panes);
  // A late object joins the newest. One from before the whole window shows that the clock has jumped back.
  const continues = newest !== undefined && context.time > newest - params.window;
  const time = continues ? Math.max(context.time, newest) : context.time;
  const panes = continues ? (state.panes as Panes) : noPanes();
  state.panes = panes;
  forgetBefore(panes, time - params.window + 1);
  return hold(context, panes, time, number) ? resultOf(panes, params, params.window) : undefined;
}

function gather(context: AggregateContext, number: number | null): undefined {
  const { state, params } = context;
  const { window, every = window } = params;
  const { wallClock } = context.resource;
  state.panes ??= noPanes();
  if (state.due === undefined) {
    const { wallTime } = context;
    state.due = wallClock?.stepAfter(wallTime, every) ?? (Math.floor(wallTime / every) + 1) * every;
    if (wallClock) state.evenDue = 0;
    if (wallTime !== context.time) state.shift = wallTime - context.time;
    context.setTimer(state.due - (state.shift ?? 0));
  }
  // A late object counts in the window that is open. A pane is named by the start of its last window.
  const time =
    state.evenDue === undefined
      ? Math.max(context.time + (state.shift ?? 0), state.due - every)
      : state.evenDue - every;
  const lastStart = Math.floor((time + window) / every) * every - window;
  hold(context, state.panes, Math.max(lastStart, newestTime(state.panes) ?? lastStart), number);
}

function resultOfWindow({ params, resource }: AggregateContext, panes: Panes, due: Micros): unknown {
  const { window, every = window } = params;
  return resultOf(panes, params, resource.wallClock?.lengthBefore(due, window, every) ?? window);
}

function checkZone({ zone, sliding, window, every = window }: Params): ParamMistake[] {
  if (zone === undefined) return [];
  const refuse = (message: string, hint: string): ParamMistake[] => [{ param: "zone", message, hint }];
  if (!isZone(zone)) return refuse(`"${zone}" is not a time zone.`, "Write it like Europe/Paris or +01:00.");
  if (sliding) return refuse("A sliding window ends with each object, in any zone.", 'Remove "zone".');
  return every && window % every !== 0
    ? refuse('With a zone, "window" must be a whole number of "every".', "Write them like 7d and 1d.")
    : [];
}

function check(params: Params): ParamMistake[] {
  const { window, every, sliding, compute } = params;
  const mistakes = [...aboveZero(params, "window"), ...aboveZero(params, "every"), ...checkZone(params)];
  if (compute.length === 0)
    mistakes.push({ param: "compute", message: '"compute" is empty.', hint: "Name one, such as mean." });
  if (!every || !window) return mistakes;
  if (sliding)
    mistakes.push({ param: "every", message: 'Both "every" and "sliding" are given.', hint: "Keep one." });
  else if (every > window || every * MOST_OVERLAP < window) {
    const hint = `Make it at most the window, and at least 1/${MOST_OVERLAP} of it.`;
    mistakes.push({ param: "every", message: '"every" does not fit the window.', hint });
  }
  return mistakes;
}

export const aggregate = defineOperator({
  name: "aggregate",
  summary: "Sums up the numbers within windows of time: their count, mean, extremes and more.",
  description: [
    "Windows end at whole multiples of `every` (or else of `window`), so that one of a minute ends on the minute.",
    "With a `zone`, one of `1d` ends at midnight there, and is 23 or 25 hours long when the clocks change.",
    "A window includes its start and not its end, and its result has the time of its end.",
    "One with no objects gives no result, and the one that is open is emitted when the input ends.",
    "Nulls are left out, `count` and `rate` take values of any type, and `stddev` is that of the population.",
    "A median sorts its window for each result. It, and a sliding window, hold at most a million numbers.",
  ].join(" "),
  example: { path: "temperature", window: "1min", compute: ["mean", "max"] },
  params: PARAMS,
  accepts: (params) => (onlyCounts(params) ? ["any"] : acceptsNumbers(params)),
  open: (context): Resource => ({
    read: openReader(context),
    wallClock: context.params.zone === undefined ? undefined : new WallClock(context.params.zone),
  }),
  check,
  rules: ({ sliding, window, every = window }) => (sliding ? {} : { frequency: SECOND / every }),
  process(value: unknown, context: AggregateContext) {
    const member = context.resource.read(value, context);
    const isCounted = member !== undefined && member !== null && onlyCounts(context.params);
    const number = isCounted ? 0 : readNumber(member, context);
    if (number === undefined) return undefined;
    return context.params.sliding ? slide(context, number) : gather(context, number);
  },
  onTimer(context) {
    const { panes, due, evenDue = due, shift = 0 } = context.state as State;
    const { wallClock } = context.resource;
    const { window, every = window } = context.params;
    const result = resultOfWindow(context, panes, due);
    forgetBefore(panes, evenDue + every - window);
    // A timer moves only when the clock has jumped back, and the panes then belong to another time.
    if (paneCount(panes) === 0 || context.time + shift !== due) context.state = {};
    else {
      context.state.due = wallClock?.stepAfter(due, every) ?? due + every;
      if (wallClock) context.state.evenDue = evenDue + every;
      context.setTimer(context.state.due - shift);
    }
    return result;
  },
  onEnd(context) {
    const { panes, due } = context.state;
    if (!panes || due === undefined) return undefined;
    forget(context);
    return resultOfWindow(context, panes, due);
  },
});
