import { HOUR_MS, isMorningEvent, latest, type Occurrence, type Place, recurrenceOf } from "./occurrences.ts";
import { isSunTime, parseTime, type Time } from "./times.ts";

/** What a schedule gives, as a function of time alone. So a restart or a failover needs no state. */
export interface Timetable {
  /** The first time, from this one on, at which a value may be due. */
  next(from: number): number | undefined;
  /** What is due at a time that `next` gave. */
  dueAt(time: number): unknown[];
  /** The value that holds at any time, in a list of one. A timetable of passing events has no such thing. */
  holdingAt?(time: number): unknown[];
}

export interface TimetableParams {
  readonly at: readonly string[] | undefined;
  readonly between: readonly string[] | undefined;
  readonly values: Readonly<Record<string, unknown>> | undefined;
}

/** The sun's times wander this far past a time of day that is near them, at most. */
const FURTHEST_OVERTAKING_MS = 9 * HOUR_MS;

function earliestOf(times: readonly (number | undefined)[]): number | undefined {
  const earliest = times.reduce<number>((least, time) => Math.min(least, time ?? Infinity), Infinity);
  return earliest < Infinity ? earliest : undefined;
}

function listTimetable(list: readonly [string, unknown][], place: Place, holds: boolean): Timetable {
  const entries = list.map(([written, value]) => {
    const recurrence = recurrenceOf(parseTime(written), place);
    let known = { from: Infinity, time: Infinity };
    // One answer serves until it has passed, so a frequent time does not make the others be worked out anew.
    const next = (from: number): number => {
      if (from < known.from || from > known.time) known = { from, time: recurrence(from)?.time ?? Infinity };
      return known.time;
    };
    return { recurrence, next, value };
  });
  const next = (from: number): number | undefined => earliestOf(entries.map((entry) => entry.next(from)));
  const dueAt = (time: number): unknown[] =>
    entries.filter((entry) => entry.next(time) === time).map(({ value }) => value);
  if (!holds) return { next, dueAt };
  return {
    next,
    dueAt: (time) => dueAt(time).slice(-1),
    holdingAt(time): unknown[] {
      const times = entries.map(({ recurrence }) => latest(recurrence, time)?.time ?? -Infinity);
      const last = Math.max(...times);
      return last === -Infinity ? [] : [entries[times.lastIndexOf(last)]?.value];
    },
  };
}

/** Whether a time of day and an event of the sun are both of the morning or both of the evening. */
function mayOvertake(start: Time, end: Time): boolean {
  const [sun, clock] = isSunTime(start) ? [start, end] : [end, start];
  if (!isSunTime(sun) || isSunTime(clock) || clock.hour === undefined) return false;
  const isMorning = clock.hour < 12 && (clock.hour >= 3 || clock === start);
  return isMorning === isMorningEvent(sun.event);
}

function spanTimetable(start: Time, end: Time, place: Place): Timetable {
  const starts = recurrenceOf(start, place, true);
  const ends = recurrenceOf(end, place, true);
  // An offset must not pair a sunset with the sunrise of another night.
  const endsBySun = isSunTime(start) && isSunTime(end) && recurrenceOf({ ...end, offsetMs: 0 }, place, true);

  /** When the span that opens here closes. It is empty if that is not later. */
  function endOf({ time, base, absent }: Occurrence): number {
    if (absent === "never") return time;
    if (endsBySun) {
      const found = endsBySun(end.offsetMs > start.offsetMs ? base : base + 1);
      return found ? found.base + (found.absent ? 0 : end.offsetMs) : Infinity;
    }
    const found = ends(mayOvertake(start, end) ? time - FURTHEST_OVERTAKING_MS : time + 1);
    return found?.absent === "already" ? time : (found?.time ?? Infinity);
  }

  function openUntil(time: number): number | undefined {
    const opening = latest(starts, time);
    const closing = opening ? endOf(opening) : time;
    return closing > time ? closing : undefined;
  }

  const isOpen = (time: number): boolean => openUntil(time) !== undefined;
  return {
    next: (from) => earliestOf([starts(from)?.time, openUntil(from - 1)]),
    dueAt: (time) => (isOpen(time) === isOpen(time - 1) ? [] : [isOpen(time)]),
    holdingAt: (time) => [isOpen(time)],
  };
}

export function timetableOf({ at = [], between, values }: TimetableParams, place: Place): Timetable {
  if (between) return spanTimetable(...(between.map(parseTime) as [Time, Time]), place);
  const list = values ? Object.entries(values) : at.map((time): [string, string] => [time, time]);
  return listTimetable(list, place, values !== undefined);
}
