import { MILLISECOND, type Micros } from "../core/time.ts";

/** A longer timer would ring at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A user's duration, as `setTimeout` takes it. */
export function timerMs(span: Micros): number {
  return Math.min(span / MILLISECOND, LONGEST_TIMER_MS);
}
