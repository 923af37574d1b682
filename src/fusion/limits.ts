import { MILLISECOND, type Micros, SECOND } from "../core/time.ts";

export const DEFAULT_WAIT: Micros = 10 * SECOND;
export const DEFAULT_OPTIONAL_WAIT: Micros = 250 * MILLISECOND;

/** What one live input may hold. */
export const MOST_HELD_OBJECTS = 65_536;
export const MOST_HELD_BYTES = 512 * 2 ** 20;

/** Live objects stay this much longer than progress demands, so that a late lead object still finds them. */
export const KEPT_FOR_LATE_LEADS: Micros = SECOND;

export const LIVE_LOOK_AHEAD_WINDOWS = 4;
/** The longest chain of lead objects, each outbid by the next, that `unique` follows. */
export const LONGEST_CHAIN = 100_000;

/** The size of a frame, an audio block or a byte array. Other values are bounded by their number. */
export function bulkBytes(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  const { data, channels } = value as { data?: unknown; channels?: unknown };
  if (Array.isArray(channels)) return channels.length * bytesOf(channels[0]);
  return bytesOf(data) + bytesOf(value);
}

function bytesOf(value: unknown): number {
  return ArrayBuffer.isView(value) ? value.byteLength : 0;
}
