import { isRecord, ownMember } from "../../core/value-path.ts";

const DECIMAL = /^\s*[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?\s*$/i;

/** Audio channels and pixels are typed arrays, and count as lists. */
export function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView));
}

export function nameType(value: unknown): string {
  if (value === null || value === undefined) return "null";
  if (isList(value)) return "a list";
  if (isRecord(value))
    return `a record of ${Object.keys(value).slice(0, 8).join(", ").slice(0, 100) || "nothing"}`;
  return typeof value === "string" ? "text" : `a ${typeof value}`;
}

/** Null stands for no reading, as NaN does. `undefined` means that the value is no number at all. */
export function numberFrom(value: unknown): number | null | undefined {
  if (typeof value === "number") return Number.isFinite(value) ? value : null;
  if (value === null) return null;
  const isNumeric =
    typeof value === "string" ? DECIMAL.test(value) : ["boolean", "bigint"].includes(typeof value);
  return isNumeric ? numberFrom(Number(value)) : undefined;
}

export function toNumber(value: unknown, user: string): number | null {
  const number = numberFrom(value);
  if (number === undefined) throw new Error(`"${user}" takes numbers, but got ${nameType(value)}`);
  return number;
}

export function toText(value: unknown): string {
  if (typeof value !== "object") return String(value);
  return JSON.stringify(value, (_, member) => (typeof member === "bigint" ? String(member) : member));
}

/** Dates, maps and sets keep what they hold out of their members, and would all seem alike. */
function contentsOf(value: object): unknown[] | undefined {
  // biome-ignore lint/style/noRestrictedGlobals: a user's date, and not the clock
  if (value instanceof Date) return [value.getTime()];
  return value instanceof Map || value instanceof Set ? [...value] : undefined;
}

/** Compares lists and records member by member. Numbers count as the same if less than `tolerance` apart. */
export function same(a: unknown, b: unknown, tolerance = 0): boolean {
  if (a === b) return true;
  if (typeof a === "number" && typeof b === "number") return Math.abs(a - b) < tolerance || Object.is(a, b);
  if (isList(a) || isList(b)) {
    if (!isList(a) || !isList(b) || a.length !== b.length) return false;
    for (let index = 0; index < a.length; index++) if (!same(a[index], b[index], tolerance)) return false;
    return true;
  }
  if (!isRecord(a) || !isRecord(b)) return false;
  if (a.constructor !== Object || b.constructor !== Object) {
    const [first, second] = [contentsOf(a), contentsOf(b)];
    if (first || second) return a.constructor === b.constructor && same(first, second, tolerance);
  }
  const names = Object.keys(a);
  return (
    names.length === Object.keys(b).length &&
    names.every((name) => same(a[name], ownMember(b, name), tolerance))
  );
}

/** Own members only, and never a function: this is all that an expression can reach. */
export function memberOf(container: unknown, name: unknown): unknown {
  let member: unknown;
  if (typeof container === "string" || isList(container)) {
    if (name === "length") return container.length;
    if (typeof name === "number") member = container[name < 0 ? container.length + name : name];
  } else if (typeof name === "string" || typeof name === "number")
    member = ownMember(container, String(name));
  return member === undefined || typeof member === "function" ? null : member;
}

export function contains(container: unknown, item: unknown): boolean {
  if (isList(container)) return Array.from(container).some((member) => same(member, item));
  if (container === null || item === null) return false;
  if (typeof container === "string") return container.includes(toText(item));
  if (isRecord(container)) return Object.hasOwn(container, toText(item));
  throw new Error(`"in" looks in a list, a record or text, but got ${nameType(container)}`);
}
