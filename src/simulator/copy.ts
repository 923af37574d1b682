import { assert } from "../core/errors.ts";

/** Copies plain data as a link would, and adds roughly its encoded size to `tally.bytes`. */
export function copyPlain<T>(data: T, tally: { bytes: number }): T {
  if (typeof data !== "object" || data === null) {
    assert(typeof data !== "function", "a message holds no function");
    tally.bytes += typeof data === "string" ? data.length + 1 : typeof data === "number" ? 9 : 1;
    return data;
  }
  if (Array.isArray(data)) return data.map((item) => copyPlain(item, tally)) as T;
  if (ArrayBuffer.isView(data)) {
    tally.bytes += data.byteLength;
    // A Node buffer's own `slice` would share its bytes.
    return Uint8Array.prototype.slice.call(data) as T;
  }
  const copy: T = { ...data };
  for (const name in copy) {
    tally.bytes += name.length + 1;
    copy[name] = copyPlain(copy[name], tally);
  }
  return copy;
}
