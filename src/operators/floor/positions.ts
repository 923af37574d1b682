import type { NodeContext } from "../../core/context.ts";
import { isRecord } from "../../core/value-path.ts";
import { nameType } from "../expression/values.ts";
import { isPoint, type Point } from "../media/positions/points.ts";

/** Reads `[x, y]`. */
export function pointFrom(pair: unknown): Point | undefined {
  const point = Array.isArray(pair) && pair.length === 2 ? { x: pair[0], y: pair[1] } : undefined;
  return isPoint(point) ? point : undefined;
}

/** Drops a value of another shape, which would otherwise pass for an empty floor. Null stands for nobody. */
export function mayHoldPositions(value: unknown, context: Pick<NodeContext, "drop">): boolean {
  const listsPositions = (list: unknown): boolean =>
    Array.isArray(list) && (list.length === 0 || list.some(isPoint));
  if (value === null || isPoint(value) || listsPositions(value)) return true;
  if (isRecord(value) && Object.values(value).some(listsPositions)) return true;
  const wanted = "{ x, y }, a list of these, or a record with such a list";
  context.drop("no-positions", `Expected ${wanted}, but got ${nameType(value)}.`);
  return false;
}
