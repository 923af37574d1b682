import { expect, test } from "vitest";
import { aggregate } from "./aggregate.ts";
import { throttle } from "./pacing.ts";

test.each([
  ["aggregate", aggregate, { window: 100, compute: ["sum"] }, 3],
  ["throttle", throttle, { every: 100 }, 2],
])("%s saves nothing of what it has flushed", (_, operator, params, flushed) => {
  const context = { params, state: {}, time: 0, wallTime: 0, resource: operator.open?.({ params }) };
  context.setTimer = (time) => Object.assign(context, { timer: time });
  for (const value of [1, 2]) operator.process(value, context);
  expect(context.timer).toBe(100);
  expect([operator.onEnd(context), context.state, context.timer]).toEqual([flushed, {}, undefined]);
});
