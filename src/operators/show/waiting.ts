import type { Context } from "../../core/context.ts";
import { defineOperator } from "../../core/operator.ts";
import type { ParamsOf } from "../../core/params.ts";
import type { Micros } from "../../core/time.ts";
import { same } from "../expression/values.ts";
import { forget } from "../signal/forget.ts";
import { openReader, PATH_PARAM } from "../signal/input.ts";
import { checkTimeOrUpAndDown, upAndDown } from "./params.ts";
import { type Timeline, timeOfObject, timeOfTimer, wakeAt } from "./timeline.ts";

const MOST_HELD = 100_000;
const MOST_MEGABYTES = 512;

export const debounce = defineOperator({
  name: "debounce",
  summary: "Passes a change on once the value has stayed the same for a while.",
  description:
    "A value that changes back in time gives no result, and nor does a repeat. For presses, which are all alike, use `cooldown`. See [Fades, cues and states](cues.md#debounce-and-delay).",
  example: { up: "0s", down: "5min" },
  params: {
    path: { ...PATH_PARAM, summary: "The member to watch. The newest whole value is passed on either way." },
    time: { type: "duration", adjustable: true, summary: "How long a value must stay the same." },
    up: { type: "duration", adjustable: true, summary: "In place of `time`: how long for most values." },
    down: {
      type: "duration",
      adjustable: true,
      summary: "With `up`: how long for false, null, 0 and empty text.",
    },
  },
  output: "input",
  check: checkTimeOrUpAndDown,
  open: openReader,
  process(value, context) {
    const member = context.resource(value, context);
    if (member === undefined) return undefined;
    const { state } = context;
    const { up, down } = upAndDown(context.params);
    const wait = member ? up : down;
    const isPassed = same(member, state.passed);
    if (isPassed || wait === 0) {
      context.state = { passed: member };
      context.setTimer(undefined);
      return isPassed ? undefined : value;
    }
    if (!same(member, state.member)) context.setTimer(context.time + wait);
    state.member = member;
    state.value = value;
    return undefined;
  },
  onTimer(context) {
    const { member, value } = context.state;
    context.state = { passed: member };
    return value;
  },
});

const DELAY_PARAMS = {
  time: { type: "duration", required: true, adjustable: true, summary: "How long each object is held." },
} as const;

interface DelayState {
  timeline: Timeline;
  held: { readonly due: Micros; readonly value: unknown; readonly size: number }[];
  bytes: number;
}

export const delay = defineOperator({
  name: "delay",
  summary: "Passes each object on later, with that later time.",
  description: `Objects keep their order, and those still held leave when the input ends. It holds at most ${MOST_HELD} objects or ${MOST_MEGABYTES} MB for a key, and drops what comes beyond that.`,
  example: { time: "2s" },
  params: DELAY_PARAMS,
  output: "input",
  process(value: unknown, context: Context<ParamsOf<typeof DELAY_PARAMS>, DelayState>) {
    const { state, params } = context;
    const { held = [], bytes = 0 } = state;
    if (params.time === 0 && held.length === 0) return value;
    const { size } = context.header;
    if (held.length >= MOST_HELD || bytes + size > MOST_MEGABYTES * 1e6) {
      const limit = `${MOST_HELD} objects or ${MOST_MEGABYTES} MB`;
      return context.drop(
        "delay-full",
        `A delay cannot hold more than ${limit}. Shorten it, or throttle its input.`,
      );
    }
    const due = timeOfObject(context) + params.time;
    held.push({ due, value, size });
    state.held = held;
    state.bytes = bytes + size;
    wakeAt(context, held[0]?.due ?? due);
    return undefined;
  },
  onTimer(context) {
    const now = timeOfTimer(context);
    const state = context.state as DelayState;
    for (let first = state.held[0]; first; first = state.held[0]) {
      if (first.due > now) return wakeAt(context, first.due);
      state.held.shift();
      state.bytes -= first.size;
      context.emit(first.value);
    }
    return forget(context);
  },
  onEnd(context) {
    const { held = [] } = context.state;
    forget(context);
    for (const { value } of held) context.emit(value);
  },
});
