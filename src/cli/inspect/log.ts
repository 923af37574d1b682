import type { LogReport, TimeReport } from "../../connectors/logs/inspect/inspect-log.ts";
import { GAP_FACTOR } from "../../connectors/logs/inspect/pace.ts";
import type { WrittenSettings } from "../../connectors/logs/read/settings.ts";
import { formatDuration, MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import { formatTable, print, printJson, say } from "../output.ts";

const FORMAT_NAMES = {
  csv: "CSV",
  tsv: "TSV",
  spaces: "columns split by spaces",
  jsonl: "JSON Lines",
  labelled: "labelled values",
  nmea: "NMEA sentences",
};
const UNIT_NAMES = {
  s: "seconds",
  ms: "milliseconds",
  us: "microseconds",
  ns: "nanoseconds",
  min: "minutes",
  h: "hours",
  d: "days",
  spreadsheet: "a spreadsheet's days",
  date: "dates",
  frames: "frames",
};
/** Earlier times are counted from a sensor's own zero, not from 1970. */
const EARLIEST_DATE: Micros = 5 * 365 * 86_400 * SECOND;

function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function instant(time: Micros): string {
  if (Math.abs(time) < EARLIEST_DATE) return `${time / SECOND}s`;
  const millis = Math.floor(time / MILLISECOND);
  return new Date(millis)
    .toISOString()
    .replace("Z", `${String(time - millis * MILLISECOND).padStart(3, "0")}Z`);
}

function timeRows(time: TimeReport): string[][] {
  const { column, unit, start, end, rateHz, medianInterval, repeatedTimes, outOfOrder, gaps } = time;
  const rate =
    rateHz === null || medianInterval === null
      ? "none, as no time passes"
      : `${Number(rateHz.toPrecision(4))} Hz, with a median interval of ${formatDuration(medianInterval)}`;
  const order =
    outOfOrder > 0
      ? `${counted(outOfOrder, "row")} earlier than the one before; log-in sorts them`
      : "sorted";
  return [
    ["Time", column ? `${column}, in ${UNIT_NAMES[unit]}` : "no column; the rows are counted at their rate"],
    ["Span", `${instant(start)} to ${instant(end)} (${formatDuration(end - start)})`],
    ["Rate", rate],
    ["Order", `${order}${repeatedTimes > 0 ? `, with ${counted(repeatedTimes, "repeated time")}` : ""}`],
    ["Gaps", `${gaps.count || "none"} over ${GAP_FACTOR} median intervals`],
    ...gaps.longest.map(({ after, length }) => ["", `${formatDuration(length)} after ${instant(after)}`]),
  ];
}

function formatLogReport(report: LogReport): string {
  const { format, delimiter, decimalComma, encoding, headerLine, rows, time, unreadable, columns } = report;
  const form = [
    FORMAT_NAMES[format],
    format === "csv" && delimiter !== "," && `split by "${delimiter}"`,
    decimalComma && "decimal commas",
    encoding,
    delimiter !== null && (headerLine === null ? "no header" : `header on line ${headerLine}`),
  ];
  const facts = [
    ["Format", form.filter(Boolean).join(", ")],
    ["Rows", `${rows}${unreadable.count > 0 ? `, and ${unreadable.count} that cannot be read` : ""}`],
    ...unreadable.first.map(({ file, line, problem }) => [
      "",
      `${file ? `${file}:` : "line "}${line}: ${problem}`,
    ]),
    ...(time ? timeRows(time) : []),
  ];
  const cells = columns.map(({ name, type, missing, min = "", max = "" }) =>
    [name, type, missing, min, max].map(String),
  );
  return `${formatTable(facts)}\n\n${formatTable([["Column", "Type", "Missing", "Least", "Greatest"], ...cells], [2, 3, 4])}`;
}

export type LogOptions = WrittenSettings & { readonly json?: boolean };

export async function inspectLogFile(
  paths: readonly string[],
  { json, ...settings }: LogOptions,
): Promise<void> {
  const { inspectLog } = await import("../../connectors/logs/inspect/inspect-log.ts");
  const notes = new Set<string>();
  const note = (message: string): void => void notes.add(message);
  const { report, mistake } = await inspectLog(paths, settings, { note, warn: note });
  if (json) printJson(report);
  else print(formatLogReport(report));
  for (const note of notes) say(note);
  if (mistake) throw mistake;
}
