import type { ParamMistake } from "../../core/params.ts";

/** A floor's `[width, depth]`. */
export const AREA_PARAM = { type: "list", of: { type: "number", min: 0.01, max: 1_000 } } as const;

export function checkArea(area: readonly number[] | undefined): ParamMistake[] {
  if (!area || area.length === 2) return [];
  return [{ param: "area", message: '"area" needs two numbers.', hint: "Write [width, depth], in metres." }];
}
