import { MistakeError } from "../../../core/errors.ts";
import { type LogFormat, wantedColumn } from "./format.ts";
import { isFilled } from "./input/lines.ts";
import { findJsonFormat } from "./records/json.ts";
import { findLabelledFormat } from "./records/labelled.ts";
import { findNmeaFormat } from "./records/nmea.ts";
import type { Remarks } from "./reporter.ts";
import type { LogSettings } from "./settings.ts";
import { findTableFormat } from "./table/table-format.ts";

/** A log's form is judged from this many rows, or this much text if that comes first. */
export const SAMPLE_ROWS = 1_000;
export const SAMPLE_CHARACTERS = 2 ** 20;
const MOST_COLUMNS = 20_000;

function refuseOtherFiles(sample: readonly string[], file: string, isLive: boolean): void {
  const refuse = (message: string, hint: string): never => {
    throw new MistakeError({ message, hint, location: { file, line: 1, column: 1 } });
  };
  const start = sample.slice(0, 50).join("\n").slice(0, 2_000);
  // A device may send noise as it starts, so live input gets a chance to make up for it.
  const tolerated = Math.max(start.length, isLive ? 2_000 : 0) / 20;
  if ((start.match(/[^\P{Cc}\t\n]/gu)?.length ?? 0) > tolerated) {
    refuse(
      "This is not a text file.",
      "Export it as CSV or JSON Lines. Of compressed files, only gzip is read.",
    );
  }
  const isOneList = sample.filter(isFilled).length === 1 && /^\s*\[\s*\{.*\},\s*\{/.test(start) && !isLive;
  if (isOneList || /^\s*(?:\[\s*\{.*,|[[{]) *\n/.test(start)) {
    refuse(
      "This is one JSON document, not one row on each line.",
      "Convert it to JSON Lines, as with: jq -c '.[]'",
    );
  }
  if (sample.some((line) => line.length > MOST_COLUMNS && !/^\s*[{[]/.test(line) && isTooWide(line))) {
    refuse(`A row has more than ${MOST_COLUMNS} columns.`, "A log has one row on each line.");
  }
}

function isTooWide(line: string): boolean {
  return line.split(/[,;|\t]| +/, MOST_COLUMNS + 1).length > MOST_COLUMNS && !line.includes('"');
}

/** The lines at the start of `text` that the form is judged from. */
export function sampleOf(text: string, mostRows = SAMPLE_ROWS): string[] {
  const lines = text.split("\n").slice(0, -1);
  let rows = 0;
  const end = lines.findIndex((line) => isFilled(line) && ++rows > mostRows);
  return end < 0 ? lines : lines.slice(0, end);
}

/** Lines of labels and NMEA sentences can be read as a table too, which settings made for a table ask for. */
function asksForTable({ time = [], value = "" }: LogSettings): boolean {
  return [...time, value].some((column) => /^c?\d+$/.test(column));
}

export async function findFormat(
  sample: readonly string[],
  settings: LogSettings,
  file: string,
  remarks: Remarks,
): Promise<LogFormat> {
  refuseOtherFiles(sample, file, settings.live ?? false);
  const headerLine = settings.header?.lines.find((line) => !/[^\s,;|]/.test(sample[line - 1] ?? ""));
  if (headerLine !== undefined) {
    const location = { file, line: headerLine, column: 1 };
    throw new MistakeError({
      message: "`header` names a line that is empty or past the end.",
      hint: "Lines count from 1, with blank lines and comments.",
      location,
    });
  }
  if (settings.header) return findTableFormat(sample, settings, remarks);
  const json = findJsonFormat(sample, settings.time);
  if (json || asksForTable(settings)) return json ?? findTableFormat(sample, settings, remarks);
  return (
    (await findNmeaFormat(sample)) ?? findLabelledFormat(sample) ?? findTableFormat(sample, settings, remarks)
  );
}

/** A table must have the column that `value` names. Any other row may have any member. */
export function checkValueColumn(format: LogFormat, { value }: LogSettings, file: string): void {
  if (value !== undefined && format.delimiter !== undefined) wantedColumn(format, file, "value", value);
}

/** For a log that has rows, none of which can be read. */
export function nothingReadable(file: string, line: number, problem: string): MistakeError {
  return new MistakeError({
    message: `No row of this log can be read. ${problem}`,
    hint: "If its form is misjudged, set `header`, `skip` or `time`. tutti inspect shows how it is read.",
    location: { file, line, column: 1 },
  });
}
