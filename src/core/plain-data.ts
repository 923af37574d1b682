// The one rule for plain data: what arrives unchanged on a worker, on another peer and after a restart.
// That is text, numbers, booleans, null and undefined; typed arrays, buffers and dates; and lists, records, maps
// and sets of these, with no loop.

/** Deeper than any input may be nested, so only a loop gets here. */
const DEEPEST = 1_000;
/** Bounds the time of a check, which is made while objects flow. */
const MOST_VISITS = 2_000;

function isWhole(part: object): boolean {
  // biome-ignore lint/style/noRestrictedGlobals: a user's date, and not the clock
  return ArrayBuffer.isView(part) || part instanceof ArrayBuffer || part instanceof Date;
}

function isRecordOrList(part: object): boolean {
  const prototype = Object.getPrototypeOf(part);
  // A record from another realm has a prototype of its own, which also has none.
  return Array.isArray(part) || prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Names the first part of a value that is not plain data, as `.pose is an instance of Vector`. */
export function flawIn(value: unknown): string | undefined {
  let visitsLeft = MOST_VISITS;
  const within = new Set<object>();
  const search = (part: unknown): string | undefined => {
    if (typeof part === "function" || typeof part === "symbol") return ` is a ${typeof part}`;
    if (typeof part !== "object" || part === null || isWhole(part) || within.size === DEEPEST)
      return undefined;
    if (within.has(part)) return " contains itself";
    const isCollection = part instanceof Map || part instanceof Set;
    if (!isCollection && !isRecordOrList(part))
      return ` is an instance of ${part.constructor?.name || "a class"}`;
    const members = (isCollection ? [...part] : part) as Record<string, unknown>;
    within.add(part);
    for (const name in members) {
      const flaw = visitsLeft-- > 0 ? search(members[name]) : undefined;
      if (flaw || visitsLeft <= 0) return flaw && `${isCollection ? "" : `.${name}`}${flaw}`;
    }
    within.delete(part);
    return undefined;
  };
  return search(value);
}

function scalarBytes(scalar: unknown): number {
  if (typeof scalar === "function" || typeof scalar === "symbol")
    throw new TypeError(`it holds a ${typeof scalar}`);
  return typeof scalar === "string" ? scalar.length + 1 : typeof scalar === "number" ? 9 : 1;
}

/**
 * Copies a value as a link would: an instance of a class becomes a record, and a function or a loop throws.
 * It adds roughly the encoded size to `tally.bytes`.
 */
export function copyPlain<T>(data: T, tally = { bytes: 0 }, depth = 0): T {
  if (typeof data !== "object" || data === null) {
    tally.bytes += scalarBytes(data);
    return data;
  }
  if (depth === DEEPEST) throw new TypeError("it contains itself");
  if (Array.isArray(data)) return data.map((item) => copyPlain(item, tally, depth + 1)) as T;
  if (data instanceof Map) return new Map(copyPlain([...data], tally, depth)) as T;
  if (data instanceof Set) return new Set(copyPlain([...data], tally, depth)) as T;
  if (isWhole(data)) {
    tally.bytes += "byteLength" in data ? Number(data.byteLength) : 9;
    // A Node buffer's own `slice` would share its bytes.
    return "length" in data ? (Uint8Array.prototype.slice.call(data) as T) : structuredClone(data);
  }
  const copy: T = { ...data };
  for (const name in copy) {
    const member = copy[name];
    tally.bytes += name.length + 1;
    if (typeof member === "object" && member !== null) copy[name] = copyPlain(member, tally, depth + 1);
    else tally.bytes += scalarBytes(member);
  }
  return copy;
}
