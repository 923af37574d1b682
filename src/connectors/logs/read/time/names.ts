/** The units that a name or a size can show, the longest first. */
export const SHORT_UNITS = ["s", "ms", "us", "ns"] as const;
export type ShortUnit = (typeof SHORT_UNITS)[number];

const UNIT_WORDS: Readonly<Record<ShortUnit | "longer", RegExp>> = {
  s: /^(?:s|secs?|seconds?)$/,
  ms: /^(?:ms|msecs?|millis|millisecs?|milliseconds?)$/,
  us: /^(?:[uµμ]s|[uµμ]secs?|micros|microsecs?|microseconds?)$/,
  ns: /^(?:ns|nsecs?|nanos|nanosecs?|nanoseconds?)$/,
  longer: /^(?:mins?|minutes|h|hrs?|hours|days)$/,
};
const TIME_WORD = /^(?:t|ts|time|timestamps?|stamp|date|datetime|epoch|unixtime|zeit|temps|tiempo)$/;
const WEAK_TIME_WORD = /time|stamp|^(?:t|ts|date|elapsed|clock)$/;
const READING_WORD =
  /^(?:[a-z]?[xyz]\d*|lat|latitude|lon|longitude|alt|altitude|depth|distance|temp|temperature|pressure|humidity|voltage)$/;
const FILLER_WORD = /^(?:in|unix|utc|iso|local|header|field|elapsed|since|start)$/;

export function wordsOf(name: string): string[] {
  return name
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .toLowerCase()
    .split(/[^\p{L}\d]+/u)
    .filter(Boolean);
}

function unitOfWord(word: string): ShortUnit | "longer" | undefined {
  return [...SHORT_UNITS, "longer" as const].find((unit) => UNIT_WORDS[unit].test(word));
}

/** The unit in a name such as `Time (s)`, `timestamp [ns]` or `timeMs`. `longer` means minutes or more. */
export function unitInName(name: string): ShortUnit | "longer" | undefined {
  return wordsOf(name).map(unitOfWord).findLast(Boolean);
}

/** How surely a name is that of the time: 3 for `time`, 2 for `t` or `millis`, 1 for `boot_time`, else 0. */
export function timeLikeness(name: string): number {
  const words = wordsOf(name);
  const rest = words.filter((word) => !unitOfWord(word) && !FILLER_WORD.test(word));
  // A lone t is as often a temperature, and a lone s a distance.
  if (rest.length > 0 && rest.every((word) => TIME_WORD.test(word))) return rest.join() === "t" ? 2 : 3;
  if (
    rest.length === 0 &&
    words.some((word) => word.length > 1 && (unitOfWord(word) ?? "longer") !== "longer")
  ) {
    return 2;
  }
  return words.some((word) => WEAK_TIME_WORD.test(word)) ? 1 : 0;
}

/** Whether a name says that its column counts frames or samples. */
export function isCounterName(name: string): boolean {
  const rest = wordsOf(name).filter(
    (word) => !/^(?:no|nr|num|number|id|idx|index|count|counter)$/.test(word),
  );
  return rest.length === 1 && /^(?:frames?|samples?|packets?|scans?)$/.test(rest[0] as string);
}

/** Whether a name is plainly a reading's: it has an axis, a common quantity, or a unit that is not of time. */
export function isReadingName(name: string): boolean {
  const bracketed = /[([](.*)[)\]]/.exec(name.slice(0, 200))?.[1];
  if (bracketed !== undefined) return bracketed.includes("/") || unitInName(bracketed) === undefined;
  return !unitInName(name) && wordsOf(name).some((word) => READING_WORD.test(word));
}

export function isZoneName(name: string): boolean {
  return /^(?:tz(?: cd| code)?|time ?zone|(?:utc|gmt) offset)$/.test(wordsOf(name).join(" "));
}
