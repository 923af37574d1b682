import { type Micros, SECOND } from "../../../core/time.ts";
import { offsetSeconds } from "../../../core/time-zone.ts";

export type DateOrder = "dmy" | "mdy" | "ymd";

/** The parts of a written date, as text. `first` and `second` are a day and a month in an unknown order. */
export type DateParts = Partial<
  Record<
    | "year"
    | "month"
    | "day"
    | "first"
    | "second"
    | "hour"
    | "minute"
    | "seconds"
    | "fraction"
    | "half"
    | "zone",
    string
  >
>;

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const MONTH_NAME = `(?:${MONTHS.join("|")})[a-z]{0,6}`;
const ZONE = String.raw`Z|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?|UTC|GMT`;
const CLOCK = String.raw`(?<hour>\d\d?):(?<minute>\d\d)(?::(?<seconds>\d\d)(?:[.,:](?<fraction>\d+))?)?(?:\s?(?<half>[ap]m))?`;
const AFTER_DATE = String.raw`(?:(?:[T_:]|,?\s{1,3})${CLOCK}(?: ?(?<zone>${ZONE})(?: UTC|\[[\w/+-]+\])?)?)?`;
const WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?";

const SHAPES = [
  String.raw`(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)${AFTER_DATE}`,
  String.raw`(?<first>\d\d?)[-/.](?<second>\d\d?)[-/.](?<year>\d{4})${AFTER_DATE}`,
  String.raw`(?<first>\d\d?)([-/])(?<second>\d\d?)\2(?<year>\d\d)${AFTER_DATE}`,
  // With dots and no time of day, it would as well be a version.
  String.raw`(?<first>\d\d)\.(?<second>\d\d)\.(?<year>\d\d)(?=\s)${AFTER_DATE}`,
  String.raw`${WEEKDAY}(?<day>\d\d?)\.?[- /](?<month>${MONTH_NAME})\.?[- /](?<year>\d{4}|\d\d)${AFTER_DATE}`,
  String.raw`${WEEKDAY}(?<month>${MONTH_NAME})\.? (?<day>\d\d?),? (?<year>\d{4})${AFTER_DATE}`,
  String.raw`${WEEKDAY}(?<month>${MONTH_NAME}) {1,2}(?<day>\d\d?) ${CLOCK} (?:(?<zone>UTC|GMT) )?(?<year>\d{4})`,
  String.raw`(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)[T_](?<hour>\d\d)(?<minute>\d\d)(?<seconds>\d\d)(?:[.,](?<fraction>\d+))?(?<zone>${ZONE})?`,
  CLOCK,
].map((shape) => new RegExp(`^${shape}$`, "i"));

export function dateParts(text: string): DateParts | undefined {
  for (const shape of SHAPES) {
    const parts = shape.exec(text)?.groups;
    if (parts) return parts;
  }
  return undefined;
}

export function looksLikeDate(text: string): boolean {
  return dateParts(text) !== undefined;
}

const FORMAT_TOKEN = /%[a-z]|y{2,4}|m{1,4}|d{1,2}|h{1,2}|s{1,9}|f{1,9}|z{1,3}|x{1,3}|a|./gi;
const PART_PATTERNS = {
  year: String.raw`\d{4}|\d\d`,
  month: String.raw`\d\d?|${MONTH_NAME}`,
  day: String.raw`\d\d?`,
  hour: String.raw`\d\d?`,
  minute: String.raw`\d\d?`,
  seconds: String.raw`\d\d?`,
  fraction: String.raw`\d+`,
  half: "[ap]m",
  zone: ZONE,
} as const;
type Part = keyof typeof PART_PATTERNS;

/** The parts that each letter may mean. It takes the first that the format has not used yet. */
const LETTERS: Readonly<Record<string, readonly Part[]>> = {
  y: ["year"],
  m: ["month", "minute"],
  "%b": ["month"],
  d: ["day"],
  h: ["hour"],
  "%i": ["hour"],
  s: ["seconds", "fraction"],
  f: ["fraction"],
  a: ["half"],
  "%p": ["half"],
  z: ["zone"],
  x: ["zone"],
};

