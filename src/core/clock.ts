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
