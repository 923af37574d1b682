import { offsetSeconds, type Zone } from "./dates.ts";

const FIXED_ZONE = /^(?:Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?)$/i;
/** Clocks change only on a quarter of an hour, so one look-up serves all of it. */
const QUARTER_HOUR_SECONDS = 900;

export function isZone(name: string): boolean {
  if (FIXED_ZONE.test(name)) return !Number.isNaN(offsetSeconds(name));
  try {
    new Intl.DateTimeFormat("en", { timeZone: name });
    return true;
  } catch {
    return false;
  }
}

export async function loadZone(name: string, note: (message: string) => void): Promise<Zone> {
  if (FIXED_ZONE.test(name)) {
    const offset = offsetSeconds(name);
    return (wallSeconds) => wallSeconds - offset;
  }
  const { Temporal } = await import("temporal-polyfill");
  let knownQuarter = Number.NaN;
  let offset = 0;
  return (wallSeconds) => {
    const quarter = Math.floor(wallSeconds / QUARTER_HOUR_SECONDS) * QUARTER_HOUR_SECONDS;
    if (quarter !== knownQuarter) {
      const wall = Temporal.Instant.fromEpochMilliseconds(quarter * 1_000)
        .toZonedDateTimeISO("UTC")
        .toPlainDateTime();
      const instant = wall.toZonedDateTime(name);
      if (!instant.equals(wall.toZonedDateTime(name, { disambiguation: "later" }))) {
        note(
          `Clocks in ${name} went back on ${wall.toPlainDate()}. Repeated times are read as the earlier ones.`,
        );
      }
      knownQuarter = quarter;
      offset = quarter - instant.epochMilliseconds / 1_000;
    }
    return wallSeconds - offset;
  };
}
