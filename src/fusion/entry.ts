import type { Header } from "../core/stream.ts";
import type { Micros } from "../core/time.ts";

/** No search may find it any more. */
export const WITHDRAWN = 1;
/** Counted as used, unused or overflowed. A lead object is counted as its result leaves. */
export const COUNTED = 2;
/** A lead object that `unique` decided before progress allowed. */
export const HURRIED = 4;

/** An object while a fusion holds it. */
export interface Entry {
  readonly time: Micros;
  readonly key: string | undefined;
  /** Its place among the arrivals on its input, which breaks ties. */
  readonly order: number;
  readonly header: Header;
  value: unknown;
  flags: number;
  /** The value's size on live input, where it is bounded, and otherwise 0. */
  bytes: number;
  /** On a lead object, what `unique` has given it: one object of each joint input, or none. */
  partners: readonly Entry[] | undefined;
}

export function createEntry(value: unknown, header: Header, order: number): Entry {
  return {
    time: header.time,
    key: header.key,
    order,
    header,
    value,
    flags: 0,
    bytes: 0,
    partners: undefined,
  };
}

export function precedes(a: Entry, b: Entry): boolean {
  return a.time === b.time ? a.order < b.order : a.time < b.time;
}

export function earlierOf(a: Entry | undefined, b: Entry | undefined): Entry | undefined {
  return a === undefined || (b !== undefined && precedes(b, a)) ? b : a;
}

export function laterOf(a: Entry | undefined, b: Entry | undefined): Entry | undefined {
  return a === undefined || (b !== undefined && precedes(a, b)) ? b : a;
}
