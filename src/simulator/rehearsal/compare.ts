import { hashText, mixHash } from "../../core/hash.ts";
import { MILLISECOND } from "../../core/time.ts";
import { type DelaysMs, summariseDelays } from "../delays.ts";
import type { Delivered } from "../workflow/stand-ins.ts";

/** What an actuator got in the mesh, held against what it gets in one process. */
export interface ActuatorReport {
  readonly expected: number;
  /** Of those expected, by time and key. */
  readonly delivered: number;
  readonly share: number;
  /** Delivered, but with another value. */
  readonly altered: number;
  /** Repeats, and results that one process does not make. */
  readonly extra: number;
  readonly outOfOrder: number;
  readonly delayMs: DelaysMs;
}

function digest(value: unknown): number {
  if (ArrayBuffer.isView(value)) {
    const bytes = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
    let hash = bytes.length;
    for (const byte of bytes) hash = Math.imul(hash ^ byte, 0x01000193);
    return hash >>> 0;
  }
  if (typeof value !== "object" || value === null) return hashText(`${typeof value} ${String(value)}`);
  // biome-ignore lint/style/noRestrictedGlobals: a user's date, and not the clock
  if (value instanceof Date) return digest(value.getTime());
  if (value instanceof Map || value instanceof Set) return digest([...value]);
  if (value instanceof ArrayBuffer) return digest(new Uint8Array(value));
  return Object.entries(value).reduce(
    (hash, [name, member]) => mixHash(mixHash(hash, hashText(name)), digest(member)),
    0,
  );
}

/** How many names the two lists share, counting repeats. */
function overlap(expected: readonly string[], got: readonly string[]): number {
  const missing = new Map<string, number>();
  for (const name of expected) missing.set(name, (missing.get(name) ?? 0) + 1);
  for (const name of got) missing.set(name, (missing.get(name) ?? 0) - 1);
  return [...missing.values()].reduce((shared, count) => shared - Math.max(0, count), expected.length);
}

function stepsBack(results: readonly Delivered[]): number {
  return results.filter(({ time }, index) => time < (results[index - 1]?.time ?? time)).length;
}

export function compareOutputs(expected: readonly Delivered[], got: readonly Delivered[]): ActuatorReport {
  const moment = ({ time, key }: Delivered): string => `${time} ${key}`;
  const whole = (result: Delivered): string => `${digest(result.value)} ${moment(result)}`;
  const delivered = overlap(expected.map(moment), got.map(moment));
  return {
    expected: expected.length,
    delivered,
    share: expected.length === 0 ? 1 : delivered / expected.length,
    altered: delivered - overlap(expected.map(whole), got.map(whole)),
    extra: got.length - delivered,
    outOfOrder: Math.max(0, stepsBack(got) - stepsBack(expected)),
    delayMs: summariseDelays(got.map(({ delayMs }) => delayMs * MILLISECOND)),
  };
}
