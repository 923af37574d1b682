import type { ParamMistake } from "../../../core/params.ts";
import { parseDateFormat } from "./dates.ts";
import type { TimeSettings } from "./timing.ts";
import { isZone } from "./zones.ts";

export function checkTimeSettings({ zone, format }: Pick<TimeSettings, "zone" | "format">): ParamMistake[] {
  const mistakes: ParamMistake[] = [];
  if (zone !== undefined && !isZone(zone)) {
    mistakes.push({
      param: "zone",
      message: `There is no time zone "${zone}".`,
      hint: "Write a name such as Europe/Paris, or an offset such as +01:00.",
    });
  }
  if (format !== undefined && !parseDateFormat(format)) {
    mistakes.push({
      param: "format",
      message: `"${format}" is not a pattern for a date, with a year, a month and a day.`,
      hint: "Write one such as DD/MM/YYYY, or MM/DD/YY HH:mm:ss. The kind of file is found by itself.",
    });
  }
  return mistakes;
}
