import { SECOND } from "../../../../core/time.ts";
import type { TimeReader } from "../format.ts";
import { exactMicros } from "../numbers.ts";

const ISO_TIME = /^(\d{4}-\d\d-\d\d[T ](?!24)\d\d:\d\d:)([0-5]\d(?:\.\d+)?)(Z|[+-]\d\d:?\d\d)?$/;
/** The seconds from 00 to 59, with or without a fraction. */
const SECONDS = /[0-5]\d(?:\.\d+)?/y;

/** Speeds a reader of dates up: an ISO time in the same minute as the last needs only its seconds read. */
export function rememberingMinutes(read: TimeReader): TimeReader {
  let before = "";
  let after = "";
  let minute = Number.NaN;
  return (text, start, end) => {
    const [from, to] = [start + before.length, end - after.length];
    if (before !== "" && text.slice(start, from) === before && text.slice(to, end) === after) {
      SECONDS.lastIndex = from;
      if (SECONDS.test(text) && SECONDS.lastIndex === to) return minute + exactMicros(text, from, to, 6);
    }
    const time = read(text, start, end);
    const match = Number.isSafeInteger(Math.abs(time) + 60 * SECOND) && ISO_TIME.exec(text.slice(start, end));
    if (match) {
      const [, head = "", seconds = "", zone = ""] = match;
      [before, after, minute] = [head, zone, time - exactMicros(seconds, 0, seconds.length, 6)];
    }
    return time;
  };
}
