import { hidePasswords } from "../core/redact.ts";
import { suggest } from "../core/suggest.ts";
import { parseDuration } from "../core/time.ts";
import { isRecord, setMember } from "../core/value-path.ts";
import { FORMAT_VERSION, isAnnotation } from "./keys.ts";
import { LIMITS } from "./limits.ts";
import type { Place } from "./place.ts";

// Each reader here gives `undefined` both for what is absent and for what it has reported as wrong.

export function describe(value: unknown): string {
  if (value === null || value === undefined) return "empty";
  if (Array.isArray(value)) return "a list";
  if (typeof value === "object") return "a map";
  if (typeof value === "function") return "a function";
  if (typeof value !== "string") return String(value);
  const text = hidePasswords(value.slice(0, 2_000));
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}

export function reportType(place: Place, expected: string, value: unknown, hint: string): undefined {
  return place.report(`${place.label} must be ${expected}, but is ${describe(value)}.`, hint);
}

/** A map of any keys. An empty entry counts as an empty map. */
export function readMap(value: unknown, place: Place, example: string): Record<string, unknown> | undefined {
  if (value === undefined || isRecord(value)) return value;
  return value === null ? {} : reportType(place, "a map", value, `Write it like ${example}.`);
}

/** A map of the keys in `table`. `explain` may give a better hint for a key that belongs elsewhere. */
export function readKeys<Key extends string>(
  value: unknown,
  place: Place,
  table: Readonly<Record<Key, unknown>>,
  explain?: (key: string) => string | undefined,
): Partial<Record<Key, unknown>> | undefined {
  const known = Object.keys(table);
  const map = readMap(value, place, `{ ${known[0]}: … }`);
  if (!map) return undefined;
  const entries: Record<string, unknown> = {};
  for (const [key, member] of Object.entries(map)) {
    if (Object.hasOwn(table, key)) setMember(entries, key, member);
    else if (!isAnnotation(key)) {
      place.at(key).reportKey(`Unknown key ${describe(key)}.`, explain?.(key) ?? suggestKey(key, known));
    }
  }
  return entries as Partial<Record<Key, unknown>>;
}

/** The known name that `written` is probably a slip for. */
export function likelyName(written: string, known: readonly string[]): string | undefined {
  return /^Did you mean "(.*)"\?$/s.exec(suggest(written, known))?.[1];
}

export function suggestKey(key: string, known: readonly string[]): string {
  return /:\S/.test(key) ? "Put a space after the colon." : suggest(key, known);
}

/** The value is not shown, because it may be a secret. */
export function reportRespelt(place: Place): undefined {
  return place.report(
    `${place.label} is text, but YAML reads this as a number or a truth value, and spells it otherwise.`,
    "Put it in quotes.",
  );
}

export function readText(value: unknown, place: Place): string | undefined {
  if (value === undefined) return undefined;
  if (typeof value === "number" && place.isRespelt) return reportRespelt(place);
  if ((typeof value === "string" && value !== "") || typeof value === "number") return String(value);
  return reportType(place, "text", value, "Write a word here, or remove the key.");
}

export function readBoolean(value: unknown, place: Place): boolean | undefined {
  if (value === undefined || typeof value === "boolean") return value;
  return reportType(place, "true or false", value, "Write true or false, with no quotes.");
}

export function readChoice<Choice extends string>(
  value: unknown,
  place: Place,
  choices: readonly Choice[],
): Choice | undefined {
  if (value === undefined || choices.includes(value as Choice)) return value as Choice | undefined;
  return place.report(
    `${place.label} cannot be ${describe(value)}.`,
    suggest(typeof value === "string" ? value : "", choices),
  );
}

export function readCount(value: unknown, place: Place, most = Number.MAX_SAFE_INTEGER): number | undefined {
  if (value === undefined) return undefined;
  if (typeof value === "number" && Number.isInteger(value) && value >= 1 && value <= most) return value;
  const range = most === Number.MAX_SAFE_INTEGER ? "of 1 or more" : `from 1 to ${most}`;
  return reportType(place, `a whole number ${range}`, value, "Write a number such as 4, with no quotes.");
}

export const DURATION_HINT =
  "Write it like 250us, 20ms, 1.5s, 10min, 1h or 2d. A bare number is milliseconds.";

export function readDuration(value: unknown, place: Place, least: 0 | 1): number | undefined {
  if (value === undefined) return undefined;
  const span = parseDuration(value);
  if (span !== undefined && span >= least) return span;
  return reportType(
    place,
    least > 0 ? "a duration above zero" : "a duration of zero or more",
    value,
    DURATION_HINT,
  );
}

const BYTES = { b: 1, kb: 2 ** 10, mb: 2 ** 20, gb: 2 ** 30, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 };
const UNITS = {
  plain: { example: "0.5", factors: {} },
  bytes: { example: "512, 64KB or 2GB", factors: BYTES },
  bytesPerSecond: {
    example: "500000 or 10MB/s",
    factors: {
      ...BYTES,
      ...Object.fromEntries(Object.entries(BYTES).map(([unit, factor]) => [`${unit}/s`, factor])),
      kbps: 125,
      mbps: 125_000,
      gbps: 125_000_000,
    },
  },
  hertz: { example: "30 or 30Hz", factors: { hz: 1, khz: 1_000 } },
  milliseconds: { example: "20, 20ms or 1.5s", factors: {} },
} as const;
export type Unit = keyof typeof UNITS;

function parseAmount(text: string, unit: Unit): number {
  if (unit === "milliseconds") return (parseDuration(text) ?? Number.NaN) / 1_000;
  const [, digits, suffix = ""] = /^(\d+(?:\.\d+)?) ?([a-z/]+)$/i.exec(text) ?? [];
  const factors: Readonly<Record<string, number>> = UNITS[unit].factors;
  return Number(digits) * Number(factors[suffix.toLowerCase()]);
}

/** A finite number that is not negative, bare or with a unit. */
export function readAmount(value: unknown, place: Place, unit: Unit): number | undefined {
  if (value === undefined) return undefined;
  const amount = typeof value === "string" ? parseAmount(value, unit) : value;
  if (typeof amount === "number" && Number.isFinite(amount) && amount >= 0) return amount;
  return reportType(
    place,
    "a finite number that is not negative",
    value,
    `Write it like ${UNITS[unit].example}.`,
  );
}

export function checkVersion(version: unknown, place: Place): void {
  if (version === undefined || version === FORMAT_VERSION) return;
  place.report(
    `The version is ${describe(version)}, but this Tutti reads version ${FORMAT_VERSION}.`,
    `Write "version: ${FORMAT_VERSION}", or upgrade Tutti.`,
  );
}

export function checkName(name: string, place: Place, what: string): void {
  if (/^\p{L}[^.\p{Cc}]*$/u.test(name) && name.length <= LIMITS.nameLength) return;
  place.reportKey(
    `${describe(name)} cannot be the name of ${what}.`,
    `A name starts with a letter, has no dot, and is at most ${LIMITS.nameLength} characters long.`,
  );
}

/** Leaves out the members that are `undefined`. */
export function present<T extends object>(record: T): T {
  return Object.fromEntries(Object.entries(record).filter(([, value]) => value !== undefined)) as T;
}
