import type { Operator } from "../../core/operator.ts";
import type { Params } from "../../core/params.ts";

/** Whether going from one set of parameters to another changes any that the operator reads only as it opens. */
export function needsReopening(operator: Operator | undefined, before: Params, after: Params): boolean {
  return Object.keys({ ...before, ...after }).some(
    (name) =>
      !operator?.params?.[name]?.adjustable && JSON.stringify(before[name]) !== JSON.stringify(after[name]),
  );
}
