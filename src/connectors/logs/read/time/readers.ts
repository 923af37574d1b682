import { type Micros, SECOND } from "../../../../core/time.ts";
import { dateMicros, dateParts, parseDateFormat } from "../dates.ts";
import type { TimeCells, TimeReader } from "../format.ts";
import { writtenMicros } from "../numbers.ts";
import { quoted } from "../reporter.ts";
import type { LogSettings, Unit } from "../settings.ts";
import { SHIFTS } from "./cell-kinds.ts";
import { findDateOrder } from "./date-order.ts";
import { rememberingMinutes } from "./minute-cache.ts";
import type { Sample } from "./sample.ts";
import { statedOrder, statedZone } from "./stated.ts";
import { type LoadedZone, loadZone } from "./zones.ts";

const LONG_UNIT_SECONDS = { min: 60, h: 3_600, d: 86_400 };
/** A spreadsheet's number for 1 January 1970. */
const SPREADSHEET_EPOCH = 25_569;
/** No two zones are closer than this. */
const LEAST_ZONE_STEP: Micros = 900 * SECOND;

export interface Reading extends Pick<TimeCells, "read" | "shift">, Pick<LoadedZone, "untilRepeat"> {}

/** The zone of times that name none: the setting, the one that the log states, or UTC. */
async function findZone(
  sample: Sample,
  settings: LogSettings,
  statements: readonly string[],
): Promise<LoadedZone> {
  if (settings.zone !== undefined) return loadZone(settings.zone);
  const { zone, unclear } = statedZone(sample.heading, statements);
  const stated = zone ?? unclear;
  // Such an offset may be there to make up for the zone, which must not be done twice.
  const isMadeUpFor = zone !== "UTC" && Math.abs(settings.offset ?? 0) >= LEAST_ZONE_STEP;
  if (zone && !isMadeUpFor) return loadZone(zone);
  let hasSaid = false;
  const say = (): void => {
    if (!stated) sample.note("Times with no zone are read as UTC. Set `zone` if they are local.");
    else if (isMadeUpFor)
      sample.warn(`The log's zone, ${stated}, is left to \`offset\`. Set \`zone\` to apply both.`);
    else {
      const hint = "Set `zone` to a name such as America/Chicago, or an offset such as -06:00.";
      throw sample.mistake(
        `The log gives its zone as ${quoted(stated)}, which is not enough to go by.`,
        hint,
      );
    }
  };
  return {
    instantOf(wallSeconds) {
      if (!hasSaid) say();
      hasSaid = true;
      return wallSeconds;
    },
  };
}

export async function dateReading(
  sample: Sample,
  settings: LogSettings,
  statements: readonly string[],
): Promise<Reading> {
  const format = settings.format === undefined ? undefined : parseDateFormat(settings.format);
  const order = format?.order ?? (await findDateOrder(sample, statedOrder([sample.heading, ...statements])));
  const partsOf = format?.parts ?? dateParts;
  const { instantOf, untilRepeat } = await findZone(sample, settings, statements);
  const read: TimeReader = (text, start, end) => {
    const parts = partsOf(text.slice(start, end));
    return parts && !(parts.first && order === "ymd") ? dateMicros(parts, order, instantOf) : Number.NaN;
  };
  const hasOwnZones = sample.cells.some((cell) => partsOf(cell)?.zone);
  return {
    read: format ? read : rememberingMinutes(read),
    ...(!hasOwnZones && untilRepeat && { untilRepeat }),
  };
}

export async function numberReading(
  sample: Sample,
  unit: Unit,
  settings: LogSettings,
  statements: readonly string[],
): Promise<Reading> {
  const { decimalMark } = sample;
  const shifted =
    (shift: number): TimeReader =>
    (text, start, end) =>
      writtenMicros(text, start, end, shift, decimalMark);
  if (unit === "s" || unit === "ms" || unit === "us" || unit === "ns")
    return { read: shifted(SHIFTS[unit]), shift: SHIFTS[unit] };
  const billionths = shifted(9);
  if (unit !== "spreadsheet") {
    const microsEach = LONG_UNIT_SECONDS[unit] / 1_000;
    return { read: (text, start, end) => Math.round(billionths(text, start, end) * microsEach) };
  }
  const { instantOf, untilRepeat } = await findZone(sample, settings, statements);
  const elevenPlaces = shifted(11);
  // Up to six decimals of a day are too few for a fraction of a second, so what is left over is their rounding.
  const grain: Micros = sample.cells.some((cell) => /[.,]\d{7}/.test(cell)) ? 1_000 : SECOND;
  const read: TimeReader = (text, start, end) => {
    const wall =
      Math.round(((elevenPlaces(text, start, end) - SPREADSHEET_EPOCH * 1e11) * 0.864) / grain) * grain;
    const seconds = Math.floor(wall / SECOND);
    return Number.isNaN(wall) ? wall : wall + (instantOf(seconds) - seconds) * SECOND;
  };
  return { read, ...(untilRepeat && { untilRepeat }) };
}
