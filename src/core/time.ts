/** Whole microseconds: a span, or an instant counted from 1970 or from a sensor's own zero. */
export type Micros = number;

export const MILLISECOND: Micros = 1_000;
export const SECOND: Micros = 1_000_000;

const UNITS = {
  d: 86_400 * SECOND,
  h: 3_600 * SECOND,
  min: 60 * SECOND,
  s: SECOND,
  ms: MILLISECOND,
  us: 1,
} as const;
const DURATION = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?) ?(us|ms|s|min|h|d)?$/;

/** Reads `250us`, `20ms`, `1.5s`, `10min`, `1h`, `1d` or a bare number of milliseconds. */
export function parseDuration(written: unknown): Micros | undefined {
  if (typeof written !== "string" && typeof written !== "number") return undefined;
  const match = DURATION.exec(String(written).trim().replace(/[µμ]/, "u"));
  if (!match) return undefined;
  const span = Math.round(Number(match[1]) * UNITS[(match[2] ?? "ms") as keyof typeof UNITS]);
  return Number.isSafeInteger(span) ? span : undefined;
}

/** For people: three significant digits, in the largest unit that fits. */
export function formatDuration(span: Micros): string {
  const [unit, size] = Object.entries(UNITS).find(([, size]) => Math.abs(span) >= size) ?? ["us", 1];
  return `${Number((span / size).toPrecision(3))}${unit}`;
}
