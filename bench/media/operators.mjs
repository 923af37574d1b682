// The package exports no single operator, so these benchmarks bundle them from the source.
import { loadSource } from "../load-source.mjs";

export const { openFilter, operatorNamed, positionAgreement, STAGE_ARRAY, stageTicks } =
  await loadSource("test/media/drive.ts");

/** As a percentage of the stage's width, which is 4/3 of its depth. */
export function errorPercent(found, truth) {
  return found ? 100 * Math.hypot(found.x - truth.x, (found.y - truth.y) * 0.75) : Infinity;
}
