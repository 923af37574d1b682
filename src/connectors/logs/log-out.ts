import { defineOperator } from "../../core/operator.ts";
import { checkIsFile } from "../shared-params.ts";
import type { Format } from "./write/log-writer.ts";

export function formatOf({ path, format }: { path: string; format: Format | undefined }): Format {
  return format ?? (/\.csv$/i.test(path) ? "csv" : "jsonl");
}

export const logOut = defineOperator({
  name: "log-out",
  role: "actuator",
  summary: "Writes one line for each object, as JSON Lines or CSV.",
  description:
    'A JSON line is `{"time":…,"value":…}`, with `key` if there is one, and the time in microseconds. CSV has a ' +
    "column for each member of the value. Lines are not held back on live input. See [Logs](logs.md).",
  example: { path: "fused.csv" },
  params: {
    path: { type: "path", default: "-", summary: "The file, which is replaced, or `-` for standard output." },
    format: {
      type: "choice",
      choices: ["jsonl", "csv"],
      summary: "If absent, `csv` for a `.csv` path and else `jsonl`.",
    },
    append: {
      type: "boolean",
      default: false,
      summary: "Adds to a JSON Lines file, instead of replacing it.",
    },
  },
  check(params) {
    if (!params.append || formatOf(params) !== "csv") return checkIsFile(params.path);
    const message = "A CSV file cannot be added to, as its columns may differ.";
    return [{ param: "append", message, hint: "Write JSON Lines." }];
  },
  overlaps: true,
  access: ({ path }) => [path === "-" ? "device:stdout" : `write:${path}`],
  async open(context) {
    const { path, append } = context.params;
    const { openLog } = await import("./write/open-log.ts");
    return openLog({ path, append, format: formatOf(context.params) }, context);
  },
  process: (value, { resource, wallTime, key }) => resource.write(wallTime, key, value),
  close: (log, ended) => log.close(ended),
});
