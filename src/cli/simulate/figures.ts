import { formatDuration, MILLISECOND } from "../../core/time.ts";

/** Rounded down, so that only the whole reads as 100%. */
export function formatShare(share: number): string {
  return `${Math.floor(1_000 * share + 1e-9) / 10}%`;
}

export function formatDelay(delayMs: number | null): string {
  return delayMs === null ? "-" : formatDuration(Math.round(delayMs * MILLISECOND));
}
