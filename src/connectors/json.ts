/** A string may lack its end, so that broken text is passed over once and not again from each quote. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?\d[\d.eE+-]*|NaN|-?Infinity/gs;
const MAYBE_LONG_INTEGER = /(?<![\d."])(?:9\d{15}|\d{17})/;

/** Rewrites each number in JSON text, and each `NaN` or `Infinity`, and leaves strings alone. */
export function replaceNumbers(text: string, replace: (number: string) => string): string {
  return text.replace(TOKEN, (token) => (token[0] === '"' ? token : replace(token)));
}

function quoteIfInexact(number: string): string {
  const isExact = Number.isSafeInteger(Number(number)) || /^-?9007199254740992$/.test(number);
  return isExact || !/^-?\d+$/.test(number) ? number : `"${number}"`;
}

/** As `JSON.parse`, but an integer beyond 2^53 stays a string of its digits. */
export function parseExactJson(text: string): unknown {
  const value: unknown = JSON.parse(text);
  return MAYBE_LONG_INTEGER.test(text) ? JSON.parse(replaceNumbers(text, quoteIfInexact)) : value;
}

/** A string, or what C, Arduino and Python print for a reading that is missing. JSON has no such words. */
const STRING_OR_NO_READING = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?\b(?:nan|NaN|NAN|inf|Infinity|ovf)\b/gs;

/** As `parseExactJson`, for what devices send: a number such as `nan` or `Infinity` is read as null. */
export function parseReadings(text: string): unknown {
  try {
    return parseExactJson(text);
  } catch (error) {
    // Alone, a word such as "inf" may well be meant as text.
    if (!/^\s*(?:[{[]|-?nan\s*$)/i.test(text)) throw error;
    const mended = text.replace(STRING_OR_NO_READING, (token) => (token[0] === '"' ? token : "null"));
    if (mended === text) throw error;
    return parseExactJson(mended);
  }
}

/** A deeper value could not be saved as state, recorded or sent to a peer. */
export const DEEPEST_NESTING = 200;

export function nestsTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === DEEPEST_NESTING || Object.values(value).some((member) => nestsTooDeep(member, depth + 1));
}

/** What stands in JSON for a value that `JSON.stringify` would refuse, or write as an empty record. */
export function jsonForm(value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof DataView) return [...new Uint8Array(value.buffer, value.byteOffset, value.byteLength)];
  if (ArrayBuffer.isView(value) || value instanceof Set) return [...(value as Iterable<unknown>)];
  if (value instanceof ArrayBuffer) return [...new Uint8Array(value)];
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Error) return { name: value.name, message: value.message };
  return "toJSON" in value && typeof value.toJSON === "function" ? value.toJSON() : value;
}

/** A replacer for `JSON.stringify`. It looks at the member itself, since a Buffer has been through `toJSON` by now. */
export function inJsonForm(this: Record<string, unknown>, name: string): unknown {
  return jsonForm(this[name]);
}