function partFor(token: string, used: readonly Part[]): Part | undefined {
  const lower = token.toLowerCase();
  if (lower.at(-1) === "m" && used.at(-1) === "hour") return "minute";
  return (LETTERS[lower] ?? LETTERS[lower.at(-1) as string])?.find((part) => !used.includes(part));
}

export interface DateFormat {
  readonly order: DateOrder;
  parts(text: string): DateParts | undefined;
}

/**
 * Reads a pattern such as `DD/MM/YYYY HH:mm:ss` or `%d/%m/%Y`, or just an order such as `dmy`. A pattern for the
 * date alone allows any usual time after it. Gives nothing if the pattern lacks the year, month or day.
 */
export function parseDateFormat(format: string): DateFormat | undefined {
  const spelled = /^(?:dmy|mdy|ymd)$/i.test(format)
    ? [...format].map((letter) => letter + letter).join("/")
    : format;
  const used: Part[] = [];
  const pattern = spelled.replaceAll("'", "").replace(FORMAT_TOKEN, (token) => {
    const part = partFor(token, used);
    if (!part) return /^[-/.]$/.test(token) ? "[-/.]" : token.replace(/[^\w\s]/g, "\\$&");
    used.push(part);
    return `(?<${part}>${/^(?:yy|YY|%y)$/.test(token) && spelled === format ? "\\d\\d" : PART_PATTERNS[part]})`;
  });
  const date = used.filter((part) => part === "year" || part === "month" || part === "day");
  const hasTime = used.length > date.length;
  if (date.length < 3 || new Set(used).size < used.length || (hasTime && !used.includes("hour")))
    return undefined;
  const shape = new RegExp(`^${pattern}${hasTime ? "" : AFTER_DATE}$`, "i");
  return {
    order: date[0] === "year" ? "ymd" : date[0] === "day" ? "dmy" : "mdy",
    parts(text) {
      const parts = shape.exec(text)?.groups;
      if (parts) return parts;
      // A year of two digits could stand anywhere, so only the pattern may say where.
      const usual = dateParts(text);
      return usual?.first && usual.year?.length === 2 ? undefined : usual;
    },
  };
}

function midnightSeconds(parts: DateParts, order: DateOrder | undefined): number {
  if (parts.year === undefined) return 0;
  const [dayText, monthText] = order === "mdy" ? [parts.second, parts.first] : [parts.first, parts.second];
  const written = (parts.month ?? monthText) as string;
  const month = Number(written) || MONTHS.indexOf(written.slice(0, 3).toLowerCase()) + 1;
  const day = Number(parts.day ?? dayText);
  let year = Number(parts.year);
  if (parts.year.length === 2) year += year < 69 ? 2000 : 1900;
  const midnight = Date.UTC(year, month - 1, day);
  const exists = year >= 100 && month >= 1 && month <= 12 && day >= 1 && midnight < Date.UTC(year, month, 1);
  return exists ? midnight / 1_000 : Number.NaN;
}

/** Gives the instant, in seconds, at which a zone's clocks show `wallSeconds`. */
export type Zone = (wallSeconds: number) => number;

/** NaN for a date or time that does not exist. A time of day with no date counts from midnight. */
export function dateMicros(parts: DateParts, order: DateOrder | undefined, zone: Zone): Micros {
  let hour = Number(parts.hour ?? 0);
  const minute = Number(parts.minute ?? 0);
  const seconds = Number(parts.seconds ?? 0);
  const isDated = parts.year !== undefined;
  // 24:00 is the end of its day.
  const lastHour = minute + seconds + Number(parts.fraction ?? 0) === 0 ? 24 : 23;
  if (hour > (parts.half ? 12 : isDated ? lastHour : 99) || minute > 59 || seconds > 60) return Number.NaN;
  if (parts.half) hour = (hour % 12) + (parts.half.toLowerCase() === "pm" ? 12 : 0);
  const wall = midnightSeconds(parts, order) + hour * 3_600 + minute * 60 + seconds;
  if (Number.isNaN(wall)) return wall;
  const instant = parts.zone ? wall - offsetSeconds(parts.zone) : isDated ? zone(wall) : wall;
  return instant * SECOND + (parts.fraction ? Number(parts.fraction.slice(0, 6).padEnd(6, "0")) : 0);
}
