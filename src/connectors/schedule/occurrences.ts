import { getPosition, getTimes } from "suncalc";
import { Temporal } from "temporal-polyfill";
import { type ClockTime, isSunTime, type SunEvent, type SunTime, type Time } from "./times.ts";

export const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
/** Even at a pole, the sun rises and sets once in this many days. */
const MOST_DAYS_AHEAD = 400;
/** A 29th of February that is a Monday may be 40 years back. */
const LONGEST_LOOK_BACK_MS = 100 * 366 * DAY_MS;

/** Suncalc adds this many degrees to any altitude below the horizon, for refraction. */
const REFRACTION = 0.484;
const ALTITUDES: Readonly<Record<SunEvent, number>> = { dawn: -6, sunrise: -0.833, sunset: -0.833, dusk: -6 };

export interface Place {
  readonly zone: string;
  readonly latitude: number;
  readonly longitude: number;
}

/** Times here are milliseconds since 1970. */
export interface Occurrence {
  readonly time: number;
  /** The time before any offset. */
  readonly base: number;
  /**
   * Marks a day on which the sun does not cross the horizon: it is on the far side `already`, or it `never` gets
   * there. The time is then solar noon or midnight, where the event last was before it vanished.
   */
  readonly absent?: "already" | "never";
}

/** Gives the first occurrence at or after `from`. */
export type Recurrence = (from: number) => Occurrence | undefined;

function zoned(time: number, zone: string): Temporal.ZonedDateTime {
  return Temporal.Instant.fromEpochMilliseconds(time).toZonedDateTimeISO(zone);
}

function offsetMs(time: number, zone: string): number {
  return zoned(time, zone).offsetNanoseconds / 1e6;
}

/**
 * Croner matches the wall time, and the zone is applied here, so that the answer does not depend on where in a
 * repeated hour the question is asked. A named hour comes once a day, and a pattern of all hours follows real time.
 */
function nextByClock({ cron, namesHour }: ClockTime, zone: string, from: number): number | undefined {
  // From just before, so that a change of the clocks at this very instant is seen.
  let offset = offsetMs(from - 1, zone);
  for (let searched = from - 1; ; ) {
    const wall = cron.nextRun(new Date(searched + offset))?.getTime();
    if (wall === undefined) return undefined;
    const time = wall - offset;
    if (offsetMs(time, zone) === offset) {
      const earliest = zoned(time, zone).toPlainDateTime().toZonedDateTime(zone).epochMilliseconds;
      if (!namesHour || earliest === time) return time;
      searched = time;
      continue;
    }
    const change = zoned(searched, zone).getTimeZoneTransition("next")?.epochMilliseconds ?? time;
    const offsetAfter = offsetMs(change, zone);
    if (offsetAfter === offset) return nextByClock({ cron, namesHour }, zone, change + 1);
    if (namesHour && time >= change && wall < change + offsetAfter) return change;
    [searched, offset] = [change - 1, offsetAfter];
  }
}

/** The first whole second from `low` to `high` at which `holds` does, given that it does from some time on. */
function firstSecond(low: number, high: number, holds: (time: number) => boolean): number {
  let [before, after] = [Math.floor(low / 1_000), Math.ceil(high / 1_000)];
  while (after - before > 1) {
    const middle = Math.floor((before + after) / 2);
    if (holds(middle * 1_000)) after = middle;
    else before = middle;
  }
  return after * 1_000;
}

export function isMorningEvent(event: SunEvent): boolean {
  return event === "dawn" || event === "sunrise";
}

/**
 * The event on one solar day, counted from 1970. Suncalc's own times come in pairs or not at all, so they lack
 * the sunrise that begins the midnight sun. Its altitudes have every crossing.
 */
function sunOn(day: number, { event, offsetMs }: SunTime, { latitude, longitude }: Place): Occurrence {
  const noonOf = (each: number): number =>
    getTimes(new Date((each + 0.5 - longitude / 360) * DAY_MS), 0, longitude).solarNoon.getTime();
  const rises = isMorningEvent(event);
  const hasCrossed = (time: number): boolean =>
    getPosition(new Date(time), latitude, longitude).altitude - REFRACTION > ALTITUDES[event] === rises;
  const noon = noonOf(day);
  const midnight = Math.round((noon + noonOf(rises ? day - 1 : day + 1)) / 2);
  const [start, end] = rises ? [midnight, noon] : [noon, midnight];
  // Within a few kilometres of a pole, the sun may rise in the afternoon, or set in the morning.
  const halfDayBefore = rises ? noonOf(day - 1) : Math.round((noon + noonOf(day - 1)) / 2);
  const [low, high] = hasCrossed(start) ? [halfDayBefore, start] : [start, end];
  if (hasCrossed(low)) return { time: start, base: start, absent: "already" };
  if (!hasCrossed(high)) return { time: end, base: end, absent: "never" };
  const base = firstSecond(low, high, hasCrossed);
  return { time: base + offsetMs, base };
}

function nextBySun(sun: SunTime, place: Place, from: number, withAbsent: boolean): Occurrence | undefined {
  const today = Math.floor(from / DAY_MS);
  for (let day = today - 2; day < today + MOST_DAYS_AHEAD; day++) {
    const found = sunOn(day, sun, place);
    if (found.time < from || (found.absent && !withAbsent)) continue;
    // A sunset just after midnight belongs to the day whose sun it is.
    const noon = Math.round((day + 0.5 - place.longitude / 360) * DAY_MS);
    if (sun.weekdays.includes(zoned(noon, place.zone).dayOfWeek % 7)) return found;
  }
  return undefined;
}

export function recurrenceOf(time: Time, place: Place, withAbsent = false): Recurrence {
  if (isSunTime(time)) return (from) => nextBySun(time, place, from, withAbsent);
  return (from) => {
    const next = nextByClock(time, place.zone, from);
    return next === undefined ? undefined : { time: next, base: next };
  };
}

/** The last occurrence at or before `time`. */
export function latest(next: Recurrence, time: number): Occurrence | undefined {
  const hasOneSince = (from: number): boolean => (next(from)?.time ?? Infinity) <= time;
  let back = 2 * DAY_MS;
  while (!hasOneSince(time - back)) {
    back *= 8;
    if (back > LONGEST_LOOK_BACK_MS) return undefined;
  }
  // Most times come once a day, and a step or two forward is quicker than halving.
  let found = next(time - back) as Occurrence;
  for (let steps = 0; steps < 3; steps++) {
    const following = next(found.time + 1);
    if (!following || following.time > time) return found;
    found = following;
  }
  return next(firstSecond(found.time, time + 1, (from) => !hasOneSince(from)) - 1_000);
}

/** For people, in the zone. */
export function describeTime(time: number, zone: string): string {
  return zoned(time, zone).toPlainDateTime().toString({ smallestUnit: "second" }).replace("T", " ");
}

/** Reads a date, with or without a time and an offset. What it leaves out is midnight in the zone. */
export function parseDate(written: string, zone: string): number {
  const hasOffset = /:\d\d(?:\.\d+)?(?:Z|[+-][\d:]+)$/i.test(written);
  return (
    hasOffset ? Temporal.Instant.from(written) : Temporal.PlainDateTime.from(written).toZonedDateTime(zone)
  ).epochMilliseconds;
}
