// Drives one operator without the engine. The benchmarks of single operators use this too.
import { mediaOperators } from "../../src/operators/media/index.ts";
import { checkParams } from "../../src/workflow/params.ts";

export { positionAgreement } from "../../src/operators/media/positions/points.ts";

export function operatorNamed(name) {
  return mediaOperators.find((operator) => operator.name === name);
}

/** Gives a function from a value, and any part of its context, to the operator's result. */
export async function openFilter(name, written = {}) {
  const operator = operatorNamed(name);
  const params = checkParams(written, operator.params);
  const resource = await operator.open?.({ params });
  const state = {};
  return (value, context) => {
    let emitted: unknown;
    const emit = (result) => {
      emitted = result;
    };
    return (
      operator.process(value, { params, resource, state, time: 0, header: {}, emit, ...context }) ?? emitted
    );
  };
}

/** Gives `{ time, value, performers }` for each tick of a recorded stage sensor. */
export async function* stageTicks(name, written = {}) {
  const operator = operatorNamed(name);
  const params = checkParams({ live: false, ...written }, operator.params);
  for await (const { times, values } of operator.read({ params })) {
    yield { time: times[0], value: values[1], performers: values[0].performers };
  }
}

export const STAGE_ARRAY = {
  area: [8, 6],
  microphones: operatorNamed("stage-microphones").params.microphones.default,
};
