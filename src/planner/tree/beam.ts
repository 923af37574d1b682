import type { Aim } from "../aim.ts";
import type { LabelBounds } from "./bounds.ts";

/**
 * Keeps at most `width` rows for a quick pass: the most promising, and an even spread over the trade-off
 * between the objective and the strain on the limits, since promise alone drifts into dead ends.
 */
export function thinned(
  rows: readonly number[],
  width: number,
  aim: Aim,
  bounds: LabelBounds,
  step: number,
  cells: Float64Array,
): number[] {
  const rated = rows.map((row) => {
    let strain = 0;
    for (const { measure, kind, bound } of aim.limits) {
      const share = bounds.outlook(measure, kind === "atMost", step, cells, row) / (bound || 1);
      strain += kind === "atMost" ? share : -share;
    }
    const cost = (aim.maximize ? -1 : 1) * bounds.outlook(aim.measure, !aim.maximize, step, cells, row);
    return { row, strain, cost, promise: bounds.promise(step, cells, row) ?? cost };
  });
  if (width === 1)
    return [rated.reduce((a, b) => ((b.strain - a.strain || b.cost - a.cost) < 0 ? b : a)).row];
  let cheapest = Infinity;
  const front = rated
    .sort((a, b) => a.strain - b.strain || a.cost - b.cost)
    .filter(({ cost }, index) => {
      const isCheaper = index === 0 || cost < cheapest;
      if (isCheaper) cheapest = cost;
      return isCheaper;
    });
  const spread = Math.min(front.length, width / 2);
  const kept = new Set<number>();
  for (let index = 0; index < spread; index++) {
    kept.add(front[Math.round((index * (front.length - 1)) / Math.max(1, spread - 1))]?.row as number);
  }
  for (const { row } of rated.sort((a, b) => a.promise - b.promise)) if (kept.size < width) kept.add(row);
  return [...kept];
}
