import type { Cancel, Clock } from "../core/clock.ts";
import { MILLISECOND, type Micros } from "../core/time.ts";

/** Node runs a timer at once if it is set for longer than this. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

const { timeOrigin } = performance;

function now(): Micros {
  return Math.floor((timeOrigin + performance.now()) * MILLISECOND);
}

function at(time: Micros, callback: () => void): Cancel {
  const wait = (): NodeJS.Timeout =>
    setTimeout(ring, Math.min(Math.max(0, Math.ceil((time - now()) / MILLISECOND)), LONGEST_TIMEOUT_MS));
  // Node's timers count in whole milliseconds, and may ring a little early.
  const ring = (): void => {
    if (now() >= time) callback();
    else timer = wait();
  };
  let timer = wait();
  return () => clearTimeout(timer);
}

/** The time of day as it was when the process began, carried on by a clock that never steps. */
export const realClock: Clock = { now, at, defer: (callback) => void setImmediate(callback) };
