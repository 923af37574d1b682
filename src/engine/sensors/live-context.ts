import type { LiveSensorContext, SensorContext } from "../../core/context.ts";
import type { SensorMemory } from "./sensor-task.ts";

type Calls = Pick<LiveSensorContext, "emit" | "ready" | "end">;

/** `memory` is asked at each use, so that it may be replaced. */
export function liveContextOf(
  context: SensorContext,
  calls: Calls,
  memory: () => SensorMemory,
): LiveSensorContext {
  for (const name of ["state", "position"] as const) {
    const set = (value: unknown): void => {
      memory()[name] = value;
    };
    Object.defineProperty(context, name, { get: () => memory()[name], set });
  }
  return Object.assign(context, calls) as LiveSensorContext;
}
