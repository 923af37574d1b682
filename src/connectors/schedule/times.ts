import { createRequire } from "node:module";
import type { Cron } from "croner";
import { messageOf } from "../../core/errors.ts";
import { MILLISECOND, parseDuration, SECOND } from "../../core/time.ts";

export type SunEvent = "dawn" | "sunrise" | "sunset" | "dusk";

/** A time by the clock on the wall. A time of day is a cron pattern too. */
export interface ClockTime {
  /** Matches wall times, which it is given as if they were UTC. */
  readonly cron: Cron;
  /** False for a pattern that runs through the hours, and so goes on as ever when the clocks change. */
  readonly namesHour: boolean;
  /** Of a plain time of day. */
  readonly hour?: number;
}

export interface SunTime {
  readonly event: SunEvent;
  readonly offsetMs: number;
  /** From 0 for Sunday. */
  readonly weekdays: readonly number[];
}

export type Time = ClockTime | SunTime;

const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const WITH_DAYS = /^(?:([a-z]+(?: ?[,-] ?[a-z]+)*) )?(\d\d?:.*|(?:dawn|sunrise|sunset|dusk).*)$/;
const TIME_OF_DAY = /^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$/;
const BY_THE_SUN = /^(dawn|sunrise|sunset|dusk)(?: ?([+-]) ?([\d.].*[a-z]))?$/;
const LONGEST_OFFSET = 12 * 3_600 * SECOND;
const LONGEST_TEXT = 400;

function cronOf(pattern: string): Cron {
  const croner: typeof import("croner") = createRequire(import.meta.url)("croner");
  try {
    const cron = new croner.Cron(pattern, { utcOffset: 0 });
    if (cron.nextRun(new Date(0))) return cron;
  } catch (error) {
    throw new Error(messageOf(error).replace(/^CronPattern: |\.$/g, ""));
  }
  throw new Error("no date matches it");
}

function weekdayOf(name: string): number {
  const day = WEEKDAYS.findIndex((whole) => name.length >= 3 && whole.startsWith(name));
  if (day < 0) throw new Error(`"${name}" is not a day of the week`);
  return day;
}

/** Reads `mon-fri`, `sat,sun` or `fri-mon`. */
function weekdaysOf(written = "sun-sat"): number[] {
  return written.split(",").flatMap((range) => {
    const [first = 0, last = first, more] = range.split("-").map((name) => weekdayOf(name.trim()));
    if (more !== undefined) throw new Error(`"${range}" is not a range of days`);
    return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, step) => (first + step) % 7);
  });
}

function parseCron(text: string): ClockTime {
  const fields = text.split(" ");
  // Croner would take text with a colon for one date.
  if (text.includes(":") || (fields.length !== 5 && fields.length !== 6 && !/^@\w+$/.test(text)))
    throw new Error("it is no time of day, event of the sun or cron pattern");
  return { cron: cronOf(text), namesHour: text !== "@hourly" && !fields.at(-4)?.startsWith("*") };
}

/** Throws an error that says what is wrong with the text. */
export function parseTime(written: string): Time {
  if (written.length > LONGEST_TEXT) throw new Error(`it is longer than ${LONGEST_TEXT} characters`);
  const text = written.trim().toLowerCase().replace(/\s+/g, " ");
  const [, days, time] = WITH_DAYS.exec(text) ?? [];
  if (time === undefined) return parseCron(text);
  const weekdays = weekdaysOf(days);
  if (/^\d/.test(time)) {
    const [, hour, minute, second = "0"] = TIME_OF_DAY.exec(time) ?? [];
    if (hour === undefined) throw new Error("a time of day runs from 00:00 to 23:59:59");
    const cron = cronOf(`${second} ${minute} ${hour} * * ${weekdays.join(",")}`);
    return { cron, namesHour: true, hour: Number(hour) };
  }
  const [, event, sign = "+", span = "0s"] = BY_THE_SUN.exec(time) ?? [];
  const offset = parseDuration(sign + span);
  if (event === undefined || offset === undefined || Math.abs(offset) > LONGEST_OFFSET)
    throw new Error("an offset is + or - and a duration of up to 12h, such as 30min");
  return { event: event as SunEvent, offsetMs: Math.round(offset / MILLISECOND), weekdays };
}

export function isSunTime(time: Time): time is SunTime {
  return "event" in time;
}
