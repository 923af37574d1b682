// What a log says of its own times, in the lines above its rows or in the name of its time column.

import { isZone } from "../../../../core/time-zone.ts";
import { type DateOrder, looksLikeDate } from "../dates.ts";
import { plainNumber } from "../numbers.ts";
import { epochUnit, isClockAlone, isDayAlone, SHIFTS } from "./cell-kinds.ts";
import { unitInName } from "./names.ts";

/** Bounds the search in a preamble of any size. */
const MOST_LINES = 500;
const LONGEST_LINE = 2_000;

const NUMBER = String.raw`(\d+(?:[.,]\d+)?(?:e[+-]?\d+)?)(?![\d:])`;
/** A label starts its line or its cell, so that a baud rate or a filter's frequency is not taken for the rows'. */
const labelled = (label: string, value: string): RegExp =>
  new RegExp(String.raw`(?:^|\t)(?:${label})(?: ?[([]([^)\]\t]*)[)\]])?[\s:=]+${value}`, "gi");
const OF_ROWS = "(?:sampl(?:e|ing)|data|update|(?:export )?frame|measurement|logging|recording|output|scan)";
const RATE = labelled(`(?:${OF_ROWS}[ _]?)?(?:rate|freq(?:uency)?)(?:[ _]hz)?|fs|fps`, `${NUMBER} ?(khz)?`);
const RATE_IN_PROSE = new RegExp(
  String.raw`(?<!(?:filter\w*|pass|notch|cut-?off) )\bat ${NUMBER} ?(k?)hz\b`,
  "gi",
);
const PERIOD_LABEL = `(?:${OF_ROWS}|epoch|time)[ _]?(?:interval|period|step)|interval`;
const PERIOD = labelled(PERIOD_LABEL, `${NUMBER} ?([a-zµμ]*)`);
const CLOCK_PERIOD = labelled(PERIOD_LABEL, String.raw`(\d+):(\d\d):(\d\d)`);
const START = labelled(
  "(?:(?:capture|recording|logging|measurement) )?start(?:ed)?(?:[ _]?(?:date|time|at)){0,2}",
  String.raw`([^\t]+)`,
);
const ZONE = labelled("(?:device )?time[ _]?zone|tz|(?:utc|gmt)[ _]offset", String.raw`([^\t]+)`);
const ZONE_LETTERS = /\b(?:[ECMP][SD]T|AK[SD]T|HST|[CEW]ES?T|MES?Z|BST|A[ECW][SD]T|NZ[SD]T|[IJK]ST)\b/;

/**
 * Each line with tabs between its cells and no comment mark. A line of labels above a line of values also gives
 * each label with its value.
 */
