const DEEPEST_NESTING = 64;

/** `earlier`, with each number moved `share` of the way to the number at the same place in `later`. */
export function interpolate(
  earlier: unknown,
  later: unknown,
  share: number,
  parents: object[] = [],
): unknown {
  if (earlier === later) return earlier;
  if (typeof earlier === "number" && typeof later === "number") return earlier + (later - earlier) * share;
  if (!isPlain(earlier) || !isPlain(later) || Array.isArray(earlier) !== Array.isArray(later)) return earlier;
  if (parents.length === DEEPEST_NESTING || parents.includes(earlier)) return earlier;
  const blend = (Array.isArray(earlier) ? [...earlier] : { ...earlier }) as Record<string, unknown>;
  parents.push(earlier);
  for (const name of Object.keys(earlier)) {
    if (Object.hasOwn(later, name)) blend[name] = interpolate(earlier[name], later[name], share, parents);
  }
  parents.pop();
  return blend;
}

function isPlain(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return Array.isArray(value) || prototype === Object.prototype || prototype === null;
}
