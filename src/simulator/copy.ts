import { assert } from "../core/errors.ts";

/** Copies plain data as a link would, and adds roughly its encoded size to `tally.bytes`. */
export function copyPlain<T>(data: T, tally: { bytes: number }): T {
  if (typeof data !== "object" || data === null) {
    tally.bytes += scalarBytes(data);
    return data;
  }
  if (Array.isArray(data)) return data.map((item) => copyPlain(item, tally)) as T;
  if (ArrayBuffer.isView(data)) {
    tally.bytes += data.byteLength;
    // A Node buffer's own `slice` would share its bytes.
    return Uint8Array.prototype.slice.call(data) as T;
  }
  // biome-ignore lint/style/noRestrictedGlobals: a user's date, and not the clock
  if (data instanceof Date) return new Date(copyPlain(data.getTime(), tally)) as T;
  if (data instanceof Map) return new Map(copyPlain([...data], tally)) as T;
  if (data instanceof Set) return new Set(copyPlain([...data], tally)) as T;
  if (data instanceof ArrayBuffer) return copyPlain(new Uint8Array(data), tally).buffer as T;
  const copy: T = { ...data };
  for (const name in data) {
    const member = data[name];
    tally.bytes += name.length + 1;
    if (typeof member === "object" && member !== null) copy[name] = copyPlain(member, tally);
    else tally.bytes += scalarBytes(member);
  }
  return copy;
}

function scalarBytes(scalar: unknown): number {
  assert(typeof scalar !== "function", "a message holds no function");
  return typeof scalar === "string" ? scalar.length + 1 : typeof scalar === "number" ? 9 : 1;
}