export function statementsIn(preamble: readonly string[], delimiter = ","): string[] {
  const between = delimiter === "," ? /\s*[,\t]\s*/ : /\s*(?:[;|\t]|,(?!\d))\s*/;
  const rows = preamble
    .filter((line) => line.trim() !== "")
    .slice(-MOST_LINES)
    .map((line) =>
      line
        .slice(0, LONGEST_LINE)
        .replace(/^[\s#%/*;]+|"/g, "")
        .split(between)
        .filter(Boolean),
    );
  return rows.flatMap((cells, at) => {
    const values = rows[at + 1] ?? [];
    const isLabels =
      cells.length > 2 && cells.length === values.length && !cells.some((cell) => /\d/.test(cell));
    return [
      cells.join("\t"),
      ...(isLabels ? cells.map((label, column) => `${label}\t${values[column]}`) : []),
    ];
  });
}

function matches(statements: readonly string[], pattern: RegExp): (string | undefined)[][] {
  return statements.flatMap((statement) => [...statement.matchAll(pattern)].map((match) => match.slice(1)));
}

const numberOf = (text = ""): number => Number(text.replace(",", "."));

/** Each different rate that is stated, in rows a second, as a rate or as an interval. */
export function statedRates(statements: readonly string[]): number[] {
  const rates = [
    ...matches(statements, RATE).map(([unit = "hz", number, kilo]) => {
      const factor = kilo || /^khz$/i.test(unit) ? 1_000 : /^(?:hz|fps|sps)$/i.test(unit) ? 1 : Number.NaN;
      return numberOf(number) * factor;
    }),
    ...matches(statements, RATE_IN_PROSE).map(([number, kilo]) => numberOf(number) * (kilo ? 1_000 : 1)),
    ...matches(statements, PERIOD).map(([bracketed = "", number, word]) => {
      const written = word || bracketed;
      const unit = unitInName(written);
      const seconds = /^min/i.test(written)
        ? 60
        : unit && unit !== "longer"
          ? 10 ** (SHIFTS[unit] - 6)
          : Number.NaN;
      return 1 / (numberOf(number) * seconds);
    }),
    ...matches(statements, CLOCK_PERIOD).map(
      ([, hours, minutes, seconds]) => 1 / (3_600 * Number(hours) + 60 * Number(minutes) + Number(seconds)),
    ),
  ];
  const distinct = new Map(
    rates.filter((rate) => rate > 0 && rate < Infinity).map((rate) => [rate.toPrecision(4), rate]),
  );
  return [...distinct.values()];
}

/** The one value of a line that has no label, and may repeat it for each column. */
function bareValues(statements: readonly string[]): string[] {
  return statements.flatMap((statement) => {
    const [first = "", ...rest] = statement.split("\t");
    const isEpoch = epochUnit([first]) !== undefined;
    return rest.every((cell) => cell === first || (isEpoch && !/\d/.test(cell))) ? [first] : [];
  });
}

const isInstant = (text: string): boolean =>
  epochUnit([text]) !== undefined || (looksLikeDate(text) && !isClockAlone(text) && !isDayAlone(text));

/** A number on a line of its own. It is a rate only where something else suggests one. */
export function bareRate(statements: readonly string[]): number | undefined {
  const numbers = bareValues(statements).filter((text) => plainNumber(text) && !isInstant(text));
  const rate = Number(plainNumber(numbers[0] ?? ""));
  return numbers.length === 1 && rate > 0 ? rate : undefined;
}

export function bareStart(statements: readonly string[]): string | undefined {
  return bareValues(statements.slice(0, 1)).find(isInstant);
}

/** When the first row was taken, as written. Its date and its time of day may be stated apart. */
export function statedStart(statements: readonly string[]): string | undefined {
  const stated = matches(statements, START).map(([, text = ""]) => text.trim());
  const [day, clock] = [stated.find(isDayAlone), stated.find(isClockAlone)];
  return stated.find(isInstant) ?? (day && clock ? `${day} ${clock}` : bareStart(statements));
}

/** The order in a pattern such as `MM/DD/YYYY`. */
export function statedOrder(texts: readonly string[]): DateOrder | undefined {
  const found = new Set(
    matches(texts, /\b(?:(dd?)[-/.]mm?|mm?[-/.]dd?)[-/.]yy(?:yy)?\b/gi).map(([day]) => (day ? "dmy" : "mdy")),
  );
  return found.size === 1 ? [...found][0] : undefined;
}

function zoneIn(text: string): string | undefined {
  const [, sign, hours = "", minutes = "00"] =
    /(?:^|\b(?:UTC|GMT) ?)([+−-]) ?(\d\d?)(?::?(\d\d))?(?![\d.])/i.exec(text) ?? [];
  const offset = sign && `${sign === "+" ? "+" : "-"}${hours.padStart(2, "0")}:${minutes}`;
  const place = /\b[A-Z][a-z]+(?:\/[A-Z][\w-]+)+/.exec(text)?.[0];
  return (
    [place, offset].find((zone) => zone && isZone(zone)) ??
    (/\b(?:UTC|GMT)\b(?! ?[+−\d-])/.test(text) ? "UTC" : undefined)
  );
}

/**
 * The zone that the time column's heading or the preamble names. It is `unclear` where only letters such as CST do,
 * which stand for several, or where an offset has no sign.
 */
export function statedZone(
  heading: string,
  statements: readonly string[],
): { zone?: string; unclear?: string } {
  for (const text of [heading, ...matches(statements, ZONE).map(([, zone = ""]) => zone)]) {
    const zone = zoneIn(text);
    if (zone) return { zone };
    const unclear = (ZONE_LETTERS.exec(text) ?? /\b(?:UTC|GMT) ?\d[\d:]*/i.exec(text))?.[0];
    if (unclear) return { unclear };
  }
  return {};
}
