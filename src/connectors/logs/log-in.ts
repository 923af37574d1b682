import type { Batch } from "../../core/context.ts";
import { defineOperator, LATENESS_PARAM } from "../../core/operator.ts";
import { checkIsFile } from "../shared-params.ts";
import { claimInput, isStandardInput } from "./file-claims.ts";
import { checkRowParams, liveTiming, ROW_PARAMS, settingsOf } from "./row-params.ts";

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
    ...ROW_PARAMS,
    live: {
      type: "boolean",
      default: false,
      summary: "Handles rows as they come, stamped on arrival unless `time` is given.",
    },
    lateness: LATENESS_PARAM,
  },
  check: (params) => [...checkIsFile(params.path), ...checkRowParams(params)],
  access: ({ path }) => [isStandardInput(path) ? "device:stdin" : `read:${path}`],
  timing: (params) => (params.live ? liveTiming(params) : "recorded"),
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
    listenToLog(params.path, params, context);
  },
});
