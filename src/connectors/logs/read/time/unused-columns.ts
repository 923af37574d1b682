import { dateParts } from "../dates.ts";
import { type LogFormat, type TimeSource, writtenTimes } from "../format.ts";
import { isMissing } from "../numbers.ts";
import { quoted, type Remarks } from "../reporter.ts";
import type { LogSettings } from "../settings.ts";
import { holdsDates, isDayAlone, mostly } from "./cell-kinds.ts";
import { isZoneName, timeLikeness } from "./names.ts";

/** Points out a column that seems to have a part in these dates, and has none. */
export function warnOfUnusedColumns(
  format: LogFormat,
  source: TimeSource,
  settings: LogSettings,
  warn: Remarks["warn"],
): void {
  const written = writtenTimes(format.columns, source);
  const unused = format.columns.filter(
    ({ cells }, at) => !source.columns.includes(at) && !cells.every(isMissing),
  );
  const clock = unused.find(({ name, cells }) => timeLikeness(name) === 3 && !holdsDates(cells));
  if (clock && mostly(written, isDayAlone))
    warn(
      `Column ${quoted(clock.name)} is not read as a time of day. To add it to the date, list both in \`time\` and set \`format\`.`,
    );
  const zone = unused.find(
    ({ name, cells }) => isZoneName(name) && !cells.every((cell) => /^(?:UTC|GMT|Z|[+-]?[0:]+)$/.test(cell)),
  );
  if (zone && settings.zone === undefined && !written.some((cell) => dateParts(cell)?.zone))
    warn(`The zone in column ${quoted(zone.name)} is not applied. Set \`zone\` if the times are local.`);
}
