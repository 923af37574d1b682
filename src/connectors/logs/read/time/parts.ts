import { looksLikeDate } from "../dates.ts";
import type { Column, TimeSource } from "../format.ts";
import { plainNumber } from "../numbers.ts";
import { holdsDigitDates, isClockAlone, isDayAlone, mostly, numbersOf, spelledDigits } from "./cell-kinds.ts";
import { timeLikeness, unitInName, wordsOf } from "./names.ts";

/** The parts that a time may be split into. `date` and `clock` are written whole, and `hhmm` is as in 705. */
type Part = keyof typeof NUMBER_PARTS | "date" | "clock";
type Places = Partial<Record<Part, number>>;

/** Each part's names, and its greatest value. A name that two parts share goes to the first that is still free. */
const NUMBER_PARTS = {
  year: [/^(?:year|yr|yy|yyyy|y|jahr|ann[eé]e|a[nñ]o)$/, 2200],
  month: [/^(?:month|mon|mo|mm|m|monat|mois|mes)$/, 12],
  day: [/^(?:day|dy|dd|d|dayofmonth|tag|jour|d[ií]a)$/, 31],
  dayOfYear: [/^(?:doy|jday|yday|dayofyear|yearday|julianday|day)$/, 366],
  hour: [/^(?:hour|hr|hh|h|stunde|heure|hora)$/, 24],
  hhmm: [/^(?:hhmm|hrmn|hourminute|hourmin|hour|timehhmm)$/, 2400],
  minute: [/^(?:minutes?|min|mn|mi|mm|m|minuto)$/, 59],
  second: [/^(?:seconds?|secs?|ss|s|sekunde|seconde|segundo)$/, 61],
  milli: [/^(?:milliseconds?|millis|msec|ms)$/, 999],
} as const;

/** A part counts only beside a larger one: alone, `min` is a minimum and `ms` a delay. */
const NEEDS: Partial<Record<Part, readonly Part[]>> = {
  month: ["year"],
  day: ["month"],
  dayOfYear: ["year"],
  hhmm: ["day", "dayOfYear", "date"],
  minute: ["hour"],
  second: ["minute", "hhmm"],
};

/** A date with dots and a short year passes for one only here, beside a time of day. */
const isDay = (cell: string): boolean =>
  isDayAlone(cell) || (/^[\d.]{8}$/.test(cell) && looksLikeDate(`${cell} 0:00`));

function holdsDays({ name, cells }: Column): boolean {
  return (
    mostly(cells, isDay) ||
    ((timeLikeness(name) > 0 || /^y+m+d+$/i.test(name)) && holdsDigitDates(cells) && cells[0]?.length === 8)
  );
}

/** As in 18.00.00, which passes for a time only beside a date. */
const isDottedClock = (cell: string): boolean => /^\d\d?\.\d\d\.\d\d(?:[.,]\d+)?$/.test(cell);

const holdsClocks = ({ cells }: Column): boolean => mostly(cells, isClockAlone);

