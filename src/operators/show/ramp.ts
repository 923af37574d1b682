import type { Context } from "../../core/context.ts";
import { defineOperator } from "../../core/operator.ts";
import type { ParamsOf } from "../../core/params.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import { numberFrom, same } from "../expression/values.ts";
import { aboveZero, openReader, PATH_PARAM, type Reader } from "../signal/input.ts";
import { CURVE_NAMES, colorOf, endOf, type Fade, levelAt, startsWithJump, stepAfter } from "./fade.ts";
import { checkTimeOrUpAndDown, EVERY_PARAM, upAndDown } from "./params.ts";
import { type Timeline, timeOfObject, timeOfTimer, wakeAt } from "./timeline.ts";

const PARAMS = {
  path: PATH_PARAM,
  time: { type: "duration", adjustable: true, summary: "How long it takes to reach a new value." },
  up: { type: "duration", adjustable: true, summary: "In place of `time`: how long a rise takes." },
  down: { type: "duration", adjustable: true, summary: "With `up`: how long a fall takes." },
  every: EVERY_PARAM,
  curve: {
    type: "choice",
    choices: CURVE_NAMES,
    default: "linear",
    adjustable: true,
    summary: "The shape of a fade.",
  },
} as const;

interface State {
  timeline: Timeline;
  /** The newest value. */
  target: unknown;
  /** Only while one is under way. */
  fade: Fade | undefined;
  /** When the last result left, or the level began to move if that is later. */
  shownAt: Micros;
}
type RampContext = Context<ParamsOf<typeof PARAMS>, State, Reader>;

/** Gives `undefined` for no reading, and where the object has been dropped. */
function readTarget(value: unknown, context: RampContext): unknown {
  const member = context.resource(value, context);
  if (typeof member === "object" || member === undefined || colorOf(member)) return member ?? undefined;
  const number = numberFrom(member);
  if (number === undefined) {
    const got = JSON.stringify(String(member).slice(0, 40));
    context.drop("not-a-number", `Expected a number or a colour such as "#ff8800", but got ${got}.`);
  }
  return number ?? undefined;
}

function show(context: RampContext, fade: Fade, now: Micros): unknown {
  context.state.shownAt = now;
  if (now >= endOf(fade)) context.state.fade = undefined;
  return levelAt(fade, now);
}

export const ramp = defineOperator({
  name: "ramp",
  summary: "Fades to each new value over a time.",
  description:
    'It fades numbers, colours such as `"#ff8800"`, and lists and records of them. The first value passes at once, and one that comes during a fade starts from where the fade is. See [Fades, cues and states](cues.md#fades).',
  example: { up: "500ms", down: "3s" },
  params: PARAMS,
  accepts: ({ path }) => (path === undefined ? ["number", "boolean", "text", "record"] : ["any"]),
  check: (params) => [...checkTimeOrUpAndDown(params), ...aboveZero(params, "every")],
  rules: ({ every }) => ({ frequency: SECOND / every }),
  open: openReader,
  process(value: unknown, context: RampContext) {
    const { state, params } = context;
    const to = readTarget(value, context);
    // A sensor that repeats itself would otherwise start the fade again and again, and it would never end.
    if (to === undefined || same(to, state.target)) return undefined;
    const now = timeOfObject(context);
    const from = state.fade ? levelAt(state.fade, now) : (state.target ?? to);
    const fade = { from, to, start: now, ...upAndDown(params), curve: params.curve };
    if (!state.fade) state.shownAt = now;
    wakeAt(context, stepAfter(fade, now, params.every));
    state.target = to;
    state.fade = fade;
    // Values that come faster than `every` keep putting the next step off, so they bring results themselves.
    const isOverdue = now - (state.shownAt as Micros) >= params.every;
    return isOverdue || startsWithJump(fade) ? show(context, fade, now) : undefined;
  },
  onTimer(context) {
    const now = timeOfTimer(context);
    const fade = context.state.fade as Fade;
    wakeAt(context, stepAfter(fade, now, context.params.every));
    return show(context, fade, now);
  },
  onEnd(context) {
    const { fade } = context.state;
    if (!fade) return undefined;
    wakeAt(context, Infinity);
    context.state.fade = undefined;
    return fade.to;
  },
});
