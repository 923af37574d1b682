import type { Rules } from "../../core/behavior.ts";
import { defineOperator } from "../../core/operator.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import { same } from "../expression/values.ts";
import { forget } from "./forget.ts";
import { aboveZero, openReader, PATH_PARAM } from "./input.ts";

const SILENT_PORT = "silent";

function atMostOneEach(period: Micros): Rules {
  const rate = SECOND / period;
  return {
    frequency: {
      curve: [
        [0, 0],
        [rate, rate],
        [2 * rate, rate],
      ],
    },
  };
}

export const onChange = defineOperator({
  name: "on-change",
  summary: "Passes an object only if it differs from the last one passed.",
  description: "The first object always passes. Lists and records are compared member by member.",
  example: { path: "temperature", by: 0.5 },
  params: {
    path: { ...PATH_PARAM, summary: "The member to compare. The whole value is passed on either way." },
    by: {
      type: "number",
      min: 0,
      default: 0,
      adjustable: true,
      summary: "The least change in a number that counts.",
    },
  },
  output: "input",
  open: openReader,
  process(value, context) {
    const member = context.resource(value, context);
    const { state } = context;
    if (member === undefined || same(member, state.last, context.params.by)) return undefined;
    state.last = member;
    return value;
  },
});

export const cooldown = defineOperator({
  name: "cooldown",
  summary: "Passes an object, and then ignores the rest for a while.",
  description: "It suits triggers, such as a doorbell. For levels, whose last value matters, use `throttle`.",
  example: { duration: "2s" },
  params: {
    duration: {
      type: "duration",
      required: true,
      adjustable: true,
      summary: "How long to ignore objects after passing one.",
    },
  },
  output: "input",
  check: (params) => aboveZero(params, "duration"),
  rules: ({ duration }) => atMostOneEach(duration),
  process(value, { state, time, params }) {
    // The gap counts either way, or a clock that jumps back would silence it for as long as the jump.
    if (typeof state.passedAt === "number" && Math.abs(time - state.passedAt) < params.duration)
      return undefined;
    state.passedAt = time;
    return value;
  },
});

export const throttle = defineOperator({
  name: "throttle",
  summary: "Limits the rate, and always delivers the newest value.",
  description:
    "The first object passes at once. Of those that follow too soon, the newest leaves when the period is over, with that time, or when the input ends.",
  example: { every: "50ms" },
  params: {
    every: {
      type: "duration",
      required: true,
      adjustable: true,
      summary: "The least time from one result to the next.",
    },
  },
  output: "input",
  check: (params) => aboveZero(params, "every"),
  rules: ({ every }) => atMostOneEach(every),
  process(value, context) {
    const { state } = context;
    if (state.resting) {
      state.newest = value;
      return undefined;
    }
    state.resting = true;
    context.setTimer(context.time + context.params.every);
    return value;
  },
  onTimer(context) {
    const { newest } = context.state;
    context.state = { resting: newest !== undefined };
    if (newest !== undefined) context.setTimer(context.time + context.params.every);
    return newest;
  },
  onEnd(context) {
    const { newest } = context.state;
    forget(context);
    return newest;
  },
});

export const timeout = defineOperator({
  name: "timeout",
  summary: "Passes objects on, and emits a value of its own when they stop coming.",
  description:
    "It speaks once for each silence, counted from a key's last object, and not when the input ends. The port `silent` carries only its own values.",
  example: { after: "5min", value: false },
  params: {
    after: { type: "duration", required: true, adjustable: true, summary: "How long a silence must last." },
    value: { type: "any", default: null, adjustable: true, summary: "What to emit then." },
  },
  ports: () => ({ [SILENT_PORT]: "any" }),
  check: (params) => aboveZero(params, "after"),
  process(value, context) {
    context.setTimer(context.time + context.params.after);
    return value;
  },
  onTimer(context) {
    context.emit(context.params.value);
    context.emit(context.params.value, SILENT_PORT);
  },
});
