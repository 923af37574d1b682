import type { ParamMistake, ParamsOf } from "../../core/params.ts";
import { checkTimeSettings } from "./read/check-settings.ts";
import type { LogSettings } from "./read/detect.ts";
import { UNITS } from "./read/time-names.ts";

/** How lines become rows, for each sensor that reads the formats of a log. */
export const ROW_PARAMS = {
  time: { type: "any", summary: "The time column, by name or by number from 1. Found if absent." },
  value: { type: "any", summary: "A column or path to take as the value, in place of the whole row." },
  unit: { type: "choice", choices: UNITS, summary: "The unit of times that are numbers. Found if absent." },
  zone: {
    type: "string",
    summary: "The zone of dates that name none, as `Europe/Paris` or `+01:00`. UTC if absent.",
  },
  format: { type: "string", summary: "The pattern of dates that are ambiguous, as `DD/MM/YYYY`." },
  offset: { type: "duration", signed: true, summary: "Added to each time that is read." },
} as const;

export type RowParams = ParamsOf<typeof ROW_PARAMS>;

function columnMistakes(param: string, column: unknown): ParamMistake[] {
  const isColumn =
    typeof column === "string" ? column !== "" : Number.isInteger(column) && Number(column) >= 1;
  if (column === undefined || isColumn) return [];
  return [{ param, message: `\`${param}\` must be a column's name, or its number from 1.` }];
}

export function checkRowParams(params: RowParams): ParamMistake[] {
  return [
    ...columnMistakes("time", params.time),
    ...columnMistakes("value", params.value),
    ...checkTimeSettings(params),
  ];
}

/** Live rows are stamped on arrival, unless the parameters give them times of their own. */
export function liveTiming({ time }: RowParams): "arrival" | "stamped" {
  return time === undefined ? "arrival" : "stamped";
}

export function settingsOf(params: RowParams): LogSettings {
  return { ...params, time: params.time?.toString(), value: params.value?.toString() };
}
