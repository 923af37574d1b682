import { defineOperator } from "../../core/operator.ts";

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
  },
  access: ({ path }) => [path === "-" ? "device:stdout" : `write:${path}`],
  async open(context) {
    const { path, format = /\.csv$/i.test(path) ? "csv" : "jsonl" } = context.params;
    const { openLog } = await import("./write/log-writer.ts");
    return openLog(path, format, context);
  },
  process: (value, { resource, time, key }) => resource.write(time, key, value),
  close: (log) => log.close(),
});
