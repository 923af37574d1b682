const FIXED_ZONE = /^(?:Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?)$/i;

/** Whether it is written as `Z`, `UTC` or an offset, and so has no summer time. */
export function isFixedZone(name: string): boolean {
  return FIXED_ZONE.test(name);
}

/** Seconds east of UTC, for `Z`, `UTC`, `+01`, `+0100` or `+01:00`. NaN for an offset that cannot be. */
export function offsetSeconds(zone: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /([+-])(\d\d):?(\d\d)?(?::(\d\d))?/.exec(zone) ?? [];
  if (Number(hours) > 23 || Number(minutes) > 59) return Number.NaN;
  return (sign === "-" ? -1 : 1) * (3_600 * Number(hours) + 60 * Number(minutes) + Number(seconds));
}

export function isZone(name: string): boolean {
  if (isFixedZone(name)) return !Number.isNaN(offsetSeconds(name));
  try {
    new Intl.DateTimeFormat("en", { timeZone: name });
    return true;
  } catch {
    return false;
  }
}
