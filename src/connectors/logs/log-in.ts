import type { Batch } from "../../core/context.ts";
import { defineOperator, LATENESS_PARAM } from "../../core/operator.ts";
import type { ParamMistake } from "../../core/params.ts";
import { checkIsFile } from "../shared-params.ts";
import { claimInput, isStandardInput } from "./file-claims.ts";
import { checkTimeSettings } from "./read/check-settings.ts";
import type { LogSettings } from "./read/detect.ts";
import { UNITS } from "./read/time-names.ts";

function columnMistakes(param: string, column: unknown): ParamMistake[] {
  const isColumn =
    typeof column === "string" ? column !== "" : Number.isInteger(column) && Number(column) >= 1;
  if (column === undefined || isColumn) return [];
  return [{ param, message: `\`${param}\` must be a column's name, or its number from 1.` }];
}

function settingsOf(
  params: Omit<LogSettings, "time" | "value"> & { time: unknown; value: unknown },
): LogSettings {
  return { ...params, time: params.time?.toString(), value: params.value?.toString() };
}

export const logIn = defineOperator({
  name: "log-in",
  role: "sensor",
  summary: "Reads a log: CSV, TSV, columns split by spaces, or JSON Lines.",
  description:
    "Each row is one object, with a member for each column. The format, the header, the time column and its " +
    "unit are worked out from the file, and rows out of time order are sorted. See [Logs](logs.md).",
  example: { path: "accelerometer.csv" },
  params: {
    path: { type: "path", required: true, summary: "The file, or `-` for standard input." },
    time: { type: "any", summary: "The time column, by name or by number from 1. Found if absent." },
    value: { type: "any", summary: "A column or path to take as the value, in place of the whole row." },
    unit: { type: "choice", choices: UNITS, summary: "The unit of times that are numbers. Found if absent." },
    zone: {
      type: "string",
      summary: "The zone of dates that name none, as `Europe/Paris` or `+01:00`. UTC if absent.",
    },
    format: { type: "string", summary: "The pattern of dates that are ambiguous, as `DD/MM/YYYY`." },
    offset: { type: "duration", signed: true, summary: "Added to each time that is read." },
    live: {
      type: "boolean",
      default: false,
      summary: "Handles rows as they come, stamped on arrival unless `time` is given.",
    },
    lateness: LATENESS_PARAM,
  },
  check: (params) => [
    ...checkIsFile(params.path),
    ...columnMistakes("time", params.time),
    ...columnMistakes("value", params.value),
    ...checkTimeSettings(params),
  ],
  access: ({ path }) => [isStandardInput(path) ? "device:stdin" : `read:${path}`],
  timing: ({ live, time }) => (!live ? "recorded" : time === undefined ? "arrival" : "stamped"),
  read(context) {
    const { params } = context;
    // Claimed now, not at the first row, so that no writer can empty the file in between.
    context.onClose(claimInput(params.path, context.node));
    return (async function* (): AsyncGenerator<Batch> {
      const { readLog } = await import("./read/sensor.ts");
      yield* readLog(params.path, settingsOf(params), context);
    })();
  },
  async listen(context) {
    const { params } = context;
    context.onClose(claimInput(params.path, context.node));
    const { listenToLog } = await import("./read/sensor.ts");
    listenToLog(params.path, settingsOf(params), context);
  },
});
