import { MILLISECOND, type Micros } from "../core/time.ts";

/** Each is `null` where nothing arrived. */
export interface DelaysMs {
  readonly p50: number | null;
  readonly p99: number | null;
  readonly max: number | null;
}

export function summariseDelays(delays: readonly Micros[]): DelaysMs {
  const sorted = Float64Array.from(delays).sort();
  const at = (share: number): number | null => {
    const delay = sorted[Math.ceil(share * sorted.length) - 1];
    return delay === undefined ? null : Math.round(delay) / MILLISECOND;
  };
  return { p50: at(0.5), p99: at(0.99), max: at(1) };
}
