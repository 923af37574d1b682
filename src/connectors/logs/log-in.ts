import type { Batch } from "../../core/context.ts";
import { defineOperator, LATENESS_PARAM } from "../../core/operator.ts";
import type { ParamMistake } from "../../core/params.ts";
import { claimInput, isStandardInput } from "../file-claims.ts";
import { checkIsFile } from "../shared-params.ts";
import { filesOf, patternFolder } from "./read/input/patterns.ts";
import { checkRowParams, liveTiming, ROW_PARAMS } from "./row-params.ts";

function checkPaths({ path, live }: { path: readonly string[]; live: boolean }): ParamMistake[] {
  if (path.length === 0) return [{ param: "path", message: "The list of files is empty." }];
  if (!live || (path.length === 1 && !/\.gz$/i.test(path[0] as string) && !path.some(patternFolder)))
    return path.flatMap(checkIsFile);
  const hint = "Leave `live` out. To play recorded rows at their own speed, run with --pace 1.";
  return [{ param: "path", message: "Live input is one file, pipe or device, and is not compressed.", hint }];
}

export const logIn = defineOperator({
  name: "log-in",
  role: "sensor",
  summary: "Reads a log: CSV, TSV, columns split by spaces, JSON Lines, labelled values or NMEA.",
  description:
    "Each row is one object, with a member for each column. The format, the header, the time column and its " +
    "unit are worked out from the file, and rows out of time order are sorted. See [Logs](logs.md).",
  example: { path: "accelerometer.csv" },
  params: {
    path: {
      type: "list",
      of: { type: "path" },
      required: true,
      summary:
        "The file, `-` for standard input, or a list or a pattern such as `logs/*.csv.gz` to read as one.",
    },
    ...ROW_PARAMS,
    live: {
      type: "boolean",
      default: false,
      summary: "Handles rows as they come, stamped on arrival unless `time` or `rate` is given.",
    },
    lateness: LATENESS_PARAM,
  },
  check: (params) => [...checkPaths(params), ...checkRowParams(params)],
  access: ({ path }) =>
    path.map((each) => (isStandardInput(each) ? "device:stdin" : `read:${patternFolder(each) ?? each}`)),
  timing: (params) => (params.live ? liveTiming(params) : "recorded"),
  read(context) {
    const paths = filesOf(context.params.path);
    // Claimed now, not at the first row, so that no writer can empty a file in between.
    for (const path of paths) context.onClose(claimInput(path, context.node));
    return (async function* (): AsyncGenerator<Batch> {
      const { readLog } = await import("./read/sensor.ts");
      yield* readLog(paths, context);
    })();
  },
  async listen(context) {
    const path = context.params.path[0] as string;
    context.onClose(claimInput(path, context.node));
    const { listenToLog } = await import("./read/sensor.ts");
    listenToLog(path, context);
  },
});
