import type { Context } from "../../core/context.ts";
import { type Micros, SECOND } from "../../core/time.ts";

/** An object that is earlier than this is not merely late: its clock has jumped back. */
const LONGEST_LATENESS: Micros = SECOND;

/**
 * A key's own time, which never falls. When a clock jumps back the engine moves the key's timer, but cannot
 * move the times in its state, so an operator that stores times stores these.
 */
export interface Timeline {
  now: Micros;
  /** What to add to get the objects' time. */
  offset: Micros;
  /** When the timer is due, if it is set. */
  due?: Micros | undefined;
}

type TimedContext = Pick<Context<unknown, { timeline: Timeline }>, "state" | "time" | "setTimer">;

/** Call it first in `process`, and `wakeAt` after it. */
export function timeOfObject({ state, time }: TimedContext): Micros {
  state.timeline ??= { now: time, offset: 0 };
  const { timeline } = state;
  const lateness = timeline.now - (time - timeline.offset);
  if (lateness <= 0) timeline.now -= lateness;
  else if (lateness > LONGEST_LATENESS) timeline.offset -= lateness;
  return timeline.now;
}

/** Call it first in `onTimer`. */
export function timeOfTimer({ state, time }: TimedContext): Micros {
  const timeline = state.timeline as Timeline;
  timeline.now = timeline.due ?? timeline.now;
  timeline.offset = time - timeline.now;
  return timeline.now;
}

/** Sets the key's timer, or with `Infinity` clears it. */
export function wakeAt(context: TimedContext, due: Micros): void {
  const timeline = context.state.timeline as Timeline;
  timeline.due = due === Infinity ? undefined : due;
  context.setTimer(due === Infinity ? undefined : due + timeline.offset);
}
