import type { Eventually } from "../../core/eventually.ts";
import type { Micros } from "../../core/time.ts";
import type { Behavior } from "../../workflow/graph.ts";
import type { SensorTask } from "./sensor-task.ts";

/** Progress follows a run of objects, and not each one, so that it costs the hot path nothing. */
export const OBJECTS_PER_PROGRESS = 256;

export interface FeedHost {
  /** Brings every sensor's progress up to date. */
  settle(): void;
  /** Has `settle` called soon. */
  wake(): void;
  usesTimeOfDay(): boolean;
  fail(error: unknown, sensor: SensorTask): void;
}

/** Drives one live sensor, or all the recorded ones together. */
export interface Feed {
  readonly sensors: readonly SensorTask[];
  /** It will send nothing more. */
  readonly finished: boolean;
  readonly showsTimeOfDay: boolean;
  open(): Eventually;
  /** Lets objects flow. */
  begin(): void;
  /** Moves the sensors' progress to where it stands at `now`. */
  catchUp(now: Micros): void;
  /** When, by the clock alone, progress will reach `time`; `Infinity` if it has, or will not. */
  whenProgressReaches(time: Micros): Micros;
  /** When `catchUp` must next be called for the feed's own sake. */
  nextDeadline(): Micros;
  setBehavior(sensor: SensorTask, behavior: Behavior): void;
  finish(): void;
  close(): Eventually;
}
