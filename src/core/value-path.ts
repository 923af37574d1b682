export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A record that is not an instance of a class. */
export function isPlainRecord(value: unknown): value is Record<string, unknown> {
  if (!isRecord(value)) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** Reads only a value's own members, so that a path cannot reach a prototype. */
export function ownMember(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null && Object.hasOwn(value, name)
    ? (value as Record<string, unknown>)[name]
    : undefined;
}

/** Sets a member whose name came from a user, even `__proto__`. */
export function setMember(record: Record<string, unknown>, name: string, value: unknown): void {
  if (name !== "__proto__") record[name] = value;
  else Object.defineProperty(record, name, { value, enumerable: true, writable: true, configurable: true });
}

/**
 * Makes a reader for a path such as `room`, `args.0` or `blobs[0].x`. A member named by the whole path
 * comes first, because column names hold dots and brackets too.
 */
export function pathReader(path: string): (value: unknown) => unknown {
  const steps = path
    .replace(/\[(\d+)\]/g, ".$1")
    .split(".")
    .filter(Boolean);
  if (steps.length === 1 && steps[0] === path) return (value) => ownMember(value, path);
  return (value) => {
    const whole = ownMember(value, path);
    return whole === undefined ? steps.reduce(ownMember, value) : whole;
  };
}
