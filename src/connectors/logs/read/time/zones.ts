import { type Micros, SECOND } from "../../../../core/time.ts";
import { isFixedZone, offsetSeconds } from "../../../../core/time-zone.ts";
import type { Zone } from "../dates.ts";

/** Clocks change only on a quarter of an hour, so one look-up serves all of it. */
const QUARTER_HOUR_SECONDS = 900;

export interface LoadedZone {
  /** Gives the earlier instant, where clocks show a time twice. */
  readonly instantOf: Zone;
  /** For such an earlier instant, how long it is until the later one, and else 0. Absent if the zone has none. */
  readonly untilRepeat?: (time: Micros) => Micros;
}

export async function loadZone(name: string): Promise<LoadedZone> {
  if (isFixedZone(name)) {
    const offset = offsetSeconds(name);
    return { instantOf: (wallSeconds) => wallSeconds - offset };
  }
  const { Temporal } = await import("temporal-polyfill");
  const quarterOf = (seconds: number): number =>
    Math.floor(seconds / QUARTER_HOUR_SECONDS) * QUARTER_HOUR_SECONDS;
  /** By the quarter of an hour, for those that `instantOf` has met. */
  const repeats = new Map<number, Micros>();
  let knownQuarter = Number.NaN;
  let offset = 0;
  return {
    instantOf(wallSeconds) {
      const quarter = quarterOf(wallSeconds);
      if (quarter !== knownQuarter) {
        const wall = Temporal.Instant.fromEpochMilliseconds(quarter * 1_000)
          .toZonedDateTimeISO("UTC")
          .toPlainDateTime();
        const secondsBy = (disambiguation: "compatible" | "later"): number =>
          wall.toZonedDateTime(name, { disambiguation }).epochMilliseconds / 1_000;
        const [instant, later] = [secondsBy("compatible"), secondsBy("later")];
        if (later > instant) repeats.set(quarterOf(instant), (later - instant) * SECOND);
        knownQuarter = quarter;
        offset = quarter - instant;
      }
      return wallSeconds - offset;
    },
    untilRepeat: (time) => repeats.get(quarterOf(time / SECOND)) ?? 0,
  };
}