function holdsPart({ name, cells }: Column, part: keyof typeof NUMBER_PARTS): boolean {
  const [names, greatest] = NUMBER_PARTS[part];
  const words = wordsOf(name.replace(/_\d+$|\s[([].*/, "")).filter(
    (word) => !/^(?:utc|gps|local)$/.test(word),
  );
  if (!names.test(words.join(""))) return false;
  const numbers = numbersOf(cells).filter((number) => !Number.isNaN(number));
  const fits = (number: number): boolean =>
    number >= 0 && number <= greatest && (part === "second" || Number.isInteger(number));
  const fitting = numbers.filter(fits).length;
  // A last row may hold totals.
  return fitting > 0 && fitting >= Math.min(0.9 * numbers.length, Math.max(2, numbers.length - 1));
}

/** Gives one text that `dateParts` reads, or refuses if a cell is not what its part needs. */
function spell(cells: Partial<Record<Part, string>>): string {
  // Programs write whole numbers as 7.0 too.
  const digits = (cell = "0", width = 2): string => cell.replace(/[.,]0*$/, "").padStart(width, "0");
  const year =
    cells.year && digits(cells.year).replace(/^\d\d$/, (short) => (short < "69" ? "20" : "19") + short);
  let date = cells.date === undefined ? "" : (spelledDigits(cells.date) ?? cells.date);
  if (cells.day !== undefined) date = `${year}-${digits(cells.month)}-${digits(cells.day)}`;
  else if (cells.dayOfYear !== undefined) {
    const day = new Date(Date.UTC(Number(year), 0, Number(cells.dayOfYear))).toJSON();
    date = day?.startsWith(`${year}-`) ? day.slice(0, 10) : `${year} ${cells.dayOfYear}`;
  }
  const [whole, fraction] = (plainNumber(cells.second ?? "0") ?? "?").split(".");
  const hourAndMinute =
    cells.hhmm === undefined
      ? `${digits(cells.hour)}:${digits(cells.minute)}`
      : digits(cells.hhmm, 4).replace(/\d\d$/, ":$&");
  const clock = cells.clock ?? `${hourAndMinute}:${digits(whole)}${fraction ? `.${fraction}` : ""}`;
  const spelled = `${date} ${clock}${cells.milli === undefined ? "" : `.${digits(cells.milli, 3)}`}`.trim();
  return Object.values(cells).includes("") ? `${Object.values(cells).join(" ")} ?` : spelled;
}

function sourceOf(places: Places): TimeSource {
  const parts = Object.keys(places) as Part[];
  const columns = Object.values(places);
  // The commonest case by far, and so the one that must be quick.
  if (parts.join() === "date,clock")
    return { columns, join: ([date = "", clock]) => `${spelledDigits(date) ?? date} ${clock}` };
  return { columns, join: (cells) => spell(Object.fromEntries(parts.map((part, at) => [part, cells[at]]))) };
}

/** The only column that passes `test`, or the only such with a name like a time's. */
function onlyColumn(columns: readonly Column[], test: (column: Column) => boolean): number | undefined {
  const passing = columns.filter(test);
  const named = passing.length === 1 ? passing : passing.filter(({ name }) => timeLikeness(name) > 0);
  return named.length === 1 ? columns.indexOf(named[0] as Column) : undefined;
}

/** A time that is spread over columns such as Year, Month, Day and Hour, wherever they stand. */
export function findParts(columns: readonly Column[]): TimeSource | undefined {
  const places: Places = {};
  const has = (...parts: readonly Part[]): boolean => parts.some((part) => places[part] !== undefined);
  const place = (part: Part, column: number | undefined): void => {
    if (column !== undefined && column >= 0) places[part] = column;
  };
  const placeNumber = (part: keyof typeof NUMBER_PARTS): void => {
    const isFree = (at: number): boolean => !Object.values(places).includes(at);
    if (has(...(NEEDS[part] ?? [])) || !NEEDS[part])
      place(
        part,
        columns.findIndex((column, at) => isFree(at) && holdsPart(column, part)),
      );
  };
  for (const part of ["year", "month", "day"] as const) placeNumber(part);
  if (!has("day")) placeNumber("dayOfYear");
  if (!has("day", "dayOfYear")) {
    delete places.year;
    delete places.month;
    place("date", onlyColumn(columns, holdsDays));
  }
  const isDated = has("day", "dayOfYear", "date");
  place("clock", onlyColumn(columns, holdsClocks));
  if (!has("clock")) {
    placeNumber("hour");
    if (!has("hour")) placeNumber("hhmm");
    placeNumber("minute");
    placeNumber("second");
  }
  // Milliseconds complete only whole seconds, and only from the next column.
  const seconds = places.second ?? places.clock ?? Number.NaN;
  const next = columns[seconds + 1];
  if (
    next &&
    holdsPart(next, "milli") &&
    columns[seconds]?.cells.every((cell) => /^(?:\d+:\d+:)?\d+$/.test(cell))
  )
    place("milli", seconds + 1);
  const isEnough = isDated ? Object.keys(places).length > 1 : has("minute", "milli");
  return isEnough ? sourceOf(places) : undefined;
}

/** Whether a column is named as the seconds of a minute that another column gives, and so is no time alone. */
export function isLonePart(columns: readonly Column[], column: number): boolean {
  const isNamed = (at: number, names: RegExp): boolean => names.test(columns[at]?.name.toLowerCase() ?? "");
  return (
    isNamed(column, NUMBER_PARTS.second[0]) &&
    isNamed(column - 1, NUMBER_PARTS.minute[0]) &&
    isNamed(column - 2, NUMBER_PARTS.hour[0])
  );
}

/** The parts in the columns that the user lists, the largest first. */
export function listedParts(columns: readonly Column[], listed: readonly number[]): TimeSource | undefined {
  const places: Places = {};
  let next: readonly Part[] = ["year", "month", "day", "hour", "minute", "second", "milli"];
  const named = findParts(listed.map((at) => columns[at] as Column));
  if (named?.columns.length === listed.length)
    return { ...named, columns: named.columns.map((at) => listed[at] as number) };
  for (const at of listed) {
    const column = columns[at] as Column;
    if (holdsDays({ ...column, name: "date" })) next = ["date", "hour", "minute", "second", "milli"];
    else if (holdsClocks(column)) next = ["clock", "milli"];
    const [part, ...rest] = next;
    if (part === undefined) return undefined;
    places[part] = at;
    next = rest;
  }
  return sourceOf(places);
}

/** Adds the neighbour that completes a column: a date's time of day, or the nanoseconds of ROS's seconds. */
export function withNeighbour(columns: readonly Column[], column: number): TimeSource {
  const holds = (at: number, test: (cell: string) => boolean): boolean =>
    mostly(columns[at]?.cells ?? [], test);
  for (const [date, clock] of [
    [column, column + 1],
    [column - 1, column],
    [column, column - 1],
    [column + 1, column],
  ] as const) {
    if (holds(date, isDay) && holds(clock, isClockAlone)) return sourceOf({ date, clock });
    if (holds(date, isDay) && timeLikeness(columns[clock]?.name ?? "") === 3 && holds(clock, isDottedClock))
      return {
        columns: [date, clock],
        join: ([day, time = ""]) => `${day} ${time.replace(".", ":").replace(".", ":")}`,
      };
  }
  const isWhole = (cell: string): boolean => /^\d{1,10}$/.test(cell);
  const [name = "", next = ""] = [columns[column]?.name, columns[column + 1]?.name];
  const digits = unitInName(next) === "ns" ? 9 : 6;
  const isPair = /secs?$/.test(name) && name === next.replace(/(?:nano|n|u)(secs?)$/, "$1");
  if (!isPair || !holds(column, isWhole) || !holds(column + 1, isWhole)) return { columns: [column] };
  return {
    columns: [column, column + 1],
    join: ([whole, part = ""]) => `${whole}.${part.padStart(digits, "0")}`,
  };
}
