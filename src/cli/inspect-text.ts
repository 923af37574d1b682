import { type Command, Option } from "commander";
import type { LogReport, TimeReport } from "../connectors/logs/inspect/inspect-log.ts";
import { GAP_FACTOR } from "../connectors/logs/inspect/pace.ts";
import { UNITS } from "../connectors/logs/read/time-names.ts";
import type { TimeSettings } from "../connectors/logs/read/timing.ts";
import { formatDuration, MILLISECOND, type Micros, SECOND } from "../core/time.ts";
import { formatTable, print, printJson, say } from "./output.ts";

const FORMAT_NAMES = { csv: "CSV", tsv: "TSV", spaces: "columns split by spaces", jsonl: "JSON Lines" };
const UNIT_NAMES = { s: "seconds", ms: "milliseconds", us: "microseconds", ns: "nanoseconds", date: "dates" };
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
    ["Time", `${column}, in ${UNIT_NAMES[unit]}`],
    ["Span", `${instant(start)} to ${instant(end)} (${formatDuration(end - start)})`],
    ["Rate", rate],
    ["Order", `${order}${repeatedTimes > 0 ? `, with ${counted(repeatedTimes, "repeated time")}` : ""}`],
    ["Gaps", `${gaps.count || "none"} over ${GAP_FACTOR} median intervals`],
    ...gaps.longest.map(({ after, length }) => ["", `${formatDuration(length)} after ${instant(after)}`]),
  ];
}

export function formatLogReport(report: LogReport): string {
  const { format, delimiter, decimalComma, encoding, headerLine, rows, time, unreadable, columns } = report;
  const form = [
    FORMAT_NAMES[format],
    format === "csv" && delimiter !== "," && `split by "${delimiter}"`,
    decimalComma && "decimal commas",
    encoding,
    format !== "jsonl" && (headerLine === null ? "no header" : `header on line ${headerLine}`),
  ];
  const facts = [
    ["Format", form.filter(Boolean).join(", ")],
    ["Rows", `${rows}${unreadable.count > 0 ? `, and ${unreadable.count} that cannot be read` : ""}`],
    ...unreadable.first.map(({ line, problem }) => ["", `line ${line}: ${problem}`]),
    ...(time ? timeRows(time) : []),
  ];
  const cells = columns.map(({ name, type, missing, min = "", max = "" }) =>
    [name, type, missing, min, max].map(String),
  );
  return `${formatTable(facts)}\n\n${formatTable([["Column", "Type", "Missing", "Least", "Greatest"], ...cells], [2, 3, 4])}`;
}

export function addLogOptions(command: Command): Command {
  return command
    .option("--time <column>", "the time column, by name or by number from 1")
    .addOption(new Option("--unit <unit>", "the unit of times that are numbers").choices(UNITS))
    .option("--zone <zone>", "the zone of dates that name none, as Europe/Paris")
    .option("--format <pattern>", "the pattern of ambiguous dates, as DD/MM/YYYY");
}

export type LogOptions = TimeSettings & { readonly json?: boolean };

export async function inspectLogFile(path: string, { json, ...settings }: LogOptions): Promise<void> {
  const { inspectLog } = await import("../connectors/logs/inspect/inspect-log.ts");
  const notes = new Set<string>();
  const { report, mistake } = await inspectLog(path, settings, (note) => notes.add(note));
  if (json) printJson(report);
  else print(formatLogReport(report));
  for (const note of notes) say(note);
  if (mistake) throw mistake;
}
