import type { Rules } from "../core/behavior.ts";
import type { Quality } from "../core/stream.ts";
import { combined, costAt, flowAt, fullRules, precisionAt } from "./rules.ts";

/**
 * One node's step of the cost model, for an object's header. `lead` is an index into `inputs`, and a sensor
 * has no inputs. A header cannot tell which nodes its inputs share, so their resource counts once a path.
 */
export function qualityAfter(rules: Rules, inputs: readonly Quality[], lead: number): Quality {
  const full = fullRules(rules, false);
  const indexes = inputs.map((_, index) => index);
  const precisions = inputs.map((input) => input.precision);
  const sizes = inputs.map((input) => input.size);
  let inSize = 0;
  let delayMs = 0;
  let resource = 0;
  for (const input of inputs) {
    inSize += input.size;
    delayMs = Math.max(delayMs, input.delayMs);
    resource += input.resource;
  }
  const size = flowAt(full.size, combined(full.size.combine, sizes, indexes, lead));
  return {
    precision: precisionAt(full.precision, combined(full.precision.combine, precisions, indexes, lead)),
    size,
    delayMs: delayMs + costAt(full.delay, inSize, size),
    resource: resource + costAt(full.resource, inSize, size),
  };
}
