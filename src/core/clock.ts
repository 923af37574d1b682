import { MILLISECOND, type Micros, SECOND } from "./time.ts";

export type Cancel = () => void;

/** The only way that portable code learns the time, so that live, replayed and simulated runs share it. */
export interface Clock {
  /** Never goes back. */
  now(): Micros;
  /** Calls back once `now()` has reached `time`, and never before this call returns. */
  at(time: Micros, callback: () => void): Cancel;
  /** Calls back after the work in hand, and after any I/O that is waiting. */
  defer(callback: () => void): void;
  /** How far the wall clock has been set since this one began. Absent where there is none to set. */
  wallOffset?(): Micros;
}

/** A smaller change of the wall clock is left until more has added up. */
export const SMALLEST_STEP = 50 * MILLISECOND;
/** A sensor whose clock is this near ours is taken to show the time of day. */
export const SAME_CLOCK = 60 * SECOND;

/** An object's time for the world outside. One from a recording, or from a sensor's own zero, stays as it is. */
export function wallTimeOf({ time, enteredAt }: { time: Micros; enteredAt: Micros }, clock: Clock): Micros {
  return Math.abs(time - enteredAt) < SAME_CLOCK ? time + (clock.wallOffset?.() ?? 0) : time;
}

/** Moves a sensor's own stamp onto `clock`, if it goes by the wall clock as that has been set. */
export function fromWallTime(stamp: Micros, clock: Clock): Micros {
  const offset = clock.wallOffset?.() ?? 0;
  if (offset === 0) return stamp;
  const isByWall = Math.abs(stamp - offset - clock.now()) < Math.min(SAME_CLOCK, Math.abs(offset) / 2);
  return isByWall ? stamp - offset : stamp;
}

export function sleep(clock: Clock, span: Micros): Promise<void> {
  return new Promise((resolve) => clock.at(clock.now() + span, resolve));
}

/** Waits for `work`, but no longer than `span`. */
export function within(clock: Clock, span: Micros, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve, reject) => {
    const cancel = clock.at(clock.now() + span, resolve);
    work.then(() => resolve(), reject).finally(cancel);
  });
}
