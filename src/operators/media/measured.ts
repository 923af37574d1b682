import type { BehaviorSpec, CostRule, Rules } from "../../core/behavior.ts";
import type { Params } from "../../core/params.ts";

/** The inputs that `npm run bench -- behaviors` measures on: a 640×480 frame, and a block of the stage's sound. */
export const FRAME_BYTES = 640 * 480 * 3;
export const BLOCK_BYTES = 6 * 533 * 4;

/** Work on the caller's thread, which takes as long as it computes. */
export function processorTime(cost: CostRule): Rules {
  return { resource: cost, delay: cost };
}

/** A behavior whose time grows with its input, and was `ms` for `inputBytes`. */
export function measured(params: Params, precision: number, ms: number, inputBytes: number): BehaviorSpec {
  return { with: params, precision, ...processorTime({ perInput: ms / inputBytes }) };
}
