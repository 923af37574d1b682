// Lines such as `temp:21.5,hum:40` or `12:00:01 temp=21.5 hum=40`, in which each value has its label.
import { looksLikeDate } from "../dates.ts";
import type { LogFormat } from "../format.ts";
import { isFilled } from "../input/lines.ts";
import { isMissing, numberOrDigits, plainNumber } from "../numbers.ts";
import { quoted } from "../reporter.ts";
import { type RecordSyntax, recordFormat, recordsIn } from "./record-parser.ts";

const LONGEST_LINE = 2 ** 16;
const MOST_COLUMNS = 500;
/** A label of up to three words, and a value that may be in quotes or have a unit after it. */
const PAIR =
  /(\p{L}[\p{L}\d_.()[\]/°%-]{0,40}(?: [\p{L}([][\p{L}\d_.()[\]/°%-]{0,40}){0,2}) ?[:=] *("[^"]*"|\d{4}-\d\d-\d\d \d[^\s,;|]*|-?\d+,\d+(?![^\s;|])|[^\s,;|]+)(?: ?[\p{L}°%*][\p{L}°%/²^\d]{0,5}(?=\s*(?:[,;|\t]|$)| {2}))?[\s,;|]*/uy;
const WITH_UNIT = /^(-?\d+(?:\.\d+)?)(?:°?[CF]|[%°]|[kmµu]?[VAWgm]|[hk]?Pa|k?Hz|dBm?|lx|cm|ppm|rpm)$/;
/** What a terminal or a logging library puts before each line. */
const STAMP = /^\[?(\d[\d:./T+Z-]*(?:[ ,]\d[\d:.,+Z-]*\d)?)\]?(?: ->| -|[,;|:])?\s*(?=\p{L})/u;

/** Each label with its value as written. Nothing unless the whole line is such pairs. */
function pairsOf(line: string): Map<string, string> | undefined {
  if (line.length > LONGEST_LINE) return undefined;
  const text = line.trim();
  const pairs = new Map<string, string>();
  const [before = "", stamp = ""] = STAMP.exec(text) ?? [];
  if (looksLikeDate(stamp)) pairs.set("time", stamp);
  else if (before !== "") return undefined;
  for (PAIR.lastIndex = before.length; PAIR.lastIndex < text.length; ) {
    const [, label, value = ""] = PAIR.exec(text) ?? [];
    if (label === undefined) return undefined;
    let name = label;
    for (let copy = 2; pairs.has(name); copy++) name = `${label}_${copy}`;
    pairs.set(name, value.replace(/^"(.*)"$/, "$1").replace(WITH_UNIT, "$1"));
    if (pairs.size > MOST_COLUMNS) return undefined;
  }
  return text === "" ? undefined : pairs;
}

function cellValue(written: string): unknown {
  const plain = plainNumber(written);
  return plain !== undefined ? numberOrDigits(plain) : isMissing(written) ? null : written;
}

const LABELLED: RecordSyntax = {
  name: "labelled",
  decoder: (give) => ({
    take(text, line) {
      const pairs = pairsOf(text);
      // A board that starts up prints labels too, with addresses.
      if (!pairs || [...pairs.values()].some((cell) => /^0x/i.test(cell)))
        return `${quoted(text)} is not a list of labels with readings.`;
      give({
        value: Object.fromEntries(Array.from(pairs, ([name, cell]) => [name, cellValue(cell)])),
        text,
        line,
      });
      return undefined;
    },
  }),
  written: (name) => (record) => pairsOf(record.text)?.get(name),
};

function holdsReadings(value: object): boolean {
  return Object.values(value).some((cell) => typeof cell === "number");
}

/** Gives nothing unless the later half of the sample is mostly labelled readings. */
export function findLabelledFormat(sample: readonly string[]): LogFormat | undefined {
  if (!sample.some((line) => /\p{L}\S? ?[:=]/u.test(line))) return undefined;
  const records = recordsIn(sample, LABELLED).filter(({ value }) => holdsReadings(value as object));
  const filled = [...sample.keys()].filter((index) => isFilled(sample[index] as string));
  const later = filled.slice(filled.length >> 1);
  const isLate = ({ line }: { line: number }): boolean => line > (later[0] as number);
  if (records.filter(isLate).length * 2 <= later.length) return undefined;
  const names = new Set(records.flatMap(({ value }) => Object.keys(value as object)));
  return recordFormat(LABELLED, records, [...names].slice(0, MOST_COLUMNS));
}
