const WORD = 8;
const DEEPEST = 16;
const MOST_VISITS = 100_000;

/** A value's size in bytes, roughly. It gives up on what is very deep or wide, so a cycle cannot hang it. */
export function sizeOf(value: unknown): number {
  let visitsLeft = MOST_VISITS;
  const measure = (part: unknown, depth: number): number => {
    if (typeof part === "string") return part.length;
    if (typeof part !== "object" || part === null || depth === DEEPEST) return WORD;
    if (ArrayBuffer.isView(part) || part instanceof ArrayBuffer) return part.byteLength;
    let bytes = 0;
    for (const member of Array.isArray(part) ? part : Object.values(part)) {
      bytes += visitsLeft-- > 0 ? measure(member, depth + 1) : WORD;
    }
    return bytes;
  };
  return measure(value, 0);
}
