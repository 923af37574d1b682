import type { Micros } from "../../core/time.ts";

export interface Sensed {
  readonly time: Micros;
  readonly port: string;
  readonly value: unknown;
}

/** What each sensor gives, in time order. */
export type Tape = ReadonlyMap<string, readonly Sensed[]>;
