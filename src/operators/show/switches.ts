import { defineOperator } from "../../core/operator.ts";
import type { ParamMistake } from "../../core/params.ts";
import { checkExpressions, compileOr } from "./params.ts";

/** Steps such as 0.1 must not pile up errors, or ten of them would fall short of 1. */
function tidy(number: number): number {
  return Number.isInteger(number) ? number : Math.round(number * 1e9) / 1e9 + 0;
}

export const count = defineOperator({
  name: "count",
  summary: "Counts objects, up or down, and emits the count.",
  description:
    "`reset` is tried first, then `down`, then `when`. An object that fits none gives no result. See [Fades, cues and states](cues.md#counters-and-switches).",
  example: { when: "value == 'in'", down: "value == 'out'", min: 0 },
  params: {
    when: { type: "string", summary: "An expression for the objects that count up. All do if it is absent." },
    down: { type: "string", summary: "An expression for the objects that count down." },
    reset: { type: "string", summary: "An expression for the objects that set the count to `initial`." },
    initial: {
      type: "number",
      adjustable: true,
      summary: "The count before any object: 0, or the nearest limit.",
    },
    step: { type: "number", default: 1, adjustable: true, summary: "How much each object counts." },
    min: { type: "number", adjustable: true, summary: "The least count." },
    max: { type: "number", adjustable: true, summary: "The greatest count." },
    wrap: {
      type: "boolean",
      default: false,
      adjustable: true,
      summary: "A step past one limit leads to the other. `min` is then 0 if absent.",
    },
  },
  output: "number",
  check({ when, down, reset, initial, wrap, min = wrap ? 0 : -Infinity, max = Infinity }): ParamMistake[] {
    const mistakes = checkExpressions({ when, down, reset });
    if (wrap && max === Infinity)
      mistakes.push({ param: "wrap", message: 'There is no "max" to wrap at.', hint: "Add one." });
    if (min > max) mistakes.push({ param: "max", message: '"min" is above "max".', hint: "Swap them." });
    else if (initial !== undefined && (initial < min || initial > max))
      mistakes.push({
        param: "initial",
        message: '"initial" is outside the limits.',
        hint: "Move it within.",
      });
    return mistakes;
  },
  open: ({ params }) => ({
    up: compileOr(params.when, true),
    down: compileOr(params.down, false),
    reset: compileOr(params.reset, false),
  }),
  process(value, context) {
    const { state, resource } = context;
    const { step, wrap, min = wrap ? 0 : -Infinity, max = Infinity } = context.params;
    const initial = context.params.initial ?? Math.min(Math.max(0, min), max);
    let next = initial;
    if (!resource.reset(value, context)) {
      const sign = resource.down(value, context) ? -1 : resource.up(value, context) ? 1 : 0;
      if (sign === 0) return undefined;
      next = tidy(((state.count as number | undefined) ?? initial) + sign * step);
    }
    if (next > max) next = wrap ? min : max;
    else if (next < min) next = wrap ? max : min;
    state.count = next;
    return next;
  },
});

export const toggle = defineOperator({
  name: "toggle",
  summary: "Flips between true and false at each object.",
  description: "For a button that also reports being let go, add `when: value`.",
  example: { when: "args.0 == 1" },
  params: {
    when: { type: "string", summary: "An expression for the objects that flip it. All do if it is absent." },
    initial: { type: "boolean", default: false, summary: "What it is before any object." },
  },
  output: "boolean",
  check: ({ when }) => checkExpressions({ when }),
  open: ({ params }) => compileOr(params.when, true),
  process(value, context) {
    const { state, params } = context;
    if (!context.resource(value, context)) return undefined;
    state.on = !(state.on ?? params.initial);
    return state.on;
  },
});

export const latch = defineOperator({
  name: "latch",
  summary: "Turns true when one expression holds, and stays so until another does.",
  description: "It emits at a key's first object, and at each change. Where both hold, `reset` wins.",
  example: { set: "smoke > 0.2", reset: "acknowledged" },
  params: {
    set: { type: "string", default: "value", summary: "An expression for the objects that turn it true." },
    reset: { type: "string", required: true, summary: "An expression for the objects that turn it false." },
  },
  output: "boolean",
  check: ({ set, reset }) => checkExpressions({ set, reset }),
  open: ({ params }) => ({ set: compileOr(params.set, false), reset: compileOr(params.reset, false) }),
  process(value, context) {
    const { state, resource } = context;
    const on = !resource.reset(value, context) && Boolean(state.on || resource.set(value, context));
    if (on === state.on) return undefined;
    state.on = on;
    return on;
  },
});
