import type { Micros } from "./time.ts";

export type Cancel = () => void;

/** The only way that portable code learns the time, so that live, replayed and simulated runs share it. */
export interface Clock {
  /** Never goes back. */
  now(): Micros;
  /** Calls back once `now()` has reached `time`, and never before this call returns. */
  at(time: Micros, callback: () => void): Cancel;
  /** Calls back after the work in hand, and after any I/O that is waiting. */
  defer(callback: () => void): void;
}
